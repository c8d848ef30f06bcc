"""Tracks in the text format of the MOT Challenge."""

from __future__ import annotations

from collections import deque
from pathlib import Path

import numpy as np

from seedscope.analyses.video import Seen
from seedscope.images.video import Frame
from seedscope.track.changes import boxes_round

_DELAY_FRAMES = 24
"""Lines wait this long, so that a track is written from its birth and not its confirmation."""
_LINE = "%d,%d,%.1f,%.1f,%.1f,%.1f,%.2f,-1,-1,-1\n"


class MotWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="ascii")
        self._waiting: deque[tuple[np.ndarray, np.ndarray]] = deque()

    def add(self, frame: Frame, seen: Seen) -> None:
        low, high = np.hsplit(boxes_round(seen.outlines.points), 2)
        # The format counts pixels from 1.
        number = np.full(len(low), frame.number)
        columns = [number, seen.tracks, low + 1, high - low, seen.outlines.score]
        self._waiting.append((seen.serials, np.column_stack(columns)))
        self._name(seen.confirmed)
        if len(self._waiting) > _DELAY_FRAMES:
            self._write()

    def close(self, confirmed: dict[int, int]) -> None:
        self._name(confirmed)
        with self._file:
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
