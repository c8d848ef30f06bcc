"""Traits, classes and thousand-seed weight of loose seeds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from seedscope.classify import labelling, purity
from seedscope.core.columns import Column
from seedscope.core.estimates import Estimates
from seedscope.core.flags import Flag, has_flag
from seedscope.core.outlines import Kind
from seedscope.core.result import Found, Result, Summary, Table, Totals
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.measure.traits import SEED_COLUMNS, SUMMARY_COLUMNS, bulk, seed_table, summarise
from seedscope.measure.weighing import WEIGHT_COLUMNS, weigh, weighing_totals
from seedscope.results.strays import find_strays
from seedscope.results.verdicts import SAMPLE_GRADE_COLUMNS, SEED_GRADE, grade_totals

COLUMNS: dict[str, tuple[Column, ...]] = {
    "seeds": (*SEED_COLUMNS, SEED_GRADE),
    "images": (*SUMMARY_COLUMNS, *purity.CLASS_COLUMNS, *WEIGHT_COLUMNS, *SAMPLE_GRADE_COLUMNS),
}


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    objects = labelling.labelled_objects(photo, found, settings)
    found = objects.numbered()
    table = seed_table(photo, found)
    totals = seed_totals(table, found.outlines.by_person)
    foreign = replace(
        found, outlines=objects.outlines[objects.outlines.kinds[:, Kind.FOREIGN] > 0.5]
    )
    totals |= purity.inert_totals(
        bulk(seed_table(photo, foreign)) if foreign.outlines else np.zeros(0)
    )
    classes = purity.class_estimates(totals, settings)
    result = Result(
        summarise(table, found) | classes.figures,
        {"seeds": table},
        found.outlines,
        (*found.messages, *labelling.unknown_messages(table["label"]), *classes.messages),
        found.marks,
        totals=totals,
        strays=()
        if classes.figures
        else find_strays(photo.pixels, table, found.outlines, foreign.outlines),
    )
    return weigh(result, settings)


def seed_totals(table: Table, by_person: np.ndarray) -> dict[str, float]:
    """For the weight and the classes. `by_person` masks the labels that a person gave."""
    broken, masses = has_flag(table, Flag.BROKEN), bulk(table)
    classes = purity.class_totals(table["label"], masses, broken, by_person)
    return weighing_totals(~broken, masses) | classes


def derive(figures: Summary, totals: Totals, settings: Settings) -> Estimates:
    return purity.class_estimates(totals, settings)


def recount(tables: Mapping[str, Table]) -> dict[str, float]:
    seeds = tables["seeds"]
    return seed_totals(seeds, seeds["confidence"] == 1) | grade_totals(seeds)
