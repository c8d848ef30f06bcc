"""What the whole photo says about each object: the network sees only a window of it.

An object is doubted for being alone of its sort, far smaller or fainter than the sample's seeds, or
on another surface. Doubt only lowers its score, so one clear odd seed still counts.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.appearance import Appearance, distance
from seedscope.detect.decoding import sigmoid

_SURE = 0.6
_ONE_SORT = 0.05
_TWIN = 0.5
"""The likeness of two seeds of one lot, at which they are hard to tell apart."""
# What each doubt takes from the logit of a score. All were set by trial on the real photos.
_ALONE = 0.8
"""For an object that is like no other."""
_SMALL = 2.5
"""For each unit of log size by which it is far smaller than the sample's seeds."""
_HOLLOW = 3.0
"""For an empty hull."""
_FAINT = 2.2
"""For a stain, or a gap between seeds."""
_ELSEWHERE = 3.0
"""For what lies on another surface."""
_LARGE_LOT = 40
_DEBRIS_ODDS = 7.0
"""The factor on the odds of being foreign, for an object with no twin in a lot of that many."""
_DUST = 1.1
"""Doubted objects are foreign matter down to this log size below the seeds, and then dust."""


def rescore(pixels: np.ndarray, outlines: Outlines, least_score: float) -> Outlines:
    """The objects that score at least this much once they are compared with each other."""
    sure = (outlines.score > _SURE) & (outlines.kind != Kind.DISC)
    if not sure.any():
        return outlines[outlines.score > max(_SURE, least_score)]
    appearance, score = Appearance.of(pixels, outlines), outlines.score.clip(1e-3, 1 - 1e-3)
    peers = appearance.peers(sure)
    likeness = appearance.likeness(peers)
    # The sample is the sort that makes up the most, by number and by size.
    bulk = likeness[peers] @ (score**4 * np.exp(appearance.size))[peers]
    alike = likeness[:, bulk.argmax()] > _ONE_SORT
    sample = peers[alike[peers]]
    # If the sample itself passes for foreign matter, it is a species that looks like stones.
    if outlines.kinds[sample, Kind.FOREIGN].mean() >= 0.25:
        outlines = outlines.as_seeds(Kind.FOREIGN, alike)
    # So is an object that is just like several others which the network takes for seeds.
    twins = (likeness > _TWIN) @ outlines.kinds[peers]
    outlines = outlines.as_seeds(Kind.FOREIGN, twins[:, Kind.SEED] > twins[:, Kind.FOREIGN] + 1.5)
    # In a large, even lot, what has no twin is more often debris than in the training scenes.
    lone = (twins.sum(axis=1) < 2.5) & (len(sample) >= _LARGE_LOT)
    kinds = outlines.kinds.copy()
    kinds[lone, Kind.FOREIGN] *= _DEBRIS_ODDS
    outlines = replace(outlines, kinds=kinds / kinds.sum(axis=1, keepdims=True))

    likeness[peers, np.arange(len(peers))] = 0
    look_alikes = likeness.sum(axis=1)
    their_score = likeness @ score[peers] / (look_alikes + 1e-6)
    look_alikes *= sure.sum() / len(peers)
    # Several objects that are alike and all as clear as seeds are a second species.
    unproven = 1 - _ramp(look_alikes, 0.5, 2.5) * _ramp(
        their_score / np.median(score[sample]), 0.85, 0.95
    )

    smaller = np.median(appearance.size[sample]) - appearance.size
    absent = _FAINT * _faintness(appearance, sample) + _ELSEWHERE * _strangeness(appearance, sample)
    absent *= unproven * _ramp(len(sample), 1, 4)
    odd = _ALONE * np.exp(-look_alikes) + unproven * _SMALL * np.maximum(smaller - 0.3, 0)
    # Hulls are alike too, but are few beside the grains.
    few = _ramp(look_alikes / sure.sum(), 0.15, 0.08)
    odd += np.maximum(unproven, few) * _HOLLOW * _hollowness(appearance, sample)

    logit, disc = np.log(score / (1 - score)), (outlines.kind == Kind.DISC) & (smaller < 0)
    as_seed = np.where(disc, score, sigmoid(logit - absent - odd))
    as_matter = sigmoid(logit - absent) * (smaller < _DUST)
    clear = np.where(outlines.kinds[:, Kind.FOREIGN] > 0.25, least_score, max(_SURE, least_score))
    matter = (as_seed < least_score) & (as_matter > clear)
    kinds = np.where(
        matter[:, None], np.eye(len(Kind), dtype=np.float32)[Kind.FOREIGN], outlines.kinds
    )
    score = np.where(matter, as_matter, as_seed).astype(np.float32)
    return replace(outlines, score=score, kinds=kinds)[score >= least_score]


def _faintness(appearance: Appearance, sample: np.ndarray) -> np.ndarray:
    """1 for a stain, or for a gap between seeds through which the surface shows."""
    surface = np.median(appearance.ground[sample], axis=0)
    contrast = np.minimum(
        distance(appearance.colour, appearance.ground), distance(appearance.colour, surface)
    )
    local = np.minimum(contrast, distance(appearance.colour, appearance.around))
    # A clear grain among chalky ones is faint too, but it has their size and shape.
    unlike = np.hypot(
        *(trait - np.median(trait[sample]) for trait in (appearance.size, appearance.stretch))
    )
    grain = _ramp(unlike, 0.4, 0.2) * _ramp(local, 20, 30)
    return _ramp(local / (np.median(local[sample]) + 1), 0.7, 0.3) * (1 - grain)


def _hollowness(appearance: Appearance, sample: np.ndarray) -> np.ndarray:
    """1 for an empty hull among slender grains: about as long as they are, and far narrower."""
    width, stretch = appearance.size - appearance.stretch / 2, np.median(appearance.stretch[sample])
    narrower = np.median(width[sample]) - width
    return _ramp(narrower, 0.25, 0.5) * (appearance.stretch > stretch) * _ramp(stretch, 0.8, 1.1)


def _strangeness(appearance: Appearance, sample: np.ndarray) -> np.ndarray:
    """1 for what lies on a surface that none of the sample lies on, such as a label."""
    rows = sample[:: len(sample) // 24 + 1]
    known = np.concatenate(
        [appearance.around[rows], appearance.ground[rows], appearance.colour[rows]]
    )
    return _ramp(distance(appearance.around[:, None], known).min(axis=1), 18, 40)


def _ramp(value: np.ndarray | int, low: float, high: float) -> np.ndarray:
    return np.clip((value - low) / (high - low), 0, 1)
