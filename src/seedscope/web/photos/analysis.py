"""Run the core on a photo, and keep its one result in step with people's corrections."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import F

import seedscope
from seedscope.batch.task import settings_for, weigh_by_sheet
from seedscope.classify.labelling import label_found
from seedscope.core.errors import SeedscopeError
from seedscope.core.messages import Message
from seedscope.core.result import Found, Result
from seedscope.core.settings import Settings
from seedscope.detect import load_detector
from seedscope.io import photos as images
from seedscope.jobs.pipeline import describe, find
from seedscope.results.samples import load_samples
from seedscope.web.common.tasks import ReportProgress
from seedscope.web.common.wording import for_browser
from seedscope.web.models import Analysis, Batch, Correction, Photo, State
from seedscope.web.photos import pictures, storage
from seedscope.web.photos.doubts import photo_doubt
from seedscope.web.photos.edits import Edit, correct, own_scale, region_of

Change = Callable[[Photo, list[Correction]], Sequence[Callable[[], object]]]
"""Alters a photo or its corrections in memory, and returns the calls that save the rest."""


class NoResult(SeedscopeError):
    def __init__(self) -> None:
        super().__init__("This photo has no result at present. It may be being analysed again.")


def warm_up() -> None:
    """Spare a worker's first photo the wait for the detector."""
    load_detector(None, settings.DEVICE, settings.THREADS)


def engine_of(batch: Batch) -> str:
    """The release and the detector that would analyse the batch now."""
    detector = load_detector(batch.settings.model, settings.DEVICE, settings.THREADS)
    return f"{seedscope.__version__} {detector.checksum}"


def analyse(photo: Photo, report: ReportProgress) -> None:
    """The worker's part: find the objects, and apply the corrections that earlier runs got."""
    try:
        (_analyse_video if photo.batch.definition.video else _analyse_photo)(photo, report)
    except SeedscopeError as error:
        raise SeedscopeError(_as_uploaded(photo, str(error))) from error


def revise(photo: Photo, change: Change, check: Callable[[Result], None] | None = None) -> Result:
    """Save a change together with the result that it gives, or neither.

    The work is done with no lock held. If somebody else saved first, it is done again on top of
    theirs, so neither change is lost.
    """
    while True:
        photo.refresh_from_db()
        if photo.state != State.DONE:
            raise NoResult
        corrections = list(photo.corrections.all())
        changed = change(photo, corrections)
        if photo.batch.definition.video:
            result = _with_sample(photo, result_of(photo))
        else:
            result = _describe(photo, pictures.read_cached(photo), detected_in(photo), corrections)
        if check:
            check(result)
        if _save(photo, result, changed):
            photo.refresh_from_db()
            return result


def set_sample(photo: Photo, sample: str) -> None:
    """The sample decides the row of the sample sheet, and so the weight and the result."""

    def change(photo: Photo, corrections: list[Correction]) -> list:
        photo.given_sample = sample
        return []

    unfinished = Photo.objects.filter(pk=photo.pk).exclude(state=State.DONE)
    unfinished.filter(state=State.WAITING).update(status="")
    if not unfinished.update(given_sample=sample, sample=sample, revision=F("revision") + 1):
        revise(photo, change)


def result_of(photo: Photo) -> Result:
    """The stored result, with the corrections. Raises NoResult unless the photo is done."""
    result = storage.unpack(_blob(photo, "result"))
    if result.totals:
        return result
    totals = photo.batch.definition.hooks.recount(result.tables)  # The first release kept none.
    return replace(result, totals=totals | {"photo_px": math.prod(photo.size_px or [0])})


def no_result(message: str, sample: str) -> Result:
    """For a photo that has failed or is waiting. It still belongs to its sample."""
    return replace(
        Result.error(message or "It had not been analysed yet."), summary={"sample": sample}
    )


