"""The command line. Its modules import heavy libraries inside functions, to start quickly."""

import gc
import os
from typing import Annotated

import typer

from seedscope.cli import (
    evaluate,
    examples,
    jobs,
    panicles,
    pool,
    serve,
    sheet,
    sowing,
    teach,
    train,
    video,
)
from seedscope.cli.frame import command
from seedscope.core.options import FINDING, SCALE
from seedscope.core.settings import OPTIONS, options_for
from seedscope.jobs import JOBS

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for _job in JOBS.values():
    _run = video.run_video_job if _job.video else jobs.run_photo_job
    app.command(_job.name, help=_job.summary)(command(_run, options_for(_job), _job.name))
_FINDING = {name: each for name, each in OPTIONS.items() if each.panel in (SCALE, FINDING)}
app.command()(command(teach.teach, _FINDING))
app.command()(command(evaluate.evaluate, _FINDING | {"classes": OPTIONS["classes"]}))
for _function in (
    *(train.train, panicles.fit_panicles, sowing.replicates, sowing.rate, sowing.drill),
    *(pool.pool, sheet.sheet, sheet.camera, examples.examples, serve.serve),
):
    app.command()(command(_function))
app.add_typer(serve.server, name="server")


def _show_version(asked: bool) -> None:
    if asked:
        from seedscope import __version__

        typer.echo(f"seedscope {__version__}")
        raise typer.Exit


@app.callback()
def _seedscope(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Count, measure, classify and grade seeds and rice panicles."""


def main() -> None:
    # Our matrices are small, and OpenBLAS's idle threads would spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for garbage among the libraries, as they load and at the end, slows a short run.
    gc.set_threshold(50_000)
    try:
        app(prog_name="seedscope")
    finally:
        gc.freeze()
