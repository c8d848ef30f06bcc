"""Video files, cameras and streams, read through OpenCV."""

from __future__ import annotations

import os
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.io.frames import USUAL_FPS, Frame, FrameSource

TIMEOUT_S = 10
"""A stream that is silent for this long is taken as lost."""
RECONNECT_S = 60
"""How long a lost camera or stream is tried again."""

_RETRIES = 30
"""Failed reads in a row after which a source of unknown length has ended."""
_GAP_INTERVALS = 3.5
"""A pause of more frame intervals is a gap. Phones pause for 2 or 3 in poor light."""
_HARMLESS_STALL_S = 0.25
"""A shorter gap is not reported if the file has all the frames that it states."""
_LARGEST_SIZE_PX = (10_000, 10_000)


class _Gap(NamedTuple):
    start_s: float
    length_s: float


def connect(source: str | int, size_px: tuple[int, int] | None = None) -> cv2.VideoCapture:
    """Open a file, a stream, or the camera of this number at `size_px`, or else at its largest."""
    # The libraries' own complaints repeat ours, and may show a stream's password.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if isinstance(source, str):
        if not cv2.videoio_registry.hasBackend(cv2.CAP_FFMPEG):
            raise UsageError(
                "The installed OpenCV was built without FFmpeg, so it reads no video. Install "
                "FFmpeg, and then opencv-python-headless again."
            )
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, cv2.CAP_PROP_READ_TIMEOUT_MSEC]
        options = [value for limit in limits for value in (limit, int(1000 * TIMEOUT_S))]
        capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, options)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture
    capture = cv2.VideoCapture(source)
    # These two open at 640 x 480, and give the camera's nearest size to the one asked for.
    if capture.isOpened() and capture.getBackendName() in ("V4L2", "MSMF"):
        size_px = size_px or _LARGEST_SIZE_PX
    if size_px:
        # Uncompressed, USB 2 carries only a few large frames a second.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_px[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])
    return capture


def stated_length(capture: cv2.VideoCapture) -> int | None:
    length = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    return int(length) if 0 < length < 1e9 else None


class _Capture(FrameSource):
    def __init__(self, name: str, capture: cv2.VideoCapture, fps: float | None) -> None:
        self.name, self._capture = name, capture
        self._stated_fps = capture.get(cv2.CAP_PROP_FPS)
        if not 0 < self._stated_fps < 10_000:
            self._stated_fps = USUAL_FPS
        self.fps = fps or self._stated_fps
        self._gaps: list[_Gap] = []

    def _pictures(self, retries: int = _RETRIES) -> Iterator[tuple[np.ndarray, bool]]:
        """RGB pictures until the end, each with whether unreadable ones came just before it."""
        failures, deadline = 0, 0.0
        try:
            while failures < retries and (not failures or time.monotonic() < deadline):
                deadline = deadline if failures else time.monotonic() + TIMEOUT_S / 2
                read, pixels = self._capture.read()
                if read:
                    cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)
                    yield self._squared(pixels), failures > 0
                failures = 0 if read else failures + 1
        finally:
            self._capture.release()

    def _squared(self, pixels: np.ndarray) -> np.ndarray:
        """As a player shows it: camcorders store pixels that are wider or narrower than high."""
        get = self._capture.get
        wide, high = get(cv2.CAP_PROP_SAR_NUM), get(cv2.CAP_PROP_SAR_DEN)
        if min(wide, high) <= 0 or wide == high or not 1 / 8 < wide / high < 8:
            return pixels
        turned = get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
        across, down = (1, wide / high) if turned else (wide / high, 1)
        return cv2.resize(pixels, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)

    def _missing_time(self) -> str:
        """Such as "1.50 s at 12.0 s"."""
        total = f"{sum(gap.length_s for gap in self._gaps):.2f} s"
        places = f" in {len(self._gaps)} places, the first" if len(self._gaps) > 1 else ""
        return f"{total}{places} at {self._gaps[0].start_s:.1f} s"


