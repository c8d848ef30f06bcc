from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from seedscope.cli.options import Crops, SettingsOptions
from seedscope.errors import UsageError

if TYPE_CHECKING:
    from seedscope.classify.teaching import Lesson


class Network(StrEnum):
    SHIPPED = "shipped"
    RICELCNN = "ricelcnn"


def teach(
    examples: Annotated[Path, Argument(help="Holds a folder of photos for each class.")],
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The file to write.")],
    shared: SettingsOptions,
    crops: Crops = False,
    views: Annotated[
        int | None,
        Option(min=1, max=4, help="Mirror images to look at: 4 with --crops, else 1."),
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

    if out.is_dir():
        raise UsageError(f"{out} is a folder. Give -o a file's name, such as crops.classes.")
    if out.exists() and not overwrite:
        raise UsageError(f"{out} exists. Choose another name, or replace it with --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
    trainer = None
    if network is Network.RICELCNN:
        from seedscope.learn.ricelcnn import RiceLcnnTrainer

        trainer = RiceLcnnTrainer(epochs, report=_note)
    found = find_examples(examples, shared.settings("seeds", crops=crops), _note)
    views = views or (4 if crops and not trainer else 1)
    _show(teaching.teach(found, out, views=views, trainer=trainer), out, crops)


def _note(text: str) -> None:
    typer.echo(text, err=True)


def _show(lesson: Lesson, out: Path, crops: bool) -> None:
    from seedscope.results.rows import write_table

    matrix = out.with_name(f"{out.name}.confusion.csv")
    write_table(matrix, lesson.table())
    for index, (name, row) in enumerate(zip(lesson.names, lesson.confusion, strict=True)):
        typer.echo(f"{name}: {row[index]} of {sum(row)} right")
    split = "crop" if crops else lesson.split
    typer.echo(f"Accuracy on held-out seeds, split by {split}: {lesson.accuracy:.1%}")
    if crops:
        typer.echo(
            "Crops cannot be split by photo. If many come from one photo they share its light, "
            "and the accuracy may be too high."
        )
    for note in lesson.notes:
        typer.echo(note)
    typer.echo(f"Wrote {out} and {matrix}")
