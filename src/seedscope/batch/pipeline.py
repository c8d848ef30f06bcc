"""Read, follow, measure and write a video's frames, each stage on a thread of its own."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from seedscope.batch.prefetch import prefetch
from seedscope.core.errors import SeedscopeError
from seedscope.core.messages import Cause, Message
from seedscope.core.result import Result, Summary, Table
from seedscope.core.settings import Settings
from seedscope.io.frames import Frame, FrameSource
from seedscope.jobs.video.counter import VideoCounter
from seedscope.jobs.video.frame_result import FrameResult
from seedscope.results.alerts import Alert

_WAITING_FRAMES = 3
_ROWS_EVERY_FRAMES = 30


@dataclass(frozen=True)
class VideoProgress:
    """After each frame."""

    frame: Frame
    count: int
    share: float | None
    """Of the video that is done, where its length is known."""
    dropped: int
    summary: Summary
    """The lot up to a moment ago, with its `alerts` if there are rules."""
    latency_s: float
    """From the frame's arrival to its count."""
    alerts: Sequence[Alert] = ()
    """Those that have just started or ended."""


class Writer(Protocol):
    def add(self, frame: Frame, seen: FrameResult) -> None:
        """The last frame may come twice."""

    def close(self, confirmed: dict[int, int]) -> None:
        """`confirmed` is as in `FrameResult`, for the tracks that the video's end confirmed."""


class VideoPipeline:
    def __init__(
        self,
        source: FrameSource,
        settings: Settings,
        threads: int,
        stop: threading.Event | None = None,
    ) -> None:
        self.source = source
        self.counter = VideoCounter(settings.changed(fps=source.fps), threads=threads)
        self.summary: Summary = {}
        self._stop = stop or threading.Event()
        self._dropped = self._odd_sized = 0
        self.stopped_early = False
        """Whether a file was stopped before its end. A live count is meant to end that way."""

    def run(
        self,
        write: Callable[[Table], None],
        open_writers: Callable[[], Sequence[Writer]],
        progress: Callable[[VideoProgress], None] | None,
        announce: Callable[[Sequence[Alert]], None] = lambda alerts: None,
    ) -> Result:
        """Rows go to `write` as seeds leave. The result holds those that come after."""
        counter, length = self.counter, self.source.length
        writers: Sequence[Writer] = ()
        late: dict[int, int] = {}
        tracking = ((counter.track(frame), arrived_s) for frame, arrived_s in self._frames())
        with contextlib.ExitStack() as stack:
            arrivals = stack.enter_context(contextlib.closing(prefetch(tracking, _WAITING_FRAMES)))
            for done, (tracked, arrived_s) in enumerate(arrivals, 1):
                frame, seen = tracked.frame, counter.record(tracked)
                latency_s = time.monotonic() - arrived_s
                if done == 1:
                    # Files are made only now, when the source and the options have proved usable.
                    for writer in (writers := open_writers()):
                        stack.callback(writer.close, late)
                for writer in writers:
                    writer.add(frame, seen)
                if done % _ROWS_EVERY_FRAMES == 0 and (rows := counter.take_rows()):
                    self.summary = counter.summary()
                    write(rows)
                if alerts := counter.take_alerts():
                    announce(alerts)
                if progress:
                    share = min(frame.number / length, 1) if length else None
                    progress(
                        VideoProgress(
                            frame, seen.count, share, self._dropped, self.summary, latency_s, alerts
                        )
                    )
            if again := counter.detect_skipped_frame():
                for writer in writers:
                    writer.add(*again)
            late |= counter.end_tracks()
        result = counter.finish()
        if not result.summary["frames"]:
            raise SeedscopeError(f"Stopped before the first frame of {self.source.name}.")
        if alerts := counter.take_alerts():
            announce(alerts)
        summary = result.summary | {"frames_dropped": self._dropped}
        messages = (*(Message(t, Cause.SOURCE) for t in self._messages(summary)), *result.messages)
        return replace(result, summary=summary, messages=messages)

    def _frames(self) -> Iterator[tuple[Frame, float]]:
        """The frames to count, each with the time at which it arrived."""
        live, last = self.source.live, None
        stamped = ((frame, time.monotonic()) for frame in self.source)
        for frame, arrived_s in prefetch(stamped, _WAITING_FRAMES, drop=live, stop=self._stop):
            if last and frame.pixels.shape != last.pixels.shape:
                self._odd_sized += 1
                continue
            if live:
                self._dropped += frame.number - (last.number if last else 0) - 1
            last = frame
            yield frame, arrived_s
        self.stopped_early = self._stop.is_set() and not live

    def _messages(self, summary: Summary) -> list[str]:
        messages = list(self.source.messages)
        if self.stopped_early:
            messages.append(f"Stopped at {summary['duration_s']:.1f} s. The count ends there.")
        if self._odd_sized:
            messages.append(
                f"{self._odd_sized} frames of another size than the first were left out."
            )
        return messages
