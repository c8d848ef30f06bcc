"""From frames to outlines with identities. This much may run ahead of the measuring."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope import detect
from seedscope.calibrate.setup import region_of
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.outlines import Outlines
from seedscope.core.result import Mark
from seedscope.core.settings import Settings
from seedscope.io.frames import Frame
from seedscope.io.photos import Photo
from seedscope.jobs.video.spotter import Spotter
from seedscope.track.carrying import Thumbnail
from seedscope.track.gates import Gate
from seedscope.track.tracker import Step, Tracker


@dataclass(frozen=True, eq=False)
class Followed:
    frame: Frame
    outlines: Outlines
    step: Step
    leapt: bool
    """Whether the seeds moved too far since the last frame to be followed with any certainty."""
    glided: float = 0.0
    """If not 0, the outlines and the step are those of so many frames ago, and still hold."""


class Follower:
    """For frames of the size of the `first`."""

    def __init__(self, first: Frame, settings: Settings, threads: int = 0) -> None:
        height, width = self._shape = first.pixels.shape[:2]
        corners = _gate_corners(first.pixels, settings)
        self.marks = () if corners is None else (Mark(corners, closed=len(corners) > 2),)
        self.tracker = Tracker(width, height, None if corners is None else Gate(corners))
        detector = detect.load_detector(settings.model, settings.device, threads)
        self.spotter = Spotter(detector, np.array([width, height]))
        self._last: Followed | None = None
        self._glided: tuple[Frame, Thumbnail] | None = None

    def follow(self, frame: Frame) -> Followed:
        if frame.pixels.shape[:2] != self._shape:
            raise SeedscopeError(f"Frame {frame.number} has another size than those before it.")
        thumbnail, last = self.spotter.thumbnail(frame.pixels), self._last
        frames = frame.tick - last.frame.tick if last else 1.0
        if last and self.spotter.has_glided(thumbnail, last.step, frames):
            self._glided = frame, thumbnail
            return replace(last, frame=frame, glided=frames)
        return self._outline(frame, thumbnail)

    def catch_up(self) -> Followed | None:
        """The last frame again, now outlined, if it only glided. Seeds may have come into it."""
        return self._outline(*self._glided) if self._glided else None

    def _outline(self, frame: Frame, thumbnail: Thumbnail) -> Followed:
        last = self._last
        step, frames = (last.step, frame.tick - last.frame.tick) if last else (None, 1.0)
        outlines = self.spotter.outlines(frame.pixels, thumbnail, step, frames)
        step = self.tracker.update(outlines, frame.pixels, frames)
        too_far = self.tracker.views_a_frame * frames > 0.5
        leapt = too_far and len(outlines) > 0 and not frame.after_gap
        self._last, self._glided = Followed(frame, outlines, step, leapt), None
        return self._last


def _gate_corners(pixels: np.ndarray, settings: Settings) -> np.ndarray | None:
    height, width = pixels.shape[:2]
    if not (line := settings.line):
        try:
            return region_of(Photo(pixels), settings)
        except SeedscopeError:
            raise UsageError(
                f"--region lies outside the frames of {width} x {height} px."
            ) from None
    ends = np.reshape(line, (2, 2)) * ((width, height) if max(line) <= 1 else 1)
    if (ends.min(axis=0) >= (width, height)).any():
        raise UsageError(f"--line lies outside the frames of {width} x {height} px.")
    return ends
