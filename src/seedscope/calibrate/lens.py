"""Lens distortion, and the camera profile that stores it."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from seedscope.core.errors import UsageError

_FORMAT = "seedscope camera"
_VERSION = 1


@dataclass(frozen=True)
class Lens:
    """Radial distortion about the middle of a photo of this size.

    A point at r half-diagonals from the middle belongs at r (1 + k1 r^2 + k2 r^4). So one
    profile serves the camera at any resolution, held upright or sideways.
    """

    k1: float
    k2: float
    width_px: int
    height_px: int

    def undistort(self, points: np.ndarray) -> np.ndarray:
        """Where a perfect lens would have put (..., 2) points."""
        middle = np.array([self.width_px, self.height_px]) / 2
        offset = points - middle
        r2 = np.square(offset).sum(axis=-1, keepdims=True) / (middle @ middle)
        return middle + offset * (1 + r2 * (self.k1 + r2 * self.k2))

    def distort(self, points: np.ndarray) -> np.ndarray:
        """Where this lens puts (..., 2) points: the inverse of `undistort`."""
        seen = points
        for _ in range(5):
            seen = seen + points - self.undistort(seen)
        return seen

    def for_photo(self, width_px: int, height_px: int) -> Lens | None:
        """This lens on another photo, or None if its proportions show another camera or a crop."""
        ratios = (max(s) / min(s) for s in ((width_px, height_px), (self.width_px, self.height_px)))
        if not math.isclose(*ratios, rel_tol=0.005):
            return None
        return replace(self, width_px=width_px, height_px=height_px)

    def save(self, path: Path) -> None:
        profile = {"format": _FORMAT, "version": _VERSION, "lens": asdict(self)}
        path.write_text(json.dumps(profile, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Lens:
        try:
            profile = json.loads(path.read_bytes())
            if profile["format"] == _FORMAT and profile["version"] > _VERSION:
                raise UsageError(f"{path} is from a newer Seedscope. Upgrade to use it.")
            lens = cls(**profile["lens"])
            if not (abs(lens.k1) + abs(lens.k2) < 10 and min(lens.width_px, lens.height_px) > 0):
                raise ValueError("its numbers are out of range")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(
                f"{path} is not a camera profile ({error}). Make one with `seedscope camera`."
            ) from error
        return lens
