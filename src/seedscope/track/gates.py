"""Where a seed must go to be counted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Gate:
    """A line segment to cross, either way, or a polygon to enter."""

    corners: np.ndarray
    """(2, 2) for a line, (3 or more, 2) for a region, in pixels of the frame."""

    def passed(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Whether each of N straight moves, between (N, 2) points, counts."""
        passed = self._crossings(start, end) > 0
        if len(self.corners) > 2:
            outside = self.corners.min(axis=0) - (1.0, np.pi)
            passed |= self._crossings(np.broadcast_to(outside, end.shape), end) % 2 == 1
        return passed

    def _crossings(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        first, second = self.corners, np.roll(self.corners, -1, axis=0)
        start, end = start[:, None], end[:, None]
        changes_side = _is_left(first, second, start) != _is_left(first, second, end)
        between_ends = _is_left(start, end, first) != _is_left(start, end, second)
        return (changes_side & between_ends).sum(axis=1)


def _is_left(start: np.ndarray, end: np.ndarray, point: np.ndarray) -> np.ndarray:
    along, to_point = end - start, point - start
    return along[..., 0] * to_point[..., 1] < along[..., 1] * to_point[..., 0]
