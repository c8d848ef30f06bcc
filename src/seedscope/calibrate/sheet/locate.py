"""Find the sheet in a photo, and read its tilt, light and name."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import Box, Scale, Source, project
from seedscope.calibrate.sheet.layout import CODE, DICTIONARY, FIELD, MARKERS, PATCHES
from seedscope.core.srgb import to_linear
from seedscope.measure.codes import read_codes
from seedscope.measure.sampling import sample, shrink

_SEARCH_PX = 1400
_MIN_MARKERS_A_SIDE = 2
_MIN_PATCHES = 3
_CODE_PX = 400


@dataclass(frozen=True, eq=False)
class Corners:
    """The corners of the markers in view, as (4 N, 2) arrays."""

    px: np.ndarray
    mm: np.ndarray

    def homography(self, lens: Lens | None) -> tuple[np.ndarray, np.ndarray]:
        """From undistorted pixels to the sheet, and by how many mm it misses each marker."""
        px = lens.undistort(self.px) if lens else self.px
        homography, _ = cv2.findHomography(px, self.mm)
        # Ink and blur move a marker's four corners inwards or outwards alike.
        return homography, (project(px, homography) - self.mm).reshape(-1, 4, 2).mean(axis=1)


@dataclass(frozen=True, eq=False)
class Sheet:
    scale: Scale
    field: np.ndarray
    """(4, 2) pixels."""
    misfit_mm: float
    """How far the markers lie from a flat sheet seen through a perfect lens (RMS)."""
    white_balance: tuple[float, float, float] | None
    """None if the patches are washed out or out of view."""
    unevenness: float
    """The light on the best lit patches over that on the worst lit."""
    sample: str


def locate_sheet(pixels: np.ndarray, lens: Lens | None = None) -> Sheet | None:
    corners = find_corners(pixels)
    if corners is None:
        return None
    homography, misses = corners.homography(lens)
    misfit_mm = float(np.sqrt(np.square(misses).sum(axis=1).mean()))
    # The field and the patches lie among the markers, so they need no lens model to be found.
    to_px = np.linalg.inv(corners.homography(None)[0])
    field = project(FIELD.corners, to_px)
    middle = project(FIELD.corners.mean(axis=0) + Box(0, 0, 1, 1).corners, to_px)
    # Perspective absorbs most of a bulge, so the scale suffers by more than the markers miss.
    error = float(np.hypot(0.001, 4 * misfit_mm / FIELD.width))
    mm_per_px = cv2.contourArea(middle.astype(np.float32)) ** -0.5
    scale = Scale(homography, mm_per_px, error, lens, Source.SHEET)
    gains, white_balance, unevenness = _patch_gains(pixels, to_px), None, 1.0
    if len(gains) >= _MIN_PATCHES:
        white_balance = tuple(np.median(gains, axis=0).tolist())
        # One patch at either end may lie under a finger or a stray seed.
        low, high = np.sort(gains.mean(axis=1))[[1, -2]]
        unevenness = float(high / low)
    return Sheet(scale, field, misfit_mm, white_balance, unevenness, _name(pixels, to_px))


def find_corners(pixels: np.ndarray) -> Corners | None:
    """None unless markers show on both sides of the field."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    small, factor = shrink(grey, _SEARCH_PX)
    quads, numbers, _ = cv2.aruco.ArucoDetector(DICTIONARY).detectMarkers(small)
    seen = [] if numbers is None else [int(number) for number in numbers.flat]
    # A number seen twice is a second sheet, or a chance pattern.
    ours = [row for row, n in enumerate(seen) if n < len(MARKERS) and seen.count(n) == 1]
    if len(ours) < 2 * _MIN_MARKERS_A_SIDE:
        return None
    px = (np.concatenate([quads[row][0] for row in ours]) + 0.5) * factor - 0.5
    mm = np.concatenate([MARKERS[seen[row]].corners for row in ours])
    cell_px = np.median(np.hypot(*(px[::4] - px[1::4]).T)) / 6
    window = (max(2, round(0.7 * cell_px)),) * 2
    stop = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 30, 0.01)
    px = cv2.cornerSubPix(grey, px.astype(np.float32), window, (-1, -1), stop).reshape(-1, 2) + 0.5
    _, fitting = cv2.findHomography(px, mm, cv2.RANSAC, 4.0)
    kept = np.repeat(fitting.reshape(-1, 4).all(axis=1), 4)
    on_left = mm[kept][::4, 0] < FIELD.left
    if min(on_left.sum(), (~on_left).sum()) < _MIN_MARKERS_A_SIDE:
        return None
    return Corners(px[kept].astype(np.float64), mm[kept])


def _patch_gains(pixels: np.ndarray, to_px: np.ndarray) -> np.ndarray:
    """(N, 3) gains that give each readable patch its printed grey, which evens out exposure too."""
    height, width = pixels.shape[:2]
    gains = []
    for box, grey in PATCHES:
        grid = _grid(box, 16, margin_mm=-3, to_px=to_px)
        colour = np.median(sample(pixels, grid[..., 0], grid[..., 1]), axis=(0, 1))
        in_view = ((grid > 0) & (grid < (width, height))).all()
        if in_view and colour.min() > 10 and colour.max() < 250:
            gains.append(to_linear(grey) / to_linear(colour))
    return np.array(gains)


def _name(pixels: np.ndarray, to_px: np.ndarray) -> str:
    grid = _grid(CODE, _CODE_PX, margin_mm=4, to_px=to_px)
    codes = read_codes(sample(pixels, grid[..., 0], grid[..., 1]), thorough=True)
    return codes[0].text if codes else ""


def _grid(box: Box, count: int, margin_mm: float, to_px: np.ndarray) -> np.ndarray:
    """(count, count, 2) pixels that cover a box of the sheet evenly."""
    low, high = box.corners[0] - margin_mm, box.corners[2] + margin_mm
    return project(np.stack(np.meshgrid(*np.linspace(low, high, count).T), axis=2), to_px)
