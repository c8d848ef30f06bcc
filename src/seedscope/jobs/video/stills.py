"""Some of a video's frames with their outlines, as a data set to correct and train on."""

from __future__ import annotations

from collections.abc import Callable

from seedscope.core.label_formats import LabelFormat
from seedscope.io.frames import Frame, FrameSource
from seedscope.jobs.video.frame_result import FrameResult
from seedscope.measure.edges import snap
from seedscope.results.record import label_files

MOST_STILLS = 200


class Stills:
    """One a second, or fewer if that spreads them over a long video."""

    def __init__(
        self, write: Callable[[dict[str, bytes]], None], form: LabelFormat, source: FrameSource
    ) -> None:
        self._write, self._form, self._name = write, form, source.name
        self._every_s = max(1, (source.length or 0) / source.fps / MOST_STILLS)
        self._written, self._due_s = 0, 0.0

    def add(self, frame: Frame, seen: FrameResult) -> None:
        from seedscope.io.labels.export import frame_name

        if frame.time_s < self._due_s or self._written == MOST_STILLS or not seen.tracks.any():
            return
        self._written, self._due_s = self._written + 1, frame.time_s + self._every_s
        name, outlines = frame_name(self._name, frame.number), snap(frame.pixels, seen.outlines)
        self._write(label_files(self._form, name, frame.pixels, outlines, outlines.label))

    def close(self, confirmed: dict[int, int]) -> None:
        """The results folder gathers the labels into one data set."""
