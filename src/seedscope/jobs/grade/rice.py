"""The size classes of rice kernels and pieces."""

from __future__ import annotations

import numpy as np


def broken_size(length_ratio: np.ndarray, head_ratio: float) -> np.ndarray:
    limits = (0.25, 0.5, np.nextafter(head_ratio, 0))
    return _classes(length_ratio, limits, ("small", "medium", "large", "head"))


def irri_size(length_mm: np.ndarray) -> np.ndarray:
    """IRRI's class of length.

    >>> irri_size(np.array([5.5, 6.6, 7.5, 7.51, np.nan])).tolist()
    ['short', 'medium', 'long', 'extra long', '']
    """
    return _classes(length_mm, (5.5, 6.6, 7.5), ("short", "medium", "long", "extra long"))


def irri_shape(aspect_ratio: np.ndarray) -> np.ndarray:
    limits = (np.nextafter(1.1, 0), 2.0, 3.0)
    return _classes(aspect_ratio, limits, ("round", "bold", "medium", "slender"))


def _classes(values: np.ndarray, limits: tuple[float, ...], names: tuple[str, ...]) -> np.ndarray:
    """Each class includes its upper limit. NaN has none."""
    return np.where(np.isnan(values), "", np.array(names, object)[np.searchsorted(limits, values)])
