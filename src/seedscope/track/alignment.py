"""Template alignment: find outlines again in a later frame, far cheaper than detecting them.

Each outline keeps the colours on a ring inside it and a ring outside, as they were when it was
detected. A few Gauss-Newton steps shift and turn the rings until the colours fit again. Always
comparing with that first frame means that errors do not add up from frame to frame.

Points are complex numbers here, so that a turn is a product.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.core.outlines import POINTS, Outlines
from seedscope.measure.sampling import sample
from seedscope.track.arrays import RowArrays

_RINGS = np.array([[0.65], [1.2]], np.float32)
"""The inner and the outer ring, as multiples of the outline's size."""
_SPOKES = 12
_STEPS = 2
_MAX_MISFIT = 0.35
"""Mean change of colour, as a share of the colours' spread. Bare ground gives 1 or more."""
_MIN_SHARE_IN_VIEW = 0.2
_NOISE_LEVELS = 3.0


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """A frame, halved until its seeds are a few pixels wide."""

    pixels: np.ndarray
    factor: int

    @classmethod
    def of(cls, pixels: np.ndarray, width_px: float) -> Thumbnail:
        factor = 1
        while width_px / factor >= 11 and min(pixels.shape[:2]) >= 32:
            rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
            even = pixels[: 2 * rows, : 2 * columns]
            pixels = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
            factor *= 2
        return cls(cv2.GaussianBlur(pixels, (3, 3), 0), factor)

    def colours(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) at points of the full frame."""
        points = points / self.factor
        return sample(self.pixels, points.real, points.imag).astype(np.float32)

    def shows(self, points: np.ndarray) -> np.ndarray:
        rows, columns = np.multiply(self.pixels.shape[:2], self.factor).tolist()
        x, y = points.real, points.imag
        return (x > 0) & (x < columns) & (y > 0) & (y < rows)


@dataclass(frozen=True, eq=False)
class Templates(RowArrays):
    """Outlines, each with the colours by which it is found again."""

    outlines: Outlines
    rings: np.ndarray
    """(N, K) points, which move with the outline."""
    colours: np.ndarray
    """(N, K, 3) when it was detected."""
    shown: np.ndarray
    """(N, K) which of the points were then in the frame."""
    visible: np.ndarray
    """(N,) as the detector saw it."""

    @classmethod
    def of(cls, outlines: Outlines, thumbnail: Thumbnail) -> Templates:
        points = _complex(outlines.points)
        middle = points.mean(axis=1, keepdims=True)
        spokes = points[:, np.arange(_SPOKES) * POINTS // _SPOKES] - middle
        rings = middle + (spokes[:, None] * _RINGS).reshape(len(points), len(_RINGS) * _SPOKES)
        colours = thumbnail.colours(rings)
        return cls(outlines, rings, colours, thumbnail.shows(rings), outlines.visible)

    def __add__(self, other: Templates) -> Templates:
        pairs = list(zip(vars(self).values(), vars(other).values(), strict=True))
        return Templates(Outlines.join(pairs[0]), *map(np.concatenate, pairs[1:]))

    @property
    def middle(self) -> np.ndarray:
        """(N, 2)."""
        return self.rings.mean(axis=1, keepdims=True).view(np.float32)

    @property
    def contrast(self) -> np.ndarray:
        """(N,) between the inner and the outer ring, in the channel that has most."""
        inner, outer = np.split(self.colours, 2, axis=1)
        return np.abs((inner - outer).mean(axis=1)).max(axis=1)

    def misfits(self, thumbnail: Thumbnail, shift: np.ndarray) -> np.ndarray:
        """Mask of the outlines whose colours do not fit after this (N, 2) shift."""
        return ~self._fits(thumbnail, self.rings + _complex(shift)[:, None])

    def aligned(self, thumbnail: Thumbnail, guess: np.ndarray) -> tuple[Templates, np.ndarray]:
        """The outlines where they fit best, near an (N, 2) guess of their shift, and a mask.

        The mask holds those that look as they did, and show no more of themselves than then.
        """
        middle = self.rings.mean(axis=1, keepdims=True)
        arms, centre = self.rings - middle, middle + _complex(guess)[:, None]
        turn = np.ones_like(centre)
        reach = np.abs(arms).mean(axis=1, keepdims=True) + 1e-3
        for _ in range(_STEPS):
            x, y, arc = self._step(thumbnail, centre, arms * turn, reach).T[..., None]
            centre, turn = centre + x + 1j * y, turn * np.exp(1j * arc / reach)
        rings = centre + arms * turn
        shown = thumbnail.shows(rings)
        share, before = shown.mean(axis=1), np.maximum(self.shown.mean(axis=1), 0.01)
        emerged = (share > before + 0.2) | ((share == 1) & (before < 0.9))
        points = (_complex(self.outlines.points) - middle) * turn + centre
        outlines = replace(
            self.outlines,
            points=points[..., None].view(np.float32),
            visible=self.visible * np.minimum(share / before, 1).astype(np.float32),
        )
        found = self._fits(thumbnail, rings) & ~emerged & (share > _MIN_SHARE_IN_VIEW)
        return replace(self, outlines=outlines, rings=rings), found

    def _step(
        self, thumbnail: Thumbnail, centre: np.ndarray, arms: np.ndarray, reach: np.ndarray
    ) -> np.ndarray:
        """One Gauss-Newton step, (N, 3): x, y, and the turn as an arc at the radius `reach`."""
        rings, pixel = centre + arms, thumbnail.factor
        around = np.array([1, -1, 1j, -1j], np.complex64)[:, None, None] * (pixel / 2)
        right, left, below, above = thumbnail.colours(rings + around)
        error = self.colours - (right + left + below + above) / 4
        along_x, along_y = right - left, below - above
        arms = (arms / reach)[..., None]
        slopes = np.stack([along_x, along_y, along_y * arms.real - along_x * arms.imag], axis=1)
        slopes *= (self.shown & thumbnail.shows(rings))[:, None, :, None]
        size = 3 * rings.shape[1]
        slopes = slopes.reshape(-1, 3, size)
        normal = slopes @ slopes.transpose(0, 2, 1)
        # A round seed shows no turn, and the damping keeps it from being given one.
        damping = 0.02 * np.trace(normal, axis1=1, axis2=2) + 1
        normal += damping[:, None, None] * np.eye(3, dtype=np.float32)
        return pixel * np.linalg.solve(normal, slopes @ error.reshape(-1, size, 1))[..., 0]

    def _fits(self, thumbnail: Thumbnail, rings: np.ndarray) -> np.ndarray:
        compared = thumbnail.shows(rings) & self.shown
        weight = (compared / np.maximum(compared.sum(axis=1, keepdims=True), 1))[:, None]
        weight = weight.astype(np.float32)
        spread = weight @ np.abs(self.colours - weight @ self.colours)
        change = weight @ np.abs(thumbnail.colours(rings) - self.colours)
        return change.sum(axis=(1, 2)) < _MAX_MISFIT * (spread.sum(axis=(1, 2)) + _NOISE_LEVELS)


def _complex(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[..., 0]
