"""The mix job: the species in a sample, by count and by mass, against a recipe."""

from dataclasses import dataclass
from pathlib import Path

from seedscope.core.job import Hooks, Job
from seedscope.core.options import Value, option
from seedscope.jobs.seeds import GRADES, CropOptions, WeighingOptions


@dataclass(frozen=True, kw_only=True)
class MixOptions:
    recipe: Path | None = option(
        Value.FILE,
        "Recipe",
        "A table of species, tsw_g and target_percent.",
        reader="seedscope.jobs.mix.recipes.load_recipe",
    )


def _load() -> Hooks:
    from seedscope.jobs.mix import analysis, columns, report
    from seedscope.jobs.seeds.analysis import recount

    return Hooks(columns.COLUMNS, analysis.derive, recount, analysis.describe, report.sections)


JOB = Job(
    "mix",
    "Seed mix",
    "Count each species in a mix, and compare the shares with a recipe.",
    _load,
    options=(MixOptions, CropOptions, WeighingOptions),
    headline=("count", "percent_{}"),
    certified=(
        *GRADES,
        *("percent_{}", "mass_percent_{}", "inert_percent_count", "inert_percent_mass"),
        *("tsw_g", "tsw_standard_g"),
    ),
    needs_classes=True,
)
