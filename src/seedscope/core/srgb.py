"""The sRGB transfer curve."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike


def to_linear(srgb: ArrayLike) -> np.ndarray:
    """sRGB from 0 to 255 as light from 0 to 1."""
    value = np.asarray(srgb) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    return 255 * np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
