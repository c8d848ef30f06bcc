"""How sharp the edges under an outline are, and what that means for a length."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.sampling import sample

_ALONG = np.arange(-8, 9, dtype=np.float32)


def edge_blur(
    pixels: np.ndarray, outlines: Outlines, indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The blur in pixels and the contrast in levels at (N, K) indices of each outline's points.

    The blur is the standard deviation of a Gaussian with the same steepest slope.
    """
    points = np.take_along_axis(outlines.points, indices[..., None], axis=1)
    outwards = points - outlines.ellipses.centre[:, None]
    # The normal of an ellipse is its radius under the inverse of its squared shape.
    outwards = outwards @ np.linalg.inv(outlines.ellipses.shape @ outlines.ellipses.shape)
    step_px = np.maximum(0.03 * outlines.ellipses.width, 0.5)[:, None]
    step = outwards * (step_px / (np.hypot(outwards[..., 0], outwards[..., 1]) + 1e-9))[..., None]
    x, y = (points[..., axis, None] + step[..., axis, None] * _ALONG for axis in (0, 1))
    colours = sample(pixels, x, y).astype(np.float32)
    across = colours[:, :, -1] - colours[:, :, 0]
    contrast = np.linalg.norm(across, axis=2) + 1e-3
    profile = (colours @ across[..., None])[..., 0] / contrast[..., None]
    slope = np.diff(profile[..., 5:-5]).max(axis=2, initial=1e-3) / step_px
    return contrast / (slope * np.sqrt(2 * np.pi)), contrast / np.sqrt(3)


def length_uncertainty(pixels: np.ndarray, outlines: Outlines, tips: np.ndarray) -> np.ndarray:
    """(N,) standard uncertainty in pixels of the distance between two tips."""
    blur_px, contrast = edge_blur(pixels, outlines, tips)
    width, length = outlines.ellipses.width[:, None], outlines.ellipses.length
    predicted_px = 0.06 * width
    seen_px = np.minimum(0.3 * blur_px, predicted_px)
    tip_px = np.hypot(0.15, np.where(contrast > 15, seen_px, predicted_px))
    # Where a point or a beak ends is unsure by about as much as it departs from the ellipse.
    ends = np.take_along_axis(outlines.points, tips[..., None], axis=1)
    pointed_px = np.hypot(*(ends[:, 0] - ends[:, 1]).T) - length
    return np.linalg.norm([*tip_px.T, pointed_px, 0.2 * (1 - outlines.visible) * length], axis=0)
