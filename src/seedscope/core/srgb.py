"""The sRGB transfer curve, and corrections of colour."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


def to_linear(srgb: ArrayLike) -> np.ndarray:
    """sRGB from 0 to 255 as light from 0 to 1."""
    value = np.asarray(srgb) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    return 255 * np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


@dataclass(frozen=True, eq=False)
class ColourCorrection:
    """From the colours in a photo to true ones. Call it with (..., 3) sRGB from 0 to 255."""

    matrix: np.ndarray
    """(3, 3), which multiplies rows of linear red, green and blue."""
    exponent: float = 1.0
    """On the linear values, before the matrix. It takes out the contrast that a camera adds."""

    @classmethod
    def from_gains(cls, gains: ArrayLike) -> ColourCorrection:
        """A white balance."""
        return cls(np.diag(gains))

    def __call__(self, srgb: ArrayLike) -> np.ndarray:
        return to_srgb((to_linear(srgb) ** self.exponent @ self.matrix).clip(0, 1))
