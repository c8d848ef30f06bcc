"""Read a results folder."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.errors import UsageError
from seedscope.core.job import Job
from seedscope.core.result import Table
from seedscope.core.settings import Settings, job_of
from seedscope.results.rows import read_chunks

FORMAT = 1
"""The version of run.json and of the records that a run resumes from."""


@dataclass(frozen=True)
class SavedRun:
    """A results folder. Its tables are read when they are asked for."""

    folder: Path
    facts: dict[str, Any]
    """The contents of run.json."""

    @classmethod
    def open(cls, folder: Path | str) -> SavedRun:
        """The run in a folder that this or an earlier release wrote."""
        folder = Path(folder)
        try:
            facts = json.loads((folder / "run.json").read_bytes())
            version = int(facts["seedscope_format"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{folder} holds no Seedscope run.") from error
        if version > FORMAT:
            raise UsageError(f"{folder} was written by a newer Seedscope.")
        return cls(folder, facts)

    @cached_property
    def settings(self) -> Settings:
        """Those that it was made with."""
        return Settings(**self.facts["options"])

    @property
    def job(self) -> Job:
        return job_of(self.settings)

    @property
    def notes(self) -> list[str]:
        """What concerns the whole run, such as rows of the sample sheet that match no photo."""
        return self.facts["notes"]

    @property
    def tables(self) -> list[str]:
        """The names that `table` and `chunks` take."""
        return list(self.facts["tables"])

    def table(
        self, name: str, columns: Iterable[str] | None = None, at_most: int | None = None
    ) -> Table:
        """NAME.csv, or those of `columns` that it has, evenly thinned to `at_most` rows."""
        if name not in self.tables:
            return {}
        step = math.ceil(self.facts["tables"][name]["rows"] / at_most) if at_most else 1
        chunks = list(self.chunks(name, columns, max(step, 1)))
        return {column: np.concatenate([chunk[column] for chunk in chunks]) for column in chunks[0]}

    def chunks(
        self, name: str, columns: Iterable[str] | None = None, step: int = 1
    ) -> Iterator[Table]:
        """NAME.csv in parts, for tables that are larger than memory."""
        types = self.facts["tables"][name]["columns"]
        return read_chunks(self.folder / f"{name}.csv", types, columns, step)
