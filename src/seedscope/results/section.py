"""A part of the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from seedscope.core.result import Table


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
