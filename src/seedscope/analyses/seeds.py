"""The seeds job: count and measure loose seeds."""

from __future__ import annotations

from seedscope.analyses.traits import seed_table, summarise
from seedscope.images import Photo
from seedscope.result import Found, Result
from seedscope.settings import Settings


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    found = found.numbered()
    table = seed_table(photo, found)
    return Result(
        summarise(table, found), {"seeds": table}, found.outlines, found.messages, found.marks
    )
