"""People's corrections, as pure operations on what a model found.

An edit names places in the photo and never a seed's number, so it means the same after a new run
and after somebody else's edit. It also holds every outline that it adds: replaying needs no pixels.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.calibrate.scale import Scale
from seedscope.core.kinds import kind_of
from seedscope.core.messages import Cause
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Found, Mark

CORE = 0.6
"""A place is an object's if it lies within this share of its ellipse."""
SIZE_RATIO = 1.6
"""...and if their sizes differ by less than this, so a speck's edit never hits a bean under it."""
_SAME_SHAPE = 1.8
ON_OBJECTS = ("add", "delete", "split", "merge", "label")


@dataclass(frozen=True)
class Edit:
    """Stored as JSON, so a field may be added but never renamed."""

    action: str
    """add, delete, split, merge, label, region, scale, neck or tip."""
    places: Sequence[Sequence[float]] = ()
    """The x, y and size of each object that it labels or takes away."""
    polygons: Sequence[Sequence[Sequence[float]]] = ()
    """The outlines that it adds, or the region."""
    points: Sequence[Sequence[float]] = ()
    """A neck, a tip, or the ends of a known distance."""
    label: str = ""
    mm: float = 0.0


def places_of(outlines: Outlines) -> np.ndarray:
    """(N, 3) centre and size, the root of the area."""
    return np.column_stack([outlines.ellipses.centre, np.sqrt(outlines.ellipses.area)])


class _Finder:
    """Looks up places among outlines, at a cost that grows with the places alone."""

    def __init__(self, outlines: Outlines) -> None:
        self.places = places_of(outlines)
        self._inverse = np.linalg.inv(outlines.ellipses.shape)
        self._shape = outlines.ellipses.shape
        self._reach = outlines.ellipses.length.max(initial=0) / 2
        self._tree = KDTree(self.places[:, :2])

    def rows_at(self, places: Iterable[Sequence[float]], among: np.ndarray) -> np.ndarray:
        x, y, size = np.reshape([(*place, np.nan)[:3] for place in places], (-1, 3)).T
        points = np.column_stack([x, y])
        pairs = KDTree(points).sparse_distance_matrix(
            self._tree, self._reach, output_type="ndarray"
        )
        place, row = pairs["i"], pairs["j"]
        offset = np.einsum("nij,nj->ni", self._inverse[row], points[place] - self.places[row, :2])
        radius, size, known = np.hypot(*offset.T), size[place], self.places[row, 2]
        alike = (known < SIZE_RATIO * size) & (size < SIZE_RATIO * known)
        fits = among[row] & np.where(np.isnan(size), radius < 1, alike & (radius < CORE))
        nearest_first = np.flatnonzero(fits)[np.argsort(radius[fits], kind="stable")]
        best = np.unique(place[nearest_first], return_index=True)[1]
        return np.unique(row[nearest_first[best]])

    def twin_of(self, row: int, among: np.ndarray) -> np.ndarray:
        """Another outline of the same object, and not of one that lies across it."""
        rows = self.rows_at(self.places[[row]], among)
        stretch = np.linalg.matrix_norm(self._inverse[rows] @ self._shape[row], ord=2)
        return rows[stretch < _SAME_SHAPE]


def rows_at(outlines: Outlines, places: Iterable[Sequence[float]]) -> list[int]:
    """The object at each place that has one. A place with no size is a click, anywhere on it."""
    return _Finder(outlines).rows_at(places, np.ones(len(outlines), bool)).tolist()


def correct(found: Found, edits: Sequence[Edit]) -> Found:
    """What was found, after the edits in their order. The last region and scale hold."""

    def of(*actions: str) -> list[Edit]:
        return [edit for edit in edits if edit.action in actions]

    def placed(action: str) -> tuple[tuple[float, float], ...]:
        return tuple((x, y) for edit in of(action) for x, y in edit.points)

    found = replace(found, necks=found.necks + placed("neck"), tips=found.tips + placed("tip"))
    if on_objects := of(*ON_OBJECTS):
        found = replace(found, outlines=_replayed(found.outlines, on_objects))
    if scales := of("scale"):
        found = _with_scale(found, scales[-1])
    region = region_of(edits)
    return _within(found, np.array(region, np.float32)) if region else found


def region_of(edits: Sequence[Edit]) -> Sequence[Sequence[float]]:
    """The corners of the last region, or none if there is none or it was lifted."""
    last = next((edit.polygons for edit in reversed(edits) if edit.action == "region"), ())
    return last[0] if last else ()


def mm_per_px(edit: Edit) -> float:
    """The scale that a known distance gives."""
    return edit.mm / math.dist(*edit.points)


def _replayed(found: Outlines, edits: list[Edit]) -> Outlines:
    """All outlines that ever exist are laid out once, and each edit switches some on or off."""
    added = Outlines.certain([polygon for edit in edits for polygon in edit.polygons])
    outlines = Outlines.join([found, added])
    finder = _Finder(outlines)
    counts = [len(found), *(len(edit.polygons) for edit in edits)]
    origin = np.repeat(np.arange(len(counts)), counts)
    present = origin == 0
    for number, edit in enumerate(edits, 1):
        named = finder.rows_at(edit.places, present)
        if edit.action == "label":
            _label(outlines, named, edit.label)
            continue
        present[named] = False
        # A later run may find an added seed by itself, and it must not count twice.
        for row in np.flatnonzero(origin == number).tolist():
            present[finder.twin_of(row, present & (origin != number))] = False
            present[row] = True
    return outlines[present]


def _label(outlines: Outlines, rows: np.ndarray, label: str) -> None:
    kind = kind_of(label)
    # A variety's name says nothing on whether the seed is whole.
    if kind in (Kind.BROKEN, Kind.FOREIGN) or label == "whole":
        outlines.kinds[rows] = np.eye(len(Kind))[kind]
    outlines.label[rows], outlines.confidence[rows] = label, 1.0
    outlines.by_person[rows] = True


def _with_scale(found: Found, edit: Edit) -> Found:
    mark = Mark(np.array(edit.points, np.float32), f"{edit.mm:g} mm")
    return replace(
        found,
        scale=Scale.uniform(mm_per_px(edit)),
        marks=(*(other for other in found.marks if other.text != "scale"), mark),
        messages=tuple(text for text in found.messages if text.cause != Cause.SCALE),
        classified=False,  # Size is one of the things that tell classes apart.
    )


def _within(found: Found, polygon: np.ndarray) -> Found:
    centres = found.outlines.ellipses.centre
    kept = np.array([cv2.pointPolygonTest(polygon, c, False) >= 0 for c in centres], bool)
    mark = Mark(polygon, "region", closed=True)
    return replace(found, outlines=found.outlines[kept], marks=(*found.marks, mark))
