"""How well a trait repeats over replicates, from an analysis of variance."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, fdtri


@dataclass(frozen=True)
class Repeatability:
    groups: int
    samples: int
    replicates: float
    """A group's effective number, n0, which allows for unequal groups."""
    variance_between: float
    variance_within: float
    repeatability: float
    """Of one sample: the share of its variance that lies between groups."""
    repeatability_low: float
    repeatability_high: float
    repeatability_of_mean: float
    """Of the mean of a group's replicates."""
    f: float
    p: float


def repeatability(
    values: np.ndarray, groups: Sequence[Hashable], blocks: Sequence[Hashable] | None = None
) -> Repeatability | None:
    """The intraclass correlation and its 95% interval. None without replicates or variation.

    Groups are compared within each block, such as a site, so a block's own effect is in neither
    variance. Values that are NaN are left out.
    """
    known = np.isfinite(values)
    blocks = [0] * len(values) if blocks is None else blocks
    cell, block = (
        _numbered(keys, known) for keys in (list(zip(blocks, groups, strict=True)), blocks)
    )
    values, cell_size, block_size = values[known], np.bincount(cell), np.bincount(block)
    between_df, within_df = len(cell_size) - len(block_size), len(values) - len(cell_size)
    if min(between_df, within_df) < 1 or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return None
    cell_mean = (np.bincount(cell, values) / cell_size)[cell]
    block_mean = (np.bincount(block, values) / block_size)[block]
    between = ((cell_mean - block_mean) ** 2).sum() / between_df
    within = ((values - cell_mean) ** 2).sum() / within_df
    if not between + within:
        return None
    n0 = (len(values) - (cell_size[cell] / block_size[block]).sum()) / between_df
    # The estimate, then the ends of its interval.
    scaled = between / np.append(1, fdtri(between_df, within_df, [0.975, 0.025]))
    share, low, high = np.maximum((scaled - within) / (scaled + (n0 - 1) * within), 0).tolist()
    f = between / within if within else np.nan
    return Repeatability(
        groups=len({key for key, used in zip(groups, known, strict=True) if used}),
        samples=len(values),
        replicates=n0,
        variance_between=max((between - within) / n0, 0.0),
        variance_within=within,
        repeatability=share,
        repeatability_low=low,
        repeatability_high=high,
        repeatability_of_mean=n0 * share / (1 + (n0 - 1) * share),
        f=f,
        p=fdtrc(between_df, within_df, f),
    )


def _numbered(keys: Sequence[Hashable], used: np.ndarray) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    kept = (key for key, wanted in zip(keys, used, strict=True) if wanted)
    return np.array([numbers.setdefault(key, len(numbers)) for key in kept], int)
