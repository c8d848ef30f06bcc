from dataclasses import dataclass
from typing import Annotated

from typer import Option

from seedscope.cli.jobs import run_photo_job
from seedscope.cli.options import Classes, PhotoOptions, Rules, SettingsOptions
from seedscope.core.settings import Settings


@dataclass(frozen=True)
class GradeOptions:
    head_rice_ratio: Annotated[
        float, Option(metavar="SHARE", help="A piece this long, against a kernel, is head rice.")
    ] = Settings.head_rice_ratio
    kernel_length_mm: Annotated[
        float | None, Option(metavar="MM", help="Of a whole kernel, for samples that hold none.")
    ] = None
    milled: Annotated[
        bool | None,
        Option("--milled/--not-milled", help="Is it milled rice? By default its colour decides."),
    ] = None


def grade(
    batch: PhotoOptions,
    shared: SettingsOptions,
    sorting: GradeOptions,
    classes: Classes = None,
    rules: Rules = None,
) -> None:
    """Sort grain into whole, broken and impurity, and give the rates."""
    run_photo_job(batch, shared.settings("grade", classes=classes, rules=rules, **vars(sorting)))
