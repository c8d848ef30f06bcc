"""A video from its source to its results, with reading, detecting and drawing side by side."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seedscope.analyses.video import VideoCounter
from seedscope.batch.relay import ahead
from seedscope.errors import SeedscopeError, UsageError
from seedscope.images.video import Frame, Source, open_source
from seedscope.outputs import Export, Outputs
from seedscope.result import Result, Summary, Table
from seedscope.results.annotated import AnnotatedVideo
from seedscope.results.folder import ResultsFolder
from seedscope.results.mot import MotWriter
from seedscope.results.record import make_record
from seedscope.results.saved import SavedRun
from seedscope.settings import Settings

ANNOTATED, TRACKS = "annotated.webm", "tracks.txt"

_WAITING_FRAMES = 3
_ROWS_EVERY_FRAMES = 30


@dataclass(frozen=True)
class Progress:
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

    @property
    def time_s(self) -> float:
        return self.frame.time_s


def analyse_video(
    path: Path,
    settings: Settings,
    annotated: Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    *,
    threads: int = 0,
) -> Result:
    """One video's whole result in memory. An exception from `progress` stops the work."""
    parts: list[Table] = []
    run = _Run(open_source(path.absolute(), settings.fps), settings, threads)
    result = run.count(parts.append, lambda name: annotated if name == ANNOTATED else None, progress)
    parts.append(result.tables["seeds"])
    seeds = {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
    return replace(result, tables=result.tables | {"seeds": seeds})


def run_video(
    source: str | int | Path,
    out: str | Path,
    settings: Settings | None = None,
    outputs: Outputs | None = None,
    *,
    overwrite: bool = False,
    progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
    threads: int = 0,
) -> SavedRun:
    """Count a file, folder, camera or stream into a results folder, until it ends or `stop` is set."""
    settings, outputs = replace(settings or Settings(), job="video"), outputs or Outputs()
    if outputs.labels or Export.CROPS in outputs.exports:
        raise UsageError("Crops and labelled outlines are written for photos only.")
    with ResultsFolder(Path(out), settings, outputs, overwrite=overwrite, threads=threads) as folder:
        run = _Run(open_source(source, settings.fps), settings, threads, stop)
        name = run.source.name
        _claim(folder, run.source, Path(str(source)))

        def write(rows: Table) -> None:
            part = Result({"sample": run.summary["sample"]}, {"seeds": rows})
            folder.add_rows(make_record(name, None, part, outputs))

        def path_of(file: str) -> Path | None:
            return folder.path(file) if outputs.overlays or file != ANNOTATED else None

        try:
            result = run.count(write, path_of, progress)
        except UsageError:
            raise
        except SeedscopeError as error:
            # An unreadable source is no reason to give up an earlier run's results.
            if (Path(out) / "run.json").exists():
                raise
            result = Result.error(str(error))
        folder.add(make_record(name, None, result, outputs))
        return folder.finish()


def _claim(folder: ResultsFolder, source: Source, path: Path) -> None:
    """A file may be counted again. What passed a camera cannot, so it is never replaced unasked."""
    if path.exists() and path.resolve().parent == folder.folder.resolve() and path.name == ANNOTATED:
        raise UsageError(f"{path} lies where the results go. Choose another folder.")
    mine = None
    if path.is_file() or path.is_dir():
        mine = {"path": str(path.resolve()), "modified_ns": path.stat().st_mtime_ns}
    folder.facts["source"] = mine
    if not folder.overwrite and (folder.folder / "run.json").exists():
        earlier = SavedRun.open(folder.folder).facts.get("source")
        if mine is None or earlier != mine:
            raise UsageError(
                f"{folder.folder} holds an earlier count, which one of {source.name} would "
                "replace. Choose another folder, or add --overwrite."
            )


class _Run:
    def __init__(
        self, source: Source, settings: Settings, threads: int, stop: threading.Event | None = None
    ) -> None:
        self.source = source
        self.summary: Summary = {}
        self._counter = VideoCounter(settings, threads=threads)
        self._stop = stop or threading.Event()
        self._dropped = self._odd_sized = 0

    def count(
        self,
        write: Callable[[Table], None],
        path_of: Callable[[str], Path | None],
        progress: Callable[[Progress], None] | None,
    ) -> Result:
        """Rows go to `write` as seeds leave. The result holds those that come after."""
        counter, source = self._counter, self.source
        video = tracks = None
        detected = ((f, at, counter.spotter.detect(f.pixels)) for f, at in self._frames())
        with contextlib.ExitStack() as stack:
            arrivals = stack.enter_context(contextlib.closing(ahead(detected, 2)))
            for done, (frame, arrived_s, detection) in enumerate(arrivals, 1):
                seen = counter.add_detected(frame, detection)
                latency_s = time.monotonic() - arrived_s
                # Files are made only now, when the source and the options have proved usable.
                if done == 1 and (path := path_of(ANNOTATED)):
                    video = AnnotatedVideo(path, source.fps, counter.labels)
                    stack.callback(video.close)
                if done == 1 and (path := path_of(TRACKS)):
                    tracks = MotWriter(stack.enter_context(path.open("w", encoding="ascii")))
                if video:
                    video.add(frame, seen, counter.marks)
                if tracks:
                    tracks.add(frame.number, seen)
                if done % _ROWS_EVERY_FRAMES == 0 and (rows := counter.take_rows()):
                    self.summary = counter.summary()
                    write(rows)
                if progress:
                    share = min(frame.number / source.length, 1) if source.length else None
                    progress(
                        Progress(frame, seen.count, share, self._dropped, self.summary, latency_s)
                    )
            if tracks:
                tracks.finish(counter.end_tracks())
        result = counter.finish()
        if not result.summary["frames"]:
            raise SeedscopeError(f"Stopped before the first frame of {source.name}.")
        summary = result.summary | {"frames_dropped": self._dropped}
        return replace(result, summary=summary, messages=(*self._messages(summary), *result.messages))

    def _frames(self) -> Iterator[tuple[Frame, float]]:
        """The frames to count, each with the time at which it arrived."""
        live, last = self.source.live, None
        stamped = ((frame, time.monotonic()) for frame in self.source)
        for frame, arrived_s in ahead(stamped, _WAITING_FRAMES, drop=live, stop=self._stop):
            if last and frame.pixels.shape != last.pixels.shape:
                self._odd_sized += 1
                continue
            if live:
                self._dropped += frame.number - (last.number if last else 0) - 1
            last = frame
            yield frame, arrived_s

    def _messages(self, summary: Summary) -> list[str]:
        messages = list(self.source.messages)
        # That is how a camera's count is meant to end.
        if self._stop.is_set() and not self.source.live:
            messages = [f"Stopped at {summary['duration_s']:.1f} s. The count ends there."]
        if self._odd_sized:
            messages.append(f"{self._odd_sized} frames of another size than the first were left out.")
        return messages
