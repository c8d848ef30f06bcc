"""From the network's cells to objects."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import Ellipses, Kind, Outlines
from seedscope.detect import head

_NEIGHBOURS = np.mgrid[-1:2, -1:2].reshape(2, 1, -1)
_DISC_STRETCH = 0.1
"""Half the log aspect ratio from which an object is ever less likely to be a disc."""
_SAME_OBJECT = 0.62
"""Two centres nearer than this, in radii of the ellipses, are one object's."""


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def decode(cells: np.ndarray, owned: tuple[slice, slice], least_score: float) -> Outlines:
    """An outline for each peak of the score in the `owned` part of (channels, rows, columns).

    The cells round a peak that point to the same centre vote with it, which steadies the outline.
    """
    logits = cells[head.SCORE]
    peaks = np.zeros(logits.shape, bool)
    least = np.log(least_score / (1 - least_score))
    peaks[owned] = ((logits >= cv2.dilate(logits, np.ones((3, 3)))) & (logits > least))[owned]
    row, column = np.nonzero(peaks)
    rows = np.clip(row[:, None] + _NEIGHBOURS[0], 0, logits.shape[0] - 1)
    columns = np.clip(column[:, None] + _NEIGHBOURS[1], 0, logits.shape[1] - 1)
    votes = cells.transpose(1, 2, 0)[rows, columns]
    centres = (np.stack([columns, rows], axis=2) + 0.5) * head.STRIDE
    centres += votes[..., head.OFFSET] * head.UNIT_PX
    scores = sigmoid(votes[..., head.SCORE])
    apart = (centres - centres[:, 4:5]) @ np.linalg.inv(head.decode_shape(votes[:, 4, head.SHAPE]))
    weights = scores**3 * ((apart**2).sum(axis=2) < 0.4**2)
    weights = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    predicted, centre = (weights @ votes)[:, 0], (weights @ centres)[:, 0]
    points = head.decode_points(
        centre, head.decode_shape(predicted[:, head.SHAPE]), predicted[:, head.RAYS]
    )
    stretch = np.hypot(*predicted[:, head.SHAPE][:, 1:].T)
    predicted[:, head.KINDS.start + Kind.DISC] -= (stretch / _DISC_STRETCH) ** 2
    return Outlines(
        points=points,
        score=scores[:, 4],
        kinds=softmax(predicted[:, head.KINDS]),
        visible=sigmoid(predicted[:, head.VISIBLE]),
        label=np.full(len(predicted), "", object),
        confidence=np.full(len(predicted), np.nan, np.float32),
    )


def non_max_suppression(outlines: Outlines, rank: np.ndarray) -> np.ndarray:
    """A mask that keeps, of several outlines of one object, the one that ranks highest.

    Seeds that cross share a centre but not a shape, and both stay.
    """
    ellipses = outlines.ellipses
    first, second, radii = centres_inside(ellipses, 1.0)
    code = head.encode_shape(ellipses)
    unlike = np.linalg.norm(code[first] - code[second], axis=1)
    sure = np.minimum(outlines.score[first], outlines.score[second]) > 0.55
    double = (radii < _SAME_OBJECT) & ~(sure & (radii + 0.6 * unlike > _SAME_OBJECT))
    return suppress(first[double], second[double], rank)


def suppress(first: np.ndarray, second: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """A mask without the lower ranking of each pair, unless the higher one has itself gone."""
    pairs = np.stack([first, second], axis=1)
    place = np.argsort(np.argsort(-rank, kind="stable"))
    pairs = np.take_along_axis(pairs, place[pairs].argsort(axis=1), axis=1)
    keep = np.ones(len(rank), bool)
    for better, worse in pairs[place[pairs[:, 0]].argsort()].tolist():
        if keep[better]:
            keep[worse] = False
    return keep


def centres_inside(ellipses: Ellipses, radii: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs where the second's centre is within `radii` of the first's ellipse, and how far out.

    Centres are sorted into horizontal bands, so each ellipse meets only those near it.
    """
    centre, count = ellipses.centre, len(ellipses.centre)
    if not count:
        return np.empty(0, int), np.empty(0, int), np.empty(0)
    reach = np.linalg.norm(ellipses.shape, axis=2) * radii
    band_px, span = 2 * np.median(reach[:, 1]), 2 * (np.abs(centre) + reach).max() + 1
    key = centre[:, 1] // band_px * span + centre[:, 0]
    order = key.argsort()
    low, high = centre - reach, centre + reach
    first, band = _ranges(
        (low[:, 1] // band_px).astype(int), (high[:, 1] // band_px).astype(int) + 1
    )
    edges = (np.searchsorted(key[order], band * span + side[first, 0]) for side in (low, high))
    row, place = _ranges(*edges)
    first, second = first[row], order[place]
    own = np.einsum(
        "nij,nj->ni", np.linalg.inv(ellipses.shape)[first], centre[second] - centre[first]
    )
    distance = np.linalg.norm(own, axis=1)
    near = (distance < radii) & (first != second)
    return first[near], second[near], distance[near]


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number in each of many ranges, and before it the range that it comes from."""
    lengths = stops - starts
    source = np.repeat(np.arange(len(starts)), lengths)
    return source, np.arange(len(source)) + (stops - lengths.cumsum())[source]
