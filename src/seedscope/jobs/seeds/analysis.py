"""Traits, classes and thousand-seed weight of loose seeds."""

from __future__ import annotations

from seedscope.classify import labelling
from seedscope.core.columns import Column
from seedscope.core.flags import Flag, has_flag
from seedscope.core.result import Found, Result
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.verdicts import SAMPLE_GRADE_COLUMNS, SEED_GRADE
from seedscope.jobs.weighing import WEIGHT_COLUMNS, weigh
from seedscope.measure.traits import SEED_COLUMNS, SUMMARY_COLUMNS, bulk, seed_table, summarise

COLUMNS: dict[str, tuple[Column, ...]] = {
    "seeds": (*SEED_COLUMNS, SEED_GRADE),
    "images": (*SUMMARY_COLUMNS, *labelling.CLASS_COLUMNS, *WEIGHT_COLUMNS, *SAMPLE_GRADE_COLUMNS),
}


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    found = labelling.labelled_seeds(photo, found, settings)
    table = seed_table(photo, found)
    labels = table["label"]
    result = Result(
        summarise(table, found) | labelling.class_summary(labels, settings),
        {"seeds": table},
        found.outlines,
        (*found.messages, *labelling.unknown_messages(labels)),
        found.marks,
        totals={"labelled": int((labels != "").sum())},
    )
    return weigh(result, ~has_flag(table, Flag.BROKEN), bulk(table), settings)
