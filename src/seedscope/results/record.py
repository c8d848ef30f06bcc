"""All that one photo adds to a results folder, as text and bytes that can travel and be kept."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from seedscope.core.label_formats import LabelFormat
from seedscope.core.outlines import Outlines
from seedscope.core.outputs import Export, Outputs
from seedscope.core.result import Result, Summary, table_of
from seedscope.io.photos import PHOTO_SUFFIXES
from seedscope.io.tables import fold
from seedscope.results.overlay import draw_overlay, encode, seed_crops
from seedscope.results.rows import Rows
from seedscope.results.samples import load_samples
from seedscope.results.strays import Stray


@dataclass(frozen=True)
class Record:
    name: str
    row: Summary
    """Its row of images.csv."""
    tables: dict[str, Rows]
    sample_row: int | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    """By path in the results folder."""
    totals: dict[str, float] = field(default_factory=dict)
    """The first release stored none."""
    strays: Sequence[Stray] = ()


def make_record(
    name: str, pixels: np.ndarray | None, result: Result, outputs: Outputs, *, typed: bool = False
) -> Record:
    """Without pixels, a record has no pictures. `typed` says that a person named its sample."""
    row: Summary = {"image": name, **result.row}
    joined: dict[str, str] = {}
    sample_row = None
    if outputs.samples:
        samples = load_samples(outputs.samples)
        sample_row, row["sample"] = samples.join(name, str(row.get("sample", "")), typed)
        ours = [*row, *(column for table in result.tables.values() for column in table)]
        joined = _renamed(samples.cells(sample_row), ours) if not result.failed else {}

    tables = {"images": Rows.of(table_of([row | joined]))}
    trailing = {"sample": str(row["sample"]), **joined} if outputs.samples else {}
    for title, table in result.tables.items():
        count = len(next(iter(table.values())))
        first, last = (
            {column: np.full(count, cell, object) for column, cell in cells.items()}
            for cells in ({"image": name}, trailing)
        )
        tables[title] = Rows.of(first | table | last)
    files = {} if pixels is None or result.failed else _pictures(name, pixels, result, outputs)
    return Record(name, row, tables, sample_row, files, result.totals, result.strays)


def overlay_path(name: str) -> str:
    """a.jpg keeps its name and a.png becomes a.png.jpg, so that no two photos share one."""
    path = PurePosixPath(name)
    plain = path.suffix.lower() == ".jpg" and Path(path.stem).suffix.lower() not in PHOTO_SUFFIXES
    return f"overlays/{name}" if plain and "#" not in name else f"overlays/{name}.jpg"


def _renamed(cells: dict[str, str], ours: list[str]) -> dict[str, str]:
    """The sheet's cells, where a column named like one of ours (a hand `count`) gives way."""
    taken = {fold(column) for column in ours}
    return {
        f"sheet_{column}" if fold(column) in taken else column: cell
        for column, cell in cells.items()
        if fold(column) != "sample"
    }


def _pictures(name: str, pixels: np.ndarray, result: Result, outputs: Outputs) -> dict[str, bytes]:
    files = {}
    if outputs.overlays:
        files[overlay_path(name)] = encode(draw_overlay(pixels, result))
    if Export.CROPS in outputs.exports:
        for number, crop in enumerate(seed_crops(pixels, result), 1):
            files[f"crops/{name}/{number:04}.png"] = encode(crop, ".png")
    if outputs.labels:
        from seedscope.io.labels.export import blank_outside

        labels = result.tables["seeds"]["label"]
        bounds = [mark.points for mark in result.marks if mark.bounds]
        pixels = blank_outside(pixels, bounds, result.outlines) if bounds else pixels
        files |= label_files(outputs.labels, name, pixels, result.outlines, labels)
    return files


def label_files(
    form: LabelFormat, name: str, pixels: np.ndarray, outlines: Outlines, labels: np.ndarray
) -> dict[str, bytes]:
    """What one photo adds to a data set, by path in the results folder."""
    from seedscope.io.labels.export import add_photo

    with tempfile.TemporaryDirectory() as scratch:
        add_photo(Path(scratch, "labels", form), form, name, pixels, outlines, labels)
        paths = filter(Path.is_file, Path(scratch).rglob("*"))
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}
