"""From frames to outlines with identities. This stage may run ahead of the measuring."""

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
from seedscope.jobs.video.incremental import IncrementalDetector
from seedscope.track.alignment import Thumbnail
from seedscope.track.gates import Gate
from seedscope.track.tracker import Tracker, TrackUpdate


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    frame: Frame
    outlines: Outlines
    step: TrackUpdate
    too_fast: bool
    """Whether the seeds moved too far since the last frame to be followed with any certainty."""
    skipped_ticks: float = 0.0
    """If not 0, the outlines and the step are those of so many frames ago, and still hold."""


class FrameTracker:
    """For frames of the size of the `first`."""

    def __init__(self, first: Frame, settings: Settings, threads: int = 0) -> None:
        height, width = self._shape = first.pixels.shape[:2]
        corners = _gate_corners(first.pixels, settings)
        self.marks = () if corners is None else (Mark(corners, closed=len(corners) > 2),)
        self.tracker = Tracker(width, height, None if corners is None else Gate(corners))
        detector = detect.load_detector(settings.model, settings.device, threads)
        self.detector = IncrementalDetector(detector, np.array([width, height]))
        self._last: TrackedFrame | None = None
        self._skipped: tuple[Frame, Thumbnail] | None = None

    def track(self, frame: Frame) -> TrackedFrame:
        if frame.pixels.shape[:2] != self._shape:
            raise SeedscopeError(f"Frame {frame.number} has another size than those before it.")
        thumbnail, last = self.detector.thumbnail(frame.pixels), self._last
        frames = frame.tick - last.frame.tick if last else 1.0
        if last and self.detector.can_skip_frame(thumbnail, last.step, frames):
            self._skipped = frame, thumbnail
            return replace(last, frame=frame, skipped_ticks=frames)
        return self._outline(frame, thumbnail)

    def detect_skipped_frame(self) -> TrackedFrame | None:
        """The last frame again, now outlined, if it was skipped. Seeds may have come into it."""
        return self._outline(*self._skipped) if self._skipped else None

    def _outline(self, frame: Frame, thumbnail: Thumbnail) -> TrackedFrame:
        last = self._last
        step, frames = (last.step, frame.tick - last.frame.tick) if last else (None, 1.0)
        outlines = self.detector.outlines(frame.pixels, thumbnail, step, frames)
        step = self.tracker.update(outlines, frame.pixels, frames)
        too_far = self.tracker.views_per_frame * frames > 0.5
        too_fast = too_far and len(outlines) > 0 and not frame.after_gap
        self._last, self._skipped = TrackedFrame(frame, outlines, step, too_fast), None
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
