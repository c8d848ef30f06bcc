"""From boxes to outlines. Boxes are rows of left, top, right and bottom."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from seedscope.core.outlines import POINTS, resample, unit_circle

_SIDE = 40
"""Each box is looked at as a square of this many pixels, with a rim round it."""
_RIM = 7
_X, _Y = (np.mgrid[: _SIDE + 2 * _RIM, : _SIDE + 2 * _RIM][::-1] + 0.5 - _RIM) / (_SIDE / 2) - 1
_MIDDLE = np.hypot(_X, _Y) < 0.4
_OUTSIDE = np.maximum(abs(_X), abs(_Y)) > 1.1
_ELLIPSES = np.array(
    [
        unit_circle() @ np.linalg.cholesky([[1, lean], [lean, 1]]).T
        for lean in np.sin(np.linspace(-1.3, 1.3, 27))
    ]
)
"""The ellipses that touch all four sides of a square differ only in how far they lean."""
_RADII = np.linspace(0.6, 1.3, 15)
_RAYS = ((_ELLIPSES[:, :, None] * _RADII[:, None] + 1) * (_SIDE / 2) + _RIM).astype(int)
"""(ellipses, POINTS, radii, 2) pixels across the edge of each."""
_FIT = np.select([_RADII < 0.96, _RADII > 1.04], [1 / 8, -0.5 / 6])
"""A good ellipse has seed inside its edge, and where no neighbour lies, ground outside."""
_HUE_FIRST = (np.eye(3) - 0.7 / 3).astype(np.float32)
"""Weakens differences of brightness, such as shadows."""


def same_boxes(first: np.ndarray, second: np.ndarray, least_overlap: float) -> np.ndarray:
    """(2, pairs) rows of both, paired one to one from the best intersection over union down."""
    centres = [(boxes[:, :2] + boxes[:, 2:]) / 2 for boxes in (first, second)]
    near = KDTree(centres[1]).query_ball_point(centres[0], np.hypot(*_sides(first).T))
    rows = np.array([(i, j) for i, js in enumerate(near) for j in js], int).reshape(-1, 2)
    one, other = first[rows[:, 0]], second[rows[:, 1]]
    shared = np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])
    shared = shared.clip(0).prod(axis=1)
    overlap = shared / (_sides(one).prod(axis=1) + _sides(other).prod(axis=1) - shared)
    enough = overlap >= least_overlap
    return one_to_one(rows[enough][np.argsort(-overlap[enough])].tolist()).T


def one_to_one(candidates: Iterable[Sequence[int]]) -> np.ndarray:
    """(pairs, 2): each of the pairs in turn, unless an earlier one took either of its members."""
    partner: dict[int, int] = {}
    taken: set[int] = set()
    for first, second in candidates:
        if first not in partner and second not in taken:
            partner[first] = second
            taken.add(second)
    return np.array(list(partner.items()), int).reshape(-1, 2)


def _sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2:] - boxes[:, :2]


def outlines_in_boxes(pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(N, POINTS, 2): the object in the middle of each box, by Otsu's threshold."""
    outlines = np.empty((len(boxes), POINTS, 2), np.float32)
    for outline, box in zip(outlines, boxes, strict=True):
        step = (box[2:] - box[:2]) / _SIDE
        origin = box[:2] - _RIM * step
        to_photo = np.column_stack([np.diag(step), origin + step / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(pixels, to_photo, _X.shape, None, flags, cv2.BORDER_REPLICATE)
        edge = _trace(_seed_mask(cv2.GaussianBlur(crop, (3, 3), 0)))
        outline[:] = resample(box[:2] + (edge + 1) / 2 * _sides(box[None]))
    return outlines


def _seed_mask(crop: np.ndarray) -> np.ndarray:
    """Where the colour is unlike the ground's, be it lighter or darker."""
    colours = cv2.transform(crop.astype(np.float32), _HUE_FIRST)
    rim = colours[_OUTSIDE][::3]
    # Neighbours fill much of the rim, and look like the seed.
    unlike = np.linalg.norm(rim - np.median(colours[_MIDDLE], axis=0), axis=1)
    ground = np.median(rim[unlike >= 0.5 * np.quantile(unlike, 0.8)], axis=0)
    distance = np.linalg.norm(colours - ground, axis=2)
    # Capped, or the threshold would part a highlight from the rest of the seed.
    cap = max(float(np.median(distance[_MIDDLE])), 1)
    grey = (np.minimum(distance / cap, 1) * 255).astype(np.uint8)
    return cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]


def _trace(mask: np.ndarray) -> np.ndarray:
    """The mask's edge near the ellipse that fits it best, with the box from -1 to 1."""
    rays = mask[_RAYS[..., 1], _RAYS[..., 0]]
    best = (rays.mean(axis=1) @ _FIT).argmax()
    steps = rays[best].sum(axis=1)
    radius = _RADII[0] + (steps - 0.5) * (_RADII[1] - _RADII[0])
    # A ray that runs on into a neighbour, or finds no seed, stays on the ellipse.
    radius[(steps == 0) | (steps >= len(_RADII) - 1)] = 1
    return (_ELLIPSES[best] * uniform_filter1d(radius, 5, mode="wrap")[:, None]).clip(-1, 1)
