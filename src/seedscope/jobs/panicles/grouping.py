"""Which grains hang together: the panicles and detached branches in a photo."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines, fixed_point
from seedscope.jobs.panicles.plant import CELLS_PER_WIDTH, Plant
from seedscope.jobs.panicles.stem import with_cut_end
from seedscope.jobs.panicles.thin_stalks import thin_lines
from seedscope.measure.sampling import sample

MIN_GRAINS = 3
MAX_GRAINS = 1500
"""More in one piece are a sheaf or a crop, which cannot be traced."""

_STALK = 0.3  # From this probability, a cell is a stalk.
_FAINT_STALK = 0.15  # From this, it still joins the parts of a plant.
_LINE_AS_STALK = 0.5  # The probability given to a thin line that the detector missed.
_SURE_GRAIN = 0.5  # Of the detector's score.
_GAP_CELLS = 7  # Parts that come this close are one plant.
_MIN_STALK_AREA = 1.0  # In squared grain widths. Loose seeds that merely touch have none.


def find_plants(
    pixels: np.ndarray, outlines: Outlines, stalks: np.ndarray, *, plain_ground: bool = True
) -> list[Plant]:
    """The plants in a photo, from left to right. Stray grains belong to none."""
    size = np.array(pixels.shape[1::-1])
    on_stalk = _touch_stalks(outlines, stalks, stalks.shape[1] / size[0])
    if not on_stalk.any():
        return []
    width_px = float(np.median(outlines.ellipses.width[on_stalk]))
    cell_px = width_px / CELLS_PER_WIDTH
    stalk_map = _on_grid(stalks, size / cell_px)
    relative = outlines.ellipses.width / width_px
    grain_sized = np.flatnonzero((relative > 0.35) & (relative < 2.2) & _near_sure_grains(outlines))
    grain_at = np.full(stalk_map.shape, -1, np.int32)
    corners = fixed_point(outlines.points / cell_px)
    for row in grain_sized[outlines.visible[grain_sized].argsort()]:
        cv2.fillPoly(grain_at, [corners[row]], int(row), shift=4)

    detected = (grain_at >= 0) | (stalk_map > _FAINT_STALK)
    lines = np.zeros_like(stalk_map)
    if plain_ground:
        lines = _on_grid(thin_lines(pixels, outlines[on_stalk], width_px), size / cell_px)
        lines *= _touching(lines > 0, detected) & (grain_at < 0)
    with_lines = np.maximum(stalk_map, lines * np.float32(_LINE_AS_STALK))
    body = _bridged(detected | (lines > 0))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(body)
    x, y = np.clip(outlines.ellipses.centre // cell_px, 0, np.array(body.shape[::-1]) - 1).T
    part = labels[y.astype(int), x.astype(int)][grain_sized]
    plants = []
    for label in np.unique(part[part > 0]):
        rows = grain_sized[part == label]
        left, top, width, height = boxes[label, :4]
        window = np.s_[top : top + height, left : left + width]
        own = labels[window] == label
        stalk_area = (stalk_map[window][own] > _STALK).sum() / CELLS_PER_WIDTH**2
        if len(rows) < MIN_GRAINS or stalk_area < _MIN_STALK_AREA or on_stalk[rows].mean() < 0.15:
            continue
        renumbered = np.full(len(outlines) + 1, -1)
        renumbered[rows] = np.arange(len(rows))
        origin = np.array([left, top]) * cell_px
        maps = own, np.where(own, renumbered[grain_at[window]], -1), with_lines[window] * own
        plant = Plant(rows, outlines[rows], width_px, origin, *maps)
        plant = with_cut_end(plant) if len(rows) <= MAX_GRAINS else plant
        plants += [plant] if len(plant.rows) >= MIN_GRAINS else []
    largest = max(plants, key=lambda plant: len(plant.rows), default=None)
    plants = [plant for plant in plants if largest and not _is_clutter(plant, largest, size)]
    return sorted(plants, key=lambda plant: plant.grains.ellipses.centre[:, 0].mean())


def _is_clutter(plant: Plant, largest: Plant, size: np.ndarray) -> bool:
    """Whether a small group is a mark on the table, or the tip of a panicle outside the frame.

    To be a branch, its grains must score well, have the largest plant's size, and lie in view.
    """
    if len(plant.rows) > len(largest.rows) / 4:
        return False
    own, usual = (np.median(p.grains.ellipses.axes, axis=0) for p in (plant, largest))
    cells = plant.centres_px(plant.body)
    return bool(
        np.median(plant.grains.score) < min(0.6, 0.85 * np.median(largest.grains.score))
        or np.abs(np.log(own / usual)).max() > 0.45
        or np.minimum(cells, size - cells).min() < plant.grain_width_px / 2
    )


def _near_sure_grains(outlines: Outlines) -> np.ndarray:
    """A mask. A doubtful grain far from any sure one is a node, a kink or the stem's cut end."""
    ellipses, sure = outlines.ellipses, outlines.score > _SURE_GRAIN
    gaps = KDTree(ellipses.centre[sure]).query(ellipses.centre)[0]
    return gaps < 3 * np.median(ellipses.length)


def _touching(mask: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The parts of a mask that overlap another."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    return mask & np.take(np.bincount(parts[other], minlength=count) > 0, parts.astype(np.intp))


def _touch_stalks(outlines: Outlines, stalks: np.ndarray, zoom: float) -> np.ndarray:
    centre = outlines.ellipses.centre[:, None]
    ring = (centre + 1.2 * (outlines.points - centre)) * zoom
    return sample(stalks, ring[..., 0], ring[..., 1]).max(axis=1) > 255 * _STALK


def _on_grid(stalks: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The highest probability in each cell, since averaging would fade thin stalks."""
    side = max(1, round(stalks.shape[1] / size[0]))
    widened = cv2.dilate(stalks, np.ones((side, side), np.uint8))
    return cv2.resize(widened, np.maximum(np.rint(size), 1).astype(int).tolist()) / np.float32(255)


def _bridged(mask: np.ndarray) -> np.ndarray:
    """The mask as uint8, with a line across the narrowest gap between parts that nearly touch."""
    body = mask.astype(np.uint8)
    parts = cv2.connectedComponents(body)[1][mask]
    cells = np.argwhere(mask)[:, ::-1]
    if not len(cells):
        return body
    _, closest = cv2.distanceTransformWithLabels(
        1 - body, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    closest -= 1
    owner = parts[closest]
    # Where the closest part changes from one cell to the next, two parts face each other.
    sides = [(np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:])]
    borders = [(a, b, owner[a] != owner[b]) for a, b in sides]
    ends = np.hstack([[closest[a][border], closest[b][border]] for a, b, border in borders]).T
    gaps = np.linalg.norm(cells[ends[:, 0]] - cells[ends[:, 1]], axis=1)
    ends = ends[gaps <= _GAP_CELLS][gaps[gaps <= _GAP_CELLS].argsort()]
    _, narrowest = np.unique(np.sort(parts[ends], axis=1), axis=0, return_index=True)
    for start, end in cells[ends[narrowest]].tolist():
        cv2.line(body, start, end, 1, 2)
    return body
