"""The one outline type that every stage passes on, and its basic geometry.

Coordinates are (x, y) in pixels of the photo as a viewer shows it. The top left pixel covers
0..1 on both axes, so its centre is (0.5, 0.5) and resizing a photo only multiplies coordinates.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

POINTS = 64
"""Points on every outline. They run clockwise as seen on screen."""


class Kind(IntEnum):
    """What the detector takes an object for."""

    SEED = 0
    BROKEN = 1
    FOREIGN = 2
    DISC = 3


@dataclass(frozen=True, eq=False)
class Outlines:
    """N whole objects, including the parts that a neighbour or the frame hides."""

    points: np.ndarray
    """(N, POINTS, 2) float32."""
    score: np.ndarray
    """(N,) how sure the detector is that the object exists."""
    kinds: np.ndarray
    """(N, len(Kind)) probability of each kind."""
    visible: np.ndarray
    """(N,) share of the object that is in the frame and not covered."""
    label: np.ndarray
    """(N,) str objects: the class from a detector trained on a lab's labels, else empty."""
    confidence: np.ndarray
    """(N,) probability of that label, else NaN."""
    by_person: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """(N,) mask of the labels that a person gave. By default, none."""
    kind_by_person: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """(N,) mask of the objects that a person graded as whole, broken or foreign."""

    def __post_init__(self) -> None:
        for mask in ("by_person", "kind_by_person"):
            if len(getattr(self, mask)) != len(self.points):
                object.__setattr__(self, mask, np.zeros(len(self.points), bool))

    @classmethod
    def certain(
        cls, points: ArrayLike, kind: ArrayLike = Kind.SEED, visible: ArrayLike = 1.0
    ) -> Outlines:
        """Outlines that are known, not detected, from (N, POINTS, 2) points."""
        points = np.asarray(points, np.float32).reshape(-1, POINTS, 2)
        count = len(points)
        return cls(
            points=points,
            score=np.ones(count, np.float32),
            kinds=np.eye(len(Kind), dtype=np.float32)[np.full(count, kind, int)],
            visible=np.full(count, visible, np.float32),
            label=np.full(count, "", object),
            confidence=np.full(count, np.nan, np.float32),
        )

    @classmethod
    def from_polygons(cls, polygons: Sequence[ArrayLike], kind: ArrayLike = Kind.SEED) -> Outlines:
        """Known outlines from polygons with any number of corners, in either direction."""
        return cls.certain([resample(polygon) for polygon in polygons], kind)

    @classmethod
    def join(cls, parts: Sequence[Outlines]) -> Outlines:
        parts = parts or [cls.certain([])]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Outlines:
        chosen = Outlines(*(getattr(self, each.name)[rows] for each in fields(self)))
        if known := vars(self).get("ellipses"):
            vars(chosen)["ellipses"] = Ellipses(
                known.centre[rows], known.shape[rows], known.area[rows]
            )
        return chosen

    def moved(self, scale: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Outlines:
        """The same objects at `points * scale + shift`."""
        points = self.points * np.asarray(scale, np.float32) + np.asarray(shift, np.float32)
        return replace(self, points=points)

    @property
    def kind(self) -> np.ndarray:
        """(N,) the likeliest Kind."""
        return self.kinds.argmax(axis=1)

    def as_seeds(self, kind: Kind, rows: np.ndarray | slice = slice(None)) -> Outlines:
        """The same objects, with their chance of being this kind added to that of being a seed."""
        kinds = self.kinds.copy()
        kinds[rows, Kind.SEED] += kinds[rows, kind]
        kinds[rows, kind] = 0
        return replace(self, kinds=kinds)

    @cached_property
    def ellipses(self) -> Ellipses:
        return Ellipses.of(self.points)


@dataclass(frozen=True, eq=False)
class Ellipses:
    """The ellipses that share their centre and second moments with N polygons."""

    centre: np.ndarray
    """(N, 2)."""
    shape: np.ndarray
    """(N, 2, 2) symmetric matrices that map the unit circle onto each ellipse."""
    area: np.ndarray
    """(N,) of the polygon itself."""

    @classmethod
    def of(cls, points: np.ndarray) -> Ellipses:
        origin = points.mean(axis=1, dtype=np.float64)
        x, y = points[..., 0] - origin[:, :1], points[..., 1] - origin[:, 1:]
        next_x, next_y = np.roll(x, -1, axis=1), np.roll(y, -1, axis=1)
        cross = x * next_y - next_x * y
        area = cross.sum(axis=1) / 2
        weight = cross / np.where(area == 0, 1, area)[:, None]
        sum_x, sum_y = x + next_x, y + next_y
        mean_x, mean_y = (weight * sum_x).sum(axis=1) / 6, (weight * sum_y).sum(axis=1) / 6
        # Four times the covariance is the square of the shape matrix.
        xx = (weight * (sum_x**2 - x * next_x)).sum(axis=1) / 3 - 4 * mean_x**2 + 1e-6
        yy = (weight * (sum_y**2 - y * next_y)).sum(axis=1) / 3 - 4 * mean_y**2 + 1e-6
        xy = (weight * (sum_x * sum_y + x * y + next_x * next_y)).sum(axis=1) / 6
        xy -= 4 * mean_x * mean_y
        root = np.sqrt(np.maximum(xx * yy - xy**2, 1e-12))
        shape = np.stack([xx + root, xy, xy, yy + root], axis=1).reshape(-1, 2, 2)
        shape /= np.sqrt(np.maximum(xx + yy + 2 * root, 1e-12))[:, None, None]
        return cls(origin + np.stack([mean_x, mean_y], axis=1), shape, np.abs(area))

    @cached_property
    def axes(self) -> np.ndarray:
        """(N, 2) full width and length."""
        return 2 * np.linalg.eigvalsh(self.shape)

    @property
    def width(self) -> np.ndarray:
        return self.axes[:, 0]

    @property
    def length(self) -> np.ndarray:
        return self.axes[:, 1]


def resample(polygon: ArrayLike) -> np.ndarray:
    """(POINTS, 2) clockwise points at equal steps round a polygon."""
    corners = np.asarray(polygon, np.float64).reshape(-1, 2)
    ring = np.vstack([corners, corners[:1]])
    if (ring[:-1, 0] * ring[1:, 1] - ring[1:, 0] * ring[:-1, 1]).sum() < 0:
        ring = ring[::-1]
    along = np.concatenate([[0], np.hypot(*np.diff(ring, axis=0).T).cumsum()])
    steps = np.linspace(0, along[-1], POINTS, endpoint=False)
    return np.stack([np.interp(steps, along, axis) for axis in ring.T], axis=1).astype(np.float32)


def boxes_round(points: np.ndarray) -> np.ndarray:
    """(N, 4) left, top, right and bottom of (N, K, 2) points."""
    by_axis = np.ascontiguousarray(points.transpose(0, 2, 1))
    return np.hstack([by_axis.min(axis=2), by_axis.max(axis=2)])


def unit_circle(count: int = POINTS) -> np.ndarray:
    """(count, 2) clockwise directions, starting to the right."""
    angle = np.arange(count) * (2 * np.pi / count)
    return np.stack([np.cos(angle), np.sin(angle)], axis=1).astype(np.float32)


def fixed_point(points: np.ndarray) -> np.ndarray:
    """Our coordinates as OpenCV's drawing functions take them with `shift=4`."""
    return np.rint((np.asarray(points) - 0.5) * 16).astype(np.int32)
