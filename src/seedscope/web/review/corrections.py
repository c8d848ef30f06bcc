"""Save, undo and redo a person's corrections, and their notes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404
from django.utils import timezone

from seedscope.core.errors import SeedscopeError
from seedscope.core.outlines import Outlines
from seedscope.core.result import Result
from seedscope.web.batches.form import replace_scale, scale_of
from seedscope.web.common.wording import describe_edit
from seedscope.web.models import Correction, Photo
from seedscope.web.photos import analysis
from seedscope.web.photos.edits import DETECTOR, Edit, Replay, mm_per_px
from seedscope.web.photos.places import NOTHING, PlaceIndex, places_of
from seedscope.web.review import gestures


def make(photo: Photo, author: User, gesture: gestures.Gesture) -> Result:
    """Save the correction that a gesture means, and give the photo's new result."""
    gestures.check(photo, gesture)
    gesture = gestures.pinned(gesture, analysis.result_of(photo).outlines)
    correction = Correction(photo=photo, author=author)

    def change(photo: Photo, corrections: list[Correction]) -> list[Callable]:
        edit = gestures.resolve(photo, gesture, analysis.result_of(photo).outlines)
        if edit.action == "scale" and gesture.whole_batch:
            edit = replace(edit, batch_scale_before=scale_of(photo.batch))
        correction.edit = asdict(edit)
        corrections.append(correction)
        return [partial(_save, correction)]

    def check_added(result: Result) -> None:
        added = Outlines.certain(correction.edit["polygons"])
        if NOTHING in PlaceIndex(result.outlines).exact(places_of(added)):
            raise SeedscopeError("That lies outside the region, or off the panicle.")

    def check_landmark(result: Result) -> None:
        """The job marks each point that it uses."""
        dots = (mark.points[0] for mark in result.marks if len(mark.points) == 1 and mark.text)
        if all(math.dist(dot, gesture.points[0]) > 0.5 for dot in dots):
            raise SeedscopeError(f"That lies off the panicle. Put the {gesture.action} on it.")

    checks = {"add": check_added, "neck": check_landmark, "tip": check_landmark}
    return analysis.revise(photo, change, checks.get(gesture.action))


def set_undone(photo: Photo, id: int, user: User, undone: bool) -> Result:
    """Undo or redo, unless another correction stands in the way, and give the new result."""
    get_object_or_404(photo.corrections, pk=id)

    def change(photo: Photo, corrections: list[Correction]) -> list[Callable]:
        number = [each.pk for each in corrections].index(id)
        correction = corrections[number]
        if bool(correction.undone) == undone:
            return []
        _check_dependencies(analysis.detected_in(photo).outlines, corrections, number)
        correction.undone, correction.undone_by = (timezone.now(), user) if undone else (None, None)
        return [partial(_save, correction)]

    return analysis.revise(photo, change)


def _check_dependencies(found: Outlines, corrections: list[Correction], number: int) -> None:
    """Refuse to undo or redo a correction if it, or another, would then mean something else."""
    edits, undone = analysis.history(corrections)
    before, after = (Replay(found, edits, u).conflicts for u in (undone, undone ^ {number}))
    for edit, earlier in sorted(after - before, reverse=True):
        other = earlier if edit == number else edit
        if other == DETECTOR:
            continue  # A later run has found by itself what this one adds.
        named = f"“{describe_edit(corrections[other].edit)}”, by {corrections[other].author}"
        if other in undone:
            raise SeedscopeError(f"This needs a correction that is undone: {named}. Redo it first.")
        if other < number:
            raise SeedscopeError(f"That seed has been changed since: {named}. Undo that first.")
        raise SeedscopeError(f"A later correction depends on this one: {named}. Undo that first.")


def _save(correction: Correction) -> None:
    """With it goes the scale of the batch, if the correction set that."""
    edit = Edit(**correction.edit)
    if edit.batch_scale_before is not None:
        scales = edit.batch_scale_before, {"mm_per_px": mm_per_px(edit)}
        replace_scale(correction.photo.batch_id, *(scales[::-1] if correction.undone else scales))
    correction.save()


@transaction.atomic
def set_notes(photo: Photo, notes: str, earlier: str | None) -> None:
    """If the notes are no longer the `earlier` ones, this person's changes are made to them."""
    row = Photo.objects.select_for_update().filter(pk=photo.pk)
    current = get_object_or_404(row).notes.splitlines()
    if earlier is not None and earlier.splitlines() != current:
        mine, before = notes.splitlines(), earlier.splitlines()
        kept = [line for line in current if line in mine or line not in before]
        notes = "\n".join([*kept, *(line for line in mine if line not in {*current, *before})])
    row.update(notes=notes, revision=F("revision") + 1)
