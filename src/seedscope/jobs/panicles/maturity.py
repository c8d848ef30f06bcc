"""The colour of a panicle's grains, and what it says about their ripeness."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.errors import SeedscopeError
from seedscope.core.outlines import Outlines
from seedscope.core.srgb import ColourCorrection, to_linear
from seedscope.measure.colour import inner_pixels, to_lab, to_xyz

STAGES = ("milk", "dough", "full", "over-ripe")
_GREEN_PERCENT = np.array([(60, 100), (15, 80), (0, 20), (0, 5)])
"""The least and the most green grains of each stage. Rice is ripe once 80 to 85% have turned."""
_GREEN_HUE = 98  # In CIELAB degrees. Ripe husks lie between 75 and 95.
_CLIPPED = 254
_DOUBTFUL_CLIPPED_SHARE = 0.15
_MAX_CLIPPED_SHARE = 0.5
_DARKEST = 30  # Of 255, in a grain's brightest channel. Below it, hue is mostly noise.
_LEAST_CHROMA = 5  # In CIELAB. Even bleached husks have three times as much.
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


def husk_colours(
    pixels: np.ndarray, grains: Outlines, correction: ColourCorrection | None
) -> np.ndarray:
    """(N, 3) mean sRGB of what is not overexposed, or NaN where too little is left.

    Red clips first, which turns a golden grain towards green.
    """
    inside = inner_pixels(pixels, grains)
    sound = inside.max(axis=2, keepdims=True) < _CLIPPED
    mean = (inside * sound).sum(axis=1) / np.maximum(sound.sum(axis=1), 1)
    return np.where(sound.mean(axis=1) < 0.1, np.nan, correction(mean) if correction else mean)


def hue_deg(lab_a: np.ndarray, lab_b: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(lab_b, lab_a))


def is_green(hue: np.ndarray) -> np.ndarray:
    """A mask over those of the hues that are known."""
    return hue[np.isfinite(hue)] > _GREEN_HUE


def stage(mean_yellowness: float, green_percent: float, cut_offs: ArrayLike) -> str:
    """The maturity stage, or "" without a colour.

    The share of green grains decides. Where it allows two stages, yellowness chooses.

    >>> [stage(85, green, [50, 75, 100]) for green in (90, 48, 10)]
    ['milk', 'dough', 'full']
    """
    if np.isnan(mean_yellowness + green_percent):
        return ""
    least, most = _GREEN_PERCENT.T
    percent = np.clip(green_percent, 0, 100)
    allowed = np.flatnonzero((least <= percent) & (percent <= most))
    by_yellowness = np.searchsorted(np.asarray(cut_offs), mean_yellowness, side="right")
    return STAGES[np.clip(by_yellowness, allowed[0], allowed[-1])]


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


def judge_colour(pixels: np.ndarray, grains: Outlines) -> tuple[bool, str]:
    """Whether the grains' colour can be read in this photo, and any reason to doubt it."""
    if not len(grains):
        return False, ""
    lost = "so yellowness and maturity are left empty"
    if is_back_lit(pixels, grains):
        return False, (
            f"The grains are dark against the light, {lost}, and grains that overlap are harder "
            "to count. Light them from above."
        )
    inside = inner_pixels(pixels, grains)
    brightest = inside.max(axis=2)
    if (clipped := float((brightest >= _CLIPPED).mean())) > _DOUBTFUL_CLIPPED_SHARE:
        readable = clipped <= _MAX_CLIPPED_SHARE
        effect = "so yellowness and maturity are less sure" if readable else lost
        return readable, (
            f"{clipped:.0%} of the grains' surface is overexposed, {effect}. Lower the exposure."
        )
    if np.median(brightest) < _DARKEST:
        return False, f"The grains are too dark to show their colour, {lost}. Add light."
    if np.median(np.hypot(*to_lab(inside.mean(axis=1))[:, 1:].T)) < _LEAST_CHROMA:
        return False, f"The grains show no colour, {lost}. Photograph them in colour."
    return True, ""
