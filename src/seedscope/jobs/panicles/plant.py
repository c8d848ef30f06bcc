"""One panicle or detached branch: its grains, and maps of it on a grid."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.sampling import sample

CELLS_PER_WIDTH = 4
"""Plants are traced on a grid with this many cells across a grain."""


@dataclass(frozen=True, eq=False)
class Plant:
    """Its maps are (rows, columns) arrays over its bounding box."""

    rows: np.ndarray
    """Its grains among the photo's outlines."""
    grains: Outlines
    grain_width_px: float
    origin_px: np.ndarray
    """(2,) the maps' top left corner."""
    body: np.ndarray
    """Mask of its grains and stalks, and of the gaps that had to be bridged."""
    grain_at: np.ndarray
    """Each cell's row in `grains`, or -1."""
    stalks: np.ndarray
    """Each cell's probability of a stalk."""
    cut_end_px: np.ndarray = field(default_factory=lambda: np.full(2, np.nan))
    """(2,) where its stem was cut, once that is known."""
    two_stems: bool = False
    """Whether another end, far from that one, looks much like a stem too."""

    @property
    def cell_px(self) -> float:
        return self.grain_width_px / CELLS_PER_WIDTH

    def centres_px(self, mask: np.ndarray) -> np.ndarray:
        """(K, 2) the centres of the cells in a mask."""
        return (np.argwhere(mask)[:, ::-1] + 0.5) * self.cell_px + self.origin_px

    def cells(self, points_px: np.ndarray) -> np.ndarray:
        """(K, 2) the column and row of the cell that is nearest to each point."""
        last = np.subtract(self.body.shape[::-1], 1)
        return np.clip((points_px - self.origin_px) / self.cell_px, 0, last).astype(np.int32)

    def lookup(self, mask: np.ndarray, points_px: np.ndarray) -> np.ndarray:
        """Whether each of (..., 2) points lies in a mask."""
        x, y = np.moveaxis((points_px - self.origin_px) / self.cell_px + 1, -1, 0)
        return sample(np.pad(mask, 1).astype(np.float32), x, y) > 0.5
