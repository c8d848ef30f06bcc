"""Stones, straw and white kernel that the detector passed over, or outlined only in part.

The detector learnt to find seeds, so it misses just the odd objects that a grader cares about.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.jobs.grade.beds import bed_debris, gaps, is_bed
from seedscope.jobs.grade.blobs import Blob, ColourMap, opened
from seedscope.measure.quality import cut_by_frame

_MIN_GRAINS = 8  # Fewer do not show the grain's colour.
_MIN_AREA = 0.25  # Of debris, against a grain's length x width.
_MAX_AREA = 12  # Likewise. What is larger is a label, a ruler or the rim of a dish.
_MAX_LENGTH = 8  # In grain lengths.
_SURE = 0.85  # The detector's score from which its outline is kept, whatever the colour.
# The rest are logarithms of pixel values, as in `ColourMap.colours`.
_TINT_SHOWS = np.log(25)  # In anything darker, a tint is noise.
_PALE_GROUND = np.log(100)
_GRAIN_LIKE = np.array([0.45, 0.12, 0.2])  # How far brightness and tints may be from the grain's.
_BRIGHTER = 0.45  # Than the ground.
_DARKER = 0.85  # Than the ground. A shadow is darker too, but by less.
_TINTED = 0.3  # Against the ground.


def with_debris(pixels: np.ndarray, outlines: Outlines, discs: Sequence[np.ndarray]) -> Outlines:
    """The outlines, with blobs of odd colour in place of whatever lay on those."""
    if len(outlines) < _MIN_GRAINS:
        return outlines
    colour_map = ColourMap(pixels, outlines)
    if is_bed(outlines, cut_by_frame(pixels, outlines)):
        found, wrong = bed_debris(colour_map), gaps(colour_map)
    else:
        found = [(blob, Kind.FOREIGN) for blob in _on_ground(colour_map, discs)]
        wrong = np.zeros(len(outlines), bool)
    blobs, kinds = [blob for blob, _ in found], [kind for _, kind in found]
    kept = outlines[~(wrong | colour_map.covered_by(blobs))]
    return Outlines.join([kept, colour_map.outlines_of(blobs, kinds)])


def _on_ground(colour_map: ColourMap, discs: Sequence[np.ndarray]) -> list[Blob]:
    """Among spread grains: what is neither ground nor grain, and has no fitting outline."""
    outlines = colour_map.outlines
    trusted = _grain_like(np.median(colour_map.colours[colour_map.inner_pixels], axis=1)) | (
        outlines.score > _SURE
    )
    taken = np.zeros(colour_map.shape, np.uint8)
    for points in [*outlines.points[trusted], *(disc * colour_map.zoom for disc in discs)]:
        cv2.fillPoly(taken, [points.astype(np.int32)], 1)
    free = colour_map.sample_area(3 * colour_map.length) & (cv2.dilate(taken, np.ones((3, 3))) == 0)
    if not free.any():
        return []
    doubtful = np.zeros(colour_map.shape, np.int32)
    for row in np.flatnonzero(~trusted).tolist():
        cv2.fillPoly(doubtful, [outlines.points[row].astype(np.int32)], row + 1)
    among_grains = colour_map.sample_area(0.5 * colour_map.length)
    return [
        blob
        for mask in _off_ground(colour_map, free)
        for blob in colour_map.blobs(opened(mask & free), _MIN_AREA)
        if among_grains[blob.index].any() and _is_debris(blob, colour_map, doubtful[blob.index])
    ]


def _is_debris(blob: Blob, colour_map: ColourMap, owners: np.ndarray) -> bool:
    """`owners` has, for each of its pixels, the number of the outline there, or 0."""
    area = len(blob.points)
    straw = blob.length > max(1.3 * colour_map.length, 3.5 * blob.width)
    shares = np.bincount(owners, minlength=2)[1:] / area
    # Stained grains that touch make one blob, and keep their own outlines.
    if (shares.max() if straw else shares.sum()) > 0.65:
        return False
    return bool(
        area < _MAX_AREA * colour_map.width * colour_map.length
        and (blob.points > 1).all()
        and (blob.points < np.subtract(colour_map.shape[::-1], 2)).all()
        and blob.length < _MAX_LENGTH * colour_map.length
        and area > (0.45 if straw else 0.75) * cv2.contourArea(cv2.convexHull(blob.points))
        and (not _grain_like(blob.colour) or (straw and blob.width < 0.8 * colour_map.width))
    )


def _grain_like(colours: np.ndarray) -> np.ndarray:
    return np.asarray((abs(colours) < _GRAIN_LIKE).all(axis=-1))


def _off_ground(colour_map: ColourMap, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the pixels that are darker than the ground near them, and that differ otherwise."""
    step = max(1, round(colour_map.length / 1.5))
    coarse, bare = colour_map.colours[::step, ::step].copy(), free[::step, ::step] > 0
    coarse[~bare] = usual = np.median(coarse[bare] if bare.any() else coarse[0], axis=0)
    # The ground follows the light across the photo, but not the table beyond the tray.
    coarse[abs(coarse[..., 0] - usual[0]) > _DARKER] = usual
    ground = cv2.resize(cv2.medianBlur(cv2.medianBlur(coarse, 5), 5), colour_map.shape[::-1])
    level, redder, yellower = cv2.split(colour_map.colours - ground)
    ground_level = ground[..., 0] + colour_map.grain[0]
    # On a dark ground, a shadow is as black as a stone.
    dark = (level < -_DARKER) & (ground_level > _PALE_GROUND)
    tinted = (cv2.magnitude(redder, yellower) > _TINTED) & (ground_level + level > _TINT_SHOWS)
    return dark, (level > _BRIGHTER) | (tinted & (level > -_DARKER / 2))
