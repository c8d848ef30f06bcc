"""A photo of grain as blobs of colour, for what the detector gives no outline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.jobs.grade.surface import BLACK
from seedscope.measure.colour import inner_points

_GRAIN_PX = 14  # A grain's width in the reduced photo.
_TO_LEVEL_AND_TINTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]])
_SURE = 0.99  # The probability that a blob's outline gets for its kind.


@dataclass(frozen=True, eq=False)
class Blob:
    points: np.ndarray
    """(K, 2) pixels."""
    colour: np.ndarray
    """The mean of `ColourMap.colours`."""

    @cached_property
    def width(self) -> float:
        return min(cv2.minAreaRect(self.points)[1]) + 1

    @cached_property
    def length(self) -> float:
        return max(cv2.minAreaRect(self.points)[1]) + 1

    @property
    def index(self) -> tuple[np.ndarray, np.ndarray]:
        return self.points[:, 1], self.points[:, 0]

    def __add__(self, other: Blob) -> Blob:
        sizes = len(self.points), len(other.points)
        colour = np.average([self.colour, other.colour], axis=0, weights=sizes)
        return Blob(np.vstack([self.points, other.points]), colour)


class ColourMap:
    """The photo and its outlines, reduced to the size of a usual grain."""

    def __init__(self, pixels: np.ndarray, outlines: Outlines) -> None:
        width, length = np.median(outlines.ellipses.axes, axis=0).tolist()
        self.zoom = max(min(1.0, _GRAIN_PX / width), 2 / min(pixels.shape[:2]))
        self.width, self.length = width * self.zoom, length * self.zoom
        self.outlines = outlines.moved(self.zoom)
        small = cv2.resize(pixels, None, fx=self.zoom, fy=self.zoom, interpolation=cv2.INTER_AREA)
        self.shape = small.shape[:2]
        x, y = inner_points(self.outlines)
        self.inner_pixels = tuple(
            v[:, ::3].astype(int).clip(0, n - 1) for v, n in zip((y, x), self.shape, strict=True)
        )
        """Indexes (N, K) pixels inside each outline."""
        logs = cv2.LUT(cv2.blur(small, (2, 2)), np.log(np.arange(256, dtype=np.float32) + BLACK))
        self.colours = cv2.transform(logs, _TO_LEVEL_AND_TINTS)
        """(H, W, 3) brightness and two tints as in `Surface`, less those of the grain."""
        self.grain = np.median(self.colours[self.inner_pixels].reshape(-1, 3), axis=0)
        self.colours -= self.grain

    def sample_area(self, margin: float) -> np.ndarray:
        """A uint8 mask of where the grains lie, and of `margin` pixels round that."""
        hull = cv2.convexHull(self.outlines.points[:, ::8].reshape(-1, 2).astype(np.int32))
        mask = np.zeros(self.shape, np.uint8)
        cv2.fillConvexPoly(mask, hull, 1)
        return cv2.polylines(mask, [hull], True, 1, 1 + round(2 * margin))

    def blobs(self, mask: np.ndarray, min_area: float) -> Iterator[Blob]:
        """The connected parts of a uint8 mask. The area is against a grain's length x width."""
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
        for index in 1 + np.flatnonzero(stats[1:, 4] >= min_area * self.width * self.length):
            left, top, wide, high, _ = stats[index]
            rows, columns = np.nonzero(labels[top : top + high, left : left + wide] == index)
            points = np.stack([columns + left, rows + top], axis=1).astype(np.int32)
            yield Blob(points, self.colours[rows + top, columns + left].mean(axis=0))

    def covered_by(self, blobs: Sequence[Blob]) -> np.ndarray:
        """Mask of the outlines that lie largely on the blobs."""
        taken = np.zeros(self.shape, bool)
        for blob in blobs:
            taken[blob.index] = True
        return taken[self.inner_pixels].mean(axis=1) > 0.4

    def outlines_of(self, blobs: Sequence[Blob], kinds: Sequence[Kind]) -> Outlines:
        """In pixels of the photo."""
        new = Outlines.from_polygons([cv2.convexHull(blob.points) for blob in blobs], kinds)
        shown = np.array([len(blob.points) for blob in blobs]) / new.ellipses.area.clip(1)
        visible = shown.clip(0, 1).astype(np.float32)
        return replace(new, kinds=new.kinds * _SURE, visible=visible).moved(1 / self.zoom)


def opened(mask: np.ndarray) -> np.ndarray:
    """The mask as uint8, without specks and hairlines."""
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
