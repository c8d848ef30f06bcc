from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from seedscope.cli.options import claim
from seedscope.core.settings import Settings

if TYPE_CHECKING:
    from seedscope.classify.teaching import HeldOutScore


class Network(StrEnum):
    SHIPPED = "shipped"
    RICELCNN = "ricelcnn"


def teach(
    examples: Annotated[Path, Argument(help="Holds a folder of photos for each class.")],
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The file to write.")],
    settings: Settings,
    fine: Annotated[
        bool | None,
        Option("--fine/--quick", help="Look closer, for subtle classes. The default with --crops."),
    ] = None,
    network: Annotated[
        Network, Option(help="ricelcnn trains that network; it needs the 'train' extra.")
    ] = Network.SHIPPED,
    epochs: Annotated[int, Option(min=1, help="Passes over the seeds, for ricelcnn.")] = 20,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace MODEL if it exists.")] = False,
) -> None:
    """Learn classes from photos of pure lots, for --classes."""
    from seedscope.batch.lots import find_examples
    from seedscope.classify import teaching

    claim(out, overwrite)
    trainer = None
    if network is Network.RICELCNN:
        from seedscope.train.ricelcnn import RiceLcnnTrainer

        trainer = RiceLcnnTrainer(epochs, report=_note)
    found = find_examples(examples, settings, _note)
    crops = settings.crops
    fine = crops and not trainer if fine is None else fine
    _show(teaching.teach(found, out, fine=fine, trainer=trainer), out, crops)


def _note(text: str) -> None:
    typer.echo(text, err=True)


def _show(score: HeldOutScore, out: Path, crops: bool) -> None:
    from seedscope.results.rows import write_table

    matrix = out.with_name(f"{out.name}.confusion.csv")
    write_table(matrix, score.table())
    for index, (name, row) in enumerate(zip(score.names, score.confusion, strict=True)):
        typer.echo(f"{name}: {row[index]} of {sum(row)} right")
    split = "crop" if crops else score.split
    typer.echo(f"Accuracy on held-out seeds, split by {split}: {score.accuracy:.1%}")
    if crops:
        typer.echo(
            "Crops cannot be split by photo. If many come from one photo they share its light, "
            "and the accuracy may be too high."
        )
    for note in score.notes:
        typer.echo(note)
    typer.echo(f"Wrote {out} and {matrix}")
