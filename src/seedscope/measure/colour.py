"""The colour of seeds."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.outlines import Outlines
from seedscope.core.srgb import ColourCorrection, to_linear
from seedscope.measure.sampling import sample

# Linear sRGB to XYZ, each row divided by the value of the D65 white.
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_TO_XYZ /= _TO_XYZ.sum(axis=1, keepdims=True)

# Rings of equal area, short of the rim, where the ground shows through.
_RINGS = (0.85 * np.sqrt((np.arange(4) + 0.5) / 4)).astype(np.float32)[:, None]


def inner_pixels(pixels: np.ndarray, outlines: Outlines) -> np.ndarray:
    """(N, 128, 3) uint8 colours at the `inner_points`."""
    return sample(pixels, *inner_points(outlines))


def inner_points(outlines: Outlines) -> tuple[np.ndarray, np.ndarray]:
    """(N, 128) x and y, ring by ring, spread evenly over the inside of each outline."""
    centre = outlines.ellipses.centre.astype(np.float32)[:, None, None]
    spokes = outlines.points[:, None, ::2] - centre
    x, y = (
        (centre[..., axis] + _RINGS * spokes[..., axis]).reshape(len(outlines), 128)
        for axis in (0, 1)
    )
    return x, y


def mean_colours(
    pixels: np.ndarray, outlines: Outlines, correction: ColourCorrection | None = None
) -> np.ndarray:
    """(N, 3) mean sRGB from 0 to 255, after any correction."""
    inside = inner_pixels(pixels, outlines)
    mean = np.ones(inside.shape[1], np.float32) @ inside / inside.shape[1]
    return correction(mean) if correction else mean.astype(float)


def to_xyz(srgb: ArrayLike) -> np.ndarray:
    """(..., 3) sRGB from 0 to 255 as XYZ, each divided by the white's value."""
    return to_linear(srgb) @ _TO_XYZ.T


def to_lab(srgb: ArrayLike) -> np.ndarray:
    """(..., 3) sRGB from 0 to 255 as CIELAB under D65."""
    xyz = to_xyz(srgb)
    root = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29)
    x, y, z = np.moveaxis(root, -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
