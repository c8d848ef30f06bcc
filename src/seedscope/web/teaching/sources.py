"""Which photos a model learns from, and as which class. The form shows it before the work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from unicodedata import normalize

from django.db.models import Q, QuerySet

from seedscope.core.errors import SeedscopeError
from seedscope.core.kinds import UNKNOWN
from seedscope.results.samples import load_samples
from seedscope.web.models import Batch, Correction, Photo, State
from seedscope.web.photos import analysis
from seedscope.web.photos.edits import ON_OBJECTS

FOLDER, SHEET = "folder", "sheet:"
"""Values of `class_from`. A column's name follows SHEET. Empty is the sample, else the folder."""
_FEWEST_PHOTOS = 3
_MOST_NAMED = 8


@dataclass
class Sources:
    groups: dict[str, list[Photo]] = field(default_factory=lambda: defaultdict(list))
    """The photos of each class. A detector has one group."""
    notes: list[str] = field(default_factory=list)
    """What is left out, and why."""

    def leave_out(self, photos: Sequence[Photo], reason: str) -> None:
        if photos:
            self.notes.append(f"Left out, {reason}: {_names(photos)}.")

    def summary(self) -> list[dict[str, Any]]:
        """Each group's name, number of photos and first few photos, as plain values."""
        groups = sorted(self.groups.items())
        return [{"name": n, "count": len(p), "photos": _names(p)} for n, p in groups]


def find_sources(batches: Sequence[Batch], source: str, class_from: str = "") -> Sources:
    """`source` is "samples", "labels" or "detector". Raises if learning should not start."""
    for batch in batches:
        if pending := batch.tally[State.WAITING] + batch.unsent:
            raise SeedscopeError(
                f"“{batch}” is not finished: {pending} of its photos are still to be sent or "
                "analysed. Start learning when they are done."
            )
        if not batch.tally[State.DONE]:
            raise SeedscopeError(f"“{batch}” has no analysed photo. Add some, or leave it out.")
    photos = Photo.objects.filter(batch__in=batches).select_related("batch").order_by("created")
    if source == "samples":
        sources = _pure_lots(photos, class_from)
    else:
        done = photos.filter(state=State.DONE)
        sources = _labelled(done) if source == "labels" else _corrected_or_checked(done)
    sources.leave_out(photos.exclude(state=State.DONE), "as they failed or were cancelled")
    return sources


def _pure_lots(photos: QuerySet, class_from: str) -> Sources:
    sources, lot_of = Sources(), _class_rule(photos, class_from)
    unnamed: list[Photo] = []
    for photo in photos:
        name = normalize("NFC", lot_of(photo)).strip()
        (sources.groups[name] if name else unnamed).append(photo)
    if not sources.groups:
        raise SeedscopeError(
            "No photo says which lot it shows. Drop in a folder for each lot, give each photo its "
            "lot's name as its sample, or choose a column of the sample sheet."
        )
    for name, lot in sources.groups.items():
        if name.casefold() == UNKNOWN:
            raise SeedscopeError(f"“{UNKNOWN}” is the label of untaught seeds. Rename that lot.")
        lot[:] = [photo for photo in lot if photo.state == State.DONE]
        if not lot:
            raise SeedscopeError(
                f"Every photo of “{name}” failed or was cancelled. Analyse, replace or delete them."
            )
    sources.leave_out(unnamed, "as nothing names their lot")
    return sources


def _class_rule(photos: QuerySet, class_from: str) -> Callable[[Photo], str]:
    """As for `seedscope teach`, a class's folder is the first below the one that holds them all."""
    folders = {PurePosixPath(photo.name).parent.parts for photo in photos} - {()}
    depth = 0
    while len({parts[: depth + 1] for parts in folders}) == 1 and (
        max(map(len, folders)) > depth + 1
    ):
        depth += 1

    def lot_of(photo: Photo) -> str:
        sample = photo.given_sample or photo.summary.get("sample", "")
        if not class_from.startswith(SHEET):
            folder = "".join(PurePosixPath(photo.name).parent.parts[depth : depth + 1])
            return folder if class_from == FOLDER else sample or folder
        if not (path := photo.batch.file("samples")):
            return ""
        sheet = load_samples(path)
        return sheet.cells(sheet.row_of(photo.name, sample)).get(class_from.removeprefix(SHEET), "")

    return lot_of


def _labelled(photos: QuerySet) -> Sources:
    sources, by_id = Sources(), {photo.pk: photo for photo in photos}
    labellings = Correction.objects.filter(photo__in=photos, edit__action="label", undone=None)
    pairs = ((edit["label"], id) for edit, id in labellings.values_list("edit", "photo"))
    for label, id in dict.fromkeys(pairs):
        sources.groups[label].append(by_id[id])
    if len(sources.groups) < 2:
        raise SeedscopeError(
            f"Teaching needs two labels or more, and people have used {len(sources.groups)}. "
            "Open a photo, select seeds, and press Label."
        )
    return sources


def _corrected_or_checked(photos: QuerySet) -> Sources:
    # Whoever draws a scale or moves a neck has not vouched for the outlines.
    corrected = Q(corrections__edit__action__in=ON_OBJECTS, corrections__undone=None)
    whole: list[Photo] = []
    in_part: list[Photo] = []
    for photo in photos.filter(Q(reviewed=True) | corrected).distinct():
        # The seeds outside a region have no outlines, and would be learned as background.
        (in_part if analysis.has_region(photo) else whole).append(photo)
    if len(whole) < _FEWEST_PHOTOS:
        raise SeedscopeError(
            f"Fine-tuning needs {_FEWEST_PHOTOS} corrected or checked photos that are not limited "
            f"to a region, and there are {len(whole)}."
        )
    sources = Sources({"Corrected or checked": whole})
    sources.leave_out(in_part, "as they are limited to a region")
    return sources


def _names(photos: Sequence[Photo]) -> str:
    names = [photo.name for photo in photos]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
