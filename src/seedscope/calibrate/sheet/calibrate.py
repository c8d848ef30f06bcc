"""A camera's lens distortion from a few photos of the sheet."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.sheet.locate import Corners, find_corners
from seedscope.core.errors import SeedscopeError
from seedscope.io.photos import read_photo

MIN_PHOTOS = 3
_MIN_MARKERS = 8
_MIN_REACH = 0.65
"""Half-diagonals from the middle. Beyond the furthest marker, the profile is a guess."""
_MAX_MISFIT_MM = 0.3


@dataclass(frozen=True)
class Calibration:
    lens: Lens
    photos: int
    before_mm: float
    """How far the markers lie from where they belong (RMS), without the profile."""
    after_mm: float
    skipped: tuple[str, ...]
    """Why each unused photo was left out."""


def calibrate(paths: Iterable[Path]) -> Calibration:
    """The distortion under which the markers of every photo lie on a flat sheet."""
    views: list[tuple[Corners, tuple[int, int]]] = []
    skipped = []
    for path in paths:
        try:
            views.append(_view(path, views[0][1] if views else None))
        except SeedscopeError as error:
            skipped.append(str(error))
    if len(views) < MIN_PHOTOS:
        need = f"A profile needs {MIN_PHOTOS} photos of the whole sheet; {len(views)} can be used."
        raise SeedscopeError(" ".join([need, *skipped]))
    reach = max(np.hypot(*(2 * c.px - size).T).max() / np.hypot(*size) for c, size in views)
    if reach < _MIN_REACH:
        raise SeedscopeError("The sheet is too small in these photos. Let it fill the frame.")

    def misses(k: np.ndarray) -> np.ndarray:
        return np.concatenate([c.homography(Lens(k[0], k[1], *size))[1] for c, size in views])

    def rms_mm(k: np.ndarray) -> float:
        return float(np.sqrt(np.square(misses(k)).sum(axis=1).mean()))

    # OpenCV fits homographies in single precision, so the derivative needs a wide step.
    k = least_squares(lambda k: misses(k - 1).ravel(), np.ones(2), diff_step=1e-3).x - 1
    if rms_mm(k) > _MAX_MISFIT_MM:
        raise SeedscopeError(
            f"No lens explains these photos: the markers stay {rms_mm(k):.2f} mm off. "
            "Tape the sheet flat, and use one camera at one zoom."
        )
    lens = Lens(float(k[0]), float(k[1]), *views[0][1])
    return Calibration(lens, len(views), rms_mm(np.zeros(2)), rms_mm(k), tuple(skipped))


def _view(path: Path, first_size: tuple[int, int] | None) -> tuple[Corners, tuple[int, int]]:
    pixels = read_photo(path).pixels
    height, width = pixels.shape[:2]
    if first_size and not Lens(0, 0, *first_size).for_photo(width, height):
        raise SeedscopeError(f"{path.name} has other proportions than the first photo.")
    corners = find_corners(pixels)
    if corners is None or len(corners.px) < 4 * _MIN_MARKERS:
        raise SeedscopeError(f"{path.name} shows fewer than {_MIN_MARKERS} of the sheet's markers.")
    return corners, (width, height)
