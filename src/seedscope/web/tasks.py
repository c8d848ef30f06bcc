"""What workers do. A task does nothing unless its record still waits, so it is safe to repeat."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet
from django_tasks import task

from seedscope.core.errors import SeedscopeError
from seedscope.web.models import Batch, Export, Job, Model, Photo, State
from seedscope.web.wording import without_folders

log = logging.getLogger(__name__)

Report = Callable[[float], None]
"""Takes the share that is done, and raises if the work is no longer wanted."""


_GIVEN_UP = (State.CANCELLED, State.FAILED)


class _Unwanted(Exception):
    pass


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


def give_up(task_name: str, id: str, *run: int) -> None:
    message = "The work stopped three times before it was done, perhaps for lack of memory."
    _fail(_waiting(task_name, id, *run), message)


@task(queue_name="photos", priority=100)
def queue_batch(id: str) -> None:
    photos = _waiting("queue_batch", id).select_related("batch").order_by("name")
    for ahead, photo in enumerate(photos):
        queue_photo(photo, ahead)


@task(queue_name="photos")
def analyse_photo(id: str, run: int) -> None:
    from seedscope.web.analysis import analyse

    _perform(analyse, _waiting("analyse_photo", id, run))


@task(queue_name="exports")
def write_export(id: str) -> None:
    from seedscope.web.exports import write

    _perform(write, _waiting("write_export", id))


@task(queue_name="slow")
def learn_model(id: str) -> None:
    from seedscope.web.learning import learn

    _perform(learn, _waiting("learn_model", id))


def _waiting(task_name: str, id: str, run: int = 0) -> QuerySet:
    records = {
        "queue_batch": Photo.objects.filter(batch=id),
        "analyse_photo": Photo.objects.filter(pk=id, run=run),
        "write_export": Export.objects.filter(pk=id),
        "learn_model": Model.objects.filter(pk=id),
    }
    return records[task_name].filter(state=State.WAITING)


def _perform(work: Callable[[Any, Report], None], waiting: QuerySet) -> None:
    if not (record := waiting.first()):
        return
    reported = time.monotonic()

    def report(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > 1:
            reported = time.monotonic()
            if not waiting.update(progress=share):
                raise _Unwanted

    try:
        work(record, report)
        waiting.update(state=State.DONE)
    except _Unwanted:
        pass
    except DatabaseError:
        raise  # The sweep tries again.
    except SeedscopeError as error:
        _fail(waiting, without_folders(error))
    except OSError as error:
        log.exception("%r failed", record)
        _fail(waiting, f"The server could not read or write a file: {error.strerror}.")
    except Exception:
        log.exception("%r failed", record)
        _fail(waiting, "Seedscope met a fault of its own. The server's log has the details.")


def _fail(waiting: QuerySet, message: str) -> None:
    status = {"status": "error", "doubt": 3} if waiting.model is Photo else {}
    waiting.update(state=State.FAILED, message=message, **status)
