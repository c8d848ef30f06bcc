"""Take a file in: check it, name it, keep it and queue it."""

from __future__ import annotations

import hashlib
import os
import shutil
from itertools import count
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from seedscope.core.errors import SeedscopeError
from seedscope.io.photos import PHOTO_SUFFIXES, count_pages
from seedscope.io.video import VIDEO_SUFFIXES
from seedscope.web.common.files import safe_name
from seedscope.web.models import (
    Batch,
    Job,
    Photo,
    State,
)
from seedscope.web.photos import tasks

MAX_PAGES = 500


class TooLarge(SeedscopeError):
    pass


class NotStored(SeedscopeError):
    pass


def suffixes(batch: Batch) -> list[str]:
    return sorted(VIDEO_SUFFIXES if batch.job == Job.VIDEO else PHOTO_SUFFIXES)


def receive(batch: Batch, file: UploadedFile, name: str = "", sample: str = "") -> list[Photo]:
    """The file's photos: one, or one a page. Sending a file again adds nothing."""
    path = safe_name(name or file.name)
    if path.suffix.lower() not in suffixes(batch):
        raise SeedscopeError(f"{path} is not a file for this job: {', '.join(suffixes(batch))}.")
    if file.size > settings.MAX_UPLOAD_MB * 10**6:
        raise TooLarge(f"{path} is over this server's limit of {settings.MAX_UPLOAD_MB} MB.")
    first = Photo(batch=batch, suffix=path.suffix.lower(), sample=sample, given_sample=sample)
    try:
        first.sha256 = _keep(file, first.original)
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
    return photos


def _keep(file: UploadedFile, path: Path) -> str:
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
    batch = Batch.objects.select_for_update().get(pk=first.batch_id)
    # Phones call every photo "image.jpg", so another file of a taken name gets a number.
    for number in count(1):
        name = path if number == 1 else path.with_stem(f"{path.stem} ({number})")
        names = [f"{name}#{page + 1}" for page in range(pages)] if pages > 1 else [str(name)]
        taken = batch.photos.filter(name__iexact=names[0]).first()
        if not taken:
            break
        if taken.sha256 == first.sha256:
            return list(batch.photos.filter(name__in=[taken.name, *names]).order_by("page"))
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
