"""The mix job: the species in a sample, by count and by mass, against a recipe."""

from dataclasses import dataclass
from pathlib import Path

from seedscope.core.job import Hooks, Job
from seedscope.core.options import Value, option
from seedscope.jobs.seeds import CropOptions, WeighingOptions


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

    return Hooks(columns.COLUMNS, analysis.describe, report.sections)


JOB = Job(
    "mix",
    "Seed mix",
    "Count each species in a mix, and compare the shares with a recipe.",
    _load,
    options=(MixOptions, CropOptions, WeighingOptions),
    headline=("count", "percent_{}"),
    needs_classes=True,
)
