"""In a full bed, white kernel and straw show as patches of another colour than the grain."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Kind
from seedscope.jobs.grade.patches import Patch, Scene, opened

_SHADE, _GAP = 0.75, 1.2
"""Log levels below the grain at which a colour can no longer be told, and nothing shows at all."""
_SURE_STONE = 0.8
_ODD_SD, _LEAST_SD = 3.3, 0.016
_LEAST_AREA, _GROUND_AREA = 0.035, 3
_MOST_ODD_SHARE, _MOST_PATCHES = 0.2, 1000
_WHITE = 0.4
"""Less yellow than the grain."""


def bed_patches(scene: Scene) -> list[tuple[Patch, Kind]]:
    colours = scene.colours
    spread = np.maximum(1.48 * np.median(abs(colours[scene.spots]), axis=(0, 1)), _LEAST_SD)
    far = np.hypot(colours[..., 1] / spread[1], colours[..., 2] / spread[2]) > _ODD_SD
    bed = scene.sample_area(0)
    odd = opened(far & (colours[..., 0] > -_SHADE)) & bed
    if odd.sum() > _MOST_ODD_SHARE * bed.sum():
        return []
    patches = _joined(_separate(scene, odd), scene.width, scene.length)
    kinds = [_kind(patch, scene.width, scene.length) for patch in patches]
    return [(patch, kind) for patch, kind in zip(patches, kinds, strict=True) if kind is not None]


def gaps(scene: Scene) -> np.ndarray:
    """Mask of the outlines that are dark holes between grains."""
    level = np.quantile(scene.colours[scene.spots][..., 0], 0.3, axis=1)
    stone = (scene.outlines.kind == Kind.FOREIGN) & (scene.outlines.score > _SURE_STONE)
    return (level < -_GAP) & ~stone


def _separate(scene: Scene, odd: np.ndarray) -> list[Patch]:
    """The connected patches, but for those with the colour of the ground."""
    patches, rest = [], odd.copy()
    for patch in scene.patches(odd, _LEAST_AREA):
        if patch.width < scene.width and patch.length > scene.length:
            patches.append(patch)
            rest[patch.index] = 0
    # What is not plainly one straw may be a kernel that touches something else.
    white = _is_white(scene.colours)
    patches += scene.patches(rest & white, _LEAST_AREA)
    patches += scene.patches(opened(rest & ~white), _LEAST_AREA)
    large = _GROUND_AREA * scene.width * scene.length
    for ground in [p for p in patches if min(p.width**2, len(p.points)) > large]:
        patches = [patch for patch in patches if not _alike(patch, ground)]
    return sorted(patches, key=lambda patch: -len(patch.points))[:_MOST_PATCHES]


def _alike(one: Patch, other: Patch) -> bool:
    return bool(np.linalg.norm((one.colour - other.colour) * (0.3, 2, 1)) < 0.17)


def _joined(patches: list[Patch], width: float, length: float) -> list[Patch]:
    """Parts of one straw or kernel that show on both sides of a grain become one patch."""
    centres = np.array([patch.points.mean(axis=0) for patch in patches]).reshape(-1, 2)
    near = KDTree(centres).query_pairs(2 * length, output_type="ndarray")
    distance = np.linalg.norm(centres[near[:, 0]] - centres[near[:, 1]], axis=1)
    owner, merged = np.arange(len(patches)), dict(enumerate(patches))
    for pair in near[distance.argsort()]:
        first, second = owner[pair]
        one, other = merged[first], merged[second]
        if first == second or not _alike(one, other):
            continue
        both = one + other
        if _is_white(both.colour) and max(one.length, other.length) < 0.7 * length:
            fits = both.length < 0.6 * length and both.width < width
        else:
            in_line = both.width < min(width, max(one.width, other.width) + 0.3 * width)
            fits = in_line and both.length - one.length - other.length < 0.8 * length
        if fits:
            merged[first] = both
            del merged[second]
            owner[owner == second] = first
    return list(merged.values())


def _is_white(colours: np.ndarray) -> np.ndarray:
    return (colours[..., 2] < -_WHITE) & (colours[..., 0] > 0)


def _kind(patch: Patch, width: float, length: float) -> Kind | None:
    across, along = patch.width, patch.length
    if _is_white(patch.colour) and (along < length or along < 2.5 * across):
        return Kind.BROKEN if across < 2.5 * width else None
    # A patch with a grain's length and width is a green or stained grain.
    slender = along > 1.3 * length or (along > 0.6 * length and across < 0.9 * width)
    return Kind.FOREIGN if slender and along > 2.5 * across else None
