"""Fit the plane to a row of ticks, or to the grid of millimetre paper.

On the plane, x runs along the row, and y is 0 in the middle of its ticks.
"""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.calibrate.plane import Camera, Lines, Plane, fit_plane
from seedscope.calibrate.ruler.graduation import Reading
from seedscope.calibrate.ruler.ticks import MIN_STATIONS, follow, settle, to_xy
from seedscope.calibrate.scale import Box, project

_GRID_COLUMNS = 7
_MIN_GRID_TICKS = 20
_MIN_ERROR_PX = 0.05
_MIN_LEAN_ERROR_PX = 0.008
"""Of a tick's direction, over one pitch of its length."""
_RULER_DISTORTION = 0.002
_GRID_DISTORTION = 0.02
"""A grid measures both directions, so it needs little help from the model of a camera."""


def fit_ruler(reading: Reading, camera: Camera, *, level_across: bool) -> Plane:
    """The plane from the ticks' places and, unless `level_across`, from how they fan out."""
    row = reading.row
    point, step = row.point * reading.reduction, row.step
    direction = (point[-1] - point[0]) / abs(point[-1] - point[0])
    straightened = (point - point[0]) / direction
    along_error, along_fits = _scatter(row.number, straightened.real, 3)
    across_error, across_fits = _scatter(row.number, straightened.imag, 2)
    lean_error, lean_fits = _scatter(row.number, np.angle(step / direction), 1)
    kept = along_fits & across_fits & lean_fits
    kept |= kept.sum() < MIN_STATIONS
    along_error, across_error = max(along_error, _MIN_ERROR_PX), max(across_error, _MIN_ERROR_PX)
    # A point on either side of the row carries each tick's direction into the fit.
    lean_error = max(lean_error, _MIN_LEAN_ERROR_PX / float(np.abs(step).mean()))
    lever = 0.0 if level_across else along_error / lean_error
    mm = row.number[kept] * reading.tick_mm
    lines = [
        Lines(to_xy(point + side * lever * step / np.abs(step))[kept], 0, mm, 2 * along_error)
        for side in (1j, -1j)
    ]
    lines.append(Lines(to_xy(point[kept]), 1, 0.0, 2 * across_error))
    return fit_plane(lines, _rough(reading), camera, _RULER_DISTORTION, level_across=level_across)


def fit_paper(reading: Reading, camera: Camera) -> tuple[Plane, np.ndarray] | None:
    """The plane from the crossings of the grid, and (4, 2) pixels round those crossings.

    None for a strip too narrow to measure across.
    """
    row, image, tick_mm = reading.row, reading.image, reading.tick_mm
    points, cells = [row.point], [row.number + 0j]
    for at in np.unique(np.linspace(0, len(row.number) - 1, _GRID_COLUMNS).astype(int)):
        start = settle(image, row.point[at], 1j * row.step[at])
        column = follow(image, start, on_grid=True)
        # Settling may have moved the start by whole cells.
        first_cell = row.number[at] + np.round((start.point - row.point[at]) / row.step[at])
        points.append(column.point[column.number != 0])
        cells.append(first_cell + 1j * column.number[column.number != 0])
    px = to_xy(np.concatenate(points) * reading.reduction)
    mm = to_xy(np.concatenate(cells) * tick_mm)
    if len(px) < len(row.point) + 4 or np.ptp(mm[:, 1]) < _MIN_GRID_TICKS * tick_mm:
        return None
    homography, fits = cv2.findHomography(px, mm, cv2.RANSAC, 0.4 * tick_mm)
    if homography is None:
        return None
    px, mm = px[fits.ravel() > 0], mm[fits.ravel() > 0]
    scatter_px = float((project(px, homography) - mm).std()) / reading.mm_per_px
    lines = [Lines(px, axis, mm[:, axis], 2 * max(scatter_px, _MIN_ERROR_PX)) for axis in (0, 1)]
    plane = fit_plane(lines, _rough(reading), camera, _GRID_DISTORTION)
    margin = 4 * tick_mm
    return plane, plane.to_px(
        Box(*mm.min(axis=0) - margin, *np.ptp(mm, axis=0) + 2 * margin).corners
    )


def _rough(reading: Reading) -> np.ndarray:
    """(2, 3) the similarity that takes the row's ends to their millimetres."""
    first_px, last_px = reading.row.point[[0, -1]] * reading.reduction
    first_mm, last_mm = reading.row.number[[0, -1]] * reading.tick_mm
    factor = (last_mm - first_mm) / (last_px - first_px)
    return to_xy(np.array([factor, 1j * factor, first_mm - factor * first_px])).T


def _scatter(numbers: np.ndarray, values: np.ndarray, degree: int) -> tuple[float, np.ndarray]:
    """The standard deviation of values round a polynomial, and a mask of those that fit it."""
    fits = np.ones(len(values), bool)
    degree = min(degree, max(len(values) // 4, 1))
    for _ in range(2):
        miss = np.abs(values - np.polyval(np.polyfit(numbers[fits], values[fits], degree), numbers))
        spread = 1.5 * float(np.median(miss)) * np.sqrt(len(values) / (len(values) - degree - 1))
        fits = miss <= 4 * spread + 1e-9
    return spread, fits
