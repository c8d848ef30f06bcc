"""A run's results against a table of hand counts or caliper readings, and against themselves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from seedscope.core.errors import UsageError
from seedscope.core.result import Summary, Table, table_of
from seedscope.evaluate.agreement import Pair, agreement_sections, repeatability
from seedscope.io.tables import read_table
from seedscope.results.samples import FILE_COLUMNS, Samples
from seedscope.results.saved import SavedRun
from seedscope.results.section import Section

TRAITS = {
    "count": ["hand_count", "true_count", "manual_count", "seed_count"],
    "length_mm": ["length", "mean_length_mm"],
    "width_mm": ["width", "mean_width_mm"],
    "grains_visible": [],
    "grains_estimated": ["grains", "total_grains"],
    "panicle_length_mm": ["panicle_length"],
    "broken_percent_count": [],
    "impurity_percent_count": [],
}
"""The columns of results that a table can hold, each with its other spellings."""
_NAMING = {
    "image": list(FILE_COLUMNS),
    "sample": ["sample_id", "sample_name"],
    "seed": ["seed_number", "seed_no"],
    "panicle": [],
}


class Readings:
    """A lab's table. Its rows name photos, or samples, and perhaps a seed or panicle in them."""

    def __init__(self, path: Path) -> None:
        self._table = table = read_table(path, optional=_NAMING | TRAITS)
        column = table.find("image", "sample")
        if not column:
            raise UsageError(f"{table.name} needs a column named 'image' or 'sample'.")
        self._values = {
            trait: np.array(table.numbers(trait, "mm" if trait.endswith("mm") else "%"))
            for trait in TRAITS
            if trait in table.columns
        }
        if not self._values and len({"image", "sample"} & table.columns.keys()) < 2:
            raise UsageError(f"{table.name} has none of the columns {', '.join(TRAITS)}.")
        for trait, values in self._values.items():
            if (values < 0).any():
                raise table.error(int((values < 0).argmax()), f"'{trait}' cannot be negative.")
        self._numbers = {n: table.numbers(n) for n in ("seed", "panicle") if n in table.columns}
        self._samples = Samples.by_first_row(table, column)
        self._rows: dict[int | None, list[int]] = defaultdict(list)
        for row, name in enumerate(table.text(column)):
            if not name and any(np.isfinite(values[row]) for values in self._values.values()):
                raise table.error(row, f"the cell in '{column}' is empty. Fill it on every row.")
            if name:
                self._rows[self._samples.row_of(name)].append(row)

    def samples_of(self, images: Table) -> list[str]:
        """Each photo's sample, or "" where the table does not list it."""
        names = self._table.text(self._table.find("sample", "image") or "")
        return [names[rows[0]] if rows else "" for rows in self._rows_of(images)]

    def sections(self, run: SavedRun, images: Table, notes: Sequence[str]) -> list[Section]:
        rows_of = self._rows_of(images)
        if not any(rows_of):
            raise UsageError(
                f"No row of {self._table.name} names a photo, such as {images['image'][0]}."
            )
        pairs: list[Pair] = []
        notes = list(notes)
        for trait in self._values:
            every = self._pairs(trait, run, images, rows_of)
            pairs += (measured := [pair for pair in every if np.isfinite(pair.found)])
            if every and not measured:
                raise UsageError(
                    f"The {run.settings.job} job gave no '{trait}' to compare with "
                    f"{self._table.name}. Millimetres need a scale such as --disc-mm, and "
                    "panicles and grades need --job."
                )
            if len(measured) < len(every):
                notes.append(f"Left out, with no '{trait}' found: {len(every) - len(measured)}.")
        used = {row for rows in rows_of for row in rows}
        if unused := sorted({row for rows in self._rows.values() for row in rows} - used):
            line = self._table.lines[unused[0]]
            notes.append(f"Rows that match no photo: {len(unused)}, such as line {line}.")
        if unlisted := images["image"][[not rows for rows in rows_of]].tolist():
            notes.append(f"Photos that match no row: {len(unlisted)}, such as {unlisted[0]}.")
        return (
            agreement_sections(f"Agreement with {self._table.name}", pairs, notes) if pairs else []
        )

    def _rows_of(self, images: Table) -> list[list[int]]:
        self._samples.check_names(images["image"])
        codes = images.get("sample", [""] * len(images["image"]))
        named = zip(images["image"], codes, strict=True)
        return [self._rows.get(self._samples.row_of(name, code or ""), []) for name, code in named]

    def _pairs(
        self, trait: str, run: SavedRun, images: Table, rows_of: Sequence[list[int]]
    ) -> list[Pair]:
        """A numbered row is of that seed or panicle. Any other is of the whole photo."""
        of_photos = _column(images, trait)
        numbers, of_parts = [np.nan] * len(self._table), {}
        for part in self._numbers:
            if trait in (parts := run.table(f"{part}s", ["image", part, trait])):
                numbers = self._numbers[part]
                of_parts = {(i, n): found for i, n, found in zip(*parts.values(), strict=True)}
        pairs = []
        for place, (image, rows) in enumerate(zip(images["image"], rows_of, strict=True)):
            by_number = defaultdict(list)
            for row in rows:
                if np.isfinite(self._values[trait][row]):
                    by_number[None if np.isnan(numbers[row]) else numbers[row]].append(row)
            for number, same in by_number.items():
                found = (
                    of_photos[place] if number is None else of_parts.get((image, number), np.nan)
                )
                pairs.append(Pair(trait, image, self._one_value(trait, same), found))
        return pairs

    def _one_value(self, trait: str, rows: list[int]) -> float:
        """Several lengths have a mean. Two counts of one photo are a slip."""
        values = self._values[trait][rows]
        if np.ptp(values) and not trait.endswith("mm"):
            other = rows[(values != values[0]).argmax()]
            line = self._table.lines[rows[0]]
            raise self._table.error(other, f"line {line} gives this photo another '{trait}'.")
        return float(values.mean())


def folders_of(images: Table) -> list[str]:
    return [str(PurePosixPath(name).parent) for name in images["image"]]


def repeatability_sections(
    images: Table, samples: Sequence[str], notes: Sequence[str]
) -> list[Section]:
    """Nothing unless some sample has two photos."""
    rows: list[Summary] = []
    in_mm = np.isfinite(_column(images, "length_mm")).any()
    for trait in TRAITS if in_mm else [trait.replace("_mm", "_px") for trait in TRAITS]:
        values = defaultdict(list)
        for sample, value in zip(samples, _column(images, trait), strict=True):
            if sample and np.isfinite(value):
                values[sample].append(value)
        if repeated := [each for each in values.values() if len(each) > 1]:
            rows.append({"trait": trait, **repeatability(repeated)})
    text = " ".join(["The spread between photos of one sample, with sizes as their means.", *notes])
    table = table_of(rows)
    return [Section("Repeatability", text, table=table, save_as="repeatability")] if rows else []


def _column(images: Table, trait: str) -> np.ndarray:
    return images.get(trait, images.get(f"mean_{trait}", np.full(len(images["image"]), np.nan)))
