"""Shares of each species by count and by mass, with the doubt that comes from sampling."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from seedscope.core.result import Table
from seedscope.jobs.mix.recipes import Recipe

_Z = 1.959964


def wilson(counts: np.ndarray, total: np.ndarray | int) -> np.ndarray:
    """(3, K) shares, and the low and high ends of their 95% Wilson intervals.

    >>> wilson(np.array([20]), 100).round(3).ravel().tolist()
    [0.2, 0.133, 0.289]
    """
    total = np.where(total > 0, total, np.nan)
    middle = (counts + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * np.sqrt(counts * (total - counts) / total + _Z**2 / 4) / (total + _Z**2)
    low = np.where(counts > 0, middle - reach, 0)
    high = np.where(counts < total, middle + reach, 1)
    return np.where(np.isnan(total), np.nan, [counts / total, low, high])


def share_table(counts: Mapping[str, int], recipe: Recipe) -> Table:
    """A row for each species. Shares by mass are among the species whose weight is known."""
    names = list(dict.fromkeys([*counts, *recipe.tsw_g, *recipe.target_percent]))
    count = np.array([counts.get(name, 0) for name in names], int)
    tsw_g = np.array([recipe.tsw_g.get(name, np.nan) for name in names], float)
    by_count = 100 * wilson(count, count.sum())
    by_mass = 100 * _mass_shares(count, tsw_g)
    target = np.array([recipe.target_percent.get(name, np.nan) for name in names], float)
    share, low, high = by_mass if recipe.by_mass else by_count
    verdict = np.select(
        [high < target, low > target, np.isfinite(share + target)], ["low", "high", "on target"], ""
    )
    ends = ("", "_low", "_high")
    return {
        "species": np.array(names, object),
        "count": count,
        **{f"percent_count{end}": values for end, values in zip(ends, by_count, strict=True)},
        "tsw_g": tsw_g,
        **{f"percent_mass{end}": values for end, values in zip(ends, by_mass, strict=True)},
        "target_percent": target,
        "deviation_points": share - target,
        "verdict": verdict.astype(object),
    }


def _mass_shares(count: np.ndarray, tsw_g: np.ndarray) -> np.ndarray:
    """Each species against the others, taken as equal seeds with the same mass and variance."""
    weighed = np.where(np.isfinite(tsw_g), count, 0)
    mass, squares = weighed * np.nan_to_num(tsw_g), weighed * np.nan_to_num(tsw_g) ** 2
    alone = weighed == weighed.sum()
    others_mass = np.where(alone, 0, mass.sum() - mass)
    others_tsw_g = np.where(
        alone, tsw_g, (squares.sum() - squares) / np.where(alone, 1, others_mass)
    )
    share = wilson(weighed, weighed + others_mass / others_tsw_g)
    return share * tsw_g / (share * tsw_g + (1 - share) * others_tsw_g)
