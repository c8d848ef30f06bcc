"""The columns of the panicles job."""

from dataclasses import replace
from functools import partial

from seedscope.core.columns import Column, Pool, Unit
from seedscope.jobs.seeds import analysis as seeds

_text, _sum = partial(Column, unit=Unit.TEXT), partial(Column, pool=Pool.SUM)
_mean, _mean_sizes = partial(Column, pool=Pool.MEAN), partial(Column.sizes, pool=Pool.MEAN)
_per_grain = partial(Column, pool=Pool.MEAN, over="grains_visible")
_GRAIN_SIZE = "Their means. Grains on edge look narrow, so width reads lower than when threshed"
_INTERVAL = "Its 90% interval, which holds for panicles like those that the line was fitted on"

_NUMBER = Column("panicle", "The panicle's number in its photo, from left to right")
_BRANCH = Column("branch", "The primary branch's number, from the neck up")
_SECONDARY = Column("secondary", "The secondary branch's number, from its primary one's base up")
_NODE = Column("node", "The node's number, from the neck up")
_VISIBLE = _sum("grains_visible", "Grains with a tenth or more in view")
_YELLOWNESS = _per_grain("yellowness", "The yellowness index; for a panicle, its grains' mean")
_HUE = Column("husk_hue_deg", "The CIELAB hue of the part that is not overexposed", Unit.DEGREE)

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
        "overlap_factor", "Grains for each that was found, judged by their overlap. 1 for a branch"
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
    _text(
        "branching",
        "`spread`; `unspread` if only the branches' ends lie apart; empty if they cannot be told",
    ),
    _mean(
        "primary_branches", "Their number, with the rachis's end. If `unspread`, it is approximate"
    ),
    _mean("secondary_branches", "Their number. Empty unless they too are spread"),
    _mean("nodes", "Places on the rachis at which primary branches leave it"),
    *_mean_sizes("rachis_length", "From the neck to the last node"),
    *_mean_sizes("internode_length", "The mean distance from one node to the next"),
    *_mean_sizes("branch_length", "The mean over the primary branches"),
    *_mean_sizes("secondary_length", "The mean over the secondary branches"),
)
NODES = (
    _NUMBER,
    _NODE,
    *(Column(f"{axis}_px", "Its place in the photo", Unit.PX) for axis in "xy"),
    *Column.sizes("from_neck", "Its distance along the rachis"),
    *_mean_sizes("internode_length", "Its distance from the node below. Empty for the first"),
    _sum("primary_branches", "Those that begin at it. The last node also has the rachis's end"),
)
BRANCHES = (
    _NUMBER,
    _BRANCH,
    *_mean_sizes("branch_length", "From its node to its furthest grain's tip"),
    _sum("grains_visible", "Its grains, those on its secondary branches included"),
    _NODE,
    _sum("secondary_branches", "Those that it bears"),
)
SECONDARY_BRANCHES = (
    _NUMBER,
    _BRANCH,
    _SECONDARY,
    *Column.sizes("from_node", "How far along its primary branch it begins"),
    *_mean_sizes("secondary_length", "From there to its furthest grain's tip"),
    _sum("grains_visible", "Its grains, of which it has two or more"),
)
GRAIN_SIZES = ("length_px", "length_mm", "width_px", "width_mm", "aspect_ratio")
_LENGTHS = ("panicle", "rachis", "internode", "branch", "secondary")
PER_PANICLE = {
    **{
        f"{name}_length_{unit}": f"{name}_length_{unit}"
        for name in _LENGTHS
        for unit in ("px", "mm")
    },
    **{name: name for name in ("primary_branches", "secondary_branches", "nodes")},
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
    "seeds": (*seeds.COLUMNS["seeds"], _NUMBER, _BRANCH, _SECONDARY, _YELLOWNESS, _HUE),
    "images": (
        *seeds.COLUMNS["images"],
        _sum("panicles", "How many panicles and branches the photo holds"),
        *(replace(column, sparse=True) for column in PANICLES),
    ),
    "panicles": PANICLES,
    "nodes": NODES,
    "branches": BRANCHES,
    "secondary_branches": SECONDARY_BRANCHES,
}
