"""The panicles job: grains, length, density and maturity of rice panicles and branches."""

from dataclasses import dataclass
from pathlib import Path

from seedscope.core.job import Hooks, Job
from seedscope.core.options import Value, option


@dataclass(frozen=True, kw_only=True)
class PanicleOptions:
    profile: Path | None = option(
        Value.FILE,
        "Panicle profile",
        "Your own lines and maturity cut-offs, from 'seedscope fit-panicles'.",
        reader="seedscope.jobs.panicles.profile.load_profile",
    )
    grey_at: tuple[float, float] | None = option(
        Value.NUMBERS,
        "Grey card",
        "Correct colour by the grey card or white paper at this pixel.",
        valid=lambda x, y: min(x, y) >= 0,
        expected="the x and y of a pixel",
        example="120,80",
        metavar="X Y",
    )


def _load() -> Hooks:
    from seedscope.jobs.panicles import analysis, columns, pooling, report

    return Hooks(
        columns.COLUMNS, pooling.derive, pooling.recount, analysis.describe, report.sections
    )


JOB = Job(
    "panicles",
    "Rice panicles",
    "Count the grains of rice panicles, and measure their length, density and maturity.",
    _load,
    options=(PanicleOptions,),
    headline=("grains_visible", "grains_estimated", "panicle_length_mm", "maturity"),
    certified=(
        *("grade", "panicles", "panicle_length_mm", "mean_grains_visible", "mean_grains_estimated"),
        *("estimate_basis", "primary_branches", "seed_setting_percent", "green_percent"),
        *("maturity", "mean_length_mm", "mean_width_mm"),
    ),
    method="A panicle's length runs from its neck to its furthest grain's tip. Its grains, hidden "
    "ones included, were estimated from the visible ones by a fitted line.",
    needs_stalks=True,
    single_layer=False,
    rice=True,
    landmarks=("neck", "tip"),
)
