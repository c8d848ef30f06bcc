"""The scales at which a video is shown to the detector, and when to search for them again."""

from __future__ import annotations

from collections import deque

import numpy as np

from seedscope.core.outlines import Kind
from seedscope.detect.detection import Detection
from seedscope.detect.search import WORKING_WIDTH_PX

SEEN_PX = (6.0, 40.0)
"""The widths, after scaling, at which one scale finds seeds well."""

_ENOUGH_SEEDS = 20
"""Until searches have met this many, every frame is searched."""
_LONGEST_WAIT = 120
"""Outlined frames between searches."""
_WAIT_WHILE_SPARSE = 12
_ODD_SEEDS = 3
"""This many seeds of a very different size in one frame earn a scale of their own."""


class ScaleEstimate:
    def __init__(self) -> None:
        self.scales: tuple[float, ...] = ()
        """The main one first; none before the first seed, or for a detector without scales."""
        self.width_px = self.length_px = 0.0
        """Of a usual seed."""
        self._searches: deque[tuple[tuple[float, ...], float, float, int]] = deque(maxlen=7)
        self._met = self._waited = self._wait = self._at_search = 0

    def is_due(self, objects: int) -> bool:
        """Ask once a frame, with the number of objects in the frame before."""
        self._waited += 1
        # The scale may have come from dust on an empty belt, and here is the sample.
        return not self.scales or self._waited >= self._wait or objects > 3 * self._at_search + 5

    def learn(self, search: Detection) -> None:
        outlines = search.outlines
        sure = (outlines.score > 0.6) & (outlines.visible > 0.8) & (outlines.kind != Kind.DISC)
        if count := int(sure.sum()):
            axes = outlines.ellipses.axes[sure]
            width, length = np.median(axes, axis=0).tolist()
            seeds = axes[(outlines.kinds[:, Kind.SEED] * outlines.score > 0.6)[sure], 0]
            self._searches.append((_scales(search.scales, width, seeds), width, length, count))
            ranked = sorted(self._searches)
            weight = np.cumsum([search[-1] for search in ranked])
            usual = ranked[np.searchsorted(weight, weight[-1] / 2)]
            self.scales, self.width_px, self.length_px, _ = usual
        self._met += count
        self._waited, self._at_search = 0, len(outlines)
        if self._met >= _ENOUGH_SEEDS:
            self._wait = min(4 * self._wait + 8, _LONGEST_WAIT if count > 2 else _WAIT_WHILE_SPARSE)

    def suits(self, width_px: np.ndarray) -> np.ndarray:
        """Whether objects are of a size that is looked for in every frame, not just in searches."""
        if not self.scales:
            return np.ones(len(width_px), bool)
        scaled = width_px[:, None] * self.scales
        return ((scaled > SEEN_PX[0] / 1.5) & (scaled < SEEN_PX[1] * 1.5)).any(axis=1)


def _scales(found: tuple[float, ...], usual_px: float, widths_px: np.ndarray) -> tuple[float, ...]:
    if not found:
        return ()
    # A photo of touching seeds is enlarged further, which a video has no time for.
    main = min(found[0], WORKING_WIDTH_PX / usual_px)
    odd = (widths_px[widths_px * main < SEEN_PX[0]], widths_px[widths_px * main > SEEN_PX[1]])
    return main, *(WORKING_WIDTH_PX / float(np.median(w)) for w in odd if len(w) >= _ODD_SEEDS)
