from seedscope.cli.jobs import run_photo_job
from seedscope.cli.options import Classes, Crops, PhotoOptions, SettingsOptions


def seeds(
    batch: PhotoOptions, shared: SettingsOptions, classes: Classes = None, crops: Crops = False
) -> None:
    """Count and measure loose seeds."""
    run_photo_job(batch, shared.settings("seeds", classes=classes, crops=crops))
