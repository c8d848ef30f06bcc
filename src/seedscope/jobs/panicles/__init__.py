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
    from seedscope.jobs.panicles import analysis, columns, report

    return Hooks(columns.COLUMNS, analysis.describe, report.sections)


JOB = Job(
    "panicles",
    "Rice panicles",
    "Count the grains of rice panicles, and measure their length, density and maturity.",
    _load,
    options=(PanicleOptions,),
    headline=("grains_visible", "grains_estimated", "panicle_length_mm", "maturity"),
    needs_stalks=True,
    single_layer=False,
    rice=True,
    landmarks=("neck", "tip"),
)
