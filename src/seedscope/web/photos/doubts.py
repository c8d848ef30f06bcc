"""Which seeds and photos a person should look at first. It orders work, and changes no result."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.flags import Flag, has_flag
from seedscope.core.result import Result, Table

DOUBTFUL = 0.5
_ODD_DEVIATIONS = 8
"""An area this many robust deviations from its class's median is wholly in doubt."""


def seed_doubts(seeds: Table, by_person: ArrayLike = ()) -> np.ndarray:
    """From 0 to 1: a weak detection, a weak or unknown label, or an odd size for its class."""
    if not len(seeds.get("seed", ())):
        return np.empty(0)
    doubt = np.fmax(1 - seeds["score"], 1 - seeds["confidence"])
    doubt[seeds["label"] == "unknown"] = 1
    # Two seeds in one outline, or half of one, show in the area.
    area = np.log(np.maximum(seeds["area_px"], 1))
    for label in set(seeds["label"]) - {"broken", "impurity"}:
        rows = (seeds["label"] == label) & ~has_flag(seeds, Flag.CUT | Flag.BROKEN)
        if rows.any():
            off = np.abs(area[rows] - np.median(area[rows]))
            spread = max(1.48 * float(np.median(off)), 0.1)
            doubt[rows] = np.fmax(doubt[rows], off / spread / _ODD_DEVIATIONS)
    doubt[seeds["score"] == 1] = doubt[np.flatnonzero(by_person)] = 0  # A person's own word.
    return np.clip(np.nan_to_num(doubt), 0, 1)


def result_doubts(result: Result) -> np.ndarray:
    """`seed_doubts` of a result, in which nothing that a person labelled or graded is in doubt."""
    outlines = result.outlines
    return seed_doubts(result.tables.get("seeds", {}), outlines.by_person | outlines.kind_by_person)


def photo_doubt(result: Result) -> tuple[float, int]:
    """The share of doubtful seeds, plus 1 for a warning or an alert; and their number."""
    doubts = result_doubts(result)
    doubtful = int((doubts >= DOUBTFUL).sum())
    share = doubtful / len(doubts) if len(doubts) else 1.0
    return share + bool(result.messages or result.summary.get("alerts")), doubtful
