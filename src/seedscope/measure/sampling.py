"""Reading a photo between its pixels."""

from __future__ import annotations

import cv2
import numpy as np

_MAX_REMAP_ROWS = 32_000


def sample(pixels: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Bilinear values at the points (x, y), as an array of their shape plus the channels.

    The last axis of x and y must be under 32,767 long. Points outside take the nearest pixel.
    """
    # OpenCV puts pixel centres on whole numbers, half a pixel from ours.
    map_x, map_y = (np.subtract(v, 0.5, dtype=np.float32).reshape(-1, v.shape[-1]) for v in (x, y))
    values = np.empty(map_x.shape + pixels.shape[2:], pixels.dtype)
    for start in range(0, len(values), _MAX_REMAP_ROWS):
        rows = slice(start, start + _MAX_REMAP_ROWS)
        # Fixed-point maps are exact to 1/32 of a pixel, and twice as fast.
        whole, part = cv2.convertMaps(map_x[rows], map_y[rows], cv2.CV_16SC2)
        cv2.remap(pixels, whole, part, cv2.INTER_LINEAR, values[rows], cv2.BORDER_REPLICATE)
    return values.reshape(x.shape + pixels.shape[2:])


def shrink(pixels: np.ndarray, longest_px: int) -> tuple[np.ndarray, int]:
    """The photo reduced by a whole factor to at most `longest_px` a side, and that factor."""
    factor = -(-max(pixels.shape[:2]) // longest_px)
    if factor == 1 or factor > min(pixels.shape[:2]):
        return pixels, 1
    return cv2.resize(
        pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA
    ), factor


def border_colour(pixels: np.ndarray) -> list[float]:
    """The median colour along the edges of a picture, which is usually that of the ground."""
    edges = [pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]
    return np.median(np.concatenate(edges), axis=0).tolist()


def inside(polygon: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Mask of the (N, 2) points that lie in a convex (K, 2) polygon."""
    sides, towards = np.roll(polygon, -1, axis=0) - polygon, points[:, None] - polygon
    turn = sides[:, 0] * towards[..., 1] - sides[:, 1] * towards[..., 0]
    return (turn >= 0).all(axis=1) | (turn <= 0).all(axis=1)
