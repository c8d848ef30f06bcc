"""Stones, straw and white kernel that the detector passed over, or outlined only in part.

It looks for seeds, and the odder an object is, the more it matters to a grader.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.jobs.grade.beds import bed_patches, gaps
from seedscope.jobs.grade.lot import is_bed
from seedscope.jobs.grade.patches import Patch, Scene, opened
from seedscope.measure.quality import cut_by_frame

_LEAST_GRAINS = 8
_LEAST_AREA, _MOST_AREA, _MOST_LENGTH = 0.25, 12, 8
"""Against a grain. What is larger is a label, a ruler or the rim of a dish."""
_SURE = 0.85
_TINT_SHOWS, _PALE_GROUND = np.log([25, 100])
_GRAIN_LIKE = np.array([0.45, 0.12, 0.2])
"""How far level and tints may be from the grain's."""
_BRIGHTER, _DARKER, _TINTED = 0.45, 0.85, 0.3
"""Against the ground. A shadow is darker too, but by less."""


def with_debris(pixels: np.ndarray, outlines: Outlines, discs: Sequence[np.ndarray]) -> Outlines:
    """The outlines, with patches of odd colour in place of whatever lay on those."""
    if len(outlines) < _LEAST_GRAINS:
        return outlines
    scene = Scene(pixels, outlines)
    if is_bed(outlines, cut_by_frame(pixels, outlines)):
        found, wrong = bed_patches(scene), gaps(scene)
    else:
        found = [(patch, Kind.FOREIGN) for patch in _on_ground(scene, discs)]
        wrong = np.zeros(len(outlines), bool)
    patches, kinds = [patch for patch, _ in found], [kind for _, kind in found]
    kept = outlines[~(wrong | scene.covered_by(patches))]
    return Outlines.join([kept, scene.outlines_of(patches, kinds)])


def _on_ground(scene: Scene, discs: Sequence[np.ndarray]) -> list[Patch]:
    """Among spread grains: what is neither ground nor grain, and has no fitting outline."""
    outlines = scene.outlines
    trusted = _grain_like(np.median(scene.colours[scene.spots], axis=1)) | (outlines.score > _SURE)
    taken = np.zeros(scene.shape, np.uint8)
    for points in [*outlines.points[trusted], *(disc * scene.zoom for disc in discs)]:
        cv2.fillPoly(taken, [points.astype(np.int32)], 1)
    free = scene.sample_area(3 * scene.length) & (cv2.dilate(taken, np.ones((3, 3))) == 0)
    if not free.any():
        return []
    doubtful = np.zeros(scene.shape, np.int32)
    for row in np.flatnonzero(~trusted).tolist():
        cv2.fillPoly(doubtful, [outlines.points[row].astype(np.int32)], row + 1)
    among_grains = scene.sample_area(0.5 * scene.length)
    return [
        patch
        for mask in _off_ground(scene, free)
        for patch in scene.patches(opened(mask & free), _LEAST_AREA)
        if among_grains[patch.index].any() and _is_debris(patch, scene, doubtful[patch.index])
    ]


def _is_debris(patch: Patch, scene: Scene, owners: np.ndarray) -> bool:
    """`owners` has, for each of its pixels, the number of the outline there, or 0."""
    area = len(patch.points)
    straw = patch.length > max(1.3 * scene.length, 3.5 * patch.width)
    shares = np.bincount(owners, minlength=2)[1:] / area
    # Stained grains that touch make one patch, and keep their own outlines.
    if (shares.max() if straw else shares.sum()) > 0.65:
        return False
    return bool(
        area < _MOST_AREA * scene.width * scene.length
        and (patch.points > 1).all()
        and (patch.points < np.subtract(scene.shape[::-1], 2)).all()
        and patch.length < _MOST_LENGTH * scene.length
        and area > (0.45 if straw else 0.75) * cv2.contourArea(cv2.convexHull(patch.points))
        and (not _grain_like(patch.colour) or (straw and patch.width < 0.8 * scene.width))
    )


def _grain_like(colours: np.ndarray) -> np.ndarray:
    return np.asarray((abs(colours) < _GRAIN_LIKE).all(axis=-1))


def _off_ground(scene: Scene, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the pixels that are darker than the ground near them, and that differ otherwise."""
    step = max(1, round(scene.length / 1.5))
    coarse, bare = scene.colours[::step, ::step].copy(), free[::step, ::step] > 0
    coarse[~bare] = usual = np.median(coarse[bare] if bare.any() else coarse[0], axis=0)
    # The ground follows the light across the photo, but not the table beyond the tray.
    coarse[abs(coarse[..., 0] - usual[0]) > _DARKER] = usual
    ground = cv2.resize(cv2.medianBlur(cv2.medianBlur(coarse, 5), 5), scene.shape[::-1])
    level, redder, yellower = cv2.split(scene.colours - ground)
    ground_level = ground[..., 0] + scene.grain[0]
    # On a dark ground, a shadow is as black as a stone.
    dark = (level < -_DARKER) & (ground_level > _PALE_GROUND)
    tinted = (cv2.magnitude(redder, yellower) > _TINTED) & (ground_level + level > _TINT_SHOWS)
    return dark, (level > _BRIGHTER) | (tinted & (level > -_DARKER / 2))
