"""People's corrections, as pure operations on what a model found.

An edit names places in the photo and never a seed's number, so it means the same after a new run
and after somebody else's edit. It also holds every outline that it adds: replaying needs no pixels.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from seedscope.calibrate.scale import Scale, Source
from seedscope.core.kinds import kind_of
from seedscope.core.messages import Cause
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Found, Mark
from seedscope.web.photos.places import NOTHING, PlaceIndex

ON_OBJECTS = ("add", "delete", "split", "merge", "label")
DETECTOR = -1
"""In place of an edit's number, for an outline that the model found."""


@dataclass(frozen=True)
class Edit:
    """Stored as JSON, so a field may be added but never renamed."""

    action: str
    """add, delete, split, merge, label, region, scale, neck or tip."""
    places: Sequence[Sequence[float]] = ()
    """The x, y and size of each object that it labels, takes away or redraws."""
    polygons: Sequence[Sequence[Sequence[float]]] = ()
    """The outlines that it adds, or the region."""
    points: Sequence[Sequence[float]] = ()
    """A neck, a tip, or the ends of a known distance."""
    label: str = ""
    mm: float = 0.0
    batch_scale_before: dict[str, Any] | None = None
    """For a scale that was given to the whole batch: the options that it replaced."""


def correct(
    found: Found, edits: Sequence[Edit], undone: Collection[int] = (), grades: Collection[str] = ()
) -> Found:
    """What was found, after the edits in their order. The last region and scale hold.

    `undone` holds the indices of edits that do not apply. A label among `grades` sets an object's
    grade and leaves its class alone.
    """
    active = [edit for number, edit in enumerate(edits) if number not in undone]

    def placed(action: str) -> tuple[tuple[float, float], ...]:
        return tuple((x, y) for edit in active if edit.action == action for x, y in edit.points)

    found = replace(found, necks=found.necks + placed("neck"), tips=found.tips + placed("tip"))
    if any(edit.action in ON_OBJECTS for edit in active):
        found = replace(found, outlines=Replay(found.outlines, edits, undone, grades).outlines)
    if scale := own_scale(active):
        found = _with_scale(found, scale)
    region = region_of(active)
    return _within(found, np.array(region, np.float32)) if region else found


def region_of(edits: Sequence[Edit]) -> Sequence[Sequence[float]]:
    """The corners of the last region, or none if there is none or it was lifted."""
    last = next((edit.polygons for edit in reversed(edits) if edit.action == "region"), ())
    return last[0] if last else ()


def own_scale(edits: Sequence[Edit]) -> Edit | None:
    """The last scale, unless it went to the whole batch: then the photo follows the batch."""
    last = next((edit for edit in reversed(edits) if edit.action == "scale"), None)
    return last if last and last.batch_scale_before is None else None


def mm_per_px(edit: Edit) -> float:
    """The scale that a known distance gives."""
    return edit.mm / math.dist(*edit.points)


class Replay:
    """The edits to objects, applied in their order.

    Every outline that was ever found or drawn gets a row, and each edit switches rows on or off.
    An edit that names a drawn outline means that one alone, and never what lies in its place.
    """

    def __init__(
        self,
        found: Outlines,
        edits: Sequence[Edit],
        undone: Collection[int] = (),
        grades: Collection[str] = (),
    ) -> None:
        self.conflicts: set[tuple[int, int]] = set()
        """(edit, earlier edit) where the edit lacks an outline that it names, or finds one where it
        draws its own, because the earlier edit applies or is undone."""
        drawn = [edit.polygons if edit.action in ON_OBJECTS else () for edit in edits]
        added = Outlines.certain([polygon for polygons in drawn for polygon in polygons])
        self._all = Outlines.join([found, added])
        self._index, self._grades = PlaceIndex(self._all), grades
        self._maker = np.repeat([DETECTOR, *range(len(edits))], [len(found), *map(len, drawn)])
        self._present = self._maker == DETECTOR
        self._last_changed_by = self._maker.copy()
        for number, edit in enumerate(edits):
            if edit.action not in ON_OBJECTS:
                continue
            named = self._rows_named(number, edit)
            if number not in undone:
                self._apply(number, edit, named)
            elif edit.action != "label":
                self._last_changed_by[named[self._present[named]]] = number

    @property
    def outlines(self) -> Outlines:
        return self._all[self._present]

    def _apply(self, number: int, edit: Edit, named: np.ndarray) -> None:
        gone, named = named[~self._present[named]], named[self._present[named]]
        self.conflicts |= {(number, other) for other in self._last_changed_by[gone].tolist()}
        if edit.action == "label":
            self._label(named, edit.label)
            return
        self._remove(named, number)
        for row in np.flatnonzero(self._maker == number).tolist():
            replaced = named
            # A later run may find an added seed by itself, and it must not count twice.
            twin = self._index.twin_of(row, self._present & (self._maker != number))
            if twin != NOTHING:
                self.conflicts.add((number, int(self._last_changed_by[twin])))
                self._remove(replaced := np.append(named, twin), number)
            self._present[row] = True
            self._inherit(row, replaced, keeps_grade=edit.action != "merge")

    def _rows_named(self, number: int, edit: Edit) -> np.ndarray:
        places = np.array(edit.places)
        rows = self._index.exact(places, self._present)
        for find, among in (
            (self._index.exact, self._maker < number),
            (self._index.similar, self._maker == DETECTOR),
        ):
            if (missing := rows == NOTHING).any():
                rows[missing] = find(places[missing], among)
        return np.unique(rows[rows != NOTHING])

    def _remove(self, rows: np.ndarray, number: int) -> None:
        self._present[rows], self._last_changed_by[rows] = False, number

    def _label(self, rows: np.ndarray, label: str) -> None:
        outlines, kind = self._all, kind_of(label)
        # A variety's name says nothing on whether the seed is whole.
        if kind in (Kind.BROKEN, Kind.FOREIGN) or label.casefold() == "whole":
            outlines.kinds[rows], outlines.kind_by_person[rows] = np.eye(len(Kind))[kind], True
        if label.casefold() not in self._grades:
            outlines.label[rows], outlines.confidence[rows] = label, 1.0
            outlines.by_person[rows] = True

    def _inherit(self, row: int, replaced: np.ndarray, keeps_grade: bool) -> None:
        """Pass on what people have said of the outlines that this one replaces, if they agree."""
        outlines = self._all
        labels = set(outlines.label[replaced[outlines.by_person[replaced]]])
        if len(labels) == 1 and (keeps_grade or kind_of(*labels) != Kind.BROKEN):
            self._label(np.array([row]), *labels)
        if keeps_grade and len(graded := replaced[outlines.kind_by_person[replaced]]):
            outlines.kinds[row], outlines.kind_by_person[row] = outlines.kinds[graded[0]], True


def _with_scale(found: Found, edit: Edit) -> Found:
    mark = Mark(np.array(edit.points, np.float32), f"{edit.mm:g} mm")
    return replace(
        found,
        scale=Scale.uniform(mm_per_px(edit), source=Source.DRAWN),
        marks=(*(other for other in found.marks if other.text != "scale"), mark),
        messages=tuple(text for text in found.messages if text.cause != Cause.SCALE),
        classified=False,  # Size is one of the things that tell classes apart.
    )


def _within(found: Found, polygon: np.ndarray) -> Found:
    centres = found.outlines.ellipses.centre
    kept = np.array([cv2.pointPolygonTest(polygon, c, False) >= 0 for c in centres], bool)
    mark = Mark(polygon, "region", closed=True, bounds=True)
    return replace(found, outlines=found.outlines[kept], marks=(*found.marks, mark))
