"""The columns of the video job."""

from seedscope.core.columns import Column, Pool, Unit
from seedscope.jobs.grade import columns as grade
from seedscope.results import alerts

_SEEDS_PER_S = Column(
    "seeds_per_s",
    "The count over the duration",
    pool=Pool.RATIO,
    over="duration_s",
    caption="Seeds a second",
)
SEEDS = (
    Column("track", "The seed's number in annotated.webm and tracks.txt"),
    *(
        Column(f"{event}_s", "Since the first frame, to within three frames", Unit.SECOND)
        for event in ("first_seen", "counted", "last_seen")
    ),
    Column("frame", "The frame, from 1, that the row's position, sizes and colour come from"),
    Column("frames_seen", "Frames in which it was outlined"),
)
IMAGES = (
    _SEEDS_PER_S,
    Column("frames", "Frames that were counted", pool=Pool.SUM),
    Column("duration_s", "The length of the video", Unit.SECOND, Pool.SUM),
    Column("frames_dropped", "Frames of a live source left out to keep up", pool=Pool.SUM),
)
RATE = (
    *(Column(f"{end}_s", "The ends of the interval", Unit.SECOND) for end in ("start", "end")),
    Column("count", "Seeds counted in it"),
    Column("total", "Seeds counted up to its end"),
    _SEEDS_PER_S,
    Column("count_{}", "The count of each class", caption="{}"),
)
COLUMNS = {
    "seeds": (*grade.COLUMNS["seeds"], *SEEDS),
    "images": (*grade.COLUMNS["images"], *IMAGES),
    "rate": RATE,
    "alerts": alerts.COLUMNS,
}
