"""Thousand-seed weight from a weighing and the seeds that it covers."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.flags import Flag, has_flag
from seedscope.core.messages import Message
from seedscope.core.result import Result, Summary, Totals
from seedscope.core.settings import Settings
from seedscope.measure import sowing

_TSW = Column("tsw_g", "Thousand-seed weight", Unit.GRAM, Pool.RATIO, "whole_seeds")
WEIGHT_COLUMNS = (
    replace(_TSW, caption="1000 seeds"),
    replace(
        _TSW,
        name="tsw_standard_g",
        meaning="The same at the standard moisture",
        caption="1000 seeds at standard moisture",
        depends_on="standard_moisture",
    ),
)
_OUTSIDE = Message(
    "Seeds touch the frame. If some of those weighed lie outside it, the thousand-seed weight is "
    "too high."
)


def weigh(result: Result, options: Settings) -> Result:
    """The result with the WEIGHT_COLUMNS, if a weight is given. It has the `weighing_totals`."""
    weights = thousand_seed_weight(result.totals, options)
    cut = weights and has_flag(result.tables["seeds"], Flag.CUT).any()
    return replace(
        result,
        summary=result.summary | weights,
        messages=(*result.messages, _OUTSIDE) if cut else result.messages,
    )


def weighing_totals(whole: np.ndarray, masses: np.ndarray) -> dict[str, float]:
    """What `thousand_seed_weight` needs. Those of several photos add up.

    `whole` masks the whole seeds, and `masses` are those of all rows, up to a common factor.
    """
    return {
        "whole_seeds": int(whole.sum()),
        "whole_seeds_mass": float(masses[whole].sum()),
        "weighed_mass": float(masses.sum()),
    }


def thousand_seed_weight(totals: Totals, options: Settings) -> Summary:
    """Of the whole seeds. The rest lay on the scales too, so its share comes off the weight."""
    if options.weight_g is None:
        return {}
    tsw_g = np.nan
    if count := int(totals.get("whole_seeds", 0)):
        grams = options.weight_g * totals["whole_seeds_mass"] / totals["weighed_mass"]
        tsw_g = sowing.tsw_g(grams, count)
    if options.moisture is None:
        return {"tsw_g": tsw_g}
    standard_g = sowing.at_moisture(tsw_g, options.moisture, options.standard_moisture)
    return {"tsw_g": tsw_g, "tsw_standard_g": standard_g}
