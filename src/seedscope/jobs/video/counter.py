"""Count, measure and classify seeds in frames that are given one at a time."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.errors import SeedscopeError
from seedscope.core.messages import Message
from seedscope.core.result import Mark, Result, Summary, Table
from seedscope.core.settings import Settings, check_job
from seedscope.io.frames import USUAL_FPS, Frame
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.video.follower import Followed, Follower
from seedscope.jobs.video.ledger import Ledger
from seedscope.jobs.video.lot import Lot
from seedscope.jobs.video.seen import Seen
from seedscope.jobs.video.station import Station

_MAX_STRAY_SHARE = 0.25
_MAX_HELD_SEEDS = 2000
"""Rows wait for a disc or sheet to come into view, but no more than these."""


class VideoCounter:
    """Call `add` with each frame, and `finish` at the end.

    On a long run, call `take_rows` now and then, and memory stays flat.
    """

    def __init__(self, settings: Settings | None = None, *, threads: int = 0) -> None:
        self.settings = settings = replace(settings or Settings(), job="video")
        check_job(settings, video=True)
        self._threads, self._fps = threads, settings.fps or USUAL_FPS
        self._station = Station(settings, threads)
        self._ledger, self._lot = Ledger(settings), Lot(settings)
        self._follower: Follower | None = None
        self._seen: Seen | None = None
        self._frames = self._leaps = 0
        self._first_s = self._last_s = 0.0
        # Rules that name an unknown column should fail now, and not when the first seeds leave.
        self._rows()
        self.summary()

    @property
    def count(self) -> int:
        return self._lot.count + self._ledger.waiting

    @property
    def labels(self) -> tuple[str, ...]:
        """The taught classes that seeds may get."""
        return self._ledger.labels

    @property
    def duration_s(self) -> float:
        return self._last_s + 1 / self._fps if self._frames else 0.0

    def add(self, pixels: np.ndarray, time_s: float | None = None) -> Seen:
        """Take the next frame, as (H, W, 3) RGB. Give `time_s` if frames come unevenly."""
        number = self._frames + 1
        if time_s is not None and not self._frames:
            self._first_s = time_s
        since_s = self.duration_s if time_s is None else time_s - self._first_s
        if not np.isfinite(since_s) or (self._frames and since_s <= self._last_s):
            raise SeedscopeError(f"Frame {number} at {time_s} s is not later than the one before.")
        # Cameras fill the same array again and again, and a frame is needed until the next.
        frame = Frame(read_photo(pixels).pixels.copy(), number, since_s, since_s * self._fps)
        return self.record(self.follow(frame))

    def follow(self, frame: Frame) -> Followed:
        """The first half of `add`. It may run on another thread, ahead of the second."""
        self._follower = self._follower or Follower(frame, self.settings, self._threads)
        return self._follower.follow(frame)

    def record(self, followed: Followed) -> Seen:
        """The second half of `add`."""
        self._frames, self._last_s = self._frames + 1, followed.frame.time_s
        if followed.glided and self._seen:
            return self._seen.glide(followed.glided, np.array(followed.frame.pixels.shape[1::-1]))
        return self._enter(followed)

    def catch_up(self) -> tuple[Frame, Seen] | None:
        """A step of `finish`: the last frame again, if a closer look at it was put off."""
        followed = self._follower.catch_up() if self._follower else None
        return (followed.frame, self._enter(followed)) if followed else None

    def take_rows(self) -> Table | None:
        """The rows of the seeds that have gone by since the last call, if any are ready."""
        waiting = len(self._ledger.closed)
        if self._station.lacks_scale and waiting < _MAX_HELD_SEEDS:
            return None
        return self._rows() if waiting >= self._lot.least_rows else None

    def summary(self) -> Summary:
        """The lot so far, from the rows that were taken: class counts, grade and alerts."""
        return self._lot.summary(self._station.found, self.duration_s)

    def finish(self) -> Result:
        """The whole video's summary and rate, and the rows that were not yet taken."""
        self.end_tracks()
        tables = {"seeds": self._rows(), "rate": self._lot.rate(self.duration_s)}
        summary = self.summary() | {"frames": self._frames, "duration_s": self.duration_s}
        return Result(
            summary,
            tables,
            messages=tuple(m if isinstance(m, Message) else Message(m) for m in self._messages()),
            marks=self._marks,
        )

    def end_tracks(self) -> dict[int, int]:
        """A step of `finish`. It returns the last frame's late `confirmed`."""
        if self._follower is None:
            return {}
        self.catch_up()
        step = self._follower.tracker.finish()
        self._ledger.take_leave([], self._station.found)
        self._ledger.settle(step, self._last_s)
        return step.confirmed

    @property
    def _marks(self) -> tuple[Mark, ...]:
        return self._follower.marks if self._follower else ()

    def _enter(self, followed: Followed) -> Seen:
        frame, outlines, step = followed.frame, followed.outlines, followed.step
        ledger = self._ledger
        self._leaps += followed.leapt
        seeds = ledger.note(step, outlines, frame.time_s)
        genuine = self._station.check(Photo(frame.pixels), outlines, frame.time_s)
        if genuine is not None:
            ledger.vet(seeds, outlines, genuine)
        ledger.look(seeds, frame, outlines, self._station.found)
        ledger.settle(step, frame.time_s)
        shown = np.array([ledger.gets_row(seed) for seed in seeds], bool)
        self._seen = Seen(
            outlines=replace(outlines, label=np.array([seed.label for seed in seeds], object)),
            tracks=step.identity,
            counted=np.array([seed.counted_s is not None for seed in seeds], bool),
            velocity=step.velocity,
            serials=step.serial,
            count=self.count,
            confirmed=step.confirmed,
            marks=self._marks,
        )[shown]
        return self._seen

    def _rows(self) -> Table:
        seeds, self._ledger.closed = self._ledger.closed, []
        return self._lot.add(sorted(seeds, key=lambda seed: seed.track), self._station.found)

    def _messages(self) -> list[str]:
        messages = [*self._station.messages, *self._lot.messages]
        messages += self._follower.spotter.messages if self._follower else ()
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
            where = "line" if self.settings.line else "region" if self.settings.region else "view"
            messages.append(f"No seeds passed the {where}.")
        return messages
