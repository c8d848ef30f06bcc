"""Put the tasks of dead workers back in the queue, which the queue does not do itself."""

from __future__ import annotations

from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now
from django_tasks_db.models import DBTaskResult

from seedscope.web.models import Heartbeat

SILENCE = timedelta(seconds=20)
"""A worker that is silent for this long is taken for dead."""
ATTEMPTS = 3
_GIVEN_UP = "The work stopped three times before it was done, perhaps for lack of memory."


def beat(worker: str) -> None:
    # The database's clock, since the workers' machines may disagree.
    if not Heartbeat.objects.filter(worker=worker).update(seen=Now()):
        Heartbeat.objects.create(worker=worker, seen=Now())


def sweep() -> None:
    with transaction.atomic():
        unfinished = DBTaskResult.objects.filter(status__in=["RUNNING", "FAILED"])
        # Tasks first: a worker beats before it takes one, so it cannot be missed in between.
        taken = list(unfinished.select_for_update(skip_locked=True))
        Heartbeat.objects.filter(seen__lt=Now() - SILENCE).delete()
        alive = set(Heartbeat.objects.values_list("worker", flat=True))
        for row in taken:
            if row.status == "RUNNING" and row.worker_ids[-1] in alive:
                continue
            if len(row.worker_ids) < ATTEMPTS:
                row.status = "READY"
                row.save(update_fields=["status"])
            else:
                row.task.func.give_up(_GIVEN_UP, *row.args_kwargs["args"])
                row.delete()
        DBTaskResult.objects.successful().delete()
