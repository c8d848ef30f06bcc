"""Frames from a video file, a folder of pictures, a camera or a stream."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.io.photos import PHOTO_SUFFIXES, natural_order, read_photo

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".ts", ".webm"})
USUAL_FPS = 30.0
TIMEOUT_S = 10
"""A stream that is silent for this long is taken as lost."""

_RETRIES = 30
"""Damaged frames in a row that are passed over."""


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB, upright."""
    number: int
    """From 1, counting frames that were dropped or unreadable."""
    time_s: float
    """Since the first frame."""
    tick: float
    """The same in usual intervals between frames. It says how far seeds should have moved."""


class Source:
    """Iterate over it once. After that, `messages` says what went wrong on the way."""

    name: str
    fps: float
    live = False
    """Its frames come whether or not they are taken."""
    length: int | None = None
    """The number of frames, where it is known."""
    messages: list[str]

    def __iter__(self) -> Iterator[Frame]:
        raise NotImplementedError


def open_source(source: str | int | Path, fps: float | None = None) -> Source:
    """A file, a folder, a camera's number or device, or a stream's address.

    `fps` is the true frame rate, for a folder or for a file that is saved in slow motion.
    """
    text = str(source)
    if not isinstance(source, int) and Path(text).is_dir():
        return _Folder(Path(text), fps or USUAL_FPS)
    if not isinstance(source, int) and Path(text).is_file():
        # FFmpeg would take the start of a relative name such as "tcp:1.mp4" for a protocol.
        return _Capture(Path(text).name, str(Path(text).absolute()), fps, recorded=True)
    if camera := re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", text):
        return _Capture(f"camera {camera[1]}", int(camera[1]), fps)
    if is_address(text):
        return _Capture(_without_secrets(text), text, fps)
    raise UsageError(
        f"There is no file or folder {text}. Give a video, a folder of frames, a camera's "
        "number such as 0, or an address such as rtsp://..."
    )


def is_address(source: str) -> bool:
    return bool(re.match(r"(?i)(https?|rtsps?|rtmps?|rtp|srt|tcp|udp)://", source))


def _without_secrets(address: str) -> str:
    """Cameras take their password before the host, in the path or in the query.

    >>> _without_secrets("rtsp://me:p@ss@camera:554/belt")
    'rtsp://camera:554'

    An @ further on may end a password or lie within one, so no part is surely the host.

    >>> _without_secrets("rtsp://camera/belt?password=p@ss"), _without_secrets("rtsp://me:p/s@cam")
    ('rtsp stream', 'rtsp stream')
    """
    scheme, rest = address.split("://", 1)
    authority = re.split(r"[/?#]", rest)[0]
    if "@" in rest.removeprefix(authority):
        return f"{scheme} stream"
    return f"{scheme}://{authority.rpartition('@')[2]}"


class _Capture(Source):
    def __init__(
        self, name: str, source: str | int, fps: float | None, recorded: bool = False
    ) -> None:
        self.name, self.messages = name, []
        # The libraries' own complaints repeat ours, and may show a stream's password.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        if isinstance(source, int):
            self._capture = cv2.VideoCapture(source)
        else:
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, cv2.CAP_PROP_READ_TIMEOUT_MSEC]
            options = [value for limit in limits for value in (limit, int(1000 * TIMEOUT_S))]
            self._capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, options)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self._stated_fps = self._capture.get(cv2.CAP_PROP_FPS)
        if not 0 < self._stated_fps < 10_000:
            self._stated_fps = USUAL_FPS
        self.fps = fps or self._stated_fps
        length = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.length = int(length) if 0 < length < 1e9 else None
        self.live = not recorded and self.length is None
        self._advice = (
            "It is no video, or it was cut off before it was closed. Save it as MP4 or WebM."
            if recorded
            else "Check that it is connected and switched on, and that no other program uses it."
        )

    def __iter__(self) -> Iterator[Frame]:
        number, time_s, start_s = 0, -math.inf, 0.0
        try:
            while (pixels := self._read()) is not None:
                number += 1
                now_s = self._clock_s()
                start_s = now_s if number == 1 else start_s
                if now_s - start_s <= time_s:
                    # The file has no times, or they start again where two files were joined.
                    start_s = now_s - time_s - 1 / self._stated_fps
                time_s = now_s - start_s
                cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)
                if self.live:
                    # Frames are taken evenly, however unevenly they arrive.
                    yield Frame(pixels, number, time_s, number - 1)
                else:
                    tick = time_s * self._stated_fps
                    yield Frame(pixels, number, tick / self.fps, tick)
        finally:
            self._capture.release()
        if not number:
            raise SeedscopeError(f"No picture could be read from {self.name}. {self._advice}")
        if self.live:
            self.messages.append(
                f"The picture was lost after {time_s:.1f} s. The count ends there."
            )
        elif self._is_short(number, time_s):
            self.messages.append(
                f"Only {number} of about {self.length} frames could be read: the video is cut off "
                "or damaged. The count covers those frames."
            )

    def _read(self) -> np.ndarray | None:
        deadline = time.monotonic() + TIMEOUT_S / 2
        for _ in range(_RETRIES):
            read, pixels = self._capture.read()
            if read or time.monotonic() > deadline:
                break
        return pixels if read else None

    def _clock_s(self) -> float:
        return time.monotonic() if self.live else self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def _is_short(self, frames: int, time_s: float) -> bool:
        """Some formats only state a duration, so with a variable rate their length is a guess."""
        reached = max(frames, time_s * self._stated_fps + 1)
        return self.length is not None and reached < self.length - 2 - min(0.02 * self.length, 15)


class _Folder(Source):
    def __init__(self, folder: Path, fps: float) -> None:
        self.name, self.fps, self.messages = folder.resolve().name, fps, []
        pictures = (
            path
            for path in folder.iterdir()
            if path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
        )
        self._paths = sorted(pictures, key=lambda path: natural_order(path.name))
        self.length = len(self._paths)
        if not self._paths:
            raise UsageError(f"{folder} holds no pictures. To count a video in it, name that file.")

    def __iter__(self) -> Iterator[Frame]:
        unreadable = []
        for number, path in enumerate(self._paths, 1):
            try:
                yield Frame(read_photo(path).pixels, number, (number - 1) / self.fps, number - 1)
            except SeedscopeError:
                unreadable.append(path.name)
        if len(unreadable) == len(self._paths):
            raise SeedscopeError(f"None of the pictures in {self.name} could be read.")
        if unreadable:
            self.messages.append(
                f"{len(unreadable)} of the frames could not be read, such as {unreadable[0]}."
            )
