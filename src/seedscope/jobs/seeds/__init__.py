"""The seeds job: count and measure loose seeds."""

from dataclasses import dataclass
from typing import Any

from seedscope.core.job import Hooks, Job
from seedscope.core.options import FINDING, Value, option

_WEIGHING = "Thousand-seed weight"
_MOISTURE: dict[str, Any] = {
    # Between 0 and 1 it was most likely meant as a fraction.
    "valid": lambda percent: percent == 0 or 1 <= percent < 100,
    "expected": "a percentage such as 14",
    "metavar": "PERCENT",
    "panel": _WEIGHING,
}


@dataclass(frozen=True, kw_only=True)
class CropOptions:
    crops: bool = option(
        Value.SWITCH, "Each image is one seed", "Take each image as one object.", panel=FINDING
    )


@dataclass(frozen=True, kw_only=True)
class WeighingOptions:
    weight_g: float | None = option(
        Value.NUMBER,
        "Weight of the seeds, g",
        "Of all that is in each photo or video. A sample sheet may give a whole sample's instead.",
        metavar="GRAMS",
        panel=_WEIGHING,
    )
    moisture: float | None = option(
        Value.NUMBER, "Moisture, %", "Of the seeds when they were weighed.", **_MOISTURE
    )
    standard_moisture: float = option(
        Value.NUMBER, "Standard moisture, %", "The one to convert to.", default=14.0, **_MOISTURE
    )


PURITY = (
    *("main_class", "purity_percent"),
    *(
        f"{part}_percent_{basis}"
        for part in ("pure_seed", "other_seed", "inert")
        for basis in ("count", "mass")
    ),
)
WEIGHT_AND_SIZE = (
    "tsw_g",
    "tsw_standard_g",
    "mean_length_mm",
    "mean_width_mm",
    "mean_aspect_ratio",
)
GRADES = ("grade", "grade_{}_percent")


def _load() -> Hooks:
    from seedscope.jobs.seeds import analysis, report

    return Hooks(
        analysis.COLUMNS, analysis.derive, analysis.recount, analysis.describe, report.sections
    )


JOB = Job(
    "seeds",
    "Count and measure",
    "Count and measure loose seeds.",
    _load,
    options=(CropOptions, WeighingOptions),
    headline=(*Job.headline, "tsw_g", "purity_percent"),
    certified=(*GRADES, *WEIGHT_AND_SIZE, *PURITY),
)
