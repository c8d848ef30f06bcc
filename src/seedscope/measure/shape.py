"""Size and shape of outlines, in the unit of their points."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.core.outlines import unit_circle

_CALIPERS = unit_circle(32)[:16]


@dataclass(frozen=True, eq=False)
class Shapes:
    """(N,) arrays, but for `tips`."""

    length: np.ndarray
    """The longest chord."""
    width: np.ndarray
    """The extent at right angles to that chord."""
    area: np.ndarray
    perimeter: np.ndarray
    solidity: np.ndarray
    """Area over the area of the convex hull."""
    angle_deg: np.ndarray
    """Of the longest chord, anticlockwise on screen from the horizontal: 0 up to 180."""
    rect_length: np.ndarray
    """The long side of the enclosing rectangle of least area."""
    rect_width: np.ndarray
    tips: np.ndarray
    """(N, 2) indices of the longest chord's ends."""

    @property
    def aspect_ratio(self) -> np.ndarray:
        return self.length / np.maximum(self.width, 1e-9)

    @property
    def roundness(self) -> np.ndarray:
        return 4 * np.pi * self.area / np.maximum(self.perimeter, 1e-9) ** 2

    def scaled(self, factor: float) -> Shapes:
        lengths = ("length", "width", "perimeter", "rect_length", "rect_width")
        sizes = {name: getattr(self, name) * factor for name in lengths}
        return replace(self, area=self.area * factor**2, **sizes)


def measure_shapes(points: np.ndarray) -> Shapes:
    """Measure (N, K, 2) polygons.

    >>> measure_shapes(np.array([[[0, 0], [4, -1], [8, 0], [4, 1]]])).length.tolist()
    [8.0]
    """
    x, y = ((v - v[:, :1]).astype(np.float32) for v in (points[..., 0], points[..., 1]))
    points = np.stack([x, y], axis=2)
    next_x, next_y = np.roll(x, -1, axis=1), np.roll(y, -1, axis=1)
    area = np.abs((x * next_y - next_x * y).sum(axis=1)) / 2

    tips = longest_chords(points)
    chord_x, chord_y = (np.diff(np.take_along_axis(v, tips, axis=1)) for v in (x, y))
    length = np.hypot(chord_x, chord_y)[:, 0]

    hulls = [cv2.convexHull(polygon) for polygon in points]
    sides = np.array([cv2.minAreaRect(hull)[1] for hull in hulls]).reshape(-1, 2)
    return Shapes(
        length=length,
        width=np.ptp(x * chord_y - y * chord_x, axis=1) / np.maximum(length, 1e-9),
        area=area,
        perimeter=np.sqrt((next_x - x) ** 2 + (next_y - y) ** 2).sum(axis=1),
        solidity=np.minimum(area / np.maximum([cv2.contourArea(h) for h in hulls], 1e-9), 1),
        angle_deg=np.degrees(np.arctan2(-chord_y, chord_x))[:, 0] % 180,
        rect_length=sides.max(axis=1),
        rect_width=sides.min(axis=1),
        tips=tips,
    )


def longest_chords(points: np.ndarray) -> np.ndarray:
    """(N, 2) indices of the two points furthest apart in each of (N, K, 2) polygons.

    Calipers in a few directions come within 0.5%, and a step to the furthest point from each
    end closes the gap, at a fraction of the cost of comparing every pair.
    """
    rows = np.arange(len(points))
    planes = np.ascontiguousarray(points.transpose(1, 2, 0))
    spans = _CALIPERS @ planes
    widest = np.ptp(spans, axis=0).argmax(axis=0)
    x, y = points[..., 0], points[..., 1]
    ends = [spans[:, widest, rows].argmin(axis=0)]
    for _ in range(2):
        from_x, from_y = x[rows, ends[-1], None], y[rows, ends[-1], None]
        ends.append(((x - from_x) ** 2 + (y - from_y) ** 2).argmax(axis=1))
    return np.stack(ends[1:], axis=1)
