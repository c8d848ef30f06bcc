from seedscope.cli.jobs import run_photo_job
from seedscope.cli.options import (
    Classes,
    Crops,
    PhotoOptions,
    Rules,
    SettingsOptions,
    WeighingOptions,
)


def seeds(
    batch: PhotoOptions,
    shared: SettingsOptions,
    weighing: WeighingOptions,
    classes: Classes = None,
    crops: Crops = False,
    rules: Rules = None,
) -> None:
    """Count and measure loose seeds."""
    own = {"classes": classes, "crops": crops, "rules": rules, **vars(weighing)}
    run_photo_job(batch, shared.settings("seeds", **own))
