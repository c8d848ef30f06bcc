"""Thin stalks far from any grain, which the detector misses, found by a top-hat filter."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.colour import mean_colours

_PX_PER_WIDTH = 7  # A grain's width in the reduced photo.
_WIDEST = 1.6  # Of a line, in grain widths.
_FAINTEST = 0.16  # A line's contrast with the ground, as a share of the grains' own.
_FULL = 0.4  # From this contrast it counts in full.


def thin_lines(pixels: np.ndarray, grains: Outlines, width_px: float) -> np.ndarray:
    """(h, w) uint8 at a reduced size: how much each place looks like a line of plant on the ground.

    On a ground too rough for that to mean anything, it is 0 throughout.
    """
    small = pixels
    while width_px >= 1.5 * _PX_PER_WIDTH:
        small, width_px = _half(small), width_px / 2
    centres = grains.ellipses.centre * small.shape[1] / pixels.shape[1]
    low = np.maximum(centres.min(axis=0) - 5 * width_px, 0).astype(int)
    high = (centres.max(axis=0) + 5 * width_px).astype(int)
    around = np.s_[low[1] : high[1] : 3, low[0] : high[0] : 3]
    contrast = np.median(mean_colours(pixels, grains), axis=0) - np.median(small[around], (0, 1))
    weights = contrast / max(contrast @ contrast, 1)
    plant_colour = cv2.transform(small.astype(np.float32), weights[None])
    side = 2 * round(_WIDEST * width_px / 2) + 1
    lines = cv2.morphologyEx(plant_colour, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    roughness = float(np.median(lines[around]))
    shown = (lines - max(_FAINTEST, 3.5 * roughness)) / (_FULL - _FAINTEST)
    return (np.clip(shown, 0, 1) * 255).astype(np.uint8)


def _half(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
