"""The one reader of tables that people type: sample sheets, hand counts, recipes, weights.

table = read_table(path, {"image": ["file", "photo"], "count": []})
dict(zip(table.text("image"), table.numbers("count")))
"""

from __future__ import annotations

import csv
import datetime
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from seedscope.core.errors import UsageError

MAX_BYTES = 20_000_000
MAX_ROWS = 200_000
_TITLE_ROWS = 50
"""The header is looked for this far down."""
_SAVE_AGAIN = "Save it as 'CSV UTF-8' or as an Excel workbook (.xlsx)."
_USUAL_DECIMAL_MARK = {",": ".", ";": ",", "\t": "", "|": "."}
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
"""What Chinese and Japanese keyboards type for digits and signs, and the printer's minus."""
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""1,234 and 1.234 are a thousand apart, depending on the country."""

_Lines = list[tuple[int, list[str]]]
"""Rows that are not empty, each with its line number."""


class _Parse(NamedTuple):
    """One way to take a file as rows. Its first rows decide whether the rest is read."""

    head: _Lines
    rest: Iterator[tuple[int, list[str]]]
    usual_decimal_mark: str
    open_quotes: Sequence[int] = ()
    """The lines read so far on which a quote opens and is not closed."""


def fold(name: str) -> str:
    """A column's name without case, spacing or punctuation: 'Weight (g)' equals 'weight_g'."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class UserTable:
    """Every cell is text as typed, so that an id such as 007 keeps its zeros."""

    name: str
    columns: dict[str, list[str]]
    """In the file's order. Columns that were asked for go by the name they were asked by."""
    lines: list[int]
    """Each row's line in the file, for messages."""
    usual_decimal_mark: str = "."

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The column that goes by the first of these names that the table has."""
        folded = {fold(column): column for column in self.columns}
        return next((folded[fold(name)] for name in names if fold(name) in folded), None)

    def text(self, column: str) -> list[str]:
        return self.columns[column]

    def numbers(self, column: str, unit: str = "") -> list[float]:
        """NaN where a cell is empty. Cells may end in the `unit`, such as "g" or "%"."""
        bare = (
            cell.translate(_TO_ASCII).lower().removesuffix(unit) for cell in self.columns[column]
        )
        cells = [re.sub(r"(?<=\d)['\u2019\s](?=\d{3}\b)", "", cell.strip()) for cell in bare]
        marks = {_decimal_mark(cell) for cell in cells} - {""}
        return [self._number(cell, marks, row, column) for row, cell in enumerate(cells)]

    def error(self, row: int, problem: str) -> UsageError:
        """An error to raise about one row, which names the file and the line."""
        return UsageError(f"{self.name}, line {self.lines[row]}: {problem}")

    def _number(self, cell: str, column_marks: set[str], row: int, column: str) -> float:
        if cell in _MISSING:
            return math.nan
        typed = f"'{self.columns[column][row]}' in column '{column}'"
        mark = _decimal_mark(cell) or "."
        if _AMBIGUOUS_NUMBER.fullmatch(cell):
            if len(column_marks) == 1:
                [mark] = column_marks
            elif not column_marks and cell[-4] == self.usual_decimal_mark:
                mark = cell[-4]
            else:
                raise self.error(
                    row,
                    f"{typed} could be {cell[:-4]}{cell[-3:]} or a decimal. Leave out the "
                    f"thousands separator, or give the decimal a fourth digit ({cell}0).",
                )
        group = "," if mark == "." else "."
        whole = rf"(\d*|\d{{1,3}}(\{group}\d{{3}})+)"
        match = re.fullmatch(rf"[+-]?(?=\{mark}?\d){whole}(\{mark}\d*)?(e[+-]?\d{{1,2}})?", cell)
        if not match:
            raise self.error(row, f"{typed} is not a number.")
        return float(cell.replace(group, "").replace(mark, "."))


def read_table(
    path: Path,
    required: Mapping[str, Sequence[str]] | None = None,
    optional: Mapping[str, Sequence[str]] | None = None,
    *,
    name: str | None = None,
) -> UserTable:
    """Read a CSV or XLSX file. Both mappings go from a column's name to its other spellings.

    Messages call the file `name`, which helps where it is an upload under a made-up path.
    """
    name, required = name or path.name, required or {}
    known = {**required, **(optional or {})}
    searches: list[Callable[[_Lines], int | None]] = [partial(_header_naming, required, all)]
    if not required:
        searches = [partial(_header_naming, known, any), _header_above_values]
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{name} is over the {MAX_BYTES // 10**6} MB limit for a table.")
        if path.suffix.lower() in {".xlsx", ".xlsm"}:
            parses = [_Parse(lines, iter(()), ".") for lines in _sheets(path, name)]
        else:
            parses = _csv_parses(path.read_text(encoding="utf-8-sig"))
        for search, parse in product(searches, parses):
            if (top := search(parse.head)) is not None:
                lines = [*parse.head[top:], *parse.rest]
                _check_quotes(name, parse)
                return _table(name, lines, known, parse.usual_decimal_mark)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8 text. {_SAVE_AGAIN}") from error
    for parse in parses[:1]:
        _check_quotes(name, parse)
    wanted = " and ".join(f"'{column}'" for column in required) or "the columns"
    raise UsageError(f"{name} has no header row that names {wanted}. Add one above the values.")


def _decimal_mark(cell: str) -> str:
    """The decimal mark that this cell shows beyond doubt, if it does."""
    marks = re.findall(r"[.,]", cell)
    if not marks or _AMBIGUOUS_NUMBER.fullmatch(cell):
        return ""
    if marks.count(marks[-1]) > 1:
        return "," if marks[-1] == "." else "."
    return marks[-1]


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff")


def _csv_parses(text: str) -> list[_Parse]:
    """By each delimiter, the likeliest first."""
    lines, parses = list(io.StringIO(text)), {}
    for delimiter, mark in _USUAL_DECIMAL_MARK.items():
        open_quotes: list[int] = []
        rows = _split(lines, delimiter, open_quotes)
        head = list(islice(rows, 10 * _TITLE_ROWS))
        parses[delimiter] = _Parse(head, rows, mark, open_quotes)
    ranked = sorted(parses, key=lambda by: -_regularity(parses[by].head, by))
    return [parses[by] for by in ranked]


def _split(
    lines: list[str], delimiter: str, open_quotes: list[int]
) -> Iterator[tuple[int, list[str]]]:
    """The rows with their line numbers. Those with an unclosed quote are noted in `open_quotes`."""
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            own = lines[start : reader.line_num]
            if len(own) > 1 and _swallows_rows(own, delimiter, len(cells)):
                open_quotes.append(start + 1)
            start, row = reader.line_num, [_tidy(cell) for cell in cells]
            # A row of bare delimiters is empty under every delimiter.
            if "".join(row).strip(",;|"):
                yield start, row
    except csv.Error:  # The quote took in more text than a cell may hold.
        open_quotes.append(start + 1)


def _swallows_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell runs over these lines by mistake, and is no note with line breaks."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # Two stray quotes, such as ditto marks, close each other. Each line is then a whole row.
    return all(line.count(delimiter) == width - 1 for line in lines)


def _check_quotes(name: str, parse: _Parse) -> None:
    if parse.open_quotes:
        raise UsageError(
            f'{name}, line {parse.open_quotes[0]}: a quote (") is not closed, so its cell takes '
            "in the rows below. Close it or remove it."
        )


def _regularity(lines: _Lines, delimiter: str) -> float:
    """How many rows a delimiter splits alike. Commas lose a tie: numbers and titles hold them."""
    widths = Counter(len(row) for _, row in lines if len(row) > 1)
    return max((count - 0.5 * (delimiter == ",") for count in widths.values()), default=0)


def _sheets(path: Path, name: str) -> list[_Lines]:
    """The rows of each visible sheet of a workbook."""
    try:
        return _read_sheets(path, name)
    except (UsageError, PermissionError):
        raise
    except Exception as error:  # Damage shows as any error of zlib, XML or openpyxl.
        raise UsageError(f"{name} is damaged, or no sound XLSX file. {_SAVE_AGAIN}") from error


def _read_sheets(path: Path, name: str) -> list[_Lines]:
    import openpyxl

    with ZipFile(path) as parts:
        if sum(part.file_size for part in parts.infolist()) > 5 * MAX_BYTES:
            raise UsageError(f"{name} unpacks to over the {5 * MAX_BYTES // 10**6} MB limit.")
    sheets = []
    with path.open("rb") as file:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            # Some programs store a wrong size, which would cut the sheet short.
            sheet.reset_dimensions()
            lines = []
            for line, cells in enumerate(sheet.iter_rows(), 1):
                if any(row := [_cell_text(cell) for cell in cells]):
                    lines.append((line, row))
                if len(lines) > MAX_ROWS:
                    raise UsageError(f"{name} is over the limit of {MAX_ROWS} rows.")
            if sheet.sheet_state == "visible":
                sheets.append(lines)
    return sheets


def _cell_text(cell: Any) -> str:
    """A spreadsheet cell as its owner sees it, but with every decimal."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        if "%" in cell.number_format:
            return f"{value * 100:.15g}%"
        padded = re.fullmatch("0+", cell.number_format)
        return f"{value:.15g}".zfill(len(cell.number_format) if padded else 0)
    return "" if value is None else _tidy(str(value))


