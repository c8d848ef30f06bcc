"""The seeds job: count and measure loose seeds."""

from __future__ import annotations

from seedscope.classify.labelling import class_summary, labelled_seeds, unknown_messages
from seedscope.core.result import Found, Result
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.verdicts import apply_rules
from seedscope.jobs.weighing import weigh
from seedscope.measure.traits import seed_table, summarise


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    return apply_rules(measure_seeds(photo, found, settings), settings)


def measure_seeds(photo: Photo, found: Found, settings: Settings) -> Result:
    """Traits, classes and thousand-seed weight, before any rules."""
    found = labelled_seeds(photo, found, settings)
    table = seed_table(photo, found)
    weights, doubts = weigh(table, settings)
    return Result(
        summarise(table, found) | class_summary(table["label"], settings) | weights,
        {"seeds": table},
        found.outlines,
        (*found.messages, *unknown_messages(table["label"]), *doubts),
        found.marks,
    )
