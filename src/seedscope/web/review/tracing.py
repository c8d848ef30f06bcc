"""Outlines from a person's gestures: a click, a drag, a cut, or a choice of pieces to join."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.errors import SeedscopeError
from seedscope.core.outlines import Outlines, resample, unit_circle
from seedscope.measure.edges import snap

_WINDOW_PX = 160
"""Side of the resized window in which a seed is traced."""
_LEAST_CONTRAST = 12
"""Between a seed and its ground, in 8-bit Lab."""
_OUTSIZED = 2.5
"""Times the length of the long seeds. Beyond it, a click has found a stain, shadow or coin."""
_SHADOW = 0.7
"""Lightness of the ground in a seed's shadow, which must not pass for part of the seed."""
_MASK_PX = 400
"""Longer side of the mask on which outlines are cut and joined."""


def trace(pixels: np.ndarray, known: Outlines, click: np.ndarray) -> Outlines:
    """What stands out from the ground at the click, less the known seeds, snapped to its edge."""
    height, width = pixels.shape[:2]
    typical = np.median(known.ellipses.length) if len(known) else max(height, width) / 50
    for reach in typical * np.array([1.25, 2.5, 5, 10]):
        zoom = _WINDOW_PX / (2 * reach)
        patch = _patch(pixels, known, click - reach, zoom)
        if patch is not None:
            seed = snap(pixels, Outlines.from_polygons([patch / zoom + click - reach]))
            if not len(known) or not _is_outsized(seed, known):
                return seed
    raise SeedscopeError("No seed stands out here. Drag from one of its ends to the other instead.")


def from_ends(pixels: np.ndarray, known: Outlines, ends: np.ndarray) -> Outlines:
    """A seed as slender as the known ones, between two points, snapped to its edge."""
    along = (ends[1] - ends[0]) / 2
    slenderness = np.median(known.ellipses.width / known.ellipses.length) if len(known) else 0.5
    across = np.array([-along[1], along[0]]) * slenderness
    ellipse = ends.mean(axis=0) + unit_circle() @ np.array([along, across])
    seed = snap(pixels, Outlines.from_polygons([ellipse]))
    # A seed of a usual size may be faint or half covered, so there the person's word is enough.
    if _is_outsized(seed, known) and _edge_contrast(pixels, seed) < _LEAST_CONTRAST:
        raise SeedscopeError("No seed of that size stands out here. Drag along one seed alone.")
    return seed


def crossed_by(outlines: Outlines, ends: np.ndarray) -> list[int]:
    """The outline in which a stroke runs longest, if any."""
    steps = np.linspace(ends[0], ends[1], 50)
    reach = outlines.ellipses.length + np.hypot(*(ends[1] - ends[0]))
    near = np.flatnonzero(np.hypot(*(outlines.ellipses.centre - ends[0]).T) < reach)
    inside = [
        sum(cv2.pointPolygonTest(outlines.points[row], step, False) > 0 for step in steps)
        for row in near
    ]
    return [int(near[np.argmax(inside)])] if any(inside) else []


def split(outline: Outlines, ends: np.ndarray) -> Outlines:
    """The two sides of the straight line through the ends."""
    mask, origin, zoom = _mask(outline)
    y, x = np.indices(mask.shape) + 0.5
    (x0, y0), (x1, y1) = (ends - origin) * zoom
    left = (x - x0) * (y1 - y0) > (y - y0) * (x1 - x0)
    halves = [mask * left, mask * ~left]
    if min(half.sum() for half in halves) < 0.03 * mask.sum():
        raise SeedscopeError("That cut leaves only a sliver. Draw it right across the outline.")
    return Outlines.from_polygons([_contour(half) / zoom + origin for half in halves])