def filled(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Without the empty cells, which JSON cannot hold."""
    return {
        name: cell.item() if isinstance(cell, np.generic) else cell
        for name, cell in cells.items()
        if (cell != "" if isinstance(cell, str) else math.isfinite(cell))
    }


def detected_in(photo: Photo) -> Found:
    """What the model found, with no correction."""
    return storage.unpack(_blob(photo, "found"))


def corrected_in(photo: Photo) -> Found:
    """What the model found, with the corrections. An object's label is the last that it got."""
    return correct(detected_in(photo), *history(photo.corrections.all()))


def history(corrections: Sequence[Correction]) -> tuple[list[Edit], set[int]]:
    """The edits in their order, and the indices of those that are undone."""
    undone = {number for number, correction in enumerate(corrections) if correction.undone}
    return [Edit(**correction.edit) for correction in corrections], undone


def has_region(photo: Photo) -> bool:
    return bool(photo.batch.settings.region or region_of(_active(photo.corrections.all())))


def _as_uploaded(photo: Photo, message: str) -> str:
    """The message with the name that the file was uploaded under, not the one it is stored by."""
    return for_browser(message).replace(photo.original.name, photo.name)


def _blob(photo: Photo, name: str) -> bytes:
    row = Analysis.objects.filter(photo=photo, photo__state=State.DONE).values_list(name).first()
    if not row:
        raise NoResult
    return row[0]


def _active(corrections: Sequence[Correction]) -> list[Edit]:
    return [Edit(**correction.edit) for correction in corrections if not correction.undone]


def _describe(
    photo: Photo, picture: images.Photo, found: Found, corrections: list[Correction]
) -> Result:
    """The photo's result. It also sets `photo.own_scale`, which is saved with it."""
    photo.own_scale = bool(own_scale(_active(corrections)))
    found = replace(found, sample=photo.given_sample or found.sample)
    found = correct(found, *history(corrections), grades=photo.batch.definition.labels)
    return _with_browser_messages(
        photo, describe(picture, found, _settings_of(photo, found.sample))
    )


def _with_browser_messages(photo: Photo, result: Result) -> Result:
    messages = (Message(_as_uploaded(photo, text), text.cause) for text in result.messages)
    return replace(result, messages=tuple(messages))


def _settings_of(photo: Photo, sample: str) -> Settings:
    return settings_for(photo.batch.settings, photo.batch.file("samples"), photo.name, sample)


def _with_sample(video: Photo, result: Result) -> Result:
    sample = video.given_sample or result.summary.get("sample", "")
    result = replace(result, summary=result.summary | {"sample": sample})
    return weigh_by_sheet(result, video.batch.settings, video.batch.file("samples"), video.name)


def _save(photo: Photo, result: Result, also: Sequence[Callable] = (), **blobs: bytes) -> bool:
    """False, with nothing saved, if the photo has changed since it was read."""
    blobs["result"] = storage.pack(result)
    summary = filled(result.summary)
    sample, cells = str(summary.get("sample", "")), {}
    if sheet := photo.batch.file("samples"):
        samples = load_samples(sheet)
        row, sample = samples.join(photo.name, sample, typed=bool(photo.given_sample))
        cells = {} if row is None else samples.cells(row)
    doubt, doubtful = photo_doubt(result)
    as_read = {name: getattr(photo, name) for name in ("pk", "run", "revision", "state")}
    with transaction.atomic():
        if not Photo.objects.filter(**as_read).update(
            state=State.DONE,
            revision=F("revision") + 1,
            status=result.status,
            message=result.row["message"],
            count=summary.get("count"),
            doubt=doubt,
            doubtful=doubtful,
            summary=summary,
            totals=filled(result.totals),
            sample=sample,
            sheet=cells,
            given_sample=photo.given_sample,
            size_px=photo.size_px,
            own_scale=photo.own_scale,
            engine=photo.engine,
        ):
            return False
        stored = Analysis.objects.filter(photo=photo)
        if photo.state == State.WAITING and not stored.filter(result=blobs["result"]).exists():
            Photo.objects.filter(pk=photo.pk).update(reviewed=False)  # Nobody has seen this one.
        if not stored.update(**blobs):
            Analysis.objects.create(photo=photo, **blobs)
        for save in also:
            save()
    return True


def _analyse_photo(photo: Photo, report: ReportProgress) -> None:
    picture = pictures.read(photo)
    options = _settings_of(photo, photo.given_sample)
    # Classes are stored too, so that a correction costs no second look at the other seeds.
    found = label_found(picture, find(picture, options, threads=settings.THREADS), options)
    pictures.write_thumbnail(photo, picture.pixels)
    while current := _still_waiting(photo):
        current.size_px = picture.pixels.shape[1::-1]
        result = _describe(current, picture, found, list(current.corrections.all()))
        _save(current, result, found=storage.pack(found))


def _analyse_video(video: Photo, report: ReportProgress) -> None:
    from seedscope.batch.pipeline import VideoProgress
    from seedscope.batch.video import ANNOTATED, TRACKS, analyse_video

    def on_frame(progress: VideoProgress) -> None:
        pictures.write_thumbnail(video, progress.frame.pixels)
        report(progress.share or 0)

    with tempfile.TemporaryDirectory(dir=video.folder) as scratch:
        annotated, tracks = Path(scratch, ANNOTATED), Path(scratch, TRACKS)
        listed = _settings_of(video, video.given_sample).listed_mm_per_px
        options = replace(video.batch.settings, listed_mm_per_px=listed)
        result = analyse_video(
            video.original, options, annotated, on_frame, tracks=tracks, threads=settings.THREADS
        )
        for path in (annotated, tracks):
            path.replace(video.folder / path.name)
    while current := _still_waiting(video):
        _save(current, _with_sample(current, _with_browser_messages(current, result)), found=b"")


def _still_waiting(photo: Photo) -> Photo | None:
    """The photo as it is now, ready for the result of this run, unless that is no longer wanted."""
    current = Photo.objects.filter(pk=photo.pk, run=photo.run, state=State.WAITING).first()
    if current:
        current.batch, current.engine = photo.batch, engine_of(photo.batch)
    return current
