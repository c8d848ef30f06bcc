"""Many photos on an executor, with resume."""

from seedscope.batch.runs import Progress, run

__all__ = ["Progress", "run"]
