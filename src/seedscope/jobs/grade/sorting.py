"""Whole, broken or impurity: the detector's guess, joined with how the object differs.

Each sign adds to the log odds, up to a cap, so that no weak sign decides alone.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Table
from seedscope.jobs.grade.defects import is_unhulled
from seedscope.jobs.grade.ends import end_widths
from seedscope.jobs.grade.population import Population
from seedscope.jobs.grade.reference_kernel import (
    ReferenceKernel,
    break_evidence,
    fit_reference_kernel,
)
from seedscope.measure.traits import size

_BARE_WHITENESS = 0.45  # By this much the inside of a kernel is whiter than its husk or bran.
_BARE_SHARE = 0.4  # In a bed, a grain that shows more white than this is broken.
_RATIO_ERROR = 0.025  # Of a piece's length against a kernel's.
_BLUNTER = (-0.03, 0.09)  # An end's width less a whole kernel's: from tapered to plainly broken.
# These two are for milled rice (True) and for other grain (False).
_LENGTH_SD = {True: 0.055, False: 0.085}  # Of the logarithm of whole kernels' lengths.
_MIN_WHOLE_RATIO = {True: (0.75, 0.85), False: (0.68, 0.83)}  # At either end of _BLUNTER.


@dataclass(frozen=True, eq=False)
class Sorting:
    chances: np.ndarray
    """(N, 3) of whole, broken and impurity."""
    length_ratio: np.ndarray
    """(N,) each length against that of a whole kernel."""
    matter: np.ndarray
    """(N,) what each object is if it is an impurity."""
    reference: ReferenceKernel


def sort_objects(
    table: Table,
    outlines: Outlines,
    population: Population,
    head_ratio: float,
    kernel_length: float | None,
) -> Sorting:
    """`kernel_length`, in the unit of `size`, replaces the length that the sample suggests."""
    length, width = size(table, "length"), size(table, "width") / population.width
    ends = end_widths(outlines.points)
    evidence = break_evidence(ends, table["aspect_ratio"])
    judged = (
        population.typical & population.clear
        if (population.typical & population.clear).any()
        else population.typical
    )
    reference = fit_reference_kernel(
        length[judged],
        population.width,
        ends[judged],
        evidence[judged],
        _LENGTH_SD[population.milled],
    )
    if kernel_length:
        reference = ReferenceKernel(kernel_length, reference.bluntness)
    ratio = length / reference.length
    min_ratio = np.interp(
        ends[:, 1] - reference.bluntness, _BLUNTER, _MIN_WHOLE_RATIO[population.milled]
    )
    min_ratio = min_ratio.clip(head_ratio * population.milled)
    bare = np.zeros(len(ratio)) if population.milled else population.white_share(_BARE_WHITENESS)
    foreign = expit(_foreign_log_odds(table, outlines, population, ratio, width, bare, ends))
    broken = expit(_broken_log_odds(outlines, population, min_ratio - ratio, evidence, bare))
    is_foreign = foreign > 0.5
    # The likeliest of the three must agree with the two decisions taken in turn.
    grain = np.where(is_foreign, 1 - foreign, np.maximum(1 - foreign, 2 * foreign + 1e-6))
    chances = np.column_stack([grain * (1 - broken), grain * broken, foreign])
    return Sorting(
        chances / chances.sum(axis=1, keepdims=True),
        ratio,
        _matter(table, population, ratio, width, ends),
        reference,
    )


def _foreign_log_odds(
    table: Table,
    outlines: Outlines,
    population: Population,
    ratio: np.ndarray,
    width: np.ndarray,
    bare: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    def excess(values: np.ndarray) -> np.ndarray:
        return values - np.quantile(values[population.typical], 0.7)

    # Milled rice is often stained, so colour counts for less there.
    tint_off = excess(np.linalg.norm(population.tint, axis=1))
    tint = _ramp(tint_off, 0.04, 0.26, 2 if population.milled else 3.5)
    colour = tint + _ramp(excess(-population.level), 0.2, 0.7, 2.5 if population.milled else 4)
    # A kernel that has lost its coat has another colour, and is still grain.
    colour *= (bare < 0.25) | (ratio > 0.95)
    rough = np.interp(excess(population.surface.texture), (0.008, 0.045, 0.2), (0, 2.5, 5))
    shape = (
        # What is wide and has just the grain's colour is more often two grains in one outline.
        _ramp(width, 1.15, 1.7, 5) * np.interp(tint_off, (0, 0.04), (0.45, 1))
        + _ramp(ratio, 1.2, 1.6, 4.5)
        + _ramp(-width, -0.75, -0.5, 3) * _ramp(ratio, 0.5, 0.9, 1)
        + _ramp(-table["solidity"], -0.985, -0.93, 2) * population.clear
        + _ramp(ends[:, 0], 0.68, 0.82, 3) * _ramp(table["aspect_ratio"], 2.5, 3.2, 1)
        + _ramp(-ratio * width, -0.1, -0.03, 6)
    )
    # However odd its colour, what has a kernel's length and width is a discoloured kernel.
    kernel = _ramp(-np.hypot(np.log(ratio), np.log(width)), -0.3, -0.12, 1.5)
    if population.milled:
        kernel += (
            3
            * is_unhulled(population.tint[:, 1], ratio)
            * ((ratio < 1.6) & (width < 1.4) & (ends[:, 0] < 0.68))
        )
    detected = _detector_log_odds(outlines.kinds[:, Kind.FOREIGN])
    odds = -2.8 + 0.5 * detected + colour - kernel
    if population.bed:
        # An outline there often takes in parts of several grains, so its shape says little.
        return np.maximum(detected, odds + shape.clip(max=1))
    return odds + shape + rough + _ramp(excess(-outlines.score), 0.04, 0.28, 2) * population.clear


def _broken_log_odds(
    outlines: Outlines,
    population: Population,
    shortfall: np.ndarray,
    evidence: np.ndarray,
    bare: np.ndarray,
) -> np.ndarray:
    """By length where that shows, as the standards ask, and otherwise by appearance."""
    seed, piece = outlines.kinds[:, Kind.SEED], outlines.kinds[:, Kind.BROKEN]
    detected = _detector_log_odds(piece / (seed + piece + 1e-6))
    by_length = shortfall / _RATIO_ERROR
    by_appearance = (
        (by_length / 2).clip(-4, 2.5) * outlines.visible + 0.7 * detected + 0.3 * evidence
    )
    if population.bed and not population.milled:
        return np.maximum(20 * (bare - _BARE_SHARE), detected - 1)
    return np.where(population.clear, by_length, by_appearance)


def _matter(
    table: Table, population: Population, ratio: np.ndarray, width: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    aspect = size(table, "length") / size(table, "width")
    slender = table["aspect_ratio"] > 2
    straw = (aspect > 5) | (slender & ((ratio > 1.6) | (ends[:, 1] > 0.7)))
    husk = slender & (population.level > -0.5)
    speck = ratio * width < 0.1
    return np.select([speck, straw, husk], ["dust", "straw", "husk"], "stone").astype(object)


def _detector_log_odds(chance: np.ndarray) -> np.ndarray:
    """The detector learnt from simulation, so it is never taken as sure."""
    return logit(chance.clip(0.05, 0.998))


def _ramp(values: np.ndarray, start: float, end: float, height: float) -> np.ndarray:
    """0 up to `start`, rising evenly to `height` at `end`."""
    return np.interp(values, (start, end), (0, height))
