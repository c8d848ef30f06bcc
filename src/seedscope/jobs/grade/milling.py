"""Head rice yield: the head rice that a weight of paddy gave."""

from __future__ import annotations

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.estimates import Estimates
from seedscope.core.messages import Message
from seedscope.core.result import Summary, Totals
from seedscope.core.settings import Settings

YIELD = Column(
    "head_rice_yield_percent",
    "Head rice against the weight of the paddy, where that is given",
    Unit.PERCENT,
    Pool.RATIO,
    over="object_mass",
    sparse=True,
)
_LEAST_RECOVERY = 0.3
"""Milling leaves about 0.7 of the paddy. Far less is the weight of a part of the rice."""


def head_rice_yield(figures: Summary, totals: Totals, settings: Settings) -> Estimates:
    """A sample has its photos' yields pooled already, each by the weights on its own row."""
    if not settings.paddy_weight_g or "photos" in figures:
        return Estimates()
    recovery = (settings.milled_weight_g or settings.weight_g or 0) / settings.paddy_weight_g
    if not _LEAST_RECOVERY <= recovery <= 1:
        advice = Message(
            f"No head rice yield: give the weight of all the rice that the "
            f"{settings.paddy_weight_g:g} g of paddy gave, as milled_weight_g."
        )
        return Estimates({YIELD.name: np.nan}, messages=(advice,))
    share = totals["head_rice_mass"] / totals["object_mass"] if totals["object_mass"] else np.nan
    return Estimates({YIELD.name: 100 * recovery * share})
