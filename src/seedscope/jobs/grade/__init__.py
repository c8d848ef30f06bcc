"""The grade job: each object is whole, broken or an impurity, with no teaching."""

from dataclasses import dataclass

from seedscope.core.job import Hooks, Job
from seedscope.core.options import Value, option
from seedscope.jobs.seeds import GRADES, PURITY, WEIGHT_AND_SIZE, CropOptions, WeighingOptions

LABELS = WHOLE, BROKEN, IMPURITY = ("whole", "broken", "impurity")
TRADE = ("head_rice_percent_mass", "brokens_percent_mass")
CERTIFIED = (
    *GRADES,
    *(*TRADE, "head_rice_yield_percent"),
    *("impurity_percent_mass", "impurity_percent_count"),
    *("chalky_percent_count", "discoloured_percent_count", "unhulled_percent_count"),
    *WEIGHT_AND_SIZE,
    *PURITY,
)


@dataclass(frozen=True, kw_only=True)
class GradeOptions:
    head_rice_ratio: float = option(
        Value.NUMBER,
        "Head rice from this share of a kernel",
        "A piece this long, against a whole kernel, is head rice.",
        default=0.75,
        valid=lambda share: 0.5 < share <= 0.9,
        expected="over 0.5 and at most 0.9",
        metavar="SHARE",
    )
    kernel_length_mm: float | None = option(
        Value.NUMBER,
        "Length of a whole kernel, mm",
        "Of a whole kernel, for samples that hold none.",
        metavar="MM",
    )
    milled: bool | None = option(
        Value.YES_NO, "Milled rice", "Is it milled rice? By default its colour decides."
    )
    paddy_weight_g: float | None = option(
        Value.NUMBER,
        "Weight of the paddy, g",
        "Before milling, for the head rice yield. A sample sheet's column may give it instead.",
        metavar="GRAMS",
    )
    milled_weight_g: float | None = option(
        Value.NUMBER,
        "Weight of the milled rice, g",
        "All that the paddy gave, where the photos show only a part of it.",
        metavar="GRAMS",
    )


def _load() -> Hooks:
    from seedscope.jobs.grade import analysis, columns, debris, report

    return Hooks(
        columns.COLUMNS,
        analysis.derive,
        analysis.recount,
        analysis.describe,
        report.sections,
        debris.with_debris,
    )


JOB = Job(
    "grade",
    "Grade grain",
    "Sort grain into whole, broken and impurity, and give the rates.",
    _load,
    options=(GradeOptions, CropOptions, WeighingOptions),
    headline=("count", *TRADE, "impurity_percent_mass", "grade"),
    certified=CERTIFIED,
    method="Objects were sorted into whole, broken and impurity by their outline, colour and "
    "size against the sample's own kernels. Masses were estimated as area times width.",
    single_layer=False,
    labels=LABELS,
)
