"""Tables as CSV text: the one place where cells are written and read back."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.result import Summary, Table

Columns = dict[str, str]
"""Each column's type, in order: "int", "float" or "text"."""

_TYPES = {"b": "int", "i": "int", "u": "int", "f": "float"}
_WIDER = ["int", "float", "text"].index
_FORMULA = re.compile(r"'*[=+\-@\t\r](?!\d*[.,]?\d*\Z)")
"""Text that a spreadsheet would run. It is written after an apostrophe, and read without."""
_NEEDS_QUOTES = re.compile(r'[",;\t\n\r]')
# Where the semicolon is the separator, a spreadsheet would take what follows one as a new cell.
_INNER_FORMULA = re.compile(r"(?<=;)(?='*[=+\-@])")


@dataclass(frozen=True)
class Rows:
    columns: Columns
    text: str
    """The lines below the header."""
    count: int

    @classmethod
    def of(cls, table: Table) -> Rows:
        arrays = {name: np.asarray(values) for name, values in table.items()}
        columns = {name: _TYPES.get(array.dtype.kind, "text") for name, array in arrays.items()}
        cells = [_cells(array, columns[name]) for name, array in arrays.items()]
        lines = [",".join(row) + "\n" for row in zip(*cells, strict=True)]
        return cls(columns, "".join(lines), len(lines))

    @classmethod
    def joined(cls, parts: Iterable[Rows]) -> Iterator[Rows]:
        """The same lines, with each stretch that has the same columns as one part."""
        for columns, alike in itertools.groupby(parts, lambda rows: list(rows.columns.items())):
            texts, counts = zip(*((rows.text, rows.count) for rows in alike), strict=True)
            yield cls(dict(columns), "".join(texts), sum(counts))

    def with_cells(self, cells: Summary) -> Rows:
        """One row, with other values in some of its columns."""
        if not cells:
            return self
        [row] = csv.reader(io.StringIO(self.text, newline=""))
        texts = [
            _cells(np.array([cells[name]], object), kind)[0] if name in cells else _quoted(old)
            for (name, kind), old in zip(self.columns.items(), row, strict=True)
        ]
        return Rows(self.columns, ",".join(texts) + "\n", 1)

    @property
    def csv(self) -> str:
        return _header(self.columns) + self.text

    def table(self) -> Table:
        rows = list(csv.reader(io.StringIO(self.text, newline="")))
        columns = enumerate(self.columns.items())
        return {name: _parsed([row[at] for row in rows], kind) for at, (name, kind) in columns}


def write_table(path: Path, table: Table) -> Rows:
    path.write_bytes(_encoded((rows := Rows.of(table)).csv))
    return rows


class TableFile:
    """A CSV file that grows by a photo at a time, and by columns where a photo brings new ones."""

    def __init__(self, path: Path, columns: Columns | None = None) -> None:
        self.path, self.columns, self.count = path, dict(columns or {}), 0
        path.write_bytes(_encoded(_header(self.columns)))

    def append(self, rows: Rows) -> None:
        if not rows.columns.keys() <= self.columns.keys():
            self._widen(rows.columns)
        for name, kind in rows.columns.items():
            self.columns[name] = max(self.columns[name], kind, key=_WIDER)
        text = rows.text
        if list(rows.columns) != list(self.columns):
            cells = csv.reader(io.StringIO(text, newline=""))
            text = "".join(_rearranged(cells, rows.columns, self.columns))
        with self.path.open("ab") as file:
            file.write(_encoded(text))
        self.count += rows.count

    def _widen(self, new: Columns) -> None:
        wide = (self.columns | new) if self.count else (new | self.columns)
        if self.columns.keys() <= new.keys():
            wide = {name: self.columns.get(name, kind) for name, kind in new.items()}
        spare = self.path.with_name(f".{self.path.name}.part")
        with spare.open("wb") as file:
            file.write(_encoded(_header(wide)))
            file.writelines(map(_encoded, _rearranged(_lines(self.path), self.columns, wide)))
        spare.replace(self.path)
        self.columns = wide


def read_chunks(
    path: Path, columns: Columns, wanted: Iterable[str] | None = None, step: int = 1
) -> Iterator[Table]:
    """Every `step`th row of a file that we wrote, some thousands at a time; at least one chunk.

    A column of whole numbers comes as floats where a cell is empty.
    """
    places = {name: place for place, name in enumerate(columns)}
    names = [name for name in (columns if wanted is None else wanted) if name in columns]
    lines = itertools.islice(_lines(path), 0, None, step)
    chunk = list(itertools.islice(lines, 5000))
    while True:
        yield {n: _parsed([row[places[n]] for row in chunk], columns[n]) for n in names}
        if not (chunk := list(itertools.islice(lines, 5000))):
            return


def _lines(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from itertools.islice(csv.reader(file), 1, None)


def _parsed(cells: list[str], kind: str) -> np.ndarray:
    if kind == "text":
        plain = {cell: _as_typed(cell) for cell in set(cells)}
        return np.array([plain[cell] for cell in cells], object)
    numbers = np.array([float(cell or "nan") for cell in cells])
    return numbers.astype(int) if kind == "int" and all(cells) else numbers


def _cells(values: np.ndarray, kind: str) -> list[str]:
    if kind == "float":
        return ["" if value != value else f"{value:.6g}" for value in values.tolist()]
    if kind == "int":
        return [f"{value:d}" for value in values.tolist()]
    texts = values.tolist()
    written = {text: _quoted(_harmless(text)) for text in set(texts)}
    return [written[text] for text in texts]


def _harmless(value: Any) -> str:
    text = "" if value is None or value != value else _INNER_FORMULA.sub("'", str(value))
    return f"'{text}" if _FORMULA.match(text) else text


def _as_typed(cell: str) -> str:
    text = cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
    return re.sub(r"(?<=;)'(?='*[=+\-@])", "", text)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _header(columns: Iterable[str]) -> str:
    return ",".join(_quoted(_harmless(name)) for name in columns) + "\n"


def _rearranged(
    rows: Iterable[list[str]], old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[str]:
    for row in rows:
        cells = dict(zip(old, row, strict=True))
        yield ",".join(_quoted(cells.get(name, "")) for name in new) + "\n"


def _encoded(text: str) -> bytes:
    # A file name that is not valid text can reach a message.
    return text.encode("utf-8", "backslashreplace")
