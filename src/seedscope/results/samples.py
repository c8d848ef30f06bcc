"""The sample sheet: which of its rows a photo belongs to."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from seedscope.core.errors import UsageError
from seedscope.core.settings import OPTIONS
from seedscope.io.photos import PHOTO_SUFFIXES
from seedscope.io.tables import UserTable, read_table

FILE_COLUMNS = ("image", "file", "filename", "photo", "image_name", "photo_name", "picture")
_ID_COLUMNS = (
    *("sample", "sample_id", "sample_name", "code", "barcode", "qr", "qr_code", "plot_id"),
    *("unique_id", "observationunit_name", "id", "plot_name", "plot"),
)
_WEIGHINGS = {
    "weight_g": ("g", ("weight_g", "weight", "grams", "mass_g", "mass")),
    "paddy_weight_g": ("g", ("paddy_weight_g", "paddy_weight", "paddy_g", "rough_weight_g")),
    "milled_weight_g": ("g", ("milled_weight_g", "milled_weight", "milled_g")),
    "moisture": ("%", ("moisture", "moisture_percent")),
}
"""The settings that a sheet may give for each photo, with their unit and their columns."""
_SCALE_COLUMNS = ("mm_per_px", "mm_per_pixel")
_FIELD_BOOK_PHOTO = re.compile(r".+_\d{4}-\d\d-\d\d[-_T ].*")
"""Field Book names a photo by its plot's id, then the trait and the time."""
_NAMES_A_TRAIT = re.compile(r".+_.+_\d{4}-")
"""Unlike a camera's own name for a photo, such as IMG_2026-03-01.jpg."""


@dataclass(frozen=True)
class Samples:
    table: UserTable
    keys: dict[str, dict[str, int]]
    """For each column that can name a photo, the row of each of its values."""
    weighings: dict[str, list[float]]
    scales: Sequence[float] = ()
    """Each row's mm_per_px, or NaN, if the sheet has that column."""

    @classmethod
    def by_first_row(cls, table: UserTable, column: str) -> Samples:
        """For a table in which several rows may name one photo."""
        cells = reversed(list(enumerate(table.text(column))))
        return cls(table, {column: {name_key(cell): row for row, cell in cells if cell}}, {})

    def row_of(self, image: str, code: str = "") -> int | None:
        """By the code in the photo, its path, its file name, or else its folder's name."""
        path, columns = PurePosixPath(name_key(image)), list(self.keys.values())
        tries = [(name, columns) for name in (name_key(code), *file_names(image))]
        folder = path.parent.name
        if _FIELD_BOOK_PHOTO.fullmatch(path.name):
            # Every field has a plot 2, so the number alone joins only a sheet with no better id.
            ids = [rows for column, rows in self.keys.items() if column != "plot"] or columns
            cuts = range(1, path.name.count("_") + 1)
            tries += [(path.name.rsplit("_", cut)[0], ids) for cut in cuts]
            # Its name says which plot it shows. A numbered folder cannot overrule that.
            folder = "" if folder.isdigit() and _NAMES_A_TRAIT.match(path.name) else folder
        tries.append((folder, columns))
        return next((rows[n] for n, among in tries for rows in among if n and n in rows), None)

    def join(self, image: str, given: str, typed: bool) -> tuple[int | None, str]:
        """A photo's row and its sample, from any name that a code or a person gave it."""
        row = self.row_of(image, given)
        return row, given if row is None else self.name(row, given, typed=typed)

    def cells(self, row: int | None) -> dict[str, str]:
        """The row's cells but for the file name; empty ones for no row."""
        file = self.table.find(*FILE_COLUMNS)
        columns = self.table.columns.items()
        return {name: "" if row is None else cells[row] for name, cells in columns if name != file}

    def name(self, row: int, given: str = "", *, typed: bool = False) -> str:
        """The sample's id, or else the name `given` to its photo, or else what joined the two.

        A name that a person `typed` comes first, unless it is one of the sheet's own.
        """
        if typed and self.row_of("", given) is None:
            return given
        column = self.table.find(*_ID_COLUMNS)
        names = [self.table.text(column)[row] if column else "", given]
        return next(filter(None, names + [self.table.text(key)[row] for key in self.keys]), "")

    def mm_per_px(self, row: int) -> float | None:
        return self.scales[row] if self.scales and self.scales[row] > 0 else None

    def weighing(self, row: int | None) -> dict[str, float]:
        found = {} if row is None else {name: v[row] for name, v in self.weighings.items()}
        return {name: value for name, value in found.items() if not math.isnan(value)}

    def unmatched(self, rows_of_photos: Mapping[str, int | None]) -> list[str]:
        """Notes on the rows that no photo joined, and on the photos that joined no row."""
        table, used = self.table, set(rows_of_photos.values())
        rows = [row for row in range(len(table)) if row not in used]
        listed = {
            f"Rows of {table.name} that match no photo": [
                f"{self.name(row)} (line {table.lines[row]})" for row in rows
            ],
            f"Photos that match no row of {table.name}": [
                name for name, row in rows_of_photos.items() if row is None
            ],
        }
        return [f"{title}: {', '.join(items)}." for title, items in listed.items() if items]

    def check_names(self, images: Iterable[str]) -> None:
        """Refuse a row that names a file which two folders hold."""
        by_file = defaultdict(set)
        for image in images:
            path = PurePosixPath(name_key(image))
            row = self.row_of(image)
            if row is not None and row == self.row_of(path.name) and self._names_files(row, path):
                by_file[row].add(path.parent)
        for row, folders in by_file.items():
            if len(folders) > 1:
                first, second, *_ = sorted(folders)
                raise self.table.error(
                    row,
                    f"both '{first}' and '{second}' hold a photo of this name. "
                    "Put the folder before the name, as in day1/IMG_01.jpg.",
                )

    def _names_files(self, row: int, path: PurePosixPath) -> bool:
        rows = self.keys.get(self.table.find(*FILE_COLUMNS) or "", {})
        return row in (rows.get(path.name), rows.get(path.stem))


