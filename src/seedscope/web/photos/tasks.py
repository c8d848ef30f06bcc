"""Queue a batch's photos for analysis, and cancel them."""

from __future__ import annotations

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django_tasks import task

from seedscope.web.common.tasks import on_waiting, perform
from seedscope.web.models import (
    Batch,
    Job,
    Photo,
    State,
)

_GIVEN_UP = (State.CANCELLED, State.FAILED)


def queue_photo(photo: Photo, ahead: int) -> None:
    """A batch's first photos go before any batch's later ones, so no batch holds up the rest."""
    queue = "slow" if photo.batch.job == Job.VIDEO else "photos"
    priority = max(-100, 100 - ahead)
    analyse_photo.using(queue_name=queue, priority=priority).enqueue(str(photo.pk), photo.run)


@transaction.atomic
def run_again(batch: Batch, *, everything: bool = True) -> None:
    """Analyse all photos anew, or only those that failed or were cancelled. Corrections stay."""
    photos = batch.photos.all() if everything else batch.photos.filter(state__in=_GIVEN_UP)
    blank: dict[str, Any] = {
        "status": "",
        "message": "",
        "count": None,
        "summary": {},
        "doubt": 0,
        "progress": 0,
    }
    photos.update(state=State.WAITING, run=F("run") + 1, reviewed=False, **blank)
    queue_batch.enqueue(str(batch.pk))


def cancel(batch: Batch) -> None:
    batch.photos.filter(state=State.WAITING).update(state=State.CANCELLED)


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