def _header_naming(
    columns: Mapping[str, Sequence[str]], enough: Callable[[Iterable[object]], bool], lines: _Lines
) -> int | None:
    """The row that names all or any of the columns. Of several, the first that names most."""
    spellings = [{fold(s) for s in (column, *others)} for column, others in columns.items()]
    named = {}
    for index, (_, row) in enumerate(lines[:_TITLE_ROWS]):
        found = [not names.isdisjoint(map(fold, row)) for names in spellings]
        if enough(found):
            named[index] = sum(found), len({*row} - {""})
    return max(named, key=named.__getitem__, default=None)


def _header_above_values(lines: _Lines) -> int | None:
    """The first row with a name over every column in use. A title has too few cells for that."""
    for index, (_, row) in enumerate(lines[:_TITLE_ROWS]):
        below = [cells for _, cells in lines[index + 1 :][:_TITLE_ROWS]]
        used = [i for cells in below for i, cell in enumerate(cells) if cell]
        usual = {i for i in used if used.count(i) > len(below) / 2}
        named = {i for i, cell in enumerate(row) if cell}
        if below and usual - {0} <= named and len(named) >= min(2, len(set(used))):
            return index
    return None


def _table(name: str, lines: _Lines, known: Mapping[str, Sequence[str]], mark: str) -> UserTable:
    (_, header), *rows = lines
    rows = [(line, row) for line, row in rows if row != header]
    if not rows:
        raise UsageError(f"{name} has a header but no rows below it.")
    for line, row in rows:
        if any(row[len(header) :]):
            raise UsageError(
                f"{name}, line {line}: more cells than the header has names. Name every column; "
                "with decimal commas, separate the cells by semicolons."
            )
    folded = [fold(title) or title for title in header]
    for title, key in zip(header, folded, strict=True):
        if title and folded.count(key) > 1:
            raise UsageError(f"{name} has two columns named '{title}'. Rename or remove one.")
    titles = list(header)
    for column, others in known.items():
        if found := [fold(s) for s in (column, *others) if fold(s) in folded]:
            titles[folded.index(found[0])] = column
    columns = {
        title: [row[i] if i < len(row) else "" for _, row in rows]
        for i, title in enumerate(titles)
        if title
    }
    return UserTable(name, columns, [line for line, _ in rows], mark)
