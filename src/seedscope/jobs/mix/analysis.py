"""The species in one photo, by count and by mass."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from seedscope.classify.labelling import class_counts
from seedscope.core.errors import UsageError
from seedscope.core.kinds import UNKNOWN
from seedscope.core.messages import Message
from seedscope.core.result import Found, Result, Summary, Table
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.mix.recipes import Recipe, load_recipe
from seedscope.jobs.mix.shares import share_table
from seedscope.jobs.seeds import analysis as seeds


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    if not settings.classes and not (settings.model and all(found.numbered().outlines.label)):
        raise UsageError("mix needs --classes MODEL. Make one with 'seedscope teach'.")
    result = seeds.describe(photo, found, settings)
    counts = class_counts(result.tables["seeds"]["label"], settings)
    recipe = recipe_for(counts, settings)
    shares = share_table(counts, recipe)
    return replace(
        result,
        summary=result.summary | _recipe_summary(shares, recipe),
        tables=result.tables | {"mix": shares},
        messages=(*result.messages, *_unweighed_messages(counts, recipe)),
    )


def recipe_for(classes: Collection[str], settings: Settings) -> Recipe:
    if not settings.recipe:
        return Recipe()
    return load_recipe(settings.recipe, classes, closed=bool(settings.classes))


def _recipe_summary(shares: Table, recipe: Recipe) -> Summary:
    summary: Summary = {
        f"mass_percent_{name}": share
        for name, share in zip(shares["species"], shares["percent_mass"], strict=True)
        if name in recipe.tsw_g
    }
    if recipe.target_percent:
        deviations = shares["deviation_points"][np.isfinite(shares["target_percent"])]
        summary["max_deviation_points"] = float(np.abs(deviations).max())
    return summary


def _unweighed_messages(counts: dict[str, int], recipe: Recipe) -> tuple[Message, ...]:
    strays = [name for name, n in counts.items() if n and name not in (*recipe.tsw_g, UNKNOWN)]
    if not (strays and recipe.tsw_g):
        return ()
    listed = ", ".join(strays)
    return (Message(f"Shares by mass leave out what the recipe does not list: {listed}."),)
