"""Run a photo job from the command line: progress, messages and the exit status."""

from seedscope.cli.options import PhotoOptions
from seedscope.settings import Settings


def run_photo_job(options: PhotoOptions, settings: Settings) -> None:
    from seedscope.batch import run

    run(options.photos, options.out, settings, options.outputs(), overwrite=options.overwrite)
