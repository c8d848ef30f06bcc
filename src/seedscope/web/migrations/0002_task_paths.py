"""The queue names a task by its import path, and each task has moved to its feature's folder."""

from typing import Any

from django.db import migrations

_FEATURES = {
    "queue_batch": "photos",
    "analyse_photo": "photos",
    "write_export": "exports",
    "learn_model": "teaching",
}


def rename_tasks(apps: Any, schema_editor: Any) -> None:
    queue = apps.get_model("django_tasks_database", "DBTaskResult").objects
    for name, feature in _FEATURES.items():
        queued = queue.filter(task_path=f"seedscope.web.tasks.{name}")
        queued.update(task_path=f"seedscope.web.{feature}.tasks.{name}")


class Migration(migrations.Migration):
    dependencies = [
        ("seedscope", "0001_initial"),
        ("django_tasks_database", "0018_rename_succeeded_status"),
    ]
    operations = [migrations.RunPython(rename_tasks)]
