"""One outline for a long, waisted or creased seed that the network took for two that overlap."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from seedscope.core.outlines import Outlines, resample, unit_circle
from seedscope.detect.appearance import Appearance, distance
from seedscope.detect.decoding import centres_inside, suppress

_DEEP = 1.75
"""Centres nearer than this, in radii, overlap too far to be seeds that only touch."""
_SAME_COLOUR = 25
_MOST_SHARED = 0.55
_DISC = np.vstack([unit_circle(12) * np.sqrt(ring / 6) for ring in (1, 3, 5)])
"""Points spread evenly over the unit circle's area."""
_MOST_PARTS = 3
_CANVAS_PX = 160


def join_parts(pixels: np.ndarray, outlines: Outlines) -> Outlines:
    """Overlapping outlines become one where the seeds that lie free speak for it.

    They do if the whole is more like them than a part is, or if unusual parts lie end to end.
    """
    first, second, _ = centres_inside(outlines.ellipses, _DEEP)
    # From its own end a slender seed reaches far, so each must reach the other.
    mutual = np.isin(first * len(outlines) + second, second * len(outlines) + first)
    first, second = first[mutual], second[mutual]
    if not len(first):
        return outlines
    appearance = Appearance.of(pixels, outlines)
    shared = _shared(outlines, first, second) + _shared(outlines, second, first)
    alike = distance(appearance.colour[first], appearance.colour[second]) < _SAME_COLOUR * (
        1 + shared
    )
    free = (outlines.score > 0.6) & (np.bincount(first[alike], minlength=len(outlines)) == 0)
    usual = appearance.usual(free)
    groups = [rows for rows in _groups(first[alike], second[alike]) if usual[rows].min() < 0.7]
    if not groups:
        return outlines

    wholes = outlines[[rows[outlines.score[rows].argmax()] for rows in groups]]
    wholes = replace(wholes, points=np.stack([_union(outlines.points[rows]) for rows in groups]))
    both = Outlines.join([outlines, wholes])
    keep = np.arange(len(both)) < len(outlines)
    usual = Appearance.of(pixels, both).usual(np.pad(free, (0, len(wholes))))
    area, (centre, near, _) = both.ellipses.area, centres_inside(both.ellipses, 2.0)
    crowd = np.bincount(centre, (area * keep)[near], len(both))
    for whole, rows in enumerate(groups, len(outlines)):
        # In a heap, grains lie end to end by chance.
        roomy = crowd[whole] - area[rows].sum() < 1.5 * area[whole]
        if usual[whole] > usual[rows].min() + 0.3 or (roomy and _end_to_end(both[[whole, *rows]])):
            keep[whole], keep[rows] = True, False
    return both[keep]


def _end_to_end(whole_and_parts: Outlines) -> bool:
    """Whether parts of like size overlap lengthwise, so that the whole is hardly wider."""
    area, width = whole_and_parts.ellipses.area, whole_and_parts.ellipses.width
    parts = area[1:]
    overlap = parts.sum() > 1.06 * area[0]
    return bool(overlap and parts.max() < 1.7 * parts.min() and width[0] < 1.18 * width[1:].max())


def without_overlaps(outlines: Outlines) -> Outlines:
    """Two objects cannot both be in full view in one place, so the less sure one goes."""
    first, second, _ = centres_inside(outlines.ellipses, 1.0)
    shown = np.minimum(outlines.visible[first], outlines.visible[second]) > 0.72
    clash = shown & (_shared(outlines, first, second) > _MOST_SHARED)
    # What is far larger than an object may be the dish that it lies in.
    clash &= outlines.ellipses.width[first] < 3 * outlines.ellipses.width[second]
    return outlines[suppress(first[clash], second[clash], outlines.score)]


def _shared(outlines: Outlines, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The share of each second ellipse that lies in the first."""
    shape, centre = outlines.ellipses.shape, outlines.ellipses.centre
    spots = _DISC @ shape[second] + (centre[second] - centre[first])[:, None]
    return (np.linalg.norm(spots @ np.linalg.inv(shape[first]), axis=2) < 1).mean(axis=1)


def _groups(first: np.ndarray, second: np.ndarray) -> list[list[int]]:
    """Small sets of objects that overlap each other and nothing else. Pairs come both ways."""
    near: dict[int, set[int]] = {}
    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        near.setdefault(one, {one}).add(other)
    closed = {
        tuple(sorted(rows))
        for rows in near.values()
        if len(rows) <= _MOST_PARTS and all(near[row] <= rows for row in rows)
    }
    return [list(rows) for rows in sorted(closed)]


def _union(points: np.ndarray) -> np.ndarray:
    low = points.min(axis=(0, 1))
    zoom = (_CANVAS_PX - 1) / (points.max(axis=(0, 1)) - low).max()
    mask = np.zeros((_CANVAS_PX,) * 2, np.uint8)
    for part in np.rint((points - low) * zoom).astype(np.int32):
        cv2.fillPoly(mask, [part], 1)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return resample(max(contours, key=len) / zoom + low)
