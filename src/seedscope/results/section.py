"""A part of the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from seedscope.core.result import Table

_COLUMNS_A_PAGE = 11
"""A wider table is shown in parts, so that it prints whole."""


class Picture(NamedTuple):
    jpeg: str
    """In base64."""
    caption: str
    place: str
    image: str
    """The photo that it is cut from."""


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    """Plain text, shown under the title."""
    figures: dict[str, float | int | str] = field(default_factory=dict)
    """Headline numbers by caption."""
    plots: Sequence[Markup] = ()
    """From `seedscope.results.plots`."""
    pictures: Sequence[Picture] = ()
    table: Table | None = None
    save_as: str = ""
    """If given, the table is also written under this name, as CSV and in the exports."""
    shown_columns: Sequence[str] = ()
    """The columns of a wide table that the page shows."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """For the columns whose names make poor ones."""
    key_columns: int = 1
    """How many of the first columns say what a row is about."""
    together: int = 1
    """So many of the others belong side by side, as a mean does with its error and its n."""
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
        rest = np.array(names[len(keys) :], object).reshape(-1, self.together)
        rest = rest[[has_values(self.table[name]) for name in rest[:, 0]]]
        room = max((_COLUMNS_A_PAGE - len(keys)) // self.together, 1)
        return [[*keys, *part.flat] for part in np.array_split(rest, -(-len(rest) // room) or 1)]


def has_values(cells: np.ndarray) -> bool:
    return bool((cells != "").any() if cells.dtype.kind in "OU" else np.isfinite(cells).any())
