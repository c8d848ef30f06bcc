"""Stalks that the detector passes over: far from any grain, a thin one could be a thread."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.colour import mean_colours

_PX_PER_WIDTH = 7
_WIDEST = 1.6
"""In grain widths."""
_FAINTEST, _FULL = 0.16, 0.4
"""Contrast with the ground, as a share of the grains' own."""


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
    towards = np.median(mean_colours(pixels, grains), axis=0) - np.median(small[around], (0, 1))
    weights = towards / max(towards @ towards, 1)
    likeness = cv2.transform(small.astype(np.float32), weights[None])
    side = 2 * round(_WIDEST * width_px / 2) + 1
    lines = cv2.morphologyEx(likeness, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    roughness = float(np.median(lines[around]))
    shown = (lines - max(_FAINTEST, 3.5 * roughness)) / (_FULL - _FAINTEST)
    return (np.clip(shown, 0, 1) * 255).astype(np.uint8)


def _half(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
