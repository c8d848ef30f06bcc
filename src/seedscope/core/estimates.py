"""Figures with their 95% intervals, and the interval of a share."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.messages import Message
from seedscope.core.result import Summary

_Z = 1.959964


@dataclass(frozen=True)
class Estimates:
    figures: Summary = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The low and high end, for some of the figures."""
    messages: tuple[Message, ...] = ()

    def __or__(self, other: Estimates) -> Estimates:
        return Estimates(
            self.figures | other.figures,
            self.intervals | other.intervals,
            (*self.messages, *other.messages),
        )


def student(freedom: float) -> float:
    """The t for a 95% interval, to a thousandth, or NaN under 3 degrees of freedom.

    This is Fisher's series. Every run needs it, and SciPy takes longer to load than a photo does.

    >>> round(student(9), 3)
    2.262
    """
    terms = (_Z, 2.372271, 2.822499, 2.555850, 1.589534, 0.732898)
    return sum(term / freedom**k for k, term in enumerate(terms)) if freedom >= 3 else np.nan


def effective_count(count: float, by_size: ArrayLike, by_count: ArrayLike) -> np.ndarray:
    """The n for the interval of a share by mass or area, given the same share by count.

    A share that rests on a few heavy objects, such as stones, is as unsure as their small number.

    >>> float(effective_count(200, 0.1, 0.01))
    20.0
    """
    counts, sizes = (np.array([share, np.subtract(1, share)]) for share in (by_count, by_size))
    ratios = np.where((sizes > 0) & (counts > 0), counts / np.maximum(sizes, 1e-12), 1)
    return np.round(count * np.minimum(ratios.min(axis=0), 1), 6)


def wilson(counts: ArrayLike, total: ArrayLike, errors: ArrayLike = (0, 0)) -> np.ndarray:
    """(3, K) shares, and the low and high ends of their 95% Wilson intervals.

    `errors` is how far down and up an independent error may move each share. It widens the
    interval in quadrature.

    >>> wilson([20], 100).round(3).ravel().tolist()
    [0.2, 0.133, 0.289]
    """
    total = np.where(np.greater(total, 0), total, np.nan)
    counts = np.clip(counts, 0, total)
    share, middle = counts / total, (counts + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * np.sqrt(counts * (1 - share) + _Z**2 / 4) / (total + _Z**2)
    down, up = np.asarray(errors)
    low = np.where(share == 0, 0, share - np.hypot(share - middle + reach, down))
    high = np.where(share == 1, 1, share + np.hypot(middle + reach - share, up))
    return np.clip([share, low, high], 0, 1)
