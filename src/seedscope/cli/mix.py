from pathlib import Path
from typing import Annotated

from typer import Option

from seedscope.cli.jobs import run_photo_job
from seedscope.cli.options import Classes, PhotoOptions, Rules, SettingsOptions, WeighingOptions


def mix(
    batch: PhotoOptions,
    shared: SettingsOptions,
    weighing: WeighingOptions,
    classes: Classes = None,
    recipe: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, help="A table of species, tsw_g and target_percent."),
    ] = None,
    rules: Rules = None,
) -> None:
    """Count each species in a mix, and compare the shares with a recipe."""
    own = {"classes": classes, "recipe": recipe, "rules": rules, **vars(weighing)}
    run_photo_job(batch, shared.settings("mix", **own))
