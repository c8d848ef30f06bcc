"""One photo: its result, and corrections to it."""

import base64
from datetime import datetime
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import F
from django.db.models.fields.json import KT
from django.http import HttpRequest, JsonResponse
from ninja import Field, Router, Schema

from seedscope.core.result import Result
from seedscope.web.common import wording
from seedscope.web.common.access import fetch
from seedscope.web.common.api import TEXT
from seedscope.web.models import Correction, Photo, Role
from seedscope.web.photos import analysis
from seedscope.web.photos.doubts import result_doubts
from seedscope.web.photos.places import places_of
from seedscope.web.photos.schemas import PhotoOut
from seedscope.web.review import corrections
from seedscope.web.review.gestures import Gesture

router = Router(tags=["Photos"])
_VIDEO_TITLES = {"track": "No.", "seed": "Order counted"}
"""The number that the video shows on a seed is its track's."""


class PhotoIn(Schema, extra="forbid"):
    sample: str | None = Field(None, max_length=120, pattern=TEXT)
    notes: str | None = Field(None, max_length=2000, pattern=TEXT)
    earlier_notes: str | None = Field(
        None, description="The notes that you edited. What others have written since is then kept."
    )
    reviewed: bool | None = None


class CorrectionOut(Schema):
    id: int
    summary: str
    author: str
    created: datetime
    undone: datetime | None
    undone_by: str | None


class CorrectionIn(Schema):
    undone: bool


class ResultOut(Schema):
    photo: PhotoOut
    tables: dict[str, dict[str, list]] = Field(description="seeds and others, column by column.")
    places: list[list[float]] = Field(description="How a correction names each seed.")
    doubt: list[float]
    corrections: list[CorrectionOut]
    outlines: str = Field(description="If asked for: seeds x 32 x 2 float32, in base64.")
    size_px: list[int]
    marks: list[dict[str, Any]]
    headline: dict[str, Any]
    titles: dict[str, str]
    labels: list[str]


@router.get("/photos/{uuid:id}", response=PhotoOut)
def photo_status(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Photo, id, Role.VIEWER)


@router.patch("/photos/{uuid:id}", response=PhotoOut)
def change_photo(request: HttpRequest, id: UUID, body: PhotoIn) -> Any:
    photo = fetch(request, Photo, id, Role.ANALYST)
    if body.sample is not None:
        analysis.set_sample(photo, body.sample.strip())
    if body.notes is not None:
        corrections.set_notes(photo, body.notes, body.earlier_notes)
    if body.reviewed is not None:
        Photo.objects.filter(pk=id).update(revision=F("revision") + 1, reviewed=body.reviewed)
    return Photo.objects.get(pk=id)


@router.get("/photos/{uuid:id}/result", response=ResultOut)
def photo_result(request: HttpRequest, id: UUID, outlines: bool = False) -> Any:
    """The photo's tables, with every correction. Until it is analysed, the answer is 409."""
    photo = fetch(request, Photo, id, Role.VIEWER)
    return JsonResponse(_result(photo, analysis.result_of(photo), outlines))


@router.post("/photos/{uuid:id}/corrections", response=ResultOut)
def correct_photo(request: HttpRequest, id: UUID, body: Gesture) -> Any:
    photo = fetch(request, Photo, id, Role.ANALYST)
    return JsonResponse(_result(photo, corrections.make(photo, request.user, body), outlines=True))


@router.patch("/photos/{uuid:id}/corrections/{int:correction}", response=ResultOut)
def undo_or_redo(request: HttpRequest, id: UUID, correction: int, body: CorrectionIn) -> Any:
    photo = fetch(request, Photo, id, Role.ANALYST)
    result = corrections.set_undone(photo, correction, request.user, body.undone)
    return JsonResponse(_result(photo, result, outlines=True))


def _result(photo: Photo, result: Result, outlines: bool) -> dict[str, Any]:
    """A ResultOut as plain values, since checking 200,000 cells would take longer than the edit."""
    seeds = result.tables.get("seeds", {})
    points = result.outlines.points[:, ::2].astype("<f4").tobytes() if outlines else b""
    job, tables = photo.batch.definition, [photo.summary, *result.tables.values()]
    titles = {name: wording.title(name, job) for table in tables for name in table}
    titles |= {name: name.capitalize() for name in ("doubt", *result.tables)}
    labels = {*seeds.get("label", ()), *seeds.get("class", ()), *_labels_to_offer(photo)} - {""}
    log = photo.corrections.select_related("author", "undone_by")
    return {
        "photo": (shown := PhotoOut.from_orm(photo).dict()),
        "tables": {
            name: {column: _cells(values) for column, values in table.items()}
            for name, table in result.tables.items()
        },
        "places": _cells(places_of(result.outlines), 2),
        "doubt": _cells(result_doubts(result), 2),
        "corrections": [_correction(correction) for correction in log],
        "outlines": base64.b64encode(points).decode(),
        "size_px": photo.size_px,
        "marks": [vars(mark) | {"points": _cells(mark.points, 1)} for mark in result.marks],
        "headline": wording.main_figures(job, shown["summary"]),
        "titles": titles | _VIDEO_TITLES if job.video else titles,
        "labels": sorted(labels),
    }


def _labels_to_offer(photo: Photo) -> list[str]:
    recent = Correction.objects.filter(photo__batch=photo.batch_id, edit__action="label")
    labels = list(recent.order_by("-id").values_list(KT("edit__label"), flat=True)[:50])
    return [*map(str, labels), *photo.batch.definition.labels]


def _correction(correction: Correction) -> dict[str, Any]:
    return {
        "id": correction.pk,
        "summary": wording.describe_edit(correction.edit),
        "author": correction.author.username,
        "created": correction.created,
        "undone": correction.undone,
        "undone_by": correction.undone_by and correction.undone_by.username,
    }


def _cells(values: np.ndarray, decimals: int = 5) -> list:
    if values.dtype.kind != "f":
        return values.tolist()
    cells = values.astype(float).round(decimals).astype(object)
    cells[~np.isfinite(values)] = None
    return cells.tolist()
