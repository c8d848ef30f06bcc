"""From boxes to outlines. Boxes are rows of left, top, right and bottom."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.outlines import POINTS, resample, unit_circle

_SIDE = 40
"""Each box is looked at as a square of this many pixels, with a rim round it."""
_RIM = 4
_X, _Y = (np.mgrid[: _SIDE + 2 * _RIM, : _SIDE + 2 * _RIM][::-1] + 0.5 - _RIM) / (_SIDE / 2) - 1
_LEANS = np.sin(np.linspace(-1.3, 1.3, 27))
_RADII = np.stack([np.sqrt((_X**2 + _Y**2 - 2 * r * _X * _Y) / (1 - r**2)) for r in _LEANS])
"""The ellipses that touch all four sides of a square differ only in how far they lean."""
_INSIDE = (_RADII < 1).reshape(len(_LEANS), -1).astype(np.float32)
_MIDDLE = np.hypot(_X, _Y) < 0.25
_OUTSIDE = np.maximum(abs(_X), abs(_Y)) > 1


def boxes_of(points: np.ndarray) -> np.ndarray:
    """(N, 4) boxes round (N, K, 2) outlines."""
    return np.concatenate([points.min(axis=1), points.max(axis=1)], axis=1)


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
        outline[:] = resample(_trace(cv2.GaussianBlur(crop, (3, 3), 0)) * step + origin)
    return outlines


def _trace(crop: np.ndarray) -> np.ndarray:
    # Along the line from the ground's colour to the seed's, any seed is the brighter one.
    contrast = crop[_MIDDLE].mean(axis=0) - crop[_OUTSIDE].mean(axis=0)
    grey = np.zeros(_X.shape, np.uint8)
    cv2.normalize(crop @ contrast, grey, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    seed = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1] > 0
    # Neighbours reach into the box's corners. The best ellipse holds much seed and little ground.
    best = (_INSIDE @ np.where(seed, 1, -4).ravel().astype(np.float32)).argmax()
    mask = seed & (_RADII[best] < 1.2) & ~_OUTSIDE
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is not None and cv2.contourArea(contour) > 0.7 * _INSIDE[best].sum():
        # Contours run through the centres of the edge pixels, half a pixel inside the edge.
        points = contour[:, 0] + 0.5
        outward = points - points.mean(axis=0)
        return points + 0.5 * outward / np.maximum(np.hypot(*outward.T), 1)[:, None]
    # A mottled seed falls apart under one threshold.
    lean = _LEANS[best] if seed[_MIDDLE].mean() > 0.8 else 0
    ellipse = unit_circle() @ np.linalg.cholesky([[1, lean], [lean, 1]]).T
    return (ellipse + 1) * (_SIDE / 2) + _RIM
