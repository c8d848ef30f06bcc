"""Queue a batch's photos for analysis, and cancel them."""

from __future__ import annotations

from django.db import transaction
from django.db.models import F, QuerySet
from django_tasks import task

from seedscope.web.common.tasks import on_waiting, perform
from seedscope.web.models import NO_FIGURES, Batch, Photo, State


def queue_photo(photo: Photo, ahead: int) -> None:
    """A batch's first photos go before any batch's later ones, so no batch holds up the rest."""
    queue = "slow" if photo.batch.definition.video else "photos"
    priority = max(-100, 100 - ahead)
    analyse_photo.using(queue_name=queue, priority=priority).enqueue(str(photo.pk), photo.run)


@transaction.atomic
def run_again(batch: Batch, *states: str) -> int:
    """Queue the photos in these states, or all of them, and count them. Corrections stay."""
    photos = batch.photos.filter(state__in=states or State.values)
    queued = photos.update(state=State.WAITING, run=F("run") + 1, progress=0)
    queue_batch.enqueue(str(batch.pk))
    return queued


@transaction.atomic
def run_with_new_settings(batch: Batch) -> int:
    """As `run_again`, but the earlier results no longer hold, and cancelling brings none back."""
    batch.photos.update(status="", message="", **NO_FIGURES)
    return run_again(batch)


@transaction.atomic
def cancel(batch: Batch) -> tuple[int, int]:
    """Stop the waiting photos. Count those that are left with no result, and with their last."""
    waiting = batch.photos.filter(state=State.WAITING)
    cancelled = waiting.filter(status="").update(state=State.CANCELLED)
    waiting.filter(status="error").update(state=State.FAILED)
    return cancelled, waiting.update(state=State.DONE)


@task(queue_name="photos", priority=100)
@on_waiting(lambda id: Photo.objects.filter(batch=id))
def queue_batch(photos: QuerySet) -> None:
    for ahead, photo in enumerate(photos.select_related("batch").order_by("name")):
        queue_photo(photo, ahead)


@task(queue_name="photos")
@on_waiting(lambda id, run: Photo.objects.filter(pk=id, run=run))
def analyse_photo(photo: QuerySet) -> None:
    from seedscope.web.photos.analysis import analyse

    perform(analyse, photo)
