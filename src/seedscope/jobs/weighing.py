"""Thousand-seed weight from one photo and one weighing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.flags import Flag, has_flag
from seedscope.core.messages import Message
from seedscope.core.result import Result, Summary
from seedscope.jobs.seeds import WeighingOptions
from seedscope.measure import sowing

_TSW = Column("tsw_g", "Thousand-seed weight", Unit.GRAM, Pool.RATIO, "whole_seeds")
WEIGHT_COLUMNS = (
    replace(_TSW, caption="1000 seeds"),
    replace(_TSW, name="tsw_standard_g", meaning="The same at the standard moisture"),
)
_OUTSIDE = Message(
    "Seeds touch the frame. If some of those weighed lie outside it, the thousand-seed weight is "
    "too high."
)


def weigh(
    result: Result, whole: np.ndarray, masses: np.ndarray, options: WeighingOptions
) -> Result:
    """The result with the WEIGHT_COLUMNS, if a weight is given.

    `whole` masks the whole seeds, and `masses` are those of all rows, up to a common factor.
    """
    count = int(whole.sum())
    weights = thousand_seed_weight(count, masses[whole].sum(), masses.sum(), options)
    cut = weights and has_flag(result.tables["seeds"], Flag.CUT).any()
    return replace(
        result,
        summary=result.summary | weights,
        totals=result.totals | {"whole_seeds": count},
        messages=(*result.messages, _OUTSIDE) if cut else result.messages,
    )


def thousand_seed_weight(
    count: int, whole_mass: float, all_mass: float, options: WeighingOptions
) -> Summary:
    """Of `count` whole seeds. The rest lay on the scales too, so its share comes off the weight."""
    if options.weight_g is None:
        return {}
    tsw_g = sowing.tsw_g(options.weight_g * whole_mass / all_mass, count) if count else np.nan
    if options.moisture is None:
        return {"tsw_g": tsw_g}
    standard_g = sowing.at_moisture(tsw_g, options.moisture, options.standard_moisture)
    return {"tsw_g": tsw_g, "tsw_standard_g": standard_g}
