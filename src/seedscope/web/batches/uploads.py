"""Take a file in: check it, name it, keep it and queue it. What did not go plainly is recorded."""

from __future__ import annotations

import hashlib
import os
import shutil
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q

from seedscope.core.errors import SeedscopeError
from seedscope.io.photos import PHOTO_SUFFIXES, count_pages
from seedscope.io.video import VIDEO_SUFFIXES
from seedscope.web.common.files import safe_name
from seedscope.web.models import Batch, Photo, State, Upload
from seedscope.web.photos import analysis, tasks

MAX_PAGES = 500
_NAME_LENGTH = Upload._meta.get_field("name").max_length


class TooLarge(SeedscopeError):
    pass


class NotStored(SeedscopeError):
    pass


def suffixes(batch: Batch) -> list[str]:
    return sorted(VIDEO_SUFFIXES if batch.definition.video else PHOTO_SUFFIXES)


def expect(batch: Batch, uploads: list[Upload]) -> None:
    """Record files that are about to be sent, so that any that never arrive stay listed."""
    for upload in uploads:
        upload.batch = batch
        try:
            _checked_path(batch, upload.name, upload.size)
        except SeedscopeError as error:
            upload.outcome, upload.message = Upload.Outcome.REFUSED, str(error)
        upload.name = upload.name[:_NAME_LENGTH]
    Upload.objects.bulk_create(uploads, ignore_conflicts=True)


def receive(batch: Batch, file: UploadedFile, name: str, sample: str) -> tuple[list[Photo], str]:
    """The file's photos, one a page, and a notice if it was renamed or was here already."""
    same_name = batch.uploads.filter(name=name[:_NAME_LENGTH])
    expected = same_name.filter(size=file.size).exclude(outcome=Upload.Outcome.RECEIVED).first()
    sample = sample or (expected.sample if expected else "")

    def record(outcome: Any, message: str) -> None:
        fields = {"sample": sample, "outcome": outcome, "message": message}
        batch.uploads.update_or_create(name=name[:_NAME_LENGTH], size=file.size, defaults=fields)

    try:
        photos, notice = _store(batch, file, _checked_path(batch, name, file.size), sample)
    except SeedscopeError as error:
        record(Upload.Outcome.REFUSED, str(error))
        raise
    same_name.filter(Q(size=file.size) | Q(outcome=Upload.Outcome.REFUSED)).delete()
    if notice:
        record(Upload.Outcome.RECEIVED, notice)
    return photos, notice


def _checked_path(batch: Batch, name: str, size: int) -> PurePosixPath:
    path = safe_name(name)
    if path.suffix.lower() not in suffixes(batch):
        raise SeedscopeError(f"{path} is not a file for this job: {', '.join(suffixes(batch))}.")
    if size > settings.MAX_UPLOAD_MB * 10**6:
        raise TooLarge(f"{path} is over this server's limit of {settings.MAX_UPLOAD_MB} MB.")
    return path


def _store(
    batch: Batch, file: UploadedFile, path: PurePosixPath, sample: str
) -> tuple[list[Photo], str]:
    first = Photo(batch=batch, suffix=path.suffix.lower(), sample=sample, given_sample=sample)
    try:
        first.sha256 = _write_original(file, first.original)
        pages = count_pages(first.original)
        if pages > MAX_PAGES:
            raise TooLarge(f"{path} has {pages} pages. The limit is {MAX_PAGES}.")
        photos = _register(first, path, pages)
    except BaseException as error:
        shutil.rmtree(first.folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise NotStored(f"The server could not store {path}: {error.strerror}.") from error
        raise
    if first not in photos:
        shutil.rmtree(first.folder)
        return photos, _handle_repeat(photos, path, sample)
    renamed = not first.name.startswith(str(path))
    return photos, f"Another file is called {path}, so this one is {first.name}." * renamed


def _handle_repeat(photos: list[Photo], path: PurePosixPath, sample: str) -> str:
    """Give the newly typed sample to photos that have none, and say what was done."""
    known = photos[0]
    same = "is here already" if known.name == str(path) else f"is the same file as {known.name}"
    notice = f"{path} {same}, and counts once."
    if sample in ("", known.given_sample):
        return notice
    if known.given_sample:
        return (
            f"{notice} Its sample stays “{known.given_sample}”. To make it “{sample}”, open its "
            "Details."
        )
    for photo in photos:
        if not photo.given_sample:
            analysis.set_sample(photo, sample)
            photo.refresh_from_db()
    return f"{notice} Its sample is now “{sample}”."


def _write_original(file: UploadedFile, path: Path) -> str:
    """Write the file, and give its SHA-256."""
    digest = hashlib.sha256()
    path.parent.mkdir(parents=True)
    with path.open("wb") as kept:
        for chunk in file.chunks():
            digest.update(chunk)
            kept.write(chunk)
        kept.flush()
        os.fsync(kept.fileno())  # The sender may delete their copy once we have answered.
    return digest.hexdigest()


@transaction.atomic
def _register(first: Photo, path: PurePosixPath, pages: int) -> list[Photo]:
    """Save and queue a photo for each page, or give those that hold the same bytes already."""
    batch = Batch.objects.select_for_update().get(pk=first.batch_id)
    if known := list(batch.photos.filter(sha256=first.sha256).order_by("page", "created")):
        return known
    # Phones call every photo "image.jpg", so another file of a taken name gets a number.
    for number in count(1):
        name = path if number == 1 else path.with_stem(f"{path.stem} ({number})")
        names = [f"{name}#{page + 1}" for page in range(pages)] if pages > 1 else [str(name)]
        if not batch.photos.filter(name__iexact=names[0]).exists():
            break
    ahead = batch.photos.filter(state=State.WAITING).count()
    photos = [first] + [_further_page(first, page) for page in range(1, pages)]
    for photo, page_name in zip(photos, names, strict=True):
        photo.name = page_name
        photo.save()
        tasks.queue_photo(photo, ahead + photo.page)
    return photos


def _further_page(first: Photo, page: int) -> Photo:
    shared = ("batch", "suffix", "sample", "given_sample", "sha256")
    photo = Photo(page=page, **{name: getattr(first, name) for name in shared})
    photo.folder.mkdir()
    photo.original.hardlink_to(first.original)
    return photo
