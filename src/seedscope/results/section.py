"""A part of the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from seedscope.core.result import Table

_COLUMNS_A_PAGE = 11
"""A wider table is shown in parts, so that it prints whole."""


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    """Plain text, shown under the title."""
    figures: dict[str, float | int | str] = field(default_factory=dict)
    """Headline numbers by caption."""
    plots: Sequence[Markup] = ()
    """From `seedscope.results.plots`."""
    table: Table | None = None
    save_as: str = ""
    """If given, the table is also written under this name, as CSV and in the exports."""
    shown_columns: Sequence[str] = ()
    """The columns of a wide table that the page shows."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """For the columns whose names make poor ones."""
    key_columns: int = 1
    """How many of the first columns say what a row is about."""
    more_tables: Mapping[str, Table] = field(default_factory=dict)
    """Written under their names, but not shown."""

    @property
    def saved_tables(self) -> dict[str, Table]:
        own = {self.save_as: self.table} if self.save_as and self.table is not None else {}
        return own | dict(self.more_tables)

    @property
    def column_sets(self) -> list[list[str]]:
        """The shown columns that hold any value, in sets that each fit a printed page."""
        if not self.table:
            return []
        names = list(self.shown_columns or self.table)
        keys = names[: self.key_columns]
        rest = [name for name in names[len(keys) :] if has_values(self.table[name])]
        parts = max(-(-len(rest) // (_COLUMNS_A_PAGE - len(keys))), 1)
        return [[*keys, *part] for part in np.array_split(np.array(rest, object), parts)]


def has_values(cells: np.ndarray) -> bool:
    return bool((cells != "").any() if cells.dtype.kind in "OU" else np.isfinite(cells).any())
