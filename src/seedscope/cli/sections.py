"""Sections of a report, as text in the terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from seedscope.results.section import Section


def print_sections(sections: Iterable[Section]) -> None:
    from seedscope.results.report import shown

    # In a file or a pipe, no table needs to be squeezed.
    width = None if sys.stdout.isatty() else 10_000
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    for section in sections:
        console.print(f"\n{section.title}", style="bold")
        if section.text:
            console.print(section.text)
        for caption, value in section.figures.items():
            console.print(f"{caption}: {shown(value)}")
        if section.table:
            columns = (
                Column(name, justify="left" if cells.dtype == object else "right", overflow="fold")
                for name, cells in section.table.items()
            )
            table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
            for row in zip(*section.table.values(), strict=True):
                table.add_row(*map(shown, row))
            console.print(table)
