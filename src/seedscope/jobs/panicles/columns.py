"""The columns of the panicles job."""

from dataclasses import replace
from functools import partial

from seedscope.core.columns import Column, Pool, Unit
from seedscope.jobs.seeds import analysis as seeds

_text, _sum = partial(Column, unit=Unit.TEXT), partial(Column, pool=Pool.SUM)
_per_grain = partial(Column, pool=Pool.MEAN, over="grains_visible")
_GRAIN_SIZE = "Their means. Grains on edge look narrow, so width reads lower than when threshed"
_INTERVAL = "Its 90% interval, which holds for panicles like those that the line was fitted on"

_NUMBER = Column("panicle", "The panicle's number in its photo, from left to right")
_BRANCH = Column("branch", "The primary branch's number, from the neck up")
_VISIBLE = _sum("grains_visible", "Grains with a tenth or more in view")
_YELLOWNESS = _per_grain("yellowness", "The yellowness index; for a panicle, its grains' mean")

PANICLES = (
    _NUMBER,
    _text("part", "`panicle`, or `branch` for up to 35 grains on a stalk up to 60 of their widths"),
    *Column.sizes(
        "panicle_length",
        "Along the axis from the neck, or a branch's cut end, to the furthest grain's tip, "
        "without the awn",
        pool=Pool.MEAN,
    ),
    _VISIBLE,
    _sum("grains_estimated", "The total, hidden grains included"),
    *(_sum(f"grains_estimated_{end}", _INTERVAL) for end in ("low", "high")),
    _text("estimate_basis", "What that line was fitted on: `simulation` or `hand counts`"),
    _text("density", "`loose`, `normal` or `dense`, as the panicle lies in the photo"),
    Column(
        "primary_branches",
        "Their number, the end of the rachis included. Empty unless the panicle is spread",
        pool=Pool.MEAN,
    ),
    *(
        Column(f"{place}_px", "The ends of the measured path", Unit.PX)
        for place in ("neck_x", "neck_y", "tip_x", "tip_y")
    ),
    _sum("grains_measured", "The grains without a flag. A score under 0.6 gives the flag `unsure`"),
    *Column.sizes("grain_length", _GRAIN_SIZE, pool=Pool.MEAN, over="grains_measured"),
    *Column.sizes("grain_width", _GRAIN_SIZE, pool=Pool.MEAN, over="grains_measured"),
    Column("grain_aspect_ratio", _GRAIN_SIZE, pool=Pool.MEAN, over="grains_measured"),
    _YELLOWNESS,
    _per_grain("green_percent", "The share of grains whose CIELAB hue is over 98°", Unit.PERCENT),
    _text(
        "maturity",
        "`milk`, `dough`, `full` or `over-ripe`, by the share of green grains. Like that share "
        "and yellowness, it is empty where colour cannot be read",
        pool=Pool.DERIVED,
    ),
    Column(
        "seed_setting_percent",
        "Filled grains, as a share of filled and empty ones. It needs classes",
        Unit.PERCENT,
        Pool.RATIO,
    ),
)
BRANCHES = (
    _NUMBER,
    _BRANCH,
    *Column.sizes("branch_length", "From its node to its furthest grain's tip", pool=Pool.MEAN),
    _VISIBLE,
)
GRAIN_SIZES = ("length_px", "length_mm", "width_px", "width_mm", "aspect_ratio")
PER_PANICLE = {
    **{name: name for name in ("panicle_length_px", "panicle_length_mm", "primary_branches")},
    **{f"mean_{name}": name for name in ("grains_visible", "grains_estimated")},
}
"""A sample's means over its panicles, with the column of panicles.csv that each is the mean of."""
_UNITS = {column.name: column.unit for column in PANICLES}
SAMPLES = (
    *(
        Column(name, "Grains a panicle, without detached branches", pool=Pool.MEAN, of=trait)
        for name, trait in PER_PANICLE.items()
        if name != trait
    ),
    *(
        Column(f"sd_{trait}", "Over the sample's panicles", _UNITS[trait], Pool.SD, of=name)
        for name, trait in PER_PANICLE.items()
    ),
)
COLUMNS = {
    "samples": SAMPLES,
    "seeds": (*seeds.COLUMNS["seeds"], _NUMBER, _BRANCH, _YELLOWNESS),
    "images": (
        *seeds.COLUMNS["images"],
        _sum("panicles", "How many panicles and branches the photo holds"),
        *(replace(column, sparse=True) for column in PANICLES),
    ),
    "panicles": PANICLES,
    "branches": BRANCHES,
}
