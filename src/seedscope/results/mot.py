"""Tracks in the text format of the MOT Challenge."""

from __future__ import annotations

from collections import deque
from typing import TextIO

import numpy as np

from seedscope.analyses.video import Seen

_DELAY_FRAMES = 24
"""Lines wait this long, so that a track is written from its birth and not its confirmation."""
_LINE = "%d,%d,%.1f,%.1f,%.1f,%.1f,%.2f,-1,-1,-1\n"


class MotWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._waiting: deque[tuple[np.ndarray, np.ndarray]] = deque()

    def add(self, frame: int, seen: Seen) -> None:
        low, high = boxes_of(seen.outlines.points)
        # The format counts pixels from 1.
        columns = [np.full(len(low), frame), seen.tracks, low + 1, high - low, seen.outlines.score]
        self._waiting.append((seen.serials, np.column_stack(columns)))
        self._name(seen.confirmed)
        if len(self._waiting) > _DELAY_FRAMES:
            self._write()

    def finish(self, confirmed: dict[int, int]) -> None:
        self._name(confirmed)
        while self._waiting:
            self._write()

    def _name(self, confirmed: dict[int, int]) -> None:
        for serials, rows in self._waiting if confirmed else ():
            for row in np.flatnonzero(rows[:, 1] == 0).tolist():
                rows[row, 1] = confirmed.get(serials[row], 0)

    def _write(self) -> None:
        rows = self._waiting.popleft()[1]
        # A track may appear once in a frame, also where two were found to be one.
        tracks, first = np.unique(rows[:, 1], return_index=True)
        rows = rows[first[tracks > 0]]
        self._file.write(_LINE * len(rows) % tuple(rows.ravel().tolist()))


def boxes_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 2) top left and bottom right corners round (N, K, 2) points."""
    by_axis = np.ascontiguousarray(points.transpose(0, 2, 1))
    return by_axis.min(axis=2), by_axis.max(axis=2)
