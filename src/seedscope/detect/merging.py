"""One list of objects from several views of a photo."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.appearance import Appearance
from seedscope.detect.decoding import centres_inside, non_max_suppression
from seedscope.detect.prediction import Prediction

_CLEAR = 0.8
_PITS = 12
"""The fewest that a pitted coat has."""
_DISHFUL = 3
"""A large object with this many clear seeds on it is the dish that they lie in."""


def merge(pixels: np.ndarray, views: list[Prediction]) -> Outlines:
    """Each object as the view that suits its size saw it. The main view comes first."""
    main = views[0].scale
    parts, ranks = [], []
    for view in views:
        width = view.outlines.ellipses.width
        fit = _fit(width * view.scale)
        # Other views add what suits them better than the main one, and what they see clearly.
        trusted = fit > 0 if view is views[0] else (fit > 0.6) & (fit > _fit(width * main))
        trusted |= (view.outlines.score > _CLEAR) & (fit > 0.3) & (width * view.scale > 6.5)
        parts.append(view.outlines[trusted])
        ranks.append((view.outlines.score * fit)[trusted] * (1 if view is views[0] else 0.9))
    outlines, rank = Outlines.join(parts), np.concatenate(ranks)
    source = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    keep = _without_nesting(pixels, outlines, rank, source)
    outlines, rank = outlines[keep], rank[keep]
    # Views that agree on an object share the best of their scores.
    first, second, _ = centres_inside(outlines.ellipses, 0.35)
    agree = np.abs(np.log(outlines.ellipses.area[first] / outlines.ellipses.area[second])) < 0.6
    score = outlines.score.copy()
    np.maximum.at(score, first[agree], outlines.score[second[agree]])
    return replace(outlines, score=score)[non_max_suppression(outlines, rank)]


def _fit(width_px: np.ndarray) -> np.ndarray:
    """How well the network sees an object of this width, from 0 to 1."""
    return np.interp(width_px, [3.5, 8.5, 32, 64], [0, 1, 1, 0])


def _without_nesting(
    pixels: np.ndarray, outlines: Outlines, rank: np.ndarray, source: np.ndarray
) -> np.ndarray:
    """Settle each large object with small ones inside: a dish, a clump, or a seed with spots."""
    area, count = outlines.ellipses.area, len(outlines)
    if not source.any():
        return np.ones(count, bool)
    outer, inner, radii = centres_inside(outlines.ellipses, 1.05)
    # The pits of a coat reach to its very rim, where otherwise a small neighbour would lie.
    nested = (radii < 0.9) | (np.bincount(outer, minlength=count)[outer] > _PITS)
    nested &= (source[outer] != source[inner]) & (area[outer] > 1.8 * area[inner])
    outer, inner = outer[nested], inner[nested]
    if not len(outer):
        return np.ones(count, bool)
    filled = np.bincount(outer, area[inner] * rank[inner], count) / area
    clear = np.bincount(outer, outlines.score[inner] > _CLEAR, count)
    keep = (filled < 0.55 * rank) & (clear < _DISHFUL + 3 * outlines.kinds[:, Kind.DISC])
    # A dish is round, and a heap is ragged. What is oval and plainly a seed has a pitted coat.
    width, length = outlines.ellipses.axes.T
    keep |= (outlines.score > 0.88) & (length > 1.3 * width) & (clear > _PITS) & (filled > 0.15)
    # A spot is seldom just like the seeds that lie free, and a clump is seldom like another.
    free = (outlines.score > 0.6) & (np.bincount(np.append(inner, outer), minlength=count) == 0)
    usual = Appearance.of(pixels, outlines).usual(free) * outlines.score
    keep &= np.bincount(outer, usual[inner], count) < 0.55 + usual + outlines.kinds[:, Kind.DISC]
    keep[inner[keep[outer] & (outlines.score[outer] > 0.5)]] = False
    return keep
