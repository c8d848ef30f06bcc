"""Frames from a video file, a folder of pictures, a camera or a stream."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.io.capture import LiveSource, Recording, connect, stated_length
from seedscope.io.frames import USUAL_FPS, Frame, FrameSource
from seedscope.io.photos import PHOTO_SUFFIXES, natural_order, read_photo

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".ts", ".webm"})


def open_source(
    source: str | int | Path,
    fps: float | None = None,
    size_px: tuple[int, int] | None = None,
    stop: threading.Event | None = None,
) -> FrameSource:
    """Open a file, a folder, a camera by its number or device, or a stream by its address.

    `fps` is the true frame rate, for a folder or for a file that is saved in slow motion.
    `size_px` is the width and height to ask of a camera. `stop` ends the wait for a lost one.
    """
    text = str(source)
    exists = not isinstance(source, int) and (Path(text).is_dir() or Path(text).is_file())
    camera = None if exists else re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", text)
    if size_px and not camera:
        raise UsageError("A resolution can be asked only of a camera, given by its number.")
    if exists and Path(text).is_dir():
        return _Folder(Path(text), fps or USUAL_FPS)
    if exists:
        # FFmpeg would take the start of a relative name such as "tcp:1.mp4" for a protocol.
        return Recording(Path(text).name, connect(str(Path(text).absolute())), fps)
    if text.lower().startswith("srt://"):
        raise UsageError("OpenCV cannot read srt:// streams. Have the camera send RTSP or UDP.")
    if not camera and not is_address(text):
        raise UsageError(
            f"There is no file or folder {text}. Give a video, a folder of frames, a camera's "
            "number such as 0, or an address such as rtsp://..."
        )
    name = f"camera {camera[1]}" if camera else _without_secrets(text)
    reconnect = partial(connect, int(camera[1]) if camera else text, size_px)
    if stated_length(capture := reconnect()):
        return Recording(name, capture, fps)
    return LiveSource(name, capture, fps, reconnect, stop or threading.Event())


def is_address(source: str) -> bool:
    return bool(re.match(r"(?i)(https?|rtsps?|rtmps?|rtp|tcp|udp)://", source))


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


class _Folder(FrameSource):
    def __init__(self, folder: Path, fps: float) -> None:
        self.name, self.fps = folder.resolve().name, fps
        self._unreadable: list[str] = []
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
        unreadable = self._unreadable
        for number, path in enumerate(self._paths, 1):
            try:
                yield Frame(read_photo(path).pixels, number, (number - 1) / self.fps, number - 1)
            except SeedscopeError:
                unreadable.append(path.name)
        if len(unreadable) == len(self._paths):
            raise SeedscopeError(f"None of the pictures in {self.name} could be read.")

    @property
    def messages(self) -> list[str]:
        if not (names := self._unreadable):
            return []
        return [f"{len(names)} of the frames could not be read, such as {names[0]}."]
