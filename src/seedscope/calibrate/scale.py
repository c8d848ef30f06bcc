"""From pixels to millimetres."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import NamedTuple

import cv2
import numpy as np

from seedscope.calibrate.lens import Lens

MM_PER_INCH = 25.4
IN_PIXELS = "so sizes are in pixels only"

_MAX_UNCERTAINTY = 0.02
_MAX_DISAGREEMENT = 0.04


class Box(NamedTuple):
    """An upright rectangle on the plane, in millimetres."""

    left: float
    top: float
    width: float
    height: float

    @property
    def corners(self) -> np.ndarray:
        """(4, 2) clockwise from the top left."""
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        return square * (self.width, self.height) + (self.left, self.top)


class Source(StrEnum):
    """Where a scale came from, as the `scale_source` column says it."""

    DISC = "disc"
    RULER = "ruler"
    CARD = "card"
    SHEET = "sheet"
    DPI = "dpi"
    FILE_DPI = "file_dpi"
    MM_PER_PX = "mm_per_px"
    SAMPLE_SHEET = "sample_sheet"
    DRAWN = "drawn"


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
    source: Source | None = None

    @classmethod
    def uniform(
        cls, mm_per_px: float, relative_error: float = 0.0, source: Source | None = None
    ) -> Scale:
        return cls(np.diag([mm_per_px, mm_per_px, 1.0]), mm_per_px, relative_error, source=source)

    @classmethod
    def from_dpi(cls, across: float, down: float, source: Source | None = None) -> Scale:
        mm_across, mm_down = MM_PER_INCH / across, MM_PER_INCH / down
        return cls(
            np.diag([mm_across, mm_down, 1.0]), math.sqrt(mm_across * mm_down), source=source
        )

    @property
    def is_uniform(self) -> bool:
        """Whether `mm_per_px` holds everywhere and in every direction."""
        return not self.lens and np.array_equal(
            self.homography, Scale.uniform(self.mm_per_px).homography
        )

    def to_mm(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) pixels as (..., 2) millimetres."""
        return project(self.lens.undistort(points) if self.lens else points, self.homography)


class Surface(Enum):
    """What the objects within a reference's outline are likely to be."""

    PRINTED = auto()
    """Numerals and logos, as on a ruler or a cap."""
    CARD = auto()
    """Print, unless nearly the whole sample lies there."""
    PAGE = auto()
    """The sample, unless most of it lies elsewhere."""
    GROUND = auto()
    """Seeds, as on millimetre paper."""


@dataclass(frozen=True, eq=False)
class ScaleReading:
    """What one source makes of a photo: a scale or none, and what there is to say against it."""

    scale: Scale | None = None
    doubts: tuple[str, ...] = ()
    outline: np.ndarray | None = None
    """(K, 2) pixels: the convex outline of the reference."""
    surface: Surface = Surface.PRINTED
    if_tilted: Scale | None = None
    """The scale under a tilt that a ruler suggests but does not prove."""

    @classmethod
    def missing(cls, reason: str) -> ScaleReading:
        return cls(doubts=(reason,))

    def doubted(self, reason: str) -> ScaleReading:
        return replace(self, doubts=(*self.doubts, reason))

    def doubts_at(self, outlines: np.ndarray) -> tuple[str, ...]:
        """The doubts, with that of the tilt if it matters to these (N, K, 2) outlines."""
        scale, doubts = self.scale, self.doubts
        if scale is None or not len(outlines):
            return doubts
        if scale.source in (Source.RULER, Source.CARD) and scale.relative_error > _MAX_UNCERTAINTY:
            doubts += (
                f"The {scale.source} shows the camera's tilt only roughly, so sizes are uncertain "
                f"by {scale.relative_error:.0%}. Hold the camera level, or use a larger reference.",
            )
        elif self.if_tilted:
            level, tilted = (np.ptp(s.to_mm(outlines), axis=1) for s in (scale, self.if_tilted))
            if (share := np.median(np.abs(tilted / level - 1))) > _MAX_DISAGREEMENT:
                doubts += (
                    "The ruler's ticks fan out. If it is flat, and not bevelled or curved, the "
                    f"camera was tilted and sizes are {share:.0%} off. Hold the camera level, and "
                    "lay the ruler close to the seeds.",
                )
        return doubts


def project(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """(..., 2) points through a homography."""
    if not points.size:
        return points
    flat = np.asarray(points, np.float64).reshape(-1, 1, 2)
    return cv2.perspectiveTransform(flat, homography).reshape(points.shape)
