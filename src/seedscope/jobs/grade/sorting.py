"""Whole, broken or impurity: the detector's view of an object, joined with the sample's.

Each sign adds to the log odds, up to a cap, so that no weak sign decides alone.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Table
from seedscope.jobs.grade.ends import end_widths
from seedscope.jobs.grade.lot import Lot
from seedscope.jobs.grade.rice import is_unhulled
from seedscope.jobs.grade.yardstick import Yardstick, break_evidence, find_yardstick
from seedscope.measure.traits import size

_BARE_WHITENESS = 0.45
"""By this much the inside of a kernel is whiter than its husk or bran."""
_BARE_SHARE = 0.4
_LENGTH_SD = {True: 0.055, False: 0.085}
"""Of the log of the length among a lot's whole kernels, if milled and if not."""
_BLUNTER, _LEAST_WHOLE = (-0.03, 0.09), {True: (0.75, 0.85), False: (0.68, 0.83)}
"""A short kernel that tapers is whole. The blunter its end, the longer it must be."""
_RATIO_ERROR = 0.025
"""Of a piece's length against a kernel's."""


@dataclass(frozen=True, eq=False)
class Sorting:
    chances: np.ndarray
    """(N, 3) of whole, broken and impurity."""
    length_ratio: np.ndarray
    """(N,) each length against that of a whole kernel."""
    matter: np.ndarray
    """(N,) what each object is if it is an impurity."""
    yardstick: Yardstick


def sort_objects(
    table: Table, outlines: Outlines, lot: Lot, head_ratio: float, kernel_length: float | None
) -> Sorting:
    length, width = size(table, "length"), size(table, "width") / lot.width
    ends = end_widths(outlines.points)
    evidence = break_evidence(ends, table["aspect_ratio"])
    judged = lot.usual & lot.clear if (lot.usual & lot.clear).any() else lot.usual
    yardstick = find_yardstick(
        length[judged], lot.width, ends[judged], evidence[judged], _LENGTH_SD[lot.milled]
    )
    if kernel_length:
        yardstick = Yardstick(kernel_length, yardstick.bluntness)
    ratio = length / yardstick.length
    least = np.interp(ends[:, 1] - yardstick.bluntness, _BLUNTER, _LEAST_WHOLE[lot.milled])
    least = least.clip(head_ratio * lot.milled)
    bare = np.zeros(len(ratio)) if lot.milled else lot.white_share(_BARE_WHITENESS)
    foreign = expit(_foreign_odds(table, outlines, lot, ratio, width, bare, ends))
    broken = expit(_broken_odds(outlines, lot, least - ratio, evidence, bare))
    is_foreign = foreign > 0.5
    # The likeliest of the three must agree with the two decisions taken in turn.
    grain = np.where(is_foreign, 1 - foreign, np.maximum(1 - foreign, 2 * foreign + 1e-6))
    chances = np.column_stack([grain * (1 - broken), grain * broken, foreign])
    return Sorting(
        chances / chances.sum(axis=1, keepdims=True),
        ratio,
        _matter(table, lot, ratio, width, ends),
        yardstick,
    )


def _foreign_odds(
    table: Table,
    outlines: Outlines,
    lot: Lot,
    ratio: np.ndarray,
    width: np.ndarray,
    bare: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    def beyond_usual(values: np.ndarray) -> np.ndarray:
        return values - np.quantile(values[lot.usual], 0.7)

    # Milled rice is often stained, so colour counts for less there.
    tint_off = beyond_usual(np.linalg.norm(lot.tint, axis=1))
    tint = _rise(tint_off, 0.04, 0.26, 2 if lot.milled else 3.5)
    colour = tint + _rise(beyond_usual(-lot.level), 0.2, 0.7, 2.5 if lot.milled else 4)
    # A kernel that has lost its coat has another colour, and is still grain.
    colour *= (bare < 0.25) | (ratio > 0.95)
    rough = np.interp(beyond_usual(lot.surface.texture), (0.008, 0.045, 0.2), (0, 2.5, 5))
    form = (
        # What is wide and has just the grain's colour is more often two grains in one outline.
        _rise(width, 1.15, 1.7, 5) * np.interp(tint_off, (0, 0.04), (0.45, 1))
        + _rise(ratio, 1.2, 1.6, 4.5)
        + _rise(-width, -0.75, -0.5, 3) * _rise(ratio, 0.5, 0.9, 1)
        + _rise(-table["solidity"], -0.985, -0.93, 2) * lot.clear
        + _rise(ends[:, 0], 0.68, 0.82, 3) * _rise(table["aspect_ratio"], 2.5, 3.2, 1)
        + _rise(-ratio * width, -0.1, -0.03, 6)
    )
    # However odd its colour, what has a kernel's length and width is a discoloured kernel.
    kernel = _rise(-np.hypot(np.log(ratio), np.log(width)), -0.3, -0.12, 1.5)
    if lot.milled:
        kernel += (
            3 * is_unhulled(lot, ratio) * ((ratio < 1.6) & (width < 1.4) & (ends[:, 0] < 0.68))
        )
    seen = _odds(outlines.kinds[:, Kind.FOREIGN])
    odds = -2.8 + 0.5 * seen + colour - kernel
    if lot.bed:
        # An outline there often takes in parts of several grains, so its form says little.
        return np.maximum(seen, odds + form.clip(max=1))
    return odds + form + rough + _rise(beyond_usual(-outlines.score), 0.04, 0.28, 2) * lot.clear


def _broken_odds(
    outlines: Outlines, lot: Lot, shortfall: np.ndarray, evidence: np.ndarray, bare: np.ndarray
) -> np.ndarray:
    """By length where that shows, as the standards ask, and otherwise by looks."""
    seed, piece = outlines.kinds[:, Kind.SEED], outlines.kinds[:, Kind.BROKEN]
    seen = _odds(piece / (seed + piece + 1e-6))
    by_length = shortfall / _RATIO_ERROR
    by_looks = (by_length / 2).clip(-4, 2.5) * outlines.visible + 0.7 * seen + 0.3 * evidence
    if lot.bed and not lot.milled:
        return np.maximum(20 * (bare - _BARE_SHARE), seen - 1)
    return np.where(lot.clear, by_length, by_looks)


def _matter(
    table: Table, lot: Lot, ratio: np.ndarray, width: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    aspect = size(table, "length") / size(table, "width")
    slender = table["aspect_ratio"] > 2
    straw = (aspect > 5) | (slender & ((ratio > 1.6) | (ends[:, 1] > 0.7)))
    husk = slender & (lot.level > -0.5)
    speck = ratio * width < 0.1
    return np.select([speck, straw, husk], ["dust", "straw", "husk"], "stone").astype(object)


def _odds(chance: np.ndarray) -> np.ndarray:
    """The detector learnt from simulation, so it is never taken as sure."""
    return logit(chance.clip(0.05, 0.998))


def _rise(values: np.ndarray, start: float, end: float, most: float) -> np.ndarray:
    return np.interp(values, (start, end), (0, most))
