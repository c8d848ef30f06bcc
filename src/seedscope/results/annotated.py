"""The annotated video: WebM, which browsers play and which survives being cut short."""

from __future__ import annotations

import contextlib
import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from seedscope.analyses.video import Seen
from seedscope.errors import SeedscopeError
from seedscope.images.video import Frame, Source
from seedscope.result import Result
from seedscope.results.overlay import caption, draw_overlay, label_colours

# Encoding costs more than counting, so the video is small and shows only some of the frames.
LONG_SIDE_PX = 854
MAX_FPS = 20

_NOT_COUNTED = "not yet counted"
_QUEUED_FRAMES = 4
_LONGEST_PAUSE_FRAMES = 20


class AnnotatedVideo:
    """It draws and encodes on a thread of its own. The file is made with the first frame."""

    def __init__(self, path: Path, source: Source, labels: Sequence[str] = ()) -> None:
        self._path, fps = path, source.fps
        self._ticks_a_picture = math.ceil(min(fps, 60) / MAX_FPS)
        # Film from a high-speed camera plays in slow motion.
        self._fps = min(fps, 60) / self._ticks_a_picture
        self._colours = label_colours(["", *labels])
        self._writer: cv2.VideoWriter | None = None
        self._thread = ThreadPoolExecutor(1)
        self._queued: deque[Future[None]] = deque()
        self._pictures = 0

    def add(self, frame: Frame, seen: Seen) -> None:
        due = math.floor((frame.tick + 0.5) / self._ticks_a_picture) + 1 - self._pictures
        if due <= 0:
            return
        self._pictures += due
        repeats = min(due, _LONGEST_PAUSE_FRAMES)
        self._queued.append(self._thread.submit(self._write, frame, seen, repeats))
        if len(self._queued) > _QUEUED_FRAMES:
            self._queued.popleft().result()

    def close(self, confirmed: dict[int, int]) -> None:
        self._thread.shutdown()
        if self._writer:
            self._writer.release()
        while self._queued:
            self._queued.popleft().result()

    def _write(self, frame: Frame, seen: Seen, repeats: int) -> None:
        picture = self._draw(frame, seen)
        cv2.cvtColor(picture, cv2.COLOR_RGB2BGR, picture)
        self._writer = self._writer or self._open(picture.shape[1], picture.shape[0])
        for _ in range(repeats):
            self._writer.write(picture)

    def _draw(self, frame: Frame, seen: Seen) -> np.ndarray:
        size = np.array(frame.pixels.shape[1::-1])
        # The codec wants even sides.
        small = np.maximum(size * min(LONG_SIDE_PX / size.max(), 1) // 2, 1).astype(int) * 2
        picture, scale = cv2.resize(frame.pixels, small.tolist()), small / size
        shown = seen.tracks > 0
        labels = np.where(seen.counted, seen.outlines.label, _NOT_COUNTED)[shown]
        if unknown := set(labels) - {*self._colours, _NOT_COUNTED}:
            self._colours = label_colours([*self._colours, *unknown])
        waiting = {_NOT_COUNTED: (170, 170, 170)} if seen.marks else {}
        result = Result(
            tables={"seeds": {"seed": seen.tracks[shown], "label": labels}},
            outlines=seen.outlines[shown].moved(scale),
            marks=tuple(replace(mark, points=mark.points * scale) for mark in seen.marks),
        )
        picture = draw_overlay(picture, result, self._colours | waiting)
        text = f"{seen.count} counted   {frame.time_s:.1f} s"
        caption(picture, text, (8, len(picture) - 16), 0.6, (255, 255, 255), 0)
        return picture

    def _open(self, width: int, height: int) -> cv2.VideoWriter:
        # OpenCV's default is next to lossless, which takes three times as long.
        quality = [cv2.VIDEOWRITER_PROP_CRF, 24]
        codec, path = cv2.VideoWriter.fourcc(*"VP80"), str(self._path.absolute())
        with _without_stderr():
            writer = cv2.VideoWriter(
                path, cv2.CAP_FFMPEG, codec, self._fps, (width, height), quality
            )
        if not writer.isOpened():
            raise SeedscopeError(f"Cannot write {self._path}. To count without it: --no-overlays.")
        return writer


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """OpenCV prints that WebM has no codec tags, which reads like an error and is none."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
