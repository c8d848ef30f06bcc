"""People's corrections, as pure operations on what a model found.

An edit names places in the photo and never a seed's number, so it means the same after a new run
and after somebody else's edit. It also holds every outline that it adds: replaying needs no pixels.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.kinds import kind_of
from seedscope.measure.scale import Scale
from seedscope.outlines import Kind, Outlines
from seedscope.result import Found, Mark

CORE = 0.6
"""A place is an object's if it lies within this share of its ellipse."""
SIZE_RATIO = 1.6
"""...and if their sizes differ by less than this, so a speck's edit never hits a bean under it."""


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


def rows_at(outlines: Outlines, places: Iterable[Sequence[float]]) -> list[int]:
    """The object at each place that has one. A place with no size is a click, anywhere on it."""
    if not len(outlines):
        return []
    known = places_of(outlines)
    inverse = np.linalg.inv(outlines.ellipses.shape)
    length = outlines.ellipses.length
    rows = set()
    for x, y, *size in places:
        near = np.flatnonzero(np.abs(known[:, 0] - x) < length)
        if size:
            ratio = known[near, 2] / max(size[0], 1e-6)
            near = near[(ratio < SIZE_RATIO) & (ratio > 1 / SIZE_RATIO)]
        offset = np.einsum("nij,nj->ni", inverse[near], (x, y) - known[near, :2])
        radius = np.hypot(*offset.T)
        if len(near) and radius.min() < (CORE if size else 1.0):
            rows.add(int(near[radius.argmin()]))
    return sorted(rows)


def correct(found: Found, edits: Iterable[Edit]) -> Found:
    """What was found, after the edits in their order. The last region and scale hold."""
    region: Sequence = ()
    scale = None
    for edit in edits:
        match edit.action:
            case "region":
                region = edit.polygons
            case "scale":
                scale = edit
            case "neck":
                found = replace(found, necks=(*found.necks, tuple(edit.points[0])))
            case "tip":
                found = replace(found, tips=(*found.tips, tuple(edit.points[0])))
            case "label":
                found = replace(found, outlines=_labelled(found.outlines, edit))
            case _:
                found = replace(found, outlines=_exchanged(found.outlines, edit))
    if scale:
        found = _with_scale(found, scale)
    return _within(found, np.array(region[0], np.float32)) if region else found


def mm_per_px(edit: Edit) -> float:
    """The scale that a known distance gives."""
    return edit.mm / float(np.hypot(*np.subtract(*edit.points)))


def _exchanged(outlines: Outlines, edit: Edit) -> Outlines:
    added = Outlines.certain(edit.polygons)
    # A later run may find an added seed by itself, and it must not count twice.
    gone = rows_at(outlines, edit.places) + _twins(outlines, added)
    return Outlines.join([outlines[np.delete(np.arange(len(outlines)), gone)], added])


def _twins(outlines: Outlines, added: Outlines) -> list[int]:
    rows = rows_at(outlines, places_of(added)) if len(added) else []
    return [row for row in rows if rows_at(added, places_of(outlines[[row]]))]


def _labelled(outlines: Outlines, edit: Edit) -> Outlines:
    rows = rows_at(outlines, edit.places)
    label, confidence, kinds = (
        column.copy() for column in (outlines.label, outlines.confidence, outlines.kinds)
    )
    kind = kind_of(edit.label)
    # A variety's name says nothing on whether the seed is whole.
    if kind in (Kind.BROKEN, Kind.FOREIGN) or edit.label == "whole":
        kinds[rows] = np.eye(len(Kind))[kind]
    label[rows], confidence[rows] = edit.label, 1.0
    return replace(outlines, label=label, confidence=confidence, kinds=kinds)


def _with_scale(found: Found, edit: Edit) -> Found:
    mark = Mark(np.array(edit.points, np.float32), f"{edit.mm:g} mm")
    return replace(
        found,
        scale=Scale.uniform(mm_per_px(edit)),
        marks=(*(other for other in found.marks if other.text != "scale"), mark),
        messages=tuple(text for text in found.messages if text not in found.scale_messages),
    )


def _within(found: Found, polygon: np.ndarray) -> Found:
    centres = found.outlines.ellipses.centre
    inside = np.array([cv2.pointPolygonTest(polygon, c, False) >= 0 for c in centres], bool)
    mark = Mark(polygon, "region", closed=True)
    return replace(found, outlines=found.outlines[inside], marks=(*found.marks, mark))
