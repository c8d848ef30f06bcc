"""A video from its source to its results."""

from __future__ import annotations

import contextlib
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from seedscope.batch.notify import Notifier
from seedscope.batch.pipeline import VideoPipeline, VideoProgress, Writer
from seedscope.batch.prefetch import stop_on_signal
from seedscope.batch.task import settings_for, weigh_by_sheet
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.outputs import Export, Outputs
from seedscope.core.result import Result, Table
from seedscope.core.settings import Settings
from seedscope.io.frames import FrameSource
from seedscope.io.video import open_source
from seedscope.jobs.video.annotated import AnnotatedVideo
from seedscope.jobs.video.mot import MotWriter
from seedscope.jobs.video.stills import Stills
from seedscope.results.alerts import Alert, AlertMonitor
from seedscope.results.folder import WAY_OUT, ResultsFolder
from seedscope.results.record import make_record
from seedscope.results.saved import SavedRun

ANNOTATED, TRACKS = "annotated.webm", "tracks.txt"


def analyse_video(
    path: Path,
    settings: Settings,
    annotated: Path | None = None,
    progress: Callable[[VideoProgress], None] | None = None,
    *,
    tracks: Path | None = None,
    threads: int = 0,
) -> Result:
    """One video's whole result in memory. An exception from `progress` stops the work."""
    parts: list[Table] = []
    pipeline = VideoPipeline(open_source(path.absolute(), settings.fps), settings, threads)
    result = pipeline.run(parts.append, lambda: _writers(pipeline, annotated, tracks), progress)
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
    progress: Callable[[VideoProgress], None] | None = None,
    stop: threading.Event | None = None,
    threads: int = 0,
    resolution: tuple[int, int] | None = None,
) -> SavedRun:
    """Count a file, folder, camera or stream into a results folder.

    Ctrl-C, or setting `stop`, ends the count and keeps it. For a file, `facts["finished"]` of the
    run is then false. `resolution` is the width and height to ask of a camera, in place of its
    largest.
    """
    settings, outputs = replace(settings or Settings(), job="video"), outputs or Outputs()
    if Export.CROPS in outputs.exports:
        raise UsageError("Crops are written for photos only.")
    out, stop = Path(out), stop or threading.Event()
    with (
        Notifier(outputs, bool(AlertMonitor(settings))) as notifier,
        ResultsFolder(out, settings, outputs, overwrite=overwrite, threads=threads) as folder,
        stop_on_signal(stop),
    ):
        frames = open_source(source, settings.fps, resolution, stop)
        name = frames.name
        listed = settings_for(settings, outputs.samples, name).listed_mm_per_px
        pipeline = VideoPipeline(frames, replace(settings, listed_mm_per_px=listed), threads, stop)
        _claim(folder, frames, Path(str(source)))
        backups: list[Path] = []

        def write(rows: Table) -> None:
            part = Result({"sample": pipeline.summary["sample"]}, {"seeds": rows})
            folder.add_rows(make_record(name, None, part, outputs))

        def announce(alerts: Sequence[Alert]) -> None:
            notifier.send(alerts, name)
            folder.logs["alerts"] = pipeline.counter.alert_log
            folder.save_logs()

        def writers() -> list[Writer]:
            if folder.earlier and folder.earlier.facts["finished"] and not overwrite:
                backups.append(folder.back_up())  # Until the new count is finished too.
            annotated = folder.path(ANNOTATED) if outputs.overlays else None
            opened = _writers(pipeline, annotated, folder.path(TRACKS))
            if form := outputs.labels:
                opened.append(Stills(folder.add_pictures, form, frames))
            return opened

        try:
            result = pipeline.run(write, writers, progress, announce)
            result = weigh_by_sheet(result, settings, outputs.samples, name)
        except UsageError:
            raise
        except SeedscopeError as error:
            # An unreadable source is no reason to give up an earlier run's results.
            if (out / "run.json").exists():
                raise
            result = Result.error(str(error))
        folder.add(make_record(name, None, result, outputs))
        notes = notifier.notes()
        if pipeline.stopped_early:
            notes += [f"The earlier, finished count is kept in {backup}." for backup in backups]
            return folder.finish(notes, finished=False)
        saved = folder.finish(notes)
    for backup in backups:
        shutil.rmtree(backup)
        with contextlib.suppress(OSError):
            backup.parent.rmdir()
    return saved


def _writers(pipeline: VideoPipeline, annotated: Path | None, tracks: Path | None) -> list[Writer]:
    writers: list[Writer] = [MotWriter(tracks)] if tracks else []
    if annotated:
        writers.append(AnnotatedVideo(annotated, pipeline.source, pipeline.counter.labels))
    return writers


def _claim(folder: ResultsFolder, source: FrameSource, path: Path) -> None:
    """A file may be counted again. What passed a camera cannot, so it is never replaced unasked."""
    out, path = folder.folder.resolve(), path.resolve()
    if path.exists() and (path == out / ANNOTATED or path.is_relative_to(out / "labels")):
        raise UsageError(f"{path} lies where the results go. Choose another folder.")
    mine = None
    if path.is_file() or path.is_dir():
        mine = {"path": str(path), "modified_ns": path.stat().st_mtime_ns}
    folder.facts["source"] = mine
    if folder.overwrite or not folder.earlier:
        return
    if TRACKS in folder.earlier.facts["files"] and (
        mine is None or folder.earlier.facts.get("source") != mine
    ):
        raise UsageError(
            f"{folder.folder} holds an earlier count, which one of {source.name} would replace. "
            + WAY_OUT
        )
