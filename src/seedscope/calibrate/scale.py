"""From pixels to millimetres."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.calibrate.lens import Lens

MM_PER_INCH = 25.4


@dataclass(frozen=True, eq=False)
class Scale:
    """A map from the photo to the plane on which the seeds lie."""

    homography: np.ndarray
    """(3, 3) from pixels to millimetres."""
    mm_per_px: float
    """One figure for the photo. Under tilt or unequal DPI, only `to_mm` is exact."""
    relative_error: float = 0.0
    """Standard uncertainty of the scale, as a share of it."""
    lens: Lens | None = None
    """Its distortion is undone before the homography applies."""

    @classmethod
    def uniform(cls, mm_per_px: float, relative_error: float = 0.0) -> Scale:
        return cls(np.diag([mm_per_px, mm_per_px, 1.0]), mm_per_px, relative_error)

    @classmethod
    def from_dpi(cls, across: float, down: float) -> Scale:
        mm_across, mm_down = MM_PER_INCH / across, MM_PER_INCH / down
        return cls(np.diag([mm_across, mm_down, 1.0]), math.sqrt(mm_across * mm_down))

    @property
    def is_uniform(self) -> bool:
        """Whether `mm_per_px` holds everywhere and in every direction."""
        return not self.lens and np.array_equal(
            self.homography, Scale.uniform(self.mm_per_px).homography
        )

    def to_mm(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) pixels as (..., 2) millimetres."""
        return project(self.lens.undistort(points) if self.lens else points, self.homography)


def project(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """(..., 2) points through a homography."""
    if not points.size:
        return points
    flat = np.asarray(points, np.float64).reshape(-1, 1, 2)
    return cv2.perspectiveTransform(flat, homography).reshape(points.shape)
