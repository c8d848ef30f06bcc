"""Whole, broken or impurity: the detector's view of an object, joined with the sample's.

Each sign adds to the log odds, up to a cap, so that no weak sign decides alone.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from seedscope.grade.lot import Lot
from seedscope.grade.rates import size
from seedscope.grade.yardstick import Yardstick, break_evidence, find_yardstick
from seedscope.outlines import Kind, Outlines
from seedscope.result import Table

_BARE_WHITENESS = 0.45
"""By this much the inside of a kernel is whiter than its husk or bran."""
_BARE_SHARE = 0.2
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
    evidence = break_evidence(outlines.points, table["aspect_ratio"])
    judged = lot.usual & lot.clear if (lot.usual & lot.clear).any() else lot.usual
    yardstick = (
        Yardstick(kernel_length)
        if kernel_length
        else find_yardstick(length[judged], lot.width, evidence[judged])
    )
    ratio = length / yardstick.length
    bare = np.zeros(len(ratio)) if lot.milled else lot.white_share(_BARE_WHITENESS)
    foreign = expit(_foreign_odds(table, outlines, lot, ratio, width, bare))
    broken = expit(_broken_odds(outlines, lot, head_ratio - ratio, evidence, bare))
    is_foreign = foreign > 0.5
    # The likeliest of the three must agree with the two decisions taken in turn.
    grain = np.where(is_foreign, 1 - foreign, np.maximum(1 - foreign, 2 * foreign + 1e-6))
    chances = np.column_stack([grain * (1 - broken), grain * broken, foreign])
    return Sorting(
        chances / chances.sum(axis=1, keepdims=True),
        ratio,
        _matter(table, lot, ratio, width),
        yardstick,
    )


def _foreign_odds(
    table: Table,
    outlines: Outlines,
    lot: Lot,
    ratio: np.ndarray,
    width: np.ndarray,
    bare: np.ndarray,
) -> np.ndarray:
    surface = lot.surface
    tint = np.linalg.norm(lot.tint, axis=1)
    # A kernel that has lost its coat has another colour, and is still grain.
    colour = (_rise(tint, 0.08, 0.3, 2) + _rise(abs(lot.level), 0.25, 0.8, 2.5)) * (bare < 0.5)
    rough = _rise(surface.texture - np.median(surface.texture[lot.usual]), 0.015, 0.07, 2.5)
    form = (
        _rise(width, 1.2, 1.9, 6)
        + _rise(ratio, 1.2, 1.7, 6)
        + _rise(-width, -0.7, -0.45, 4) * _rise(ratio, 0.5, 0.9, 1)
        + _rise(-table["solidity"], -0.97, -0.88, 3) * lot.clear
        + _rise(-ratio * width, -0.1, -0.03, 6)
    )
    # However odd its colour, what has a kernel's length and width is a discoloured kernel.
    unlike = np.hypot(np.log(ratio) / 0.25, np.log(width) / 0.25)
    kernel = _rise(-unlike, -1.2, -0.5, 2.5)
    seen = _odds(outlines.kinds[:, Kind.FOREIGN])
    doubt = _rise(-outlines.score, -0.7, -0.4, 1)
    return -3 + 0.5 * seen + colour + rough + form - kernel + doubt


def _broken_odds(
    outlines: Outlines, lot: Lot, shortfall: np.ndarray, evidence: np.ndarray, bare: np.ndarray
) -> np.ndarray:
    """By length where that shows, as the standards ask, and otherwise by looks."""
    seed, piece = outlines.kinds[:, Kind.SEED], outlines.kinds[:, Kind.BROKEN]
    seen = _odds(piece / (seed + piece + 1e-6))
    by_length = shortfall / _RATIO_ERROR
    by_looks = (by_length / 2).clip(-4, 2.5) * outlines.visible + 0.7 * seen + 0.3 * evidence
    if lot.bed and not lot.milled:
        return np.maximum(20 * (bare - _BARE_SHARE), by_looks - 1.5)
    return np.where(lot.clear, by_length, by_looks)


def _matter(table: Table, lot: Lot, ratio: np.ndarray, width: np.ndarray) -> np.ndarray:
    aspect = size(table, "length") / size(table, "width")
    slender = table["aspect_ratio"] > 2
    straw = (aspect > 5) | (slender & ((ratio > 1.6) | (width < 0.7)))
    husk = slender & (lot.level > -0.5)
    speck = ratio * width < 0.1
    return np.select([speck, straw, husk], ["dust", "straw", "husk"], "stone").astype(object)


def _odds(chance: np.ndarray) -> np.ndarray:
    """The detector learnt from simulation, so it is never taken as sure."""
    return logit(chance.clip(0.05, 0.998))


def _rise(values: np.ndarray, start: float, end: float, most: float) -> np.ndarray:
    return np.interp(values, (start, end), (0, most))
