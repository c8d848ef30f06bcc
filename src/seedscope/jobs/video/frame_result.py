"""What the counter says of one frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope.core.outlines import POINTS, Outlines
from seedscope.core.result import Mark
from seedscope.track.motion import in_view


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The seeds in one frame."""

    outlines: Outlines
    """Not snapped to edges, and with the label that each has been voted so far."""
    tracks: np.ndarray
    """(N,) each one's `track` in the seeds table, or 0 while it may still be a speck."""
    counted: np.ndarray
    """(N,) bool."""
    velocity: np.ndarray
    """(N, 2) in pixels a frame."""
    serials: np.ndarray
    """(N,) a provisional name, by which a later frame's `confirmed` refers to it."""
    count: int
    """Seeds counted up to now."""
    confirmed: dict[int, int]
    """The `track` that each of these serials has just been given."""
    marks: tuple[Mark, ...]
    """The counting line or region."""
    extrapolated: bool = False
    """These are the seeds of a frame close by, moved at their speeds. New ones are not shown."""

    def __getitem__(self, rows: np.ndarray) -> FrameResult:
        columns = ("outlines", "tracks", "counted", "velocity", "serials")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def extrapolate(self, frames: float, view: np.ndarray) -> FrameResult:
        """The seeds that are in view so many frames later, or earlier."""
        outlines = self.outlines.moved(shift=frames * self.velocity[:, None])
        corners = outlines.points[:, :: POINTS // 8]
        shown = in_view(corners.reshape(-1, 2), view).reshape(corners.shape[:2]).sum(axis=1) > 1
        return replace(self, outlines=outlines, confirmed={}, extrapolated=True)[shown]
