"""Train the shipped detector from nothing. Needs the `train` extra."""

from pathlib import Path
from typing import Annotated

import typer

from seedscope.train.pool import SHARD_SCENES
from seedscope.train.rebuild import rebuild


def main(
    out: Annotated[Path, typer.Argument(help="The model file to write.")],
    work: Annotated[Path, typer.Option(help="Holds the scenes and checkpoints, to resume from.")],
    photos: Annotated[
        list[Path] | None, typer.Option(help="A folder of photos, each of one sort of seed.")
    ] = None,
    crops: Annotated[
        list[Path] | None, typer.Option(help="A folder of single seeds of one sort.")
    ] = None,
    minutes: float = 130,
    scenes: int = 25_000,
) -> None:
    """Without --photos, the detector learns from procedural scenes alone."""
    shards = max(1, scenes // SHARD_SCENES)
    for losses in rebuild(out, work, minutes * 60, shards, photos or (), crops or ()):
        typer.echo("  ".join(f"{name} {loss:.2f}" for name, loss in losses.items()))


if __name__ == "__main__":
    typer.run(main)
