"""Count, measure and classify seeds in frames that are given one at a time."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.errors import SeedscopeError
from seedscope.core.messages import Message
from seedscope.core.options import OptionError, options_in
from seedscope.core.result import Mark, Result, Summary, Table
from seedscope.core.settings import Settings, check_job
from seedscope.io.frames import USUAL_FPS, Frame
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.grade import GradeOptions
from seedscope.jobs.video.calibration import CalibrationMonitor
from seedscope.jobs.video.frame_result import FrameResult
from seedscope.jobs.video.measurements import TrackMeasurements
from seedscope.jobs.video.summary import RunningSummary
from seedscope.jobs.video.tracking import FrameTracker, TrackedFrame
from seedscope.results.alerts import Alert

_MAX_UNCONFIRMED_SHARE = 0.25
_MAX_HELD_SEEDS = 2000
"""Rows wait for a disc or sheet to come into view, but no more than these."""


class VideoCounter:
    """Call `add` with each frame, and `finish` at the end.

    On a long run, call `take_rows` now and then, and memory stays flat.
    """

    def __init__(self, settings: Settings | None = None, *, threads: int = 0) -> None:
        """The `job` of the settings is taken to be "video"."""
        self.settings = settings = replace(settings or Settings(), job="video")
        check_job(settings, video=True)
        for option in settings.given():
            if option.name in options_in(GradeOptions) and not settings.grading:
                raise OptionError(option, "needs --grade.")
        self._threads, self._fps = threads, settings.fps or USUAL_FPS
        self._calibration = CalibrationMonitor(settings, threads)
        self._measurements, self._summary = TrackMeasurements(settings), RunningSummary(settings)
        self._frame_tracker: FrameTracker | None = None
        self._last_result: FrameResult | None = None
        self._frames = self._fast_frames = 0
        self._first_s = self._last_s = 0.0
        # Rules that name an unknown column should fail now, and not when the first seeds leave.
        self._rows()
        self.summary()

    @property
    def count(self) -> int:
        """The seeds that have counted so far."""
        return self._summary.count + self._measurements.waiting

    @property
    def labels(self) -> tuple[str, ...]:
        """The taught classes that seeds may get."""
        return self._measurements.labels

    @property
    def duration_s(self) -> float:
        return self._last_s + 1 / self._fps if self._frames else 0.0

    def add(self, pixels: np.ndarray, time_s: float | None = None) -> FrameResult:
        """Take the next frame, as (H, W, 3) RGB. Give `time_s` if frames come unevenly."""
        number = self._frames + 1
        if time_s is not None and not self._frames:
            self._first_s = time_s
        since_s = self.duration_s if time_s is None else time_s - self._first_s
        if not np.isfinite(since_s) or (self._frames and since_s <= self._last_s):
            raise SeedscopeError(f"Frame {number} at {time_s} s is not later than the one before.")
        # Cameras fill the same array again and again, and a frame is needed until the next.
        frame = Frame(read_photo(pixels).pixels.copy(), number, since_s, since_s * self._fps)
        return self.record(self.track(frame))

    def track(self, frame: Frame) -> TrackedFrame:
        """The first half of `add`. It may run on another thread, ahead of the second."""
        self._frame_tracker = self._frame_tracker or FrameTracker(
            frame, self.settings, self._threads
        )
        return self._frame_tracker.track(frame)

    def record(self, tracked: TrackedFrame) -> FrameResult:
        """The second half of `add`."""
        self._frames, self._last_s = self._frames + 1, tracked.frame.time_s
        if tracked.skipped_ticks and self._last_result:
            return self._last_result.extrapolate(
                tracked.skipped_ticks, np.array(tracked.frame.pixels.shape[1::-1])
            )
        return self._record_detected(tracked)

    def detect_skipped_frame(self) -> tuple[Frame, FrameResult] | None:
        """A step of `finish`: the last frame again, now outlined, if it was skipped."""
        tracked = self._frame_tracker.detect_skipped_frame() if self._frame_tracker else None
        return (tracked.frame, self._record_detected(tracked)) if tracked else None

    def take_rows(self) -> Table | None:
        """The rows of the seeds that have gone by since the last call, if any are ready."""
        waiting = len(self._measurements.closed)
        if self._calibration.lacks_scale and waiting < _MAX_HELD_SEEDS:
            return None
        if not (waiting or self._measurements.waiting):
            self._summary.alerts.idle(self._last_s)
        return self._rows() if waiting >= self._summary.least_rows else None

    def take_alerts(self) -> list[Alert]:
        """Those that the rows taken since the last call started or ended. Each has its `news`."""
        return self._summary.alerts.take()

    def alert_log(self) -> Table:
        """The table of the alerts so far."""
        return self._summary.alerts.monitor.table()

    def summary(self) -> Summary:
        """The lot so far, from the rows that were taken: class counts, grade and alerts."""
        return self._summary.summary(self._calibration.found, self.duration_s)

    def finish(self) -> Result:
        """The whole video's summary and rate, and the rows that were not yet taken."""
        self.end_tracks()
        tables = {"seeds": self._rows(), "rate": self._summary.rate(self.duration_s)}
        summary = self.summary() | {"frames": self._frames, "duration_s": self.duration_s}
        if self._summary.alerts.monitor:
            tables["alerts"] = self.alert_log()
        return Result(
            summary,
            tables,
            messages=tuple(m if isinstance(m, Message) else Message(m) for m in self._messages()),
            marks=self._marks,
            totals=dict(self._summary.totals),
        )

    def end_tracks(self) -> dict[int, int]:
        """A step of `finish`: the `confirmed` of the tracks that the video's end confirms."""
        if self._frame_tracker is None:
            return {}
        self.detect_skipped_frame()
        step = self._frame_tracker.tracker.finish()
        self._measurements.measure_exiting([], self._calibration.found)
        self._measurements.apply_update(step, self._last_s)
        return step.confirmed

    @property
    def _marks(self) -> tuple[Mark, ...]:
        return self._frame_tracker.marks if self._frame_tracker else ()

    def _record_detected(self, tracked: TrackedFrame) -> FrameResult:
        frame, outlines, step = tracked.frame, tracked.outlines, tracked.step
        measurements = self._measurements
        self._fast_frames += tracked.too_fast
        seeds = measurements.observe(step, outlines, frame.time_s)
        genuine = self._calibration.check(Photo(frame.pixels), outlines, frame.time_s)
        if genuine is not None:
            measurements.check_genuine(seeds, outlines, genuine)
        measurements.measure_best(seeds, frame, outlines, self._calibration.found)
        measurements.apply_update(step, frame.time_s)
        shown = np.array([measurements.gets_row(seed) for seed in seeds], bool)
        self._last_result = FrameResult(
            outlines=replace(outlines, label=np.array([seed.label for seed in seeds], object)),
            tracks=step.identity,
            counted=np.array([seed.counted_s is not None for seed in seeds], bool),
            velocity=step.velocity,
            serials=step.serial,
            count=self.count,
            confirmed=step.confirmed,
            marks=self._marks,
        )[shown]
        return self._last_result

    def _rows(self) -> Table:
        seeds, self._measurements.closed = self._measurements.closed, []
        seeds.sort(key=lambda seed: seed.track)
        return self._summary.add(seeds, self._calibration.found)

    def _messages(self) -> list[str]:
        tracks = self._measurements
        messages = [*self._calibration.messages, *self._summary.messages]
        messages += self._frame_tracker.detector.messages if self._frame_tracker else ()
        if self._fast_frames:
            messages.append(
                f"{self._fast_frames} times, the seeds moved over half of the view from one "
                "frame to the next, so the count may be low. Slow them down, or show more of "
                "their path."
            )
        elif tracks.unconfirmed > max(20, _MAX_UNCONFIRMED_SHARE * tracks.detections):
            messages.append(
                "Many objects showed too briefly to be followed, and were not counted. If they "
                "are seeds, slow them down or film more frames a second."
            )
        if not self.count:
            where = "line" if self.settings.line else "region" if self.settings.region else "view"
            messages.append(f"No seeds passed the {where}.")
        return messages
