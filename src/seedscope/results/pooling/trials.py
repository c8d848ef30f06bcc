"""A trial's groups, such as genotypes, summarised over their samples. Seeds are not replicates."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import partial

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.result import Summary, Table, table_of
from seedscope.io.photos import natural_order
from seedscope.results.pooling.samples import Pooler, SampleResult
from seedscope.results.pooling.sums import Key, PhotoRow, one_resolution, split

Groups = Mapping[tuple[str, ...], Sequence[SampleResult]]
"""By their value in each of the crossed columns."""

_TOTALS = ("photos", "count", "measured")


def group(pooler: Pooler, samples: Sequence[SampleResult], by: Sequence[str]) -> Groups:
    """By columns of the sheet or of the photos, in natural order. An empty value is "".

    A sample whose photos differ in those columns counts as one sample for each value.
    """
    groups, parts = defaultdict(list), []
    for sample in (sample for sample in samples if sample.status != "error"):
        done = (photo for photo in sample.photos if not photo.failed)
        by_key = split(done, partial(_key, pooler, by, sample))
        if len(by_key) == 1:
            groups[next(iter(by_key))].append(sample)
        else:
            parts += [(key, (sample.name, photos)) for key, photos in by_key.items()]
    for (key, _), part in zip(parts, pooler.results([part for _, part in parts]), strict=True):
        groups[key].append(part)
    return dict(sorted(groups.items(), key=lambda item: [*map(natural_key, item[0])]))


def natural_key(text: str) -> tuple[bool, float, list[str | int], str]:
    """Numbers by their value, then texts with 2 before 10, and last the empty one.

    >>> sorted(["", "G10", "10", "G2", "0.5", "0.25", "-3"], key=natural_key)
    ['-3', '0.25', '0.5', '10', 'G2', 'G10', '']
    """
    is_number = re.fullmatch(r"-?[0-9]*[.,]?[0-9]+", text)
    return (
        not text,
        float(text.replace(",", ".")) if is_number else np.inf,
        natural_order(text),
        text,
    )


def traits(pooler: Pooler, samples: Sequence[SampleResult]) -> dict[str, Column]:
    """The columns that hold a number by which any of the samples can be compared with others."""
    names = dict.fromkeys(n for each in samples for n, cell in each.figures.items() if cell == cell)
    return {
        name: column
        for name in names
        if (column := pooler.column(name))
        and column.unit is not Unit.TEXT
        and column.pool not in (Pool.NONE, Pool.SD)
        and name not in ("photos", "measured")
        and not column.name.endswith(("_low", "_high"))
    }


def values(samples: Sequence[SampleResult], name: str, column: Column) -> np.ndarray:
    """The samples' values, NaN where there is none. Pixels need one resolution throughout."""
    cells = np.array([sample.number(name) for sample in samples], float)
    if column.unit.in_pixels:
        used = [sample for sample, cell in zip(samples, cells, strict=True) if np.isfinite(cell)]
        if not one_resolution(sample.resolution for sample in used if sample.resolution):
            cells[:] = np.nan
    return cells


def values_by_group(
    groups: Mapping[Key, Sequence[SampleResult]], name: str, column: Column
) -> dict[Key, np.ndarray]:
    """`values` for groups that are to be compared, so that they too need one resolution."""
    cells = values([sample for each in groups.values() for sample in each], name, column)
    return dict(zip(groups, np.split(cells, np.cumsum([*map(len, groups.values())])), strict=False))


def describe(cells: np.ndarray) -> dict[str, float]:
    """The mean, standard deviation and standard error of the n values that are known.

    >>> describe(np.array([1.0, 3.0, np.nan]))
    {'mean': 2.0, 'sd': 1.4142135623730951, 'se': 1.0, 'n': 2}
    """
    known = cells[np.isfinite(cells)]
    n = len(known)
    sd = float(known.std(ddof=1)) if n > 1 else np.nan
    return {
        "mean": float(known.mean()) if n else np.nan,
        "sd": sd,
        "se": sd / max(n, 1) ** 0.5,
        "n": n,
    }


