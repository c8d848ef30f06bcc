"""The command line. Its modules import heavy libraries inside functions, to start quickly."""

import gc
import os
from collections.abc import Callable
from typing import Annotated

import typer

from seedscope.cli import (
    evaluate,
    examples,
    grade,
    mix,
    panicles,
    seeds,
    serve,
    sheet,
    sowing,
    teach,
    train,
    video,
)
from seedscope.cli.frame import command

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_COMMANDS: list[Callable[..., None]] = [
    seeds.seeds,
    mix.mix,
    grade.grade,
    video.video,
    teach.teach,
    panicles.panicles,
    panicles.fit_panicles,
    sowing.replicates,
    sowing.rate,
    sowing.drill,
    train.train,
    evaluate.evaluate,
    sheet.sheet,
    sheet.camera,
    examples.examples,
    serve.serve,
]
for _function in _COMMANDS:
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
