"""From what a person did on the photo to the edit that it means."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Literal

import cv2
import numpy as np
from ninja import Field, Schema

from seedscope.core.errors import SeedscopeError
from seedscope.core.outlines import Outlines
from seedscope.measure.sampling import inside
from seedscope.web.models import Photo
from seedscope.web.photos import analysis, pictures
from seedscope.web.photos.edits import Edit
from seedscope.web.photos.places import NOTHING, PlaceIndex, places_of
from seedscope.web.review import tracing

_Pixel = Annotated[float, Field(gt=-1e6, lt=1e6)]
_POINTS = {"add": (1, 2), "split": (2,), "scale": (2,), "neck": (1,), "tip": (1,)}
_SHORTEST_PX = 3
_LEAST_COMPACTNESS = 0.05
"""Of a region: 4 pi area / perimeter squared. A strip 60 times as long as wide has this much."""


class Gesture(Schema):
    """Coordinates are pixels of the photo as a viewer shows it."""

    action: Literal["add", "delete", "split", "merge", "label", "region", "scale", "neck", "tip"]
    places: list[Annotated[list[_Pixel], Field(min_length=2, max_length=3)]] = Field(
        [],
        description="For delete, merge and label: [x, y] on each seed, or its `places` entry. "
        "For split, if wanted: the outline's entry. It is then cut only if it is unchanged.",
    )
    points: list[tuple[_Pixel, _Pixel]] = Field(
        [],
        max_length=1000,
        description="add: a click, or the seed's two ends. split, scale: the ends of a line. "
        "region: its corners, or none to lift it. neck, tip: the point.",
    )
    label: str = Field("", max_length=60, pattern=r"^[^\x00-\x1f]*$")
    mm: float = Field(0, ge=0, lt=1e6, description="For scale: the length of the line.")
    whole_batch: bool = Field(False, description="For scale: give it to the batch as well.")


def check(photo: Photo, gesture: Gesture) -> None:
    """Refuse a gesture that means nothing, whatever the outlines are."""
    action, points = gesture.action, np.array(gesture.points)
    if photo.batch.definition.video:
        raise SeedscopeError("A video cannot be corrected.")
    if action in ("neck", "tip") and action not in photo.batch.definition.landmarks:
        raise SeedscopeError(f"Only a panicle has a {action}.")
    if action in _POINTS and len(points) not in _POINTS[action]:
        raise SeedscopeError(f"'{action}' takes {' or '.join(map(str, _POINTS[action]))} points.")
    if action == "region" and len(points) in (1, 2):
        raise SeedscopeError("A region needs three corners or more.")
    if len(points) > 1 and np.ptp(points, axis=0).max() < _SHORTEST_PX:
        raise SeedscopeError("That line is too short. Zoom out, and draw a longer one.")
    if action == "region" and len(points) and _compactness(points) < _LEAST_COMPACTNESS:
        raise SeedscopeError("That region has no area. Draw right round the part that counts.")
    if action in ("add", "neck", "tip") and photo.size_px:
        middle = points.mean(axis=0)
        if (middle < 0).any() or (middle > photo.size_px).any():
            raise SeedscopeError("That lies outside the photo.")
    if action == "scale" and gesture.mm < 1e-3:
        raise SeedscopeError("Give the line's length in millimetres.")
    if action == "label" and not gesture.label.strip():
        raise SeedscopeError("Give a label.")


def pinned(gesture: Gesture, known: Outlines) -> Gesture:
    """The gesture with the exact places of the outlines that it means among the known ones.

    If somebody changes one of those, it can then not hit what they put in its place.
    """
    if gesture.action == "split" and not gesture.places:
        if not (rows := tracing.crossed_by(known, np.array(gesture.points, float))):
            raise SeedscopeError("That line crosses no outline.")
    else:
        rows = _rows_named(gesture, known)
    return gesture.model_copy(update={"places": _rounded(places_of(known[rows]))})


def resolve(photo: Photo, gesture: Gesture, known: Outlines) -> Edit:
    """The edit that a gesture means among the outlines as they are now."""
    points = np.array(gesture.points, float)
    named = known[_rows_named(gesture, known)]
    edit = Edit(gesture.action, _rounded(places_of(named)))
    match gesture.action:
        case "add":
            return _addition(photo, known, points)
        case "region":
            return replace(edit, polygons=_rounded(points[None]) if len(points) else [])
        case "scale" | "neck" | "tip":
            return replace(edit, points=_rounded(points), mm=gesture.mm)
        case "split":
            return replace(edit, polygons=_rounded(tracing.split(named, points).points))
        case "merge":
            return replace(edit, polygons=_rounded(tracing.merge(named).points))
    return replace(edit, label=gesture.label.strip())


def _rows_named(gesture: Gesture, known: Outlines) -> list[int]:
    """To delete or label, some of the seeds may be gone. To split or merge, none may."""
    if gesture.action not in ("delete", "label", "split", "merge"):
        return []
    matches = PlaceIndex(known).exact(gesture.places)
    rows = np.unique(matches[matches != NOTHING]).tolist()
    if not rows or (gesture.action in ("split", "merge") and NOTHING in matches):
        raise SeedscopeError("No seed is there. Somebody else may just have changed it.")
    if gesture.action == "merge" and len(rows) < 2:
        raise SeedscopeError("Select two pieces or more to merge.")
    if gesture.action == "split" and len(rows) > 1:
        raise SeedscopeError("Split one outline at a time.")
    return rows


def _addition(photo: Photo, known: Outlines, points: np.ndarray) -> Edit:
    middle = points.mean(axis=0, keepdims=True)
    marks = analysis.detected_in(photo).marks
    if any(inside(m.points, middle)[0] for m in marks if m.closed and not (m.bounds or m.doubt)):
        raise SeedscopeError("That is a reference for scale or colour, and not a seed.")
    pixels = pictures.read_cached(photo).pixels
    if len(points) == 2:
        seed = tracing.from_ends(pixels, known, points)
    elif tracing.crossed_by(known, points[[0, 0]]):
        raise SeedscopeError("That seed is counted already. For one under it, drag along it.")
    else:
        seed = tracing.trace(pixels, known, points[0])
    both = PlaceIndex(Outlines.join([known, seed]))
    twin = both.twin_of(len(known), np.arange(len(known) + 1) < len(known))
    redrawn = [] if twin == NOTHING else _rounded(both.places[[twin]])
    return Edit("add", redrawn, _rounded(seed.points))


def _compactness(corners: np.ndarray) -> float:
    polygon = corners.astype(np.float32)
    return 4 * np.pi * cv2.contourArea(polygon) / cv2.arcLength(polygon, closed=True) ** 2


def _rounded(values: np.ndarray) -> list:
    return values.astype(float).round(2).tolist()
