"""The columns of the mix job."""

from functools import partial

from seedscope.core.columns import Column, Pool, Unit
from seedscope.jobs.seeds import analysis as seeds

_share = partial(Column, unit=Unit.PERCENT, pool=Pool.DERIVED)
_INTERVAL = "The 95% interval: the luck of the sample and the model's errors, not wrong weights"

MIX = (
    Column("species", "A taught class, or one in the recipe", Unit.TEXT),
    Column("count", "The seeds with its label", pool=Pool.SUM),
    _share(
        "percent_count",
        "Of all seeds, `unknown` ones too, corrected for the model's errors",
        caption="By count",
    ),
    Column("tsw_g", "Its thousand-seed weight in the recipe", Unit.GRAM, caption="1000 seeds"),
    _share(
        "percent_mass", "That share x `tsw_g`, among the species with a weight", caption="By mass"
    ),
    *(
        _share(f"percent_{basis}_{end}", _INTERVAL, caption=f"By {basis}, {end}")
        for basis in ("count", "mass")
        for end in ("low", "high")
    ),
    Column("target_percent", "Its target in the recipe", Unit.PERCENT),
    Column("deviation_points", "The share less its target, in points", pool=Pool.DERIVED),
    Column("verdict", "`on target` within the interval, else `low` or `high`", Unit.TEXT),
)
IMAGES = (
    _share("mass_percent_{}", "Each species' estimated share by mass", caption="{} by mass"),
    Column("max_deviation_points", "The largest deviation from a target", pool=Pool.DERIVED),
)
COLUMNS = seeds.COLUMNS | {"images": (*seeds.COLUMNS["images"], *IMAGES), "mix": MIX}
