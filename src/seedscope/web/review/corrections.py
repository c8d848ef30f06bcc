"""From what a person did on the photo to a saved correction."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Annotated, Literal

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Schema

from seedscope.core.errors import SeedscopeError
from seedscope.core.outlines import Outlines
from seedscope.core.result import Result
from seedscope.web.models import (
    Correction,
    Job,
    Photo,
)
from seedscope.web.photos import analysis
from seedscope.web.photos.edits import Edit, places_of, rows_at
from seedscope.web.review import tracing

_Pixel = Annotated[float, Field(gt=-1e6, lt=1e6)]
_POINTS = {"add": (1, 2), "split": (2,), "scale": (2,), "neck": (1,), "tip": (1,)}
_SHORTEST_PX = 3


class Gesture(Schema):
    """Coordinates are pixels of the photo as a viewer shows it."""

    action: Literal["add", "delete", "split", "merge", "label", "region", "scale", "neck", "tip"]
    places: list[Annotated[list[_Pixel], Field(min_length=2, max_length=3)]] = Field(
        [], description="For delete, merge and label: [x, y] on each seed, or its `places` entry."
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


def make(photo: Photo, author: User, gesture: Gesture) -> Edit:
    _check(photo, gesture)
    correction = Correction(photo=photo, author=author)

    def change(photo: Photo, corrections: list[Correction]) -> list[Correction]:
        correction.edit = asdict(_resolve(photo, gesture))
        corrections.append(correction)
        return [correction]

    def check(result: Result) -> None:
        added = Outlines.certain(correction.edit["polygons"])
        if not rows_at(result.outlines, places_of(added)):
            raise SeedscopeError("That lies outside the region, or off the panicle.")

    analysis.revise(photo, change, check if gesture.action == "add" else None)
    return Edit(**correction.edit)


def set_undone(photo: Photo, id: int, user: User, undone: bool) -> None:
    get_object_or_404(photo.corrections, pk=id)

    def change(photo: Photo, corrections: list[Correction]) -> list[Correction]:
        [correction] = [each for each in corrections if each.pk == id]
        correction.undone, correction.undone_by = (timezone.now(), user) if undone else (None, None)
        return [correction]

    analysis.revise(photo, change)


def set_sample(photo: Photo, sample: str) -> None:
    """The sample decides the row of the sample sheet, and so the weight and the result."""

    def change(photo: Photo, corrections: list[Correction]) -> list[Correction]:
        photo.given_sample = sample
        return []

    analysis.revise(photo, change)


@transaction.atomic
def set_notes(photo: Photo, notes: str, earlier: str | None) -> None:
    """If the notes are no longer the `earlier` ones, the new lines are added below them."""
    row = Photo.objects.select_for_update().filter(pk=photo.pk)
    current = get_object_or_404(row).notes.splitlines()
    if earlier is not None and earlier.splitlines() != current:
        known = {*current, *earlier.splitlines()}
        notes = "\n".join([*current, *(line for line in notes.splitlines() if line not in known)])
    row.update(notes=notes, revision=F("revision") + 1)


def _check(photo: Photo, gesture: Gesture) -> None:
    action, points = gesture.action, np.array(gesture.points)
    if photo.batch.job == Job.VIDEO:
        raise SeedscopeError("A video cannot be corrected.")
    if action in ("neck", "tip") and photo.batch.job != Job.PANICLES:
        raise SeedscopeError(f"Only a panicle has a {action}.")
    if action in _POINTS and len(points) not in _POINTS[action]:
        raise SeedscopeError(f"'{action}' takes {' or '.join(map(str, _POINTS[action]))} points.")
    if action == "region" and len(points) in (1, 2):
        raise SeedscopeError("A region needs three corners or more.")
    if len(points) > 1 and np.ptp(points, axis=0).max() < _SHORTEST_PX:
        raise SeedscopeError("That line is too short. Zoom out, and draw a longer one.")
    if action in ("add", "neck", "tip") and photo.size_px:
        middle = points.mean(axis=0)
        if (middle < 0).any() or (middle > photo.size_px).any():
            raise SeedscopeError("That lies outside the photo.")
    if action == "scale" and gesture.mm < 1e-3:
        raise SeedscopeError("Give the line's length in millimetres.")
    if action == "label" and not gesture.label.strip():
        raise SeedscopeError("Give a label.")


def _resolve(photo: Photo, gesture: Gesture) -> Edit:
    """The edit that a gesture means among the outlines as they are now."""
    known = analysis.result_of(photo).outlines
    points = np.array(gesture.points, float)
    edit = Edit(gesture.action)
    match gesture.action:
        case "add":
            return replace(edit, polygons=_rounded(_new_seed(photo, known, points).points))
        case "region":
            return replace(edit, polygons=_rounded(points[None]) if len(points) else [])
        case "scale" | "neck" | "tip":
            return replace(edit, points=_rounded(points), mm=gesture.mm)
        case "split":
            if not (rows := tracing.crossed_by(known, points)):
                raise SeedscopeError("That line crosses no outline.")
            edit = replace(edit, polygons=_rounded(tracing.split(known[rows], points).points))
        case _:
            if not (rows := rows_at(known, gesture.places)):
                raise SeedscopeError("No seed is there. Somebody else may just have changed it.")
    if gesture.action == "merge":
        if len(rows) < 2:
            raise SeedscopeError("Select two pieces or more to merge.")
        edit = replace(edit, polygons=_rounded(tracing.merge(known[rows]).points))
    return replace(edit, places=_rounded(places_of(known[rows])), label=gesture.label.strip())


def _new_seed(photo: Photo, known: Outlines, points: np.ndarray) -> Outlines:
    pixels = analysis.read_cached(photo).pixels
    if len(points) == 2:
        return tracing.from_ends(pixels, known, points)
    if tracing.crossed_by(known, points[[0, 0]]):
        raise SeedscopeError("That seed is counted already. For one under it, drag along it.")
    return tracing.trace(pixels, known, points[0])


def _rounded(values: np.ndarray) -> list:
    return values.astype(float).round(2).tolist()
