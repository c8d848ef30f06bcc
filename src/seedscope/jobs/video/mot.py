"""Tracks in the text format of the MOT Challenge."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from seedscope.core.outlines import boxes_round
from seedscope.io.frames import Frame
from seedscope.jobs.video.frame_result import FrameResult

_DELAY_FRAMES = 48
"""Lines wait this long, so that a track is written from its birth and not its confirmation."""
_LINE = "%d,%d,%.1f,%.1f,%.1f,%.1f,%.2f,-1,-1,-1\n"
_TRACK, _SERIAL = 1, 7


class MotWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="ascii")
        self._waiting: dict[int, np.ndarray] = {}
        """By frame, the cells of its lines and then their serials."""
        self._extrapolated: list[tuple[int, float]] = []

    def add(self, frame: Frame, seen: FrameResult) -> None:
        self._waiting[frame.number] = _cells(frame.number, seen)
        if seen.extrapolated:
            self._extrapolated.append((frame.number, frame.tick))
        while self._extrapolated and not seen.extrapolated:
            # Seeds that came into view in these frames were first outlined just now.
            number, tick = self._extrapolated.pop()
            new = seen[~np.isin(seen.serials, self._waiting[number][:, _SERIAL])]
            earlier = new.extrapolate(tick - frame.tick, np.array(frame.pixels.shape[1::-1]))
            self._waiting[number] = np.vstack([self._waiting[number], _cells(number, earlier)])
        self._name(seen.confirmed)
        if len(self._waiting) > _DELAY_FRAMES:
            self._write()

    def close(self, confirmed: dict[int, int]) -> None:
        self._name(confirmed)
        with self._file:
            while self._waiting:
                self._write()

    def _name(self, confirmed: dict[int, int]) -> None:
        for cells in self._waiting.values() if confirmed else ():
            nameless = np.flatnonzero(cells[:, _TRACK] == 0)
            serials = cells[nameless, _SERIAL].tolist()
            cells[nameless, _TRACK] = [confirmed.get(serial, 0) for serial in serials]

    def _write(self) -> None:
        cells = self._waiting.pop(next(iter(self._waiting)))
        # A track may appear once in a frame, also where two were found to be one.
        tracks, first = np.unique(cells[:, _TRACK], return_index=True)
        cells = cells[first[tracks > 0], :_SERIAL]
        self._file.write(_LINE * len(cells) % tuple(cells.ravel().tolist()))


def _cells(number: int, seen: FrameResult) -> np.ndarray:
    low, high = np.hsplit(boxes_round(seen.outlines.points), 2)
    # The format counts pixels from 1.
    cells = seen.tracks, low + 1, high - low, seen.outlines.score, seen.serials
    return np.column_stack([np.full(len(low), number), *cells])
