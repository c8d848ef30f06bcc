"""The annotated video: WebM, which browsers play and which survives being cut short."""

from __future__ import annotations

import contextlib
import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.errors import SeedscopeError
from seedscope.io.frames import Frame, FrameSource
from seedscope.jobs.video.frame_result import FrameResult
from seedscope.results.overlay import caption, draw_lines, label_colours

# Encoding costs more than counting, so the video is small and shows only some of the frames.
LONG_SIDE_PX = 640
MAX_FPS = 10

_MOST_NUMBERED = 120
"""In a fuller frame, the numbers would hide the seeds."""
_NOT_COUNTED, _GATE, _WHITE = (170, 170, 170), (0, 225, 255), (255, 255, 255)
_BITS_A_PIXEL = 0.7
_QUEUED_FRAMES = 4
_LONGEST_PAUSE_FRAMES = 20


class AnnotatedVideo:
    """It draws and encodes on a thread of its own. The file is made with the first frame."""

    def __init__(self, path: Path, source: FrameSource, labels: Sequence[str] = ()) -> None:
        self._path, fps = path, source.fps
        self._ticks_a_picture = math.ceil(min(fps, 60) / MAX_FPS - 0.1) or 1
        # Film from a high-speed camera plays in slow motion.
        self._fps = min(fps, 60) / self._ticks_a_picture
        self._colours = label_colours(["", *labels])
        self._writer: cv2.VideoWriter | None = None
        self._thread = ThreadPoolExecutor(1)
        self._queued: deque[Future[None]] = deque()
        self._pictures = 0

    def add(self, frame: Frame, seen: FrameResult) -> None:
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

    def _write(self, frame: Frame, seen: FrameResult, repeats: int) -> None:
        picture = self._draw(frame, seen)
        cv2.cvtColor(picture, cv2.COLOR_RGB2BGR, picture)
        self._writer = self._writer or self._open(picture.shape[1], picture.shape[0])
        for _ in range(repeats):
            self._writer.write(picture)

    def _draw(self, frame: Frame, seen: FrameResult) -> np.ndarray:
        size = np.array(frame.pixels.shape[1::-1])
        # The codec wants even sides.
        small = np.maximum(size * min(LONG_SIDE_PX / size.max(), 1) // 2, 1).astype(int) * 2
        picture, scale = cv2.resize(frame.pixels, small.tolist()), small / size
        points, labels = seen.outlines.points[:, ::4] * scale, seen.outlines.label
        if unknown := set(labels) - self._colours.keys():
            self._colours = label_colours([*self._colours, *unknown])
        draw_lines(picture, list(points[~seen.counted]), True, _NOT_COUNTED, 1)
        for row, (label, colour) in enumerate(self._colours.items()):
            draw_lines(picture, list(points[seen.counted & (labels == label)]), True, colour, 1)
            if label:
                caption(picture, label, (8, 20 * row - 6), 0.5, colour, 0)
        if len(points) <= _MOST_NUMBERED:
            named = seen.tracks > 0
            for track, middle in zip(seen.tracks[named], points[named].mean(axis=1), strict=True):
                caption(picture, str(track), middle, 0.36, _WHITE)
        for mark in seen.marks:
            draw_lines(picture, [mark.points * scale], mark.closed, _GATE, 2)
        text = f"{seen.count} counted   {frame.time_s:.1f} s"
        caption(picture, text, (8, len(picture) - 16), 0.6, _WHITE, 0)
        return picture

    def _open(self, width: int, height: int) -> cv2.VideoWriter:
        # A constant quality would be capped at a bit rate that smears the outlines. Every picture
        # is a key frame, since the search for the motion of fast seeds triples the time.
        bit_rate = round(_BITS_A_PIXEL * width * height * self._fps)
        quality = [cv2.VIDEOWRITER_PROP_BITRATE, bit_rate, cv2.VIDEOWRITER_PROP_GOP_SIZE, 1]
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
