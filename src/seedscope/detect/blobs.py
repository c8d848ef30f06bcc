"""Blobs: the connected parts of all that stands out from the ground or has an outline.

A seed that lies apart has a blob to itself, with its hair and its shadow. Those lone blobs show
what one seed looks like, and so which other blobs hold too few outlines or too many.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.foreground import Foreground


@dataclass(frozen=True, eq=False)
class Blobs:
    """Blob 0 is the ground."""

    foreground: Foreground
    labels: np.ndarray
    """(H, W) the blob at each pixel of the foreground's picture."""
    boxes: np.ndarray
    """(blobs, 4) left, top, width and height in that picture."""
    area: np.ndarray
    """(blobs,) in typical seeds."""
    blob_of: np.ndarray
    """(N,) the blob that holds each outline."""
    seed_count: np.ndarray
    """(blobs,) how many seeds each holds, whole or broken."""
    lone: np.ndarray
    """Rows of the whole seeds that share their blob with no other seed."""

    @classmethod
    def of(cls, foreground: Foreground, outlines: Outlines) -> Blobs:
        mask = foreground.stands_out | foreground.outlined
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
        blob_of = labels[foreground.place(outlines.ellipses.centre)]
        seed_count = np.bincount(blob_of[outlines.kind <= Kind.BROKEN], minlength=count)
        whole = (outlines.kind == Kind.SEED) & (outlines.visible > 0.8)
        lone = np.flatnonzero(whole & (seed_count[blob_of] == 1) & (blob_of > 0))
        area = stats[:, cv2.CC_STAT_AREA] / foreground.seed_area
        # A seed on a sheet's edge, or against an uncounted heap, is in a far larger blob.
        own = outlines.ellipses.area[lone] * foreground.zoom.prod() / foreground.seed_area
        lone = lone[area[blob_of[lone]] < 4 * own]
        return cls(foreground, labels, stats[:, :4], area, blob_of, seed_count, lone)

    @property
    def lone_area(self) -> np.ndarray:
        """The area of each lone seed's blob."""
        return self.area[self.blob_of[self.lone]]

    @cached_property
    def lone_colours(self) -> np.ndarray:
        """(K, 3) the colours of some lone seeds' blobs."""
        some = self.lone[:: len(self.lone) // 12 + 1]
        return np.array([self.colour(blob) for blob in self.blob_of[some]])

    def at(self, points: np.ndarray) -> np.ndarray:
        """The blob at each of (N, 2) points of the photo."""
        return self.labels[self.foreground.place(points)]

    def in_frame(self, blob: int) -> bool:
        corner, size = self.boxes[blob].reshape(2, 2)
        return bool((corner > 0).all() and (corner + size < self.labels.shape[::-1]).all())

    def colour(self, blob: int) -> np.ndarray:
        """The mean of a blob's pixels."""
        left, top, width, height = self.boxes[blob].tolist()
        box = np.s_[top : top + height, left : left + width]
        return self.foreground.pixels[box][self.labels[box] == blob].mean(axis=0)

    def contour(self, blob: int) -> tuple[np.ndarray, float]:
        """A blob's (K, 2) contour in pixels of the photo, and its solidity."""
        left, top, width, height = self.boxes[blob].tolist()
        mask = (self.labels[top : top + height, left : left + width] == blob).view(np.uint8)
        found, _ = cv2.findContours(
            mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(left, top)
        )
        return (found[0][:, 0] + 0.5) / self.foreground.zoom, solidity(found[0])


def solidity(contour: np.ndarray) -> float:
    """Area over that of the convex hull: near 1 for one seed, and less for two that touch."""
    return cv2.contourArea(contour) / max(cv2.contourArea(cv2.convexHull(contour)), 1)
