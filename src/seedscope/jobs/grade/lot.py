"""The grain that most of a sample is, and how each object departs from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Table
from seedscope.jobs.grade.surface import Surface
from seedscope.measure.quality import HIDDEN_BELOW
from seedscope.measure.traits import size

_MILLED_BELOW = 0.42
"""Of `Surface.warmth`. Paddy and wheat have about twice as much."""
_BED_FROM, _BED_OBJECTS = 0.45, 25
"""In a bed, this share of at least so many objects is partly covered."""
_NEIGHBOURS = 21


@dataclass(frozen=True, eq=False)
class Lot:
    surface: Surface
    clear: np.ndarray
    """(N,) mask of the objects that are wholly in view."""
    usual: np.ndarray
    """(N,) mask of those that stand for the lot."""
    width: float
    milled: bool
    bed: bool
    light: np.ndarray
    """(N,) the level of the grain round each object, which follows shadows across the photo."""
    tint: np.ndarray
    """(N, 2) each object's, less the lot's."""

    @classmethod
    def of(
        cls,
        table: Table,
        outlines: Outlines,
        cut: np.ndarray,
        hidden: np.ndarray,
        milled: bool | None,
    ) -> Lot:
        """From a table of one or more objects that has the surface columns."""
        surface, width, clear = Surface.of(table), size(table, "width"), ~(cut | hidden)
        # Weighted by width, so that neither many specks nor one large stone can pass for the lot.
        say = width * outlines.score**2 * (1.05 - outlines.kinds[:, Kind.FOREIGN])
        say = say * np.where(clear, 1, 0.2) + 1e-9
        usual_width = _middle(width, say)
        tint = np.array([_middle(values, say) for values in surface.tint.T])
        oddness = np.maximum.reduce(
            [
                abs(np.log(width / usual_width)) / 0.35,
                abs(surface.level - _middle(surface.level, say)) / 0.6,
                np.linalg.norm(surface.tint - tint, axis=1) / 0.3,
            ]
        )
        usual = oddness <= max(1, oddness.min())
        centres = outlines.ellipses.centre
        count = min(_NEIGHBOURS, int(usual.sum()))
        _, near = KDTree(centres[usual]).query(centres, range(1, count + 1))
        return cls(
            surface,
            clear,
            usual,
            usual_width,
            _middle(surface.warmth, say) < _MILLED_BELOW if milled is None else milled,
            is_bed(outlines, cut),
            np.median(surface.level[usual][near], axis=1),
            surface.tint - tint,
        )

    @property
    def level(self) -> np.ndarray:
        """(N,) each object's, less that of the grain round it."""
        return self.surface.level - self.light

    def white_share(self, over: float, rank: float = 0.5) -> np.ndarray:
        """(N,) how much of each object is `over` whiter than the lot's grain of that rank."""
        middle = self.surface.whiteness[:, self.surface.whiteness.shape[1] // 2] - self.light
        return self.surface.whiter_than(self.light + np.quantile(middle[self.usual], rank) + over)


def is_bed(outlines: Outlines, cut: np.ndarray) -> bool:
    visible = outlines.visible[~cut]
    return bool(len(visible) >= _BED_OBJECTS and (visible < HIDDEN_BELOW).mean() > _BED_FROM)


def _middle(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
