"""The colour of a panicle's grains, and what it says about their ripeness."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.errors import SeedscopeError
from seedscope.core.outlines import Outlines
from seedscope.core.srgb import ColourCorrection, to_linear
from seedscope.measure.colour import inner_pixels, to_xyz

STAGES = ("milk", "dough", "full", "over-ripe")
_GREEN_HUE = 98  # In CIELAB degrees. Ripe husks lie between 75 and 95.
_MAX_CLIPPED_SHARE = 0.15
_SILHOUETTE = 0.12  # Grains with less than this share of the ground's light are lit from behind.


def yellowness(srgb: ArrayLike) -> np.ndarray:
    """ASTM D1925 from Hunter L, a and b, for (..., 3) sRGB from 0 to 255. NaN for black.

    >>> yellowness([[205, 170, 85], [0, 0, 0]]).round(1).tolist()
    [88.5, nan]
    """
    x, y, z = np.moveaxis(to_xyz(srgb), -1, 0)
    root = np.sqrt(np.where(y > 0, y, np.nan))
    lightness, a, b = 100 * root, 175 * (x - y) / root, 70 * (y - z) / root
    return 100 * (0.72 * a + 1.79 * b) / lightness


def is_green(lab_a: np.ndarray, lab_b: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(lab_b, lab_a)) > _GREEN_HUE


def stage(mean_yellowness: float, cut_offs: ArrayLike) -> str:
    """The maturity stage, or "" without a colour."""
    if np.isnan(mean_yellowness):
        return ""
    return STAGES[int(np.searchsorted(np.asarray(cut_offs), mean_yellowness, side="right"))]


def grey_balance(pixels: np.ndarray, point: tuple[float, ...]) -> ColourCorrection:
    """The white balance that makes the patch at a point neutral."""
    height, width = pixels.shape[:2]
    x, y = map(int, point)
    if x >= width or y >= height:
        raise SeedscopeError(f"--grey-at {x},{y} lies outside this photo of {width} x {height} px.")
    reach = max(height, width) // 400 + 1
    patch = pixels[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    colour = np.median(patch.reshape(-1, 3), axis=0)
    if colour.min() < 40 or colour.max() > 253 or colour.max() > 1.8 * colour.min():
        raise SeedscopeError(
            f"The patch at --grey-at {x},{y} is too dark, too bright or too colourful to be a "
            "reference. Point at a grey card, or at white paper that is not overexposed."
        )
    light = to_linear(colour)
    return ColourCorrection.from_gains(light.mean() / light)


def is_back_lit(pixels: np.ndarray, grains: Outlines) -> bool:
    if not len(grains):
        return False
    step = max(pixels.shape) // 50 + 1
    ground = np.median(to_linear(pixels[::step, ::step]).mean(axis=2))
    inside = inner_pixels(pixels, grains[:: 1 + len(grains) // 50])[:, ::16]
    return bool(np.median(to_linear(inside).mean(axis=2)) < _SILHOUETTE * ground)


def colour_warnings(pixels: np.ndarray, grains: Outlines) -> list[str]:
    """Reasons to doubt the grains' colour in this photo."""
    if is_back_lit(pixels, grains):
        return [
            "The grains are dark against the light, so yellowness and maturity are unreliable, "
            "and grains that overlap are harder to count. Light them from above."
        ]
    clipped = float((inner_pixels(pixels, grains).max(axis=2) >= 254).mean())
    if clipped > _MAX_CLIPPED_SHARE:
        return [
            f"{clipped:.0%} of the grains' surface is overexposed, so yellowness and maturity are "
            "unreliable. Lower the exposure."
        ]
    return []
