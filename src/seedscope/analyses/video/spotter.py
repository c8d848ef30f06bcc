"""Detect in frame after frame, without searching for the working scale in each."""

from __future__ import annotations

from collections import deque

import numpy as np

from seedscope.detect.detection import Detection, Detector

_ENOUGH_SEEDS = 20
"""Until searches have met this many, every frame is searched."""
_LONGEST_WAIT, _WAIT_WHILE_EMPTY = 120, 15


class Spotter:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._searches: deque[tuple[tuple[float, ...], int]] = deque(maxlen=7)
        """The scales that the last fruitful searches found, and from how many seeds."""
        self._scales: tuple[float, ...] = ()
        self._met = self._waited = self._wait = self._at_search = 0

    def detect(self, pixels: np.ndarray) -> Detection:
        self._waited += 1
        if self._waited < self._wait:
            detection = self._detector.detect(pixels, scales=self._scales)
            # The scale may have come from dust on an empty belt, and here is the sample.
            if len(detection.outlines) <= 3 * self._at_search + 5:
                return detection
        return self._search(pixels)

    def _search(self, pixels: np.ndarray) -> Detection:
        detection = self._detector.detect(pixels)
        outlines = detection.outlines
        sure = int(((outlines.score > 0.6) & (outlines.visible > 0.8)).sum())
        if sure:
            self._searches.append((detection.scales, sure))
            ranked = sorted(self._searches)
            weight = np.cumsum([seeds for _, seeds in ranked])
            self._scales = ranked[np.searchsorted(weight, weight[-1] / 2)][0]
        self._met += sure
        self._waited, self._at_search = 0, len(outlines)
        if self._met >= _ENOUGH_SEEDS:
            self._wait = min(2 * self._wait + 4, _LONGEST_WAIT if sure > 2 else _WAIT_WHILE_EMPTY)
        return detection
