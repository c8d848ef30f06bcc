"""How far the luck of the sample may have moved a pooled mean or ratio."""

from __future__ import annotations

import math

import numpy as np

from seedscope.core.columns import Column, Unit
from seedscope.core.estimates import effective_count, student, wilson
from seedscope.results.pooling.sums import Pooled

_MASS_PER_AREA_CV = 1.5
"""A seed's mass grows with its area to the power of 1.5, and so does their relative spread."""


def interval(pooled: Pooled, name: str, column: Column) -> tuple[float, float] | None:
    """At 95%: Wilson's for a share, and Student's for a mean. Other figures have none."""
    if name not in pooled.n:
        return None
    figures = pooled.figures
    value, n = float(figures[name]), pooled.n[name]
    if column.unit is Unit.PERCENT:
        n = effective_count(n, value / 100, _by_count(pooled, column) or value / 100).item()
        _, low, high = (100 * wilson(value / 100 * n, n)).tolist()
        return low, high
    if column.unit is Unit.GRAM:
        cvs = (
            float(figures[f"sd_area_{unit}"]) / float(figures[f"mean_area_{unit}"])
            for unit in ("mm2", "px")
        )
        deviation = value * _MASS_PER_AREA_CV * next(filter(math.isfinite, cvs), np.nan)
    else:
        deviation = float(figures.get(f"sd_{column.of or name}", np.nan))
    reach = student(n - 1) * deviation / math.sqrt(max(n, 1))
    return value - reach, value + reach


def _by_count(pooled: Pooled, column: Column) -> float | None:
    """For a ratio of areas or masses, that of the same objects' counts."""
    groups = (total.rpartition("_")[0] for total in (column.of, column.over))
    part, whole = (pooled.totals.get(f"{group}_count") for group in groups)
    return part / whole if part and whole else None
