"""What the tracker needs to know of one frame's objects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.core.outlines import POINTS, Outlines

# How much one seed's looks usually change between frames.
_LOG_SIZE_CHANGE = 0.06
_LOG_ELONGATION_CHANGE = 0.10
_COLOUR_CHANGE = 12.0


@dataclass(frozen=True, eq=False)
class Sightings:
    centre: np.ndarray
    """(N, 2)."""
    shape: np.ndarray
    """(N, 2, 2) maps the unit circle onto each object's ellipse."""
    width: np.ndarray
    length: np.ndarray
    visible: np.ndarray
    look: np.ndarray
    """(N, 6) size, elongation with its direction, and colour, in units of their usual change."""

    @classmethod
    def of(cls, outlines: Outlines, pixels: np.ndarray | None = None) -> Sightings:
        ellipses = outlines.ellipses
        shape, width, length = ellipses.shape, ellipses.width, ellipses.length
        # Twice the angle, so that a seed and the same seed end for end look alike.
        angle = np.arctan2(2 * shape[:, 0, 1], shape[:, 0, 0] - shape[:, 1, 1])
        elongation = np.log(length / width) / 2 / _LOG_ELONGATION_CHANGE
        look = np.zeros((len(outlines), 6))
        look[:, 0] = np.log(length * width) / 2 / _LOG_SIZE_CHANGE
        look[:, 1], look[:, 2] = elongation * np.cos(angle), elongation * np.sin(angle)
        if pixels is not None:
            inside = (outlines.points[:, :: POINTS // 8] + ellipses.centre[:, None]) / 2
            look[:, 3:] = pixels_at(pixels, inside).mean(axis=1) / _COLOUR_CHANGE
        return cls(ellipses.centre, shape, width, length, outlines.visible, look)

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, rows: np.ndarray) -> Sightings:
        return Sightings(*(column[rows] for column in vars(self).values()))

    @property
    def noise(self) -> np.ndarray:
        """(N, 2, 2) covariance of each centre: worst along a seed, and where part is guessed."""
        share = 0.1 + 0.5 * (1 - self.visible)
        return share[:, None, None] ** 2 * (self.shape @ self.shape) + 0.25 * np.eye(2)


def unlikeness(look: np.ndarray, other: np.ndarray) -> np.ndarray:
    """About 1 for two views of a seed. It grows slowly, as seeds also tumble and light changes."""
    return 3 * np.log1p(((look - other) ** 2).sum(axis=-1) / 6)


def pixels_at(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The colours under (..., 2) points, or of the nearest pixel in the frame."""
    height, width = pixels.shape[:2]
    columns = points[..., 0].astype(np.intp).clip(0, width - 1)
    return pixels[points[..., 1].astype(np.intp).clip(0, height - 1), columns]
