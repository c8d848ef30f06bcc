"""Thousand-seed weight from one photo and one weighing."""

from __future__ import annotations

import numpy as np

from seedscope.core.result import Summary, Table
from seedscope.core.settings import Settings
from seedscope.jobs.grade.rates import bulk
from seedscope.measure import sowing
from seedscope.measure.traits import has_flag


def weigh(table: Table, settings: Settings) -> tuple[Summary, tuple[str, ...]]:
    """The columns for images.csv, and any doubt about them."""
    if settings.weight_g is None:
        return {}, ()
    whole, volumes, tsw_g = ~has_flag(table, "broken"), bulk(table), np.nan
    if whole.any():
        # Broken pieces lay on the scales too, so their estimated share comes off the weight.
        grams = settings.weight_g * volumes[whole].sum() / volumes.sum()
        tsw_g = sowing.tsw_g(grams, int(whole.sum()))
    summary: Summary = {"tsw_g": tsw_g}
    if settings.moisture is not None:
        summary["tsw_standard_g"] = sowing.at_moisture(
            tsw_g, settings.moisture, settings.standard_moisture
        )
    if has_flag(table, "cut").any():
        return summary, (
            "Seeds touch the frame. If some of those weighed lie outside it, the thousand-seed "
            "weight is too high.",
        )
    return summary, ()
