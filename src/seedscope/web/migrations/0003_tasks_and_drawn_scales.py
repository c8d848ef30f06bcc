"""Bring what the first release stored up to date."""

import math
from typing import Any

from django.db import migrations

_FEATURES = {
    "queue_batch": "photos",
    "analyse_photo": "photos",
    "write_export": "exports",
    "learn_model": "teaching",
}


def rename_tasks(apps: Any, schema_editor: Any) -> None:
    """The queue names a task by its import path, and each has moved to its feature's folder."""
    queue = apps.get_model("django_tasks_database", "DBTaskResult").objects
    for name, feature in _FEATURES.items():
        queued = queue.filter(task_path=f"seedscope.web.tasks.{name}")
        queued.update(task_path=f"seedscope.web.{feature}.tasks.{name}")


def mark_drawn_scales(apps: Any, schema_editor: Any) -> None:
    """A scale that was drawn for the whole batch was stored like one for its photo alone."""
    scales = apps.get_model("seedscope", "Correction").objects.filter(edit__action="scale")
    for correction in scales.filter(undone=None).order_by("id"):
        edit, photo = correction.edit, correction.photo
        own = edit["mm"] / math.dist(*edit["points"]) != photo.batch.options.get("mm_per_px")
        type(photo).objects.filter(pk=photo.pk).update(own_scale=own)
        if not own:  # The scale that it replaced was not kept, so undoing it gives pixels.
            edit["batch_scale_before"] = {}
            correction.save(update_fields=["edit"])


class Migration(migrations.Migration):
    dependencies = [
        ("seedscope", "0002_uploads_and_own_scale"),
        ("django_tasks_database", "0018_rename_succeeded_status"),
    ]
    operations = [migrations.RunPython(rename_tasks), migrations.RunPython(mark_drawn_scales)]
