"""Train the shipped detector. Needs the `train` extra."""

from pathlib import Path
from typing import Annotated

import typer

from seedscope.detect import load_detector
from seedscope.train.harvest import harvest
from seedscope.train.rebuild import rebuild


def main(
    out: Annotated[Path, typer.Argument(help="The model file to write.")],
    work: Annotated[Path, typer.Option(help="Holds the scenes and checkpoints, to resume from.")],
    start: Annotated[Path | None, typer.Option(help="The model to go on from.")] = None,
    photos: Annotated[
        list[Path] | None, typer.Option(help="A folder of photos, each of one sort of seed.")
    ] = None,
    crops: Annotated[
        list[Path] | None, typer.Option(help="A folder of single seeds of one sort.")
    ] = None,
    minutes: Annotated[float, typer.Option(help="Of learning. Rendering adds a sixth.")] = 120,
    seed: Annotated[int, typer.Option(min=0, max=99, help="Chooses the scenes.")] = 0,
) -> None:
    """Without --photos, the detector learns from procedural scenes alone."""
    cutouts = harvest(load_detector(start, threads=1), photos, crops or ()) if photos else None
    for losses in rebuild(out, work, minutes * 60, start, cutouts, seed):
        typer.echo("  ".join(f"{name} {loss:.2f}" for name, loss in losses.items()))


if __name__ == "__main__":
    typer.run(main)