def summary(groups: Groups, by: Sequence[str], columns: Mapping[str, Column]) -> Table:
    """A row for each group. Every sample has the same weight, however many seeds it holds."""
    rows = []
    for key, samples in groups.items():
        row: Summary = dict(zip(by, key, strict=True)) | {"samples": len(samples)}
        row |= {name: int(np.nansum([s.number(name) for s in samples])) for name in _TOTALS}
        for name, column in columns.items():
            figures = describe(values(samples, name, column))
            row |= {f"{kind}_{stem(name)}": figure for kind, figure in figures.items()}
        rows.append(row | {"left_out": left_out(samples)})
    return table_of(rows)


def left_out(samples: Sequence[SampleResult]) -> str:
    in_mm = np.isfinite([sample.number("mean_length_mm") for sample in samples])
    resolutions = [sample.resolution for sample in samples]
    notes = []
    if in_mm.any() and not in_mm.all():
        notes.append(f"Of millimetres: {(~in_mm).sum()} of {len(samples)} samples, with none.")
    if not one_resolution(filter(None, resolutions)):
        notes.append("Of pixels: all samples, as they differ in resolution.")
    elif mixed := resolutions.count(None):
        notes.append(f"Of pixels: {mixed} samples, whose photos differ in resolution.")
    return " ".join(notes)


def repeatabilities(groups: Groups, columns: Mapping[str, Column]) -> Table:
    """A row for each trait that has replicates. Any further crossed columns are blocks."""
    if all(len(each) < 2 for each in groups.values()):
        return {}
    from seedscope.results.pooling.repeatability import repeatability  # SciPy is slow to load.

    samples = [sample for each in groups.values() for sample in each]
    entries: list[Hashable] = [key[0] for key, each in groups.items() for _ in each]
    blocks: list[Hashable] = [key[1:] for key, each in groups.items() for _ in each]
    found = {n: repeatability(values(samples, n, c), entries, blocks) for n, c in columns.items()}
    return table_of([{"trait": stem(name), **vars(each)} for name, each in found.items() if each])


def wide(groups: Groups, by: Sequence[str], columns: Mapping[str, Column]) -> Table:
    """A row for each value of the first column, and the mean of each trait in each block."""
    entries = list(dict.fromkeys(key[0] for key in groups))
    blocks = sorted({key[1:] for key in groups}, key=lambda block: [*map(natural_key, block)])
    table = {_plain_name(by[0]): np.array(entries, object)}
    for name, column in columns.items():
        by_key = values_by_group(groups, name, column)
        means_by_key = {key: describe(cells)["mean"] for key, cells in by_key.items()}
        for block in blocks:
            means = np.array([means_by_key.get((entry, *block), np.nan) for entry in entries])
            if np.isfinite(means).any():
                title = _plain_name("_".join([stem(name), *block]))
                while title in table:
                    title += "_"
                table[title] = means
    return table


def stem(name: str) -> str:
    """A trait's name after `mean_`, `sd_`, `se_` and `n_`."""
    return name.removeprefix("mean_")


def _key(pooler: Pooler, by: Sequence[str], sample: SampleResult, photo: PhotoRow) -> tuple:
    return tuple(_value(pooler, sample, photo, column) for column in by)


def _value(pooler: Pooler, sample: SampleResult, photo: PhotoRow, column: str) -> str:
    if column in sample.cells:
        return sample.cells[column]
    if pooler.sheet and column in pooler.titles:
        return pooler.sheet.cells(photo.sheet_row)[column]
    cell = sample.name if column == "sample" else sample.figures.get(column, photo.row.get(column))
    return "" if cell is None or cell != cell else cell if isinstance(cell, str) else f"{cell:g}"


def _plain_name(text: str) -> str:
    """As R and most GWAS programs take a column's name: letters, digits and underscores."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"^(?=[\d_])", "x", re.sub(r"\W+", "_", bare))
