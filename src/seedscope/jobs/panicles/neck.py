"""A panicle's neck: the lowest node above the cut end of its stem."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from seedscope.jobs.panicles.curves import directions, evenly, nearest, smooth
from seedscope.jobs.panicles.plant import Plant
from seedscope.measure.sampling import sample

_PARTED = 1.3  # In grain widths: this far from the stem, a path has left it.
_ROWS = 10  # Cross-sections of the stem for each grain width of its length.
_ACROSS = np.linspace(-1.8, 1.8, 73)  # Where each is sampled, in grain widths from the middle.
_SWELLING = 0.13  # By this share a node is wider than the stem on both sides.
_PALLOR = 0.09  # By this share it is less saturated.
_FORK = 1.25  # This many times the stem's width is surely a fork.
_PLAIN = 1.07  # Up to this, it is still the plain stem.


def first_parting(route: np.ndarray, paths: list[np.ndarray], width_px: float) -> np.ndarray:
    """The lowest point of the route from which the way to some grain stands off."""
    # Paths share most of their cells.
    cells, rows = np.unique(np.concatenate(paths) @ [1, 1j], return_inverse=True)
    distances, nearest_rows = KDTree(route).query(np.column_stack([cells.real, cells.imag]))
    partings = [
        nearest_rows[own[distances[own] > _PARTED * width_px][:1]]
        for own in np.split(rows, np.cumsum([len(path) for path in paths[:-1]]))
    ]
    return route[np.concatenate(partings).min(initial=len(route) - 1)]


def find_neck(
    pixels: np.ndarray,
    plant: Plant,
    route: np.ndarray,
    parting: np.ndarray,
    fork: np.ndarray | None,
) -> np.ndarray:
    """The neck's (x, y) on a `route` from the cut end, which is a single stem up to `parting`.

    The lowest branch often lies flat against the rachis for centimetres, so the first fork in
    the outline is too high. The node itself shows in the photo, as a slightly swollen, pale ring.
    Where none shows on a spread panicle, it is the `fork` at which its first branch leaves.
    """
    width_px = plant.grain_width_px
    stem = evenly(smooth(route, width_px), width_px / _ROWS)
    # A doubtful grain on the stem may be a stretch of the stem itself.
    reached = plant.lookup(np.append(plant.grains.score > 0.6, False)[plant.grain_at], stem)
    reached[: _ROWS // 2] = False
    reached[nearest(stem, parting)] = True
    bare = min(int(reached.argmax()) + _ROWS, len(stem))
    if bare < 3 * _ROWS:
        return stem[0]
    # The stalk map may stop short of the cut end.
    below = stem[0] - np.arange(3 * _ROWS, 0, -1)[:, None] * (stem[_ROWS] - stem[0]) / _ROWS
    stem = np.vstack([below, stem[:bare]])
    width, pallor = _cross_sections(pixels, stem, width_px)
    off_stem = np.flatnonzero(width[: 4 * _ROWS] < 0.5 * np.median(width[3 * _ROWS : 5 * _ROWS]))
    end = off_stem[-1] + 1 if len(off_stem) else 0
    if (row := _lowest_node(width[end:], pallor[end:])) is not None:
        return stem[end + row]
    return stem[end] if fork is None else fork


def _points_across(path: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    normals = directions(path)[:, ::-1] * (-1, 1)
    return path[:, None] + normals[:, None] * offsets[:, None]


def _cross_sections(
    pixels: np.ndarray, stem: np.ndarray, width_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """At each point, how wide the stalks are, and how near to grey in their middle."""
    points = _points_across(stem, _ACROSS * width_px)
    sampled = sample(pixels, points[..., 0], points[..., 1])
    strip = cv2.GaussianBlur(sampled.astype(np.float32), (3, 3), 0.7)
    ground = np.median(strip[:, np.abs(_ACROSS) > 1], axis=1, keepdims=True)
    relative = strip - cv2.blur(ground, (1, _ROWS + 1))
    middle = relative[3 * _ROWS :, np.abs(_ACROSS) < 0.4]
    strongest = np.linalg.norm(middle, axis=2).argmax(axis=1)
    colour = np.median(middle[np.arange(len(middle)), strongest], axis=0)
    # Along the stalk's own colour, its shadow on a plain ground counts for little.
    contrast = relative @ colour / max(colour @ colour, 1)
    cover = np.clip((contrast - 0.25) / 0.25, 0, 1) * (np.abs(_ACROSS) < 1.2) + 1e-4
    inner = cv2.blur(cover, (7, 1)) ** 4
    inside = (strip * inner[..., None]).sum(axis=1) / inner.sum(axis=1, keepdims=True)
    # The offset keeps the noise in a dark silhouette from passing for colour.
    return cover.sum(axis=1), (inside.min(axis=1) + 30) / (inside.max(axis=1) + 30)


def _lowest_node(width: np.ndarray, pallor: np.ndarray) -> int | None:
    """The row of the first node or fork, counted from the cut end."""
    width_below, width_above = _surroundings(width)
    swollen = width / np.maximum(width_below, width_above) - 1
    paler = pallor - np.maximum(*_surroundings(pallor))
    node_score = np.maximum(swollen, 0) / _SWELLING + np.maximum(paler, 0) / _PALLOR
    node_score[: _ROWS // 2 + 1] = 0  # the cut itself may be crushed and pale
    # A slanting cut widens too, so forks are looked for above it.
    start = 2 * _ROWS
    widening = width[start:] / np.minimum.accumulate(width_below[start:])
    forks = np.flatnonzero(widening > _FORK)
    fork = start + forks[0] if len(forks) else len(width)
    # A node must stand out from the roughness of the stem below it.
    roughness = np.pad(np.maximum.accumulate(node_score), (_ROWS // 2, 0))[:fork]
    threshold = np.maximum(1.5 * roughness, max(1, 0.5 * node_score[:fork].max()))
    if len(nodes := np.flatnonzero(node_score[:fork] > threshold)):
        return int(nodes[0] + node_score[nodes[0] :][: _ROWS // 2].argmax())
    if not len(forks):
        return None
    plain = start + np.flatnonzero(widening[: forks[0]] < _PLAIN).max(initial=-start)
    faint = np.where(node_score[:fork] > 1.5 * roughness, node_score[:fork], 0)[: plain + 1]
    near = max(plain - 6 * _ROWS, 0)
    return int(near + faint[near:].argmax() if faint[near:].max() > 0.5 else plain)


def _surroundings(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the usual value a little below it and a little above."""
    skip, span = 3, _ROWS
    padded = np.pad(values, skip + span, "reflect")
    usual = np.median(sliding_window_view(padded, span + 1), axis=1)
    return usual[: len(values)], usual[-len(values) :]
