"""What the tracker needs to know of one frame's objects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.core.outlines import POINTS, Outlines
from seedscope.track.arrays import RowArrays

# How much one seed's appearance usually changes between frames.
_LOG_SIZE_CHANGE = 0.06
_LOG_ELONGATION_CHANGE = 0.10
_COLOUR_CHANGE = 12.0


@dataclass(frozen=True, eq=False)
class Detections(RowArrays):
    centre: np.ndarray
    """(N, 2)."""
    shape: np.ndarray
    """(N, 2, 2) maps the unit circle onto each object's ellipse."""
    width: np.ndarray
    length: np.ndarray
    visible: np.ndarray
    appearance: np.ndarray
    """(N, 6) size, elongation with its direction, and colour, in units of their usual change."""

    @classmethod
    def of(cls, outlines: Outlines, pixels: np.ndarray | None = None) -> Detections:
        ellipses = outlines.ellipses
        shape, width, length = ellipses.shape, ellipses.width, ellipses.length
        # Twice the angle, so that a seed and the same seed end for end look alike.
        angle = np.arctan2(2 * shape[:, 0, 1], shape[:, 0, 0] - shape[:, 1, 1])
        elongation = np.log(length / width) / 2 / _LOG_ELONGATION_CHANGE
        appearance = np.zeros((len(outlines), 6))
        appearance[:, 0] = np.log(length * width) / 2 / _LOG_SIZE_CHANGE
        appearance[:, 1], appearance[:, 2] = elongation * np.cos(angle), elongation * np.sin(angle)
        if pixels is not None:
            inside = (outlines.points[:, :: POINTS // 8] + ellipses.centre[:, None]) / 2
            appearance[:, 3:] = pixels_at(pixels, inside).mean(axis=1) / _COLOUR_CHANGE
        return cls(ellipses.centre, shape, width, length, outlines.visible, appearance)

    @property
    def noise(self) -> np.ndarray:
        """(N, 2, 2) covariance of each centre: larger along a seed, and if part is hidden."""
        share = 0.1 + 0.5 * (1 - self.visible)
        return share[:, None, None] ** 2 * (self.shape @ self.shape) + 0.25 * np.eye(2)


def dissimilarity(appearance: np.ndarray, other: np.ndarray) -> np.ndarray:
    """About 1 for two views of a seed. It grows slowly, as seeds also tumble and light changes."""
    return 3 * np.log1p(((appearance - other) ** 2).sum(axis=-1) / 6)


def pixels_at(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The colours under (..., 2) points, or of the nearest pixel in the frame."""
    height, width = pixels.shape[:2]
    columns = points[..., 0].astype(np.intp).clip(0, width - 1)
    return pixels[points[..., 1].astype(np.intp).clip(0, height - 1), columns]