def merge(pieces: Outlines) -> Outlines:
    """One outline round the pieces, with the gaps and notches between them filled."""
    mask, origin, zoom = _mask(pieces)
    radius = np.median(pieces.ellipses.width) * zoom
    margin = int(radius) + 2
    # A closing by distances, whose cost does not grow with the radius.
    outside = np.pad(1 - mask, margin, constant_values=1)
    grown = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= radius
    depth = cv2.distanceTransform(grown.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    closed = (depth > radius)[margin:-margin, margin:-margin].astype(np.uint8) | mask
    if cv2.connectedComponents(closed)[0] > 2:
        raise SeedscopeError("These lie too far apart to be one seed.")
    return Outlines.from_polygons([_contour(closed) / zoom + origin])


def _is_outsized(seed: Outlines, known: Outlines) -> bool:
    """Whether it is far longer than nearly all the known seeds. With none known, any seed is."""
    usual = np.quantile(known.ellipses.length, 0.95) if len(known) else 0
    return bool(seed.ellipses.length[0] > _OUTSIZED * usual)


def _edge_contrast(pixels: np.ndarray, seed: Outlines) -> float:
    """How much the colour inside the outline differs from that round it, in 8-bit Lab."""
    centre = seed.ellipses.centre[0]
    rings = centre + np.array([0.7, 1.3])[:, None, None] * (seed.points[0] - centre)
    x, y = np.clip(rings, 0, np.array(pixels.shape[1::-1]) - 1).astype(int).transpose(2, 0, 1)
    inner, outer = cv2.cvtColor(pixels[y, x], cv2.COLOR_RGB2Lab).astype(float)
    return float(np.linalg.norm(np.median(inner - outer, axis=0)))


def _patch(
    pixels: np.ndarray, known: Outlines, origin: np.ndarray, zoom: float
) -> np.ndarray | None:
    """The polygon of the patch in the window's middle, unless it runs out of the window."""
    shift = (0.5 - origin) * zoom - 0.5
    matrix = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]])
    size, middle = (_WINDOW_PX, _WINDOW_PX), _WINDOW_PX // 2
    window = cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    lab = cv2.GaussianBlur(cv2.cvtColor(window, cv2.COLOR_RGB2Lab).astype(np.float32), (0, 0), 1.2)
    corners = np.array([[0, 0], pixels.shape[1::-1]])
    left, top, right, bottom = np.clip((corners - origin) * zoom, 0, None).round().astype(int).flat
    free = np.zeros(size, bool)
    free[top:bottom, left:right] = True
    free &= _fill(known.moved(zoom, -origin * zoom), size) == 0
    if not free[middle, middle]:
        return None

    at_click = (slice(middle - 3, middle + 4),) * 2
    seed = np.median(lab[at_click], axis=(0, 1))
    to_seed = np.linalg.norm(lab - seed, axis=2)
    ground = np.median(lab[free & (to_seed >= np.median(to_seed[free]))], axis=0)
    if np.linalg.norm(seed - ground) < _LEAST_CONTRAST:
        return None
    off = lab - ground
    coloured = np.linalg.norm(seed[1:] - ground[1:]) > _LEAST_CONTRAST / 2
    if coloured or seed[0] < _SHADOW * ground[0] - _LEAST_CONTRAST:
        off[..., 0] -= np.clip(off[..., 0], (_SHADOW - 1) * ground[0], 0)
    contrast = np.linalg.norm(off, axis=2)
    # The opening cuts the threads that run along known neighbours' edges.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    # The lower share takes in a seed's dim end, and the higher one copes with a mottled ground.
    for share in (0.3, 0.5):
        like_seed = (contrast > share * np.median(contrast[at_click])) & free
        opened = cv2.morphologyEx(like_seed.astype(np.uint8), cv2.MORPH_OPEN, disc)
        patches = cv2.connectedComponents(opened, connectivity=4)[1]
        patch = (patches == patches[middle, middle]) & (opened > 0)
        if patch.any() and not patch[[0, -1]].any() and not patch[:, [0, -1]].any():
            return _contour(patch.astype(np.uint8))
    return None


def _mask(outlines: Outlines) -> tuple[np.ndarray, np.ndarray, float]:
    origin = outlines.points.min(axis=(0, 1))
    extent = outlines.points.max(axis=(0, 1)) - origin
    zoom = _MASK_PX / float(extent.max())
    width, height = (extent * zoom).astype(int) + 1
    return _fill(outlines.moved(zoom, -origin * zoom), (height, width)), origin, zoom


def _fill(outlines: Outlines, shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    low, high = outlines.points.min(axis=1), outlines.points.max(axis=1)
    for polygon in outlines.points[((high > 0) & (low < shape[::-1])).all(axis=1)]:
        cv2.fillPoly(mask, [np.floor(polygon).astype(np.int32)], 1)
    return mask


def _contour(mask: np.ndarray) -> np.ndarray:
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return resample(max(contours, key=cv2.contourArea)[:, 0] + 0.5)
