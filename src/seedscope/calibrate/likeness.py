"""Tell seeds that lie on a reference from what is printed or stamped on it."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.colour import inner_pixels, mean_colours, to_lab
from seedscope.measure.sampling import sample

COLOUR_TOLERANCE = 12
"""In the units of `shade_free_lab`."""

_MAX_COMPARED = 200
_SIZE_TOLERANCE = 0.5
"""Of the logarithm of the area."""
_SHAPE_TOLERANCE = 0.25
"""Of the logarithm of length over width."""
_MIN_FILLED = 0.8
_MIN_FREE = 0.55


def shade_free_lab(srgb: np.ndarray) -> np.ndarray:
    """CIELAB with lightness at half weight, since that changes with the shade."""
    return to_lab(srgb) * (0.5, 1, 1)


def look_alikes(
    pixels: np.ndarray, objects: Outlines, others: Outlines, *, by_colour: bool = True
) -> np.ndarray:
    """(objects, others) mask of the pairs that have one size, shape and colour."""
    wider, longer = np.moveaxis(np.log(objects.ellipses.axes[:, None] / others.ellipses.axes), 2, 0)
    alike = (np.abs(wider + longer) < _SIZE_TOLERANCE) & (np.abs(wider - longer) < _SHAPE_TOLERANCE)
    if by_colour and alike.any():
        own, theirs = (shade_free_lab(mean_colours(pixels, each)) for each in (objects, others))
        alike &= np.linalg.norm(own[:, None] - theirs, axis=2) < COLOUR_TOLERANCE
    return alike


def like_the_sample(pixels: np.ndarray, objects: Outlines, seeds: Outlines) -> np.ndarray:
    """Mask of the objects that are solid things, and look like some of the seeds."""
    seeds = seeds[:: len(seeds) // _MAX_COMPARED + 1]
    return look_alikes(pixels, objects, seeds).any(axis=1) & are_solid(pixels, objects)


def are_solid(pixels: np.ndarray, objects: Outlines) -> np.ndarray:
    """Mask of the objects that fill their outline and end there, as letters and relief do not."""
    if not len(objects):
        return np.zeros(0, bool)
    centre = objects.ellipses.centre[:, None]
    spokes = objects.points - centre
    margin = 0.25 * objects.ellipses.width[:, None, None] + 1
    around = objects.points + margin * spokes / (
        np.linalg.norm(spokes, axis=2, keepdims=True) + 1e-6
    )
    outer = sample(pixels, around[..., 0], around[..., 1]).astype(np.float32)
    inner = inner_pixels(pixels, objects).astype(np.float32)
    own = np.median(inner, axis=1, keepdims=True)
    distance = np.linalg.norm(outer - own, axis=2)
    # The ground is what differs most from the object, since the rest may be its neighbours.
    ground = np.take_along_axis(outer, distance.argsort(axis=1)[:, 40:41, None], axis=1)
    contrast = np.linalg.norm(own - ground, axis=2)
    filled = (np.linalg.norm(inner - ground, axis=2) > 0.4 * contrast).mean(axis=1)
    free = (distance > 0.5 * contrast).mean(axis=1)
    return (filled > _MIN_FILLED) & (free > _MIN_FREE)
