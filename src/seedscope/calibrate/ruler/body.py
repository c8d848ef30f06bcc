"""How far a ruler reaches round its ticks, in millimetres of the plane that they give."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import minimum_filter1d

from seedscope.calibrate.plane import Plane
from seedscope.calibrate.ruler.graduation import Reading
from seedscope.calibrate.ruler.ticks import to_xy
from seedscope.calibrate.scale import Box, Source
from seedscope.measure.sampling import sample

_MAX_WIDTH_MM = 45
_PRINTED_WIDTH_MM = 12
"""What ticks and numerals take up, for a ruler whose far edge does not show."""
_HALF_TICK_MM = 2.5
_END_MM = 16
"""From the last station to the end of a ruler, where that does not show."""
_EDGE_LEVELS = 14


def far_edge_rows(plane: Plane, reading: Reading, others: list[Reading]) -> list[Reading]:
    """Those of the other rows that run along the far edge of the same ruler."""
    depths = [reading.side * _on_plane(plane, other)[:, 1] for other in others]
    return [
        other
        for other, depth in zip(others, depths, strict=True)
        if np.ptp(depth) < 4 and 2 * _HALF_TICK_MM < depth.mean() < _MAX_WIDTH_MM
    ]


def locate_body(pixels: np.ndarray, plane: Plane, reading: Reading, far_rows: list[Reading]) -> Box:
    """The ruler reaches as far as its ground keeps its colour, and over its far edge's ticks."""

    def ground(x_mm: np.ndarray, y_mm: np.ndarray, axis: int) -> np.ndarray:
        return np.quantile(
            _rectified(pixels, plane, x_mm, y_mm), 0.8 if reading.dark else 0.2, axis
        )

    first, last = reading.row.number[[0, -1]] * reading.tick_mm
    reach = np.arange(3 * max(reading.tick_mm, 1), _MAX_WIDTH_MM, 0.25)
    rows = ground(np.linspace(first, last, 199), reading.side * reach, axis=1)
    colour = np.median(rows[:8], axis=0)
    edges = reach[8:][np.abs(rows[8:] - colour).max(axis=1) > _EDGE_LEVELS]
    width = edges[0] + 0.5 if len(edges) else _PRINTED_WIDTH_MM
    for row in far_rows:
        width = max(width, np.abs(_on_plane(plane, row)[:, 1]).max() + _HALF_TICK_MM)

    across = reading.side * np.linspace(0, width - 1, 30)
    beyond = np.arange(0, _END_MM * (3 if len(edges) else 1), 0.5)
    overhangs = []
    for x_mm in (first - beyond, last + beyond):
        columns = ground(x_mm, across, axis=0)
        change = np.abs(columns - np.median(columns[:8], axis=0)).max(axis=1)
        # Ticks and numerals are narrow, and beyond the end the ground goes on.
        ends = beyond[minimum_filter1d(change, 9, origin=-4) > 2 * _EDGE_LEVELS]
        overhangs.append(ends[0] + 0.5 if len(ends) else _END_MM * (2 if len(edges) else 1))
    top = -_HALF_TICK_MM if reading.side > 0 else -width
    return Box(first - overhangs[0], top, last - first + sum(overhangs), width + _HALF_TICK_MM)


def print_sharpness(pixels: np.ndarray, plane: Plane, body: Box) -> float:
    """How well the ruler's ends, and the lines beyond its ticks, run straight across the plane."""
    far = max(body.top, body.top + body.height, key=abs)
    x_mm = np.arange(body.left - 6, body.left + body.width + 6, 0.1)
    y_mm = np.sign(far) * np.linspace(6, max(abs(far) - 1, 7), 40)
    profile = _rectified(pixels, plane, x_mm, y_mm).mean(axis=(0, 2))
    return float(np.linalg.norm(np.diff(profile), 4)) + 1e-6


def tick_lean(plane: Plane, rows: list[Reading]) -> float:
    """The median angle in radians between the rows' ticks and the plane's y axis."""
    ticks = np.vstack([_on_plane(plane, row, depth=1) - _on_plane(plane, row) for row in rows])
    return float(np.median(np.abs(ticks[:, 0] / ticks[:, 1]))) + 1e-4


def _on_plane(plane: Plane, reading: Reading, depth: float = 0) -> np.ndarray:
    """(N, 2) millimetres of a row's stations, or of points `depth` pitches along the ticks."""
    points = (reading.row.point + 1j * depth * reading.row.step) * reading.reduction
    return plane.scale(Source.RULER).to_mm(to_xy(points))


def _rectified(pixels: np.ndarray, plane: Plane, x_mm: np.ndarray, y_mm: np.ndarray) -> np.ndarray:
    grid = plane.to_px(np.stack(np.meshgrid(x_mm, y_mm), axis=2))
    return sample(pixels, grid[..., 0], grid[..., 1])
