"""The video job: frames in, a row for each passing seed out."""

from dataclasses import dataclass

from seedscope.core.job import Hooks, Job
from seedscope.core.options import Value, option
from seedscope.jobs.grade import CERTIFIED, TRADE, GradeOptions
from seedscope.jobs.seeds import WeighingOptions


@dataclass(frozen=True, kw_only=True)
class VideoOptions:
    line: tuple[float, float, float, float] | None = option(
        Value.NUMBERS,
        "Counting line",
        "Count on crossing this line: x and y of each end, in pixels or shares of 1.",
        valid=lambda *ends: min(ends) >= 0 and ends[:2] != ends[2:],
        expected="X1,Y1,X2,Y2 of two different points, such as 0,0.5,1,0.5",
        example="0.5,0,0.5,1",
        metavar="X1,Y1,X2,Y2",
        excludes="region",
    )
    grading: bool = option(
        Value.SWITCH, "Grade", "Sort objects into whole, broken and impurity.", switch="--grade"
    )
    fps: float | None = option(
        Value.NUMBER,
        "True frames a second",
        "The true frame rate of a folder of frames, or of slow motion.",
        metavar="N",
    )


def _load() -> Hooks:
    from seedscope.jobs.video import columns, report, summary

    return Hooks(columns.COLUMNS, summary.derive, summary.recount, sections=report.sections)


JOB = Job(
    "video",
    "Video",
    "Count each passing seed once, in a video or live: anywhere, at a line, or entering a region.",
    _load,
    options=(VideoOptions, GradeOptions, WeighingOptions),
    headline=(*Job.headline, *TRADE, "impurity_percent_mass", "purity_percent"),
    certified=CERTIFIED,
    method="Seeds were tracked from frame to frame, and each was counted once.",
    video=True,
)
