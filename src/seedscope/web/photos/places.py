"""How a correction names an object: by its place, which is its centre and its size."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines

Places = Iterable[Sequence[float]]
"""The x, y and size of each, in pixels. One with no size is a click, anywhere on the object."""

NOTHING = -1
"""The row of a place that names no object."""

_ROUNDING_PX = 0.02
"""Places are stored with two decimals."""
_CORE = 0.6
"""A place is near an object's if it lies within this share of the object's ellipse."""
_SIZE_RATIO = 1.6
"""Their sizes must also differ by less than this, so that a speck's edit spares a bean under it."""
_MOST_STRETCH = 1.8
"""Of one outline against another of the same object. A seed that lies across it has more."""


def places_of(outlines: Outlines) -> np.ndarray:
    """(N, 3) centre and size, the root of the area."""
    return np.column_stack([outlines.ellipses.centre, np.sqrt(outlines.ellipses.area)])


class PlaceIndex:
    """Looks up places among outlines, at a cost that grows with the places alone.

    Each method gives a row for each place, or NOTHING. `among` masks the rows that may be given.
    """

    def __init__(self, outlines: Outlines) -> None:
        self.places = places_of(outlines)
        self._shape = outlines.ellipses.shape
        self._inverse = np.linalg.inv(self._shape)
        self._reach_px = outlines.ellipses.length.max(initial=0) / 2
        self._tree = KDTree(self.places[:, :2])

    def exact(self, places: Places, among: np.ndarray | None = None) -> np.ndarray:
        """The very outline that each place was taken from, or that a click lies on."""
        return self._find(places, among, exact=True)

    def similar(self, places: Places, among: np.ndarray) -> np.ndarray:
        """The same object, even if a later run has outlined it a little differently."""
        return self._find(places, among, exact=False)

    def twin_of(self, row: int, among: np.ndarray) -> int:
        """Another outline of the same object as that in `row`."""
        [other] = self.similar(self.places[[row]], among)
        stretch = np.linalg.matrix_norm(self._inverse[other] @ self._shape[row], ord=2)
        return int(other) if stretch < _MOST_STRETCH else NOTHING

    def _find(self, places: Places, among: np.ndarray | None, exact: bool) -> np.ndarray:
        wanted = np.reshape([(*place, np.nan)[:3] for place in places], (-1, 3))
        pairs = KDTree(wanted[:, :2]).sparse_distance_matrix(
            self._tree, self._reach_px, output_type="ndarray"
        )
        place, row = pairs["i"], pairs["j"]
        offset = wanted[place] - self.places[row]
        radius = np.hypot(*np.einsum("nij,nj->in", self._inverse[row], offset[:, :2]))
        size, known = wanted[place, 2], self.places[row, 2]
        if exact:
            same = np.abs(offset).max(axis=1) < _ROUNDING_PX
        else:
            same = (known < _SIZE_RATIO * size) & (size < _SIZE_RATIO * known) & (radius < _CORE)
        fits = np.where(np.isnan(size), radius < 1, same) & (True if among is None else among[row])
        nearest_first = np.flatnonzero(fits)[np.argsort(radius[fits], kind="stable")]
        matched, best = np.unique(place[nearest_first], return_index=True)
        rows = np.full(len(wanted), NOTHING)
        rows[matched] = row[nearest_first[best]]
        return rows
