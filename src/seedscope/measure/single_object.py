"""The outline in an image that holds one object."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.sampling import border_colour, shrink

_MIN_CONTRAST = 12
"""Levels out of 255 by which an object differs from the ground."""
_MIN_SHADED_GROUND = 60
"""A darker ground shows no shadow."""


def outline_single(pixels: np.ndarray) -> Outlines:
    """The largest patch that differs from the colour along the border; none in a blank image.

    An object that fills its image gives the detector no surroundings to go by.
    """
    small, factor = shrink(pixels, 512)
    ground = np.array(border_colour(small))
    red, green, blue = map(cv2.absdiff, cv2.split(small), np.floor(ground).tolist())
    difference = cv2.GaussianBlur(cv2.max(red, cv2.max(green, blue)), (3, 3), 0)
    if difference.max() < _MIN_CONTRAST:
        return Outlines.certain([])
    level, _ = cv2.threshold(difference, 0, 255, cv2.THRESH_OTSU)
    # Otsu's level cuts into an object with a dim side.
    mask = (difference > min(level, max(20, level / 2))).astype(np.uint8)
    if ground.min() >= _MIN_SHADED_GROUND:
        faint = np.flatnonzero(mask & (difference <= 1.2 * level))
        mask.put(faint[_in_shadow(small.reshape(-1, 3)[faint], ground)], 0)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 4:
        return Outlines.certain([])
    return Outlines.from_polygons([(largest + 0.5) * factor])


def _in_shadow(pixels: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Mask of the pixels that look like the ground in less light."""
    colours, lit = pixels.astype(np.float32), ground.astype(np.float32) + 1
    light = colours @ (lit / (lit @ lit))
    tint = np.square(colours - light[..., None] * lit) @ np.ones(3, np.float32)
    return (light > 0.4) & (light < 0.95) & (tint < _MIN_CONTRAST**2)
