"""Count, measure and classify seeds in frames that are given one at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope import detect
from seedscope.analyses.setup import region_of
from seedscope.analyses.video.ledger import Ledger
from seedscope.analyses.video.lot import Lot
from seedscope.analyses.video.spotter import Spotter
from seedscope.analyses.video.station import Station
from seedscope.detect.detection import Detection
from seedscope.errors import SeedscopeError, UsageError
from seedscope.images import Photo, read_photo
from seedscope.images.video import USUAL_FPS, Frame
from seedscope.outlines import Outlines
from seedscope.result import Mark, Result, Summary, Table
from seedscope.settings import Settings
from seedscope.track.gates import Gate
from seedscope.track.tracker import Step, Tracker

_MIN_VISIBLE = 0.1
_MAX_STRAY_SHARE = 0.25
_MAX_HELD_SEEDS = 2000
"""Rows wait for a disc or sheet to come into view, but no more than these."""


@dataclass(frozen=True, eq=False)
class Seen:
    """The seeds in one frame."""

    outlines: Outlines
    """As detected, with the label that each has been voted so far."""
    tracks: np.ndarray
    """(N,) each one's `track` in the seeds table, or 0 while it may still be a speck."""
    counted: np.ndarray
    """(N,) bool."""
    count: int
    """Seeds counted up to now."""
    serials: np.ndarray
    """(N,) a provisional name, by which a later frame's `confirmed` refers to it."""
    confirmed: dict[int, int]
    """The `track` that each of these serials has just been given."""


class VideoCounter:
    """Call `add` with each frame, and `finish` at the end.

    On a long run, call `take_rows` now and then, and memory stays flat.
    """

    def __init__(self, settings: Settings | None = None, *, threads: int = 0) -> None:
        self.settings = settings = replace(settings or Settings(), job="video")
        self.spotter = Spotter(detect.load_detector(settings.model, settings.device, threads))
        self.marks: tuple[Mark, ...] = ()
        """The counting line or region."""
        self._station, self._ledger, self._lot = Station(settings), Ledger(settings), Lot(settings)
        self._tracker: Tracker | None = None
        self._last = Frame(np.empty((0, 0, 3), np.uint8), 0, 0.0, -1.0)
        self._frames = self._leaps = 0

    @property
    def count(self) -> int:
        return self._lot.count + self._ledger.waiting

    @property
    def labels(self) -> tuple[str, ...]:
        """The taught classes that seeds may get."""
        return self._ledger.labels

    def add(self, pixels: np.ndarray, time_s: float | None = None) -> Seen:
        """Take the next frame, as (H, W, 3) RGB. Give `time_s` if frames come unevenly."""
        fps, number = self.settings.fps or USUAL_FPS, self._last.number + 1
        if time_s is None:
            time_s = self._last.time_s + 1 / fps if self._frames else 0.0
        if not np.isfinite(time_s) or (self._frames and time_s <= self._last.time_s):
            raise SeedscopeError(f"Frame {number} at {time_s} s is not later than the one before.")
        frame = Frame(read_photo(pixels).pixels, number, time_s, time_s * fps)
        return self.add_detected(frame, self.spotter.detect(frame.pixels))

    def add_detected(self, frame: Frame, detection: Detection) -> Seen:
        """`add` for a frame that `spotter` has been through, perhaps on another thread."""
        photo = Photo(frame.pixels)
        tracker = self._tracker = self._tracker or self._start(photo)
        if self._frames and frame.pixels.shape != self._last.pixels.shape:
            raise SeedscopeError(f"Frame {frame.number} has another size than those before it.")
        outlines = detection.outlines[detection.outlines.visible >= _MIN_VISIBLE]
        frames = frame.tick - self._last.tick if self._frames else 1.0
        step = tracker.update(outlines, frame.pixels, frames)
        self._leaps += bool(len(outlines)) and tracker.views_a_frame * frames > 0.5
        self._last, self._frames = frame, self._frames + 1

        seeds = self._ledger.note(step, outlines, frame.time_s)
        if (genuine := self._station.check(photo, detection, frame.time_s)) is not None:
            self._ledger.vet(seeds, outlines, genuine)
        self._ledger.look(seeds, photo, outlines, self._station.found, frame.number)
        self._ledger.settle(step, frame.time_s)
        shown = np.array([self._ledger.gets_row(seed) for seed in seeds], bool)
        labels = np.array([seed.label for seed in seeds], object)
        return Seen(
            outlines=replace(outlines, label=labels)[shown],
            tracks=step.identity[shown],
            counted=np.array([seed.counted_s is not None for seed in seeds], bool)[shown],
            count=self.count,
            serials=step.serial[shown],
            confirmed=step.confirmed,
        )

    def take_rows(self) -> Table | None:
        """The rows of the seeds that have gone by since the last call, if any are ready."""
        waiting = len(self._ledger.closed)
        if self._station.lacks_scale and waiting < _MAX_HELD_SEEDS:
            return None
        return self._rows() if waiting >= self._lot.least_rows else None

    def summary(self) -> Summary:
        """The lot so far, from the rows that were taken: class counts, grade and alerts."""
        return self._lot.summary(self._station.found, self._last.time_s)

    def finish(self) -> Result:
        """The whole video's summary and rate, and the rows that were not yet taken."""
        self.end_tracks()
        tables = {"seeds": self._rows(), "rate": self._lot.rate(self._last.time_s)}
        summary = self.summary() | {"frames": self._frames, "duration_s": self._last.time_s}
        return Result(summary, tables, messages=tuple(self._messages()), marks=self.marks)

    def end_tracks(self) -> dict[int, int]:
        """The first step of `finish`. It returns the last frame's late `confirmed`."""
        if self._tracker is None:
            return {}
        step: Step = self._tracker.finish()
        self._ledger.settle(step, self._last.time_s)
        return step.confirmed

    def _rows(self) -> Table:
        seeds, self._ledger.closed = self._ledger.closed, []
        return self._lot.add(sorted(seeds, key=lambda seed: seed.track), self._station.found)

    def _start(self, photo: Photo) -> Tracker:
        height, width = photo.pixels.shape[:2]
        corners = region_of(photo, self.settings)
        if line := self.settings.line:
            corners = np.reshape(line, (2, 2)) * ((width, height) if max(line) <= 1 else 1)
            if (corners.min(axis=0) >= (width, height)).any():
                raise UsageError(f"--line lies outside the frames of {width} x {height} px.")
        if corners is None:
            return Tracker(width, height)
        self.marks = (Mark(corners, closed=len(corners) > 2),)
        return Tracker(width, height, Gate(corners))

    def _messages(self) -> list[str]:
        messages = self._station.messages
        if self._leaps:
            messages.append(
                f"{self._leaps} times, the seeds moved over half of the view from one frame to "
                "the next, so the count may be low. Slow them down, or show more of their path."
            )
        elif self._ledger.strays > max(20, _MAX_STRAY_SHARE * self._ledger.sightings):
            messages.append(
                "Many objects showed too briefly to be followed, and were not counted. If they "
                "are seeds, slow them down or film more frames a second."
            )
        if not self.count:
            where = "the line" if self.settings.line else "the region" if self.marks else "the view"
            messages.append(f"No seeds passed {where}.")
        return messages
