"""The parts of a frame that show something new. Boxes are rows of left, top, right and bottom."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from seedscope.track.alignment import Thumbnail
from seedscope.track.motion import AffineField

_CELL_PX = 4


def changed(
    before: Thumbnail,
    now: Thumbnail,
    shift: AffineField,
    levels: int,
    known: Iterable[np.ndarray] = (),
) -> np.ndarray:
    """Boxes where the picture neither stood still nor made the common `shift`.

    `known` are (K, 2) convex polygons whose change is accounted for.
    """
    linear = np.eye(2) + shift.gradient.T
    offset = shift.offset / now.factor + (linear - np.eye(2)) @ (0.5, 0.5)
    size = now.pixels.shape[1::-1]
    moved = cv2.warpAffine(
        before.pixels, np.column_stack([linear, offset]), size, borderMode=cv2.BORDER_REPLICATE
    )
    as_still, as_moved = (
        cv2.inRange(cv2.absdiff(now.pixels, earlier), (0, 0, 0), (levels,) * 3)
        for earlier in (before.pixels, moved)
    )
    mask = cv2.bitwise_not(cv2.bitwise_or(as_still, as_moved))
    for polygon in known:
        cv2.fillConvexPoly(mask, (polygon / now.factor).astype(np.int32), 0)
    # Slivers come from a shift that is a little off, and dots from noise.
    mask = cv2.erode(mask, np.ones((2, 2), np.uint8))
    mask = cv2.dilate(mask, np.ones((_CELL_PX, _CELL_PX), np.uint8), anchor=(0, 0))
    corner = np.argwhere(mask[::_CELL_PX, ::_CELL_PX])[:, ::-1]
    return np.hstack([corner, corner + 1]) * float(_CELL_PX * now.factor)


class EntryStrips:
    """How much has come in over each border of the view since the detector last saw it."""

    def __init__(self, view: np.ndarray) -> None:
        self._view = view
        self._depth = np.zeros(4)

    def strips(self, shift: AffineField, least_px: float) -> np.ndarray:
        """Add one more `shift`, and give the strips that are now `least_px` deep, as boxes."""
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self._view
        x, y = shift(corners).T
        inwards = np.max([[x[0], y[0], -x[1], -y[2]], [x[3], y[1], -x[2], -y[3]]], axis=0)
        left, top, right, bottom = self._depth = np.maximum(self._depth + inwards, 0)
        width, height = self._view
        strips = [
            (0, 0, left, height),
            (0, 0, width, top),
            (width - right, 0, width, height),
            (0, height - bottom, width, height),
        ]
        due = self._depth >= least_px
        self._depth[due] = 0
        return np.array(strips)[due]


def windows(boxes: np.ndarray, overhead: float, splits: int = 3) -> list[np.ndarray]:
    """A few windows of small total area that hold all the boxes. Each costs `overhead` px more.

    >>> far_apart = np.array([[0, 0, 10, 10], [5, 5, 12, 12], [90, 90, 100, 100]])
    >>> [window.tolist() for window in windows(far_apart, overhead=100)]
    [[0, 0, 12, 12], [90, 90, 100, 100]]
    """
    if not len(boxes):
        return []
    whole = _hulls(boxes)[-1]
    if len(boxes) == 1 or not splits:
        return [whole]
    best, parts = area(whole) - overhead, None
    for side in range(4):
        ordered = boxes[boxes[:, side].argsort()]
        cost = area(_hulls(ordered))[:-1] + area(_hulls(ordered[::-1]))[-2::-1]
        if cost.min() < best:
            best, parts = cost.min(), np.split(ordered, [cost.argmin() + 1])
    if parts is None:
        return [whole]
    return [window for part in parts for window in windows(part, overhead, splits - 1)]


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _hulls(boxes: np.ndarray) -> np.ndarray:
    """The box round the first one, round the first two, and so on."""
    return np.hstack([np.minimum.accumulate(boxes[:, :2]), np.maximum.accumulate(boxes[:, 2:])])
