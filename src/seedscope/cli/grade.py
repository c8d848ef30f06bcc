from typing import Annotated

from typer import Option

from seedscope.cli.jobs import run_photo_job
from seedscope.cli.options import Classes, PhotoOptions, Rules, SettingsOptions
from seedscope.settings import Settings


def grade(
    batch: PhotoOptions,
    shared: SettingsOptions,
    classes: Classes = None,
    rules: Rules = None,
    head_rice_ratio: Annotated[
        float, Option(metavar="SHARE", help="A piece this long, against a kernel, counts as whole.")
    ] = Settings.head_rice_ratio,
    kernel_length_mm: Annotated[
        float | None, Option(metavar="MM", help="Of a whole kernel, for samples that hold none.")
    ] = None,
    milled: Annotated[
        bool | None,
        Option("--milled/--not-milled", help="Is it milled rice? By default its colour decides."),
    ] = None,
) -> None:
    """Sort grain into whole, broken and impurity, and give the rates."""
    settings = shared.settings(
        "grade",
        classes=classes,
        rules=rules,
        head_rice_ratio=head_rice_ratio,
        kernel_length_mm=kernel_length_mm,
        milled=milled,
    )
    run_photo_job(batch, settings)