class Recording(_Capture):
    """A file, which may lie on a web server."""

    def __init__(self, name: str, capture: cv2.VideoCapture, fps: float | None) -> None:
        super().__init__(name, capture, fps)
        self.length = stated_length(capture)
        self._frames = 0
        self._cut_short = False

    def __iter__(self) -> Iterator[Frame]:
        for pixels, tick, after_gap in self._timed_pictures():
            self._frames += 1
            yield Frame(pixels, self._frames, tick / self.fps, tick, after_gap)
        if not self._frames:
            raise SeedscopeError(
                f"No picture could be read from {self.name}. It is no video, or it was cut off "
                "before it was closed. Save it as MP4 or WebM."
            )
        if length := self.length:
            # A length may be a guess from the duration. AVI counts its frames, but has no times
            # by which a gap would show.
            slack = 0 if self.name.lower().endswith(".avi") else min(0.02 * length, 15)
            self._cut_short = max(self._frames, tick + 1) < length - 2 - slack

    @property
    def messages(self) -> list[str]:
        messages = []
        longest_s = max((gap.length_s for gap in self._gaps), default=0)
        if longest_s > (_HARMLESS_STALL_S if self._frames == self.length else 0):
            messages.append(
                f"The video lacks {self._missing_time()}: the file is damaged there, or the "
                "recording stalled. Seeds that passed then may be missed or counted twice."
            )
        if self._cut_short:
            messages.append(
                f"Only {self._frames} of about {self.length} frames could be read: the video is "
                "cut off or damaged. The count covers those frames."
            )
        return messages

    def _timed_pictures(self) -> Iterator[tuple[np.ndarray, float, bool]]:
        """Each picture with its tick, and whether a gap lies before it."""
        last, offset, gap_start = -1.0, None, None
        intervals = deque([1.0], maxlen=9)
        for pixels, damaged in self._pictures(_RETRIES + (self.length or 0)):
            stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 * self._stated_fps
            if offset is None or stamp + offset <= last:
                if offset is not None and gap_start is not None and stamp + offset > gap_start:
                    continue  # After a gap, a decoder still hands out pictures from before it.
                # The file begins, has no times, or starts them again where two files were joined.
                offset, gap_start = last + 1 - stamp, None
            tick, usual = stamp + offset, statistics.median(intervals)
            if gap := damaged or tick - last > _GAP_INTERVALS * usual:
                missing = max(tick - last - usual, usual)
                self._gaps.append(_Gap((last + 1) / self.fps, missing / self.fps))
                gap_start = last
            intervals.append(tick - last)
            last = tick
            yield pixels, tick, gap


class LiveSource(_Capture):
    """A camera or stream. When it is lost, `reconnect` is tried until `stop` is set."""

    live = True

    def __init__(
        self,
        name: str,
        capture: cv2.VideoCapture,
        fps: float | None,
        reconnect: Callable[[], cv2.VideoCapture],
        stop: threading.Event,
    ) -> None:
        super().__init__(name, capture, fps)
        self._reconnect, self._stop = reconnect, stop
        self._lost_s: float | None = None

    def __iter__(self) -> Iterator[Frame]:
        number, tick, time_s, start, first = 0, -1.0, 0.0, 0.0, None
        while True:
            for pixels, _ in self._pictures():
                if first is None:
                    start, first = time.monotonic(), pixels.copy()
                time_s, lost_s = time.monotonic() - start, self._lost_s
                # Frames are taken evenly, however unevenly they arrive.
                number, tick = number + 1, tick + 1
                if lost_s is not None:
                    if np.array_equal(pixels, first):
                        return  # A server that plays a recording from its start to each caller.
                    self._gaps.append(_Gap(lost_s, time_s - lost_s))
                    tick, self._lost_s = tick + (time_s - lost_s) * self.fps, None
                yield Frame(pixels, number, time_s, tick, lost_s is not None)
            if first is None:
                raise SeedscopeError(
                    f"No picture could be read from {self.name}. Check that it is connected and "
                    "switched on, and that no other program uses it."
                )
            if self._lost_s is None:
                self._lost_s, give_up = time_s, time.monotonic() + RECONNECT_S
            if self._stop.wait(0.5) or time.monotonic() > give_up:
                return
            self._capture = self._reconnect()

    @property
    def messages(self) -> list[str]:
        messages = []
        if self._gaps:
            messages.append(
                f"The connection was lost for {self._missing_time()}. Seeds that passed then may "
                "be missed or counted twice."
            )
        if self._lost_s is not None:
            messages.append(
                f"The picture was lost after {self._lost_s:.1f} s. The count ends there."
            )
        return messages