def load_samples(path: Path) -> Samples:
    return _load(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=2)
def _load(path: Path, _version: int) -> Samples:
    known = [*FILE_COLUMNS, *_ID_COLUMNS]
    table = read_table(path, optional=dict.fromkeys(known, ()))
    file, first = table.find(*FILE_COLUMNS), next(iter(table.columns))
    named = [column for name in _ID_COLUMNS if (column := table.find(name))]
    keys, faults = {}, []
    for column in dict.fromkeys([file] if file else [*named, first]):
        try:
            keys[column] = _rows_by_value(table, column)
        except UsageError as repeat:
            faults.append(repeat)
    if not keys:
        raise faults[0]
    if file:
        # A photo with a code in view may be listed without its file name.
        keys |= {c: _rows_by_value(table, c, unnamed_in=file) for c in named[:1]}
    weighings = {}
    for setting, (unit, names) in _WEIGHINGS.items():
        if column := table.find(*names):
            weighings[setting] = values = table.numbers(column, unit)
            for row, value in enumerate(values):
                if not (math.isnan(value) or OPTIONS[setting].valid(value)):
                    raise table.error(row, f"{value:g} {unit} in '{column}' is not possible.")
    scales = table.numbers(column) if (column := table.find(*_SCALE_COLUMNS)) else []
    for row, value in enumerate(scales):
        if value <= 0:
            raise table.error(row, f"'{column}' must be above 0, not {value:g}.")
    return Samples(table, keys, weighings, scales)


def _rows_by_value(table: UserTable, column: str, unnamed_in: str = "") -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, cell in enumerate(table.text(column)):
        if not cell or (unnamed_in and table.text(unnamed_in)[row]):
            continue
        if (earlier := rows.setdefault(name_key(cell), row)) != row:
            raise table.error(
                row,
                f"'{cell}' in column '{column}' is also on line {table.lines[earlier]}. A sample "
                "sheet needs a column named 'image' or 'sample' that names each row once.",
            )
    return rows


def name_key(text: str) -> str:
    """A photo's or sample's name without what differs between typists and file systems."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return spaced.casefold().replace("\\", "/").lstrip("./")


def file_name(image: str) -> str:
    """An `image` cell without the number that tells apart photos which had one name.

    >>> file_name("capture.jpg~2")
    'capture.jpg'
    """
    return re.sub(r"~\d+$", "", image)


def file_names(image: str) -> list[str]:
    """The `name_key`s by which a table may mean this file, the most exact first."""
    path = PurePosixPath(name_key(file_name(image)))
    paths = [path, PurePosixPath(re.sub(r"#\d+$", "", str(path)))]
    paths += [p.with_suffix("") for p in paths[1:] if p.suffix in PHOTO_SUFFIXES]
    return ["/".join(p.parts[start:]) for start in range(len(path.parts)) for p in paths]
