"""Many photos on an executor, with resume."""

from seedscope.batch.runs import PhotoProgress, run

__all__ = ["PhotoProgress", "run"]
