"""What every label format comes down to: named shapes on photos."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.outlines import Outlines, resample, unit_circle
from seedscope.io.photos import Photo, read_photo

PLAIN_LABEL = "seed"
"""The name of an object that has no class."""
IGNORED, BACKGROUND = "__ignore__", "_background_"
"""LabelMe's names for a part of the photo that is to be left out, and for one with no object."""


class Form(IntEnum):
    """How much a label says about an object's shape."""

    BOX = 0
    TURNED_BOX = 1
    OUTLINE = 2


@dataclass(frozen=True, eq=False)
class Shape:
    label: str
    corners: np.ndarray
    """(K, 2) in pixels. Either form of box has four."""

    @classmethod
    def of_polygon(cls, label: object, corners: ArrayLike) -> Shape:
        """Raises ValueError, with a reason fit for the user, where this is no shape."""
        points = np.asarray(corners, np.float64)
        if points.size % 2 or not np.isfinite(points).all():
            raise ValueError("the coordinates are not pairs of finite numbers")
        points = points.reshape(-1, 2)
        points = points[(points != np.roll(points, -1, axis=0)).any(axis=1)]
        if len(points) < 3 or np.linalg.matrix_rank(points - points[0]) < 2:
            raise ValueError("the shape has no area")
        name = "" if label is None else unicodedata.normalize("NFC", str(label)).strip()
        if not name:
            raise ValueError("the shape has no class name")
        return cls(name, points)

    @classmethod
    def of_box(cls, label: object, left: float, top: float, right: float, bottom: float) -> Shape:
        if right < left or bottom < top:
            raise ValueError("the box has a negative width or height")
        return cls.of_polygon(label, [(left, top), (right, top), (right, bottom), (left, bottom)])

    @classmethod
    def of_parts(cls, label: object, parts: Sequence[ArrayLike]) -> Shape:
        """One object from its polygons. A seed that shows on both sides of another has two."""
        if len(parts) == 1:
            return cls.of_polygon(label, parts[0])
        corners = np.concatenate([np.ravel(part) for part in parts]).reshape(-1, 2)
        return cls.of_polygon(label, cv2.convexHull(corners.astype(np.float32)))

    @property
    def box(self) -> np.ndarray:
        """Left, top, right and bottom."""
        return np.concatenate([self.corners.min(axis=0), self.corners.max(axis=0)])

    @property
    def form(self) -> Form:
        """Told from the corners, since tools that convert labels write boxes as polygons."""
        if len(self.corners) != 4:
            return Form.OUTLINE
        sides = np.roll(self.corners, -1, axis=0) - self.corners
        if (np.abs(sides).min(axis=1) < 0.01).all():
            return Form.BOX
        parallel = np.abs(sides[0] + sides[2]).max() < 0.1 * np.abs(sides).max()
        return Form.TURNED_BOX if parallel else Form.OUTLINE

    @property
    def outline(self) -> np.ndarray:
        """(POINTS, 2): the polygon, or the ellipse that touches a box's sides."""
        if self.form == Form.OUTLINE:
            return resample(self.corners)
        half_sides = np.diff(self.corners[:3], axis=0) / 2
        return resample(self.corners.mean(axis=0) + unit_circle() @ half_sides)


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    path: Path
    name: str
    """The photo's path below the data set's folder."""
    size: tuple[int, int]
    """Width and height as a viewer shows the photo, which is also the shapes' frame."""
    shapes: tuple[Shape, ...]
    ignored: tuple[Shape, ...] = ()
    """Parts of the photo whose objects are not labelled."""

    def read(self) -> Photo:
        """The photo, with its ignored parts painted over in its median colour."""
        photo = read_photo(self.path)
        if not self.ignored:
            return photo
        mask = np.zeros(photo.pixels.shape[:2], np.uint8)
        for shape in self.ignored:
            cv2.fillPoly(mask, [shape.corners.round().astype(np.int32)], 1)
        for shape in self.shapes:
            cv2.fillPoly(mask, [shape.corners.round().astype(np.int32)], 0)
        photo.pixels[mask > 0] = np.median(photo.pixels[::8, ::8], axis=(0, 1))
        return photo

    @property
    def labels(self) -> np.ndarray:
        return np.array([shape.label for shape in self.shapes], object)

    @property
    def boxes(self) -> np.ndarray:
        return np.reshape([shape.box for shape in self.shapes], (-1, 4))

    @cached_property
    def outlines(self) -> Outlines:
        return Outlines.certain([shape.outline for shape in self.shapes])
