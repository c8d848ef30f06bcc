"""The workers' part. It is imported late, so that an idle worker stays small."""

from __future__ import annotations

from django.db.models import QuerySet
from django_tasks import task

from seedscope.web.common.tasks import on_waiting, perform
from seedscope.web.models import Model


@task(queue_name="slow")
@on_waiting(lambda id: Model.objects.filter(pk=id))
def learn_model(model: QuerySet) -> None:
    from seedscope.web.teaching.learning import learn

    perform(learn, model)
