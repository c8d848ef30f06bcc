"""Shares of each species by count and by mass, with the doubt from sampling and the model."""

from __future__ import annotations

import numpy as np

from seedscope.classify.purity import Classes
from seedscope.core.estimates import wilson
from seedscope.core.result import Table
from seedscope.jobs.mix.recipes import Recipe


def share_table(classes: Classes, recipe: Recipe) -> Table:
    """A row for each species. Shares by mass are among the species whose weight is known."""
    names = list(dict.fromkeys([*classes.names, *recipe.tsw_g, *recipe.target_percent]))
    known = np.vstack([classes.counts, classes.corrected, classes.errors])
    count, corrected, *errors = np.pad(known, ((0, 0), (0, len(names) - len(classes.names))))
    tsw_g = np.array([recipe.tsw_g.get(name, np.nan) for name in names], float)
    by_count = 100 * wilson(corrected, count.sum(), errors)
    by_mass = 100 * _mass_shares(corrected, tsw_g, errors)
    target = np.array([recipe.target_percent.get(name, np.nan) for name in names], float)
    share, low, high = by_mass if recipe.by_mass else by_count
    verdict = np.select(
        [high < target, low > target, np.isfinite(share + target)], ["low", "high", "on target"], ""
    )
    ends = ("", "_low", "_high")
    return {
        "species": np.array(names, object),
        "count": count.astype(int),
        **{f"percent_count{end}": values for end, values in zip(ends, by_count, strict=True)},
        "tsw_g": tsw_g,
        **{f"percent_mass{end}": values for end, values in zip(ends, by_mass, strict=True)},
        "target_percent": target,
        "deviation_points": share - target,
        "verdict": verdict.astype(object),
    }


def _mass_shares(count: np.ndarray, tsw_g: np.ndarray, errors: list[np.ndarray]) -> np.ndarray:
    """Each species against the others, taken as equal seeds with the same mass and variance."""
    weighed = np.where(np.isfinite(tsw_g), count, 0)
    mass, squares = weighed * np.nan_to_num(tsw_g), weighed * np.nan_to_num(tsw_g) ** 2
    alone = weighed == weighed.sum()
    others_mass = np.where(alone, 0, mass.sum() - mass)
    others_tsw_g = np.where(
        alone, tsw_g, (squares.sum() - squares) / np.where(alone, 1, others_mass)
    )
    share = wilson(weighed, weighed + others_mass / others_tsw_g, errors)
    return share * tsw_g / (share * tsw_g + (1 - share) * others_tsw_g)
