"""The species in one photo, by count and by mass."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from seedscope.classify.purity import Classes
from seedscope.core.errors import UsageError
from seedscope.core.estimates import Estimates
from seedscope.core.kinds import UNKNOWN
from seedscope.core.messages import Message
from seedscope.core.result import Found, Result, Summary, Table, Totals
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.mix.recipes import Recipe, load_recipe
from seedscope.jobs.mix.shares import share_table
from seedscope.jobs.seeds import analysis as seeds


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    if not settings.classes and not (settings.model and all(found.numbered().outlines.label)):
        raise UsageError("mix needs --classes MODEL. Make one with 'seedscope teach'.")
    result = seeds.describe(photo, found, settings)
    shares, estimates = _mix(result.totals, settings)
    return replace(
        result,
        summary=result.summary | estimates.figures,
        tables=result.tables | {"mix": shares},
        messages=(*result.messages, *estimates.messages),
    )


def derive(figures: Summary, totals: Totals, settings: Settings) -> Estimates:
    return seeds.derive(figures, totals, settings) | _mix(totals, settings)[1]


def recipe_for(classes: Collection[str], settings: Settings) -> Recipe:
    if not settings.recipe:
        return Recipe()
    return load_recipe(settings.recipe, classes, closed=bool(settings.classes))


def _mix(totals: Totals, settings: Settings) -> tuple[Table, Estimates]:
    """The rows of mix.csv, and what they add to a summary."""
    classes = Classes.of(totals, settings)
    recipe = recipe_for(classes.names, settings)
    shares = share_table(classes, recipe)
    figures: Summary = {}
    intervals = {}
    for row, name in enumerate(shares["species"]):
        if name in recipe.tsw_g:
            share, low, high = (shares[f"percent_mass{end}"][row] for end in ("", "_low", "_high"))
            figures[f"mass_percent_{name}"], intervals[f"mass_percent_{name}"] = share, (low, high)
    if recipe.target_percent:
        deviations = shares["deviation_points"][np.isfinite(shares["target_percent"])]
        figures["max_deviation_points"] = float(np.abs(deviations).max())
    return shares, Estimates(figures, intervals, _unweighed_messages(shares, recipe))


def _unweighed_messages(shares: Table, recipe: Recipe) -> tuple[Message, ...]:
    present = shares["species"][shares["count"] > 0]
    strays = [name for name in present if name not in (*recipe.tsw_g, UNKNOWN)]
    if not (strays and recipe.tsw_g):
        return ()
    listed = ", ".join(strays)
    return (Message(f"Shares by mass leave out what the recipe does not list: {listed}."),)
