"""What the network predicts in each cell, and how an outline is written in those numbers.

An outline is its ellipse and a radial profile in that ellipse's own frame. There a slender seed
is nearly a circle, so a few rays describe it. The ellipse is stored as the logarithm of its shape
matrix, which has no angle to wrap round.
"""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import POINTS, Ellipses, unit_circle

FORMAT_KEY, FORMAT = "seedscope_detector", 1
"""The metadata entry that marks a model file as ours, and the version of this layout."""
LABELLER_KEY = "seedscope_labeller"
"""The entry with a lab's classes, in a model that was trained on them."""

STRIDE = 4
"""Pixels to a cell."""
GRID = 32
"""The network's input is a multiple of this high and wide."""
UNIT_PX = 8.0
"""Offsets and sizes are in this unit, so that the network's numbers stay near 1."""

SCORE = 0
OFFSET = slice(1, 3)
SHAPE = slice(3, 6)
RAYS = slice(6, 22)
KINDS = slice(22, 26)
VISIBLE = 26
COVER = 27
"""Whether any object lies in the cell, even one far too small or too large to outline."""
WIDTH = 28
"""The logarithm of that object's width. With COVER it tells at which scale to look again."""
STALK = slice(29, 33)
"""One for each quarter of the cell."""
CHANNELS = 33

_RAY_COUNT = RAYS.stop - RAYS.start
_RAY_GAIN = 4.0


def encode_shape(ellipses: Ellipses) -> np.ndarray:
    """(N, 3): the mean, the half difference and the corner of the shape matrix's logarithm."""
    (xx, xy), (_, yy) = ellipses.shape.transpose(1, 2, 0)
    minor, major = np.log(np.maximum(ellipses.axes, 0.1) / (2 * UNIT_PX)).T
    stretch = (major - minor) / 2 / np.maximum(np.hypot((xx - yy) / 2, xy), 1e-9)
    return np.stack([(major + minor) / 2, stretch * (xx - yy) / 2, stretch * xy], axis=1)


def decode_shape(code: np.ndarray) -> np.ndarray:
    """(N, 2, 2) shape matrices."""
    mean, half_difference, corner = np.clip(code, -4, 4).T
    stretch = np.maximum(np.hypot(half_difference, corner), 1e-6)
    even, odd = np.cosh(stretch), np.sinh(stretch) / stretch
    entries = [
        even + odd * half_difference,
        odd * corner,
        odd * corner,
        even - odd * half_difference,
    ]
    return (np.stack(entries) * np.exp(mean) * UNIT_PX).T.reshape(-1, 2, 2)


def encode_rays(points: np.ndarray, ellipses: Ellipses) -> np.ndarray:
    """(N, rays): how far each outline lies outside its ellipse."""
    if not len(points):
        return np.empty((0, _RAY_COUNT))
    own = (points - ellipses.centre[:, None]) @ np.linalg.inv(ellipses.shape)
    turns = np.arctan2(own[..., 1], own[..., 0]) / (2 * np.pi) % 1
    order = turns.argsort(axis=1)
    turns = np.take_along_axis(turns, order, axis=1)
    radius = np.take_along_axis(np.hypot(own[..., 0], own[..., 1]), order, axis=1)
    # Each outline gets its own stretch of one axis, so that one call interpolates them all.
    start = 4 * np.arange(len(points))[:, None]
    turns = np.hstack([turns[:, -1:] - 1, turns, turns[:, :1] + 1]) + start
    radius = np.hstack([radius[:, -1:], radius, radius[:, :1]])
    rays = np.interp(start + np.arange(_RAY_COUNT) / _RAY_COUNT, turns.ravel(), radius.ravel())
    return np.log(np.clip(rays, 0.3, 3)) * _RAY_GAIN


def decode_points(centre: np.ndarray, shape: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """(N, POINTS, 2) smooth outlines."""
    profile = np.fft.irfft(np.fft.rfft(rays, norm="forward")[:, :-1], POINTS, norm="forward")
    own = np.exp(np.clip(profile / _RAY_GAIN, -1, 1))[..., None] * unit_circle()
    return (own @ shape + centre[:, None]).astype(np.float32)
