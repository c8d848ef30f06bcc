"""The grain that most of a sample is, and how each object departs from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.flags import PARTLY_IN_VIEW, Flag, has_flag
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Table
from seedscope.jobs.grade.beds import is_bed
from seedscope.jobs.grade.surface import Surface
from seedscope.measure.traits import size

_MILLED_BELOW = 0.42  # Of `Surface.warmth`. Paddy and wheat have about twice as much.
_NEIGHBOURS = 21  # The grains whose brightness gives the local light.


@dataclass(frozen=True, eq=False)
class Population:
    surface: Surface
    clear: np.ndarray
    """(N,) mask of the objects that are wholly in view."""
    typical: np.ndarray
    """(N,) mask of the typical grains."""
    width: float
    """Of a typical grain."""
    milled: bool
    bed: bool
    light: np.ndarray
    """(N,) the brightness of the grain round each object, which follows the shadows."""
    tint: np.ndarray
    """(N, 2) each object's tints, less the typical grain's."""

    @classmethod
    def of(
        cls, table: Table, outlines: Outlines, surface: Surface, milled: bool | None
    ) -> Population:
        """From the seeds table of one or more objects. Without `milled`, their colour decides."""
        width, clear = size(table, "width"), ~has_flag(table, PARTLY_IN_VIEW)
        # Weighted by width, so that neither many specks nor one large stone can pass for typical.
        weights = width * outlines.score**2 * (1.05 - outlines.kinds[:, Kind.FOREIGN])
        weights = weights * np.where(clear, 1, 0.2) + 1e-9
        typical_width = _weighted_median(width, weights)
        tint = np.array([_weighted_median(values, weights) for values in surface.tint.T])
        deviation = np.maximum.reduce(
            [
                abs(np.log(width / typical_width)) / 0.35,
                abs(surface.level - _weighted_median(surface.level, weights)) / 0.6,
                np.linalg.norm(surface.tint - tint, axis=1) / 0.3,
            ]
        )
        typical = deviation <= max(1, deviation.min())
        centres = outlines.ellipses.centre
        count = min(_NEIGHBOURS, int(typical.sum()))
        _, near = KDTree(centres[typical]).query(centres, range(1, count + 1))
        return cls(
            surface,
            clear,
            typical,
            typical_width,
            _weighted_median(surface.warmth, weights) < _MILLED_BELOW if milled is None else milled,
            is_bed(outlines, has_flag(table, Flag.CUT)),
            np.median(surface.level[typical][near], axis=1),
            surface.tint - tint,
        )

    @property
    def level(self) -> np.ndarray:
        """(N,) each object's brightness, less that of the grain round it."""
        return self.surface.level - self.light

    def white_share(self, over: float, quantile: float = 0.5) -> np.ndarray:
        """(N,) how much of each object is whiter, by `over`, than that quantile of the grains."""
        middle = self.surface.whiteness[:, self.surface.whiteness.shape[1] // 2] - self.light
        return self.surface.whiter_than(
            self.light + np.quantile(middle[self.typical], quantile) + over
        )


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
