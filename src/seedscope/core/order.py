"""The order in which seeds are numbered."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Outlines


def reading_order(outlines: Outlines) -> np.ndarray:
    """Indices that run left to right along rows one seed's length high, from the top."""
    if not len(outlines):
        return np.zeros(0, int)
    x, y = outlines.ellipses.centre.T
    row_height = float(np.median(outlines.ellipses.length))
    downwards = np.argsort(y, kind="stable")
    sorted_y = y[downwards]
    # Each row starts at its own topmost seed, so seeds laid out in lines are never split.
    row, start = np.empty(len(y), int), 0
    while start < len(y):
        end = int(np.searchsorted(sorted_y, sorted_y[start] + row_height, side="right"))
        row[downwards[start:end]] = start
        start = end
    return np.lexsort((x, row))
