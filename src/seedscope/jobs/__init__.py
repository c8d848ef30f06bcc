"""The jobs. Each has a folder, whose `__init__` holds its options and its `Job` record."""

from importlib import import_module

from seedscope.core.job import Job

_FOLDERS = ("seeds", "mix", "grade", "panicles", "video")

JOBS: dict[str, Job] = {name: import_module(f"{__name__}.{name}").JOB for name in _FOLDERS}
