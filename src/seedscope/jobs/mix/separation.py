"""Whether a mix changes over a series of samples, as when it settles in a drill's hopper."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, stdtr

MIN_SAMPLES = 3
_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Separation:
    change_points: np.ndarray
    """(K,) the fitted change in each share by count, from the first sample to the last."""
    trend_p: np.ndarray
    """(K,) the chance of so steep a trend in a steady mix, corrected for testing K species."""
    uneven_p: float
    """The chance of samples that differ this much, in whatever order."""

    @property
    def drifting(self) -> np.ndarray:
        return self.trend_p < _LEVEL

    @property
    def verdict(self) -> str:
        if self.drifting.any():
            return "separating"
        return "uneven" if self.uneven_p < _LEVEL else "steady"


def find_separation(counts: np.ndarray) -> Separation:
    """From (samples, species) counts in the order of sampling. No row or column may be all zero.

    The trend test is Cochran and Armitage's, widened where the samples scatter round the trend
    by more than counting explains.
    """
    samples, species = counts.shape
    totals = counts.sum(axis=1)
    overall = counts.sum(axis=0) / totals.sum()
    excess = counts - np.outer(totals, overall)
    variance = overall * (1 - overall)
    time = np.linspace(0, 1, samples)
    time -= np.average(time, weights=totals)
    leverage = totals @ time**2
    slope = time @ excess / leverage

    misfit = excess - np.outer(totals * time, slope)
    scatter = (misfit**2 / np.outer(totals, variance)).sum(axis=0)
    z = np.abs(slope) * np.sqrt(leverage / variance)
    freedom = samples - 2
    widened = stdtr(freedom, -z / np.sqrt(np.maximum(scatter / freedom, 1)))
    one_sided = np.where(chdtrc(freedom, scatter) < _LEVEL, widened, ndtr(-z))
    chi_square = (excess**2 / np.outer(totals, overall)).sum()
    return Separation(
        100 * slope,
        np.minimum(2 * one_sided * species, 1),
        float(chdtrc((samples - 1) * (species - 1), chi_square)),
    )
