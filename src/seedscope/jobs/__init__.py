"""The photo jobs. Each is a module with `describe(photo, found, settings) -> Result`."""

from dataclasses import dataclass

from seedscope.core.errors import UsageError


@dataclass(frozen=True)
class Job:
    module: str
    """Imported on first use, so that no job pays for another's libraries."""
    stalks: bool = False
    """Whether the job needs the detector's stalk mask."""
    loose: bool = True
    """Whether the seeds should lie in one layer, so that a heap deserves a message."""


JOBS = {
    "seeds": Job("seedscope.jobs.seeds.analysis"),
    "mix": Job("seedscope.jobs.mix.analysis"),
    "grade": Job("seedscope.jobs.grade.analysis", loose=False),
    "panicles": Job("seedscope.jobs.panicles.analysis", stalks=True, loose=False),
}


def check_job(name: str) -> None:
    if name not in JOBS:
        raise UsageError(f"There is no photo job '{name}'. Choose from {', '.join(JOBS)}.")
