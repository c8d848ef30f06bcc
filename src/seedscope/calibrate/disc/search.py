"""Find round things in the photo itself, for those that the detector misses."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.calibrate.disc.rim import Rim, fit_rim
from seedscope.core.outlines import Outlines, resample
from seedscope.measure.sampling import shrink

_SEARCH_PX = 700
_MAX_RIMS = 12
_GREY_LEVELS = np.linspace(2, 15.5, 28) ** 2
"""They crowd towards black, where a black disc differs little from dark cloth."""
_COLOUR_LEVELS = (12, 30, 50, 70, 110)


def search_rims(pixels: np.ndarray) -> list[Rim]:
    """Rims round the largest round patches of any brightness or colour."""
    small, factor = shrink(pixels, _SEARCH_PX)
    red, green, blue = cv2.split(cv2.GaussianBlur(small, (0, 0), 1.0))
    planes = [(green, level) for level in _GREY_LEVELS]
    planes += [(cv2.absdiff(c, green), level) for c in (red, blue) for level in _COLOUR_LEVELS]
    patches = []
    for plane, level in planes:
        mask = (plane > int(level)).view(np.uint8)
        contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        patches += [c for c in contours if len(c) > 30 and _fills_its_circle(c)]
    rough = Outlines.certain([resample(c + 0.5) * factor for c in patches]).ellipses
    # A sharp edge gives the same patch at several levels, and a pool of light at only one.
    apart = np.hypot(*(rough.centre[:, None] - rough.centre).transpose(2, 0, 1))
    same = apart + np.abs(rough.width[:, None] - rough.width) < 0.1 * rough.width[:, None]
    merit = rough.width * np.minimum(same.sum(axis=1), 4)
    rims: list[Rim] = []
    while merit.any() and len(rims) < _MAX_RIMS:
        row = merit.argmax()
        rims.append(fit_rim(pixels, rough.centre[row], rough.shape[row]))
        merit[same[row]] = 0
    return rims


def _fills_its_circle(contour: np.ndarray) -> bool:
    return cv2.contourArea(contour) > 0.8 * np.pi * cv2.minEnclosingCircle(contour)[1] ** 2
