"""The workers' part. It is imported late, so that an idle worker stays small."""

from __future__ import annotations

from django.db.models import QuerySet
from django_tasks import task

from seedscope.web.common.tasks import on_waiting, perform
from seedscope.web.models import Export


@task(queue_name="exports")
@on_waiting(lambda id: Export.objects.filter(pk=id))
def write_export(export: QuerySet) -> None:
    from seedscope.web.exports.archive import write

    perform(write, export)
