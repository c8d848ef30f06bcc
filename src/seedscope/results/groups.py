"""Summaries of the photos that share a sample, a treatment or any other column's value."""

from __future__ import annotations

import numpy as np

from seedscope.core.result import Table

_NOT_AVERAGED = {"count", "measured", "mm_per_px", "panicle"}


def summarise_by(images: Table, column: str, values: np.ndarray | None = None) -> Table:
    """A row for each value of the column, in order of appearance, from rows of images.csv.

    Seed traits are pooled over the measured seeds, exactly as if they lay in one photo. Every
    other number is averaged over the photos. Failed photos and empty values are left out.
    """
    names = as_text(images[column]) if values is None else values
    used = (names != "") & (images.get("status", names) != "error")
    order = {name: place for place, name in enumerate(dict.fromkeys(names[used]))}
    group = np.array([order[name] for name in names[used]], int)
    numbers = {n: v[used] for n, v in images.items() if v.dtype != object and n != column}

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, np.nan_to_num(values), len(order))

    def pool(mean: np.ndarray, sd: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = np.where(np.isnan(mean), 0, count)
        size = total(count)
        with np.errstate(invalid="ignore", divide="ignore"):
            pooled = total(count * mean) / size
            squares = total((count - 1) * sd**2) + total(count * (mean - pooled[group]) ** 2)
            return pooled, np.where(size > 1, np.sqrt(squares / (size - 1)), np.nan)

    ones = np.ones(len(group))
    table = {column: np.array(list(order), object), "photos": total(ones).astype(int)}
    table |= {n: total(numbers[n]).astype(int) for n in ("count", "measured") if n in numbers}
    for name, cells in numbers.items():
        trait = name.removeprefix("mean_")
        if f"sd_{trait}" in numbers and "measured" in numbers:
            pooled = pool(cells, numbers[f"sd_{trait}"], numbers["measured"])
        elif name not in _NOT_AVERAGED and not name.startswith("sd_"):
            pooled = pool(cells, 0 * ones, ones)
        else:
            continue
        table[f"mean_{trait}"], table[f"sd_{trait}"] = pooled
    return table


def as_text(values: np.ndarray) -> np.ndarray:
    if values.dtype == object:
        return values
    return np.array(["" if np.isnan(value) else f"{value:g}" for value in values], object)
