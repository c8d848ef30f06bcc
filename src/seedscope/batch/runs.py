"""A run: find the photos, analyse those that are not done, and write the results folder."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic, sleep, time_ns
from typing import Any, TypeVar

from seedscope.batch.discovery import PhotoFile, discover
from seedscope.batch.executors import WorkerPool, cluster_pool, cores, process_pool, thread_pool
from seedscope.batch.notify import Notifier
from seedscope.batch.resume import check_photos, match
from seedscope.batch.task import PhotoTask
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.outputs import Outputs
from seedscope.core.result import Summary
from seedscope.core.settings import Settings, check_job
from seedscope.io.photos import natural_order, read_size
from seedscope.results.alerts import Alert, AlertMonitor
from seedscope.results.folder import ResultsFolder
from seedscope.results.record import Record
from seedscope.results.saved import SavedRun

Options = TypeVar("Options", Settings, Outputs)

_PIXELS_AT_ONCE = 400_000_000
"""By default, no more workers run than can hold their photos in a few gigabytes."""
_PHOTOS_A_PROCESS = 16
"""With fewer photos for each worker, starting processes costs more than it saves."""
_POLL_S = 0.5
_REPORT_EVERY_S = 30
_PATIENCE_S = 10
"""How long a watched file that cannot be read is taken to be still arriving."""


@dataclass(frozen=True)
class PhotoProgress:
    done: int
    total: int
    row: Summary
    """The row of images.csv that was just written."""
    resumed: bool
    """Whether it comes from an earlier run."""
    alerts: Sequence[Alert] = ()
    """In a watched folder, those that started or ended with this photo."""


def run(
    photos: Path | str | Sequence[Path | str],
    out: Path | str,
    settings: Settings | None = None,
    outputs: Outputs | None = None,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    watch: bool = False,
    progress: Callable[[PhotoProgress], None] = lambda _: None,
) -> SavedRun:
    """Analyse files and folders of photos into the folder `out`, as the command line does.

    A photo that fails gets an error row; a wrong call raises UsageError. With `watch`, photos
    that arrive are analysed too, until a KeyboardInterrupt.
    """
    settings, outputs = settings or Settings(), outputs or Outputs()
    paths = [Path(path) for path in ([photos] if isinstance(photos, str | Path) else photos)]
    check_job(settings)
    if workers is not None and (workers < 1 or cluster):
        raise UsageError("--workers is 1 or more, and does not go with --cluster.")
    sources, notes = discover(paths)
    if not sources and not watch:
        raise UsageError(" ".join([f"No photos in {', '.join(map(str, paths))}.", *notes]))
    workers = min(workers or _usual_workers(sources), max(len(sources), 1))
    threads = 1 if cluster else max(cores() // workers, 1)
    # A GPU is shared better by threads, and a watched folder's photos come one by one.
    many = 1 < workers <= len(sources) / _PHOTOS_A_PROCESS
    local_pool = process_pool if many and settings.device == "cpu" and not watch else thread_pool

    # The machine that sends photos to a cluster need not have the workers' device.
    here = replace(settings, device="cpu") if cluster else settings
    monitor = AlertMonitor(settings) if watch else None
    with (
        Notifier(outputs, bool(monitor)) as notifier,
        ResultsFolder(Path(out), here, outputs, overwrite=overwrite, threads=threads) as folder,
    ):
        if monitor:
            folder.logs["alerts"] = monitor.table
        check_photos(folder, sources)
        checksum = folder.facts["checksums"]["model"]
        task = PhotoTask(_absolute(settings), _absolute(outputs), threads, checksum, timed=watch)
        with cluster_pool(cluster) if cluster else local_pool(workers) as pool:
            if settings != here:
                folder.facts["options"] = settings.to_json()
                folder.facts["provider"] = pool.executor.submit(task.provider).result()
            batch = _Batch(folder, pool, task, progress, watch, monitor, notifier)
            if watch:
                with contextlib.suppress(KeyboardInterrupt):
                    batch.watch(paths, sources)
                batch.analyse([])  # An early Ctrl-C must not cost the tables their earlier rows.
            else:
                batch.analyse(sources)
        return folder.finish([*notes, *notifier.notes()])


def _usual_workers(sources: list[PhotoFile]) -> int:
    """One a core, or fewer where the photos are very large."""
    pixels = 1
    if len(sources) > 1:
        with contextlib.suppress(SeedscopeError):
            (width, height), _ = read_size(max(sources, key=lambda source: source.size).path)
            pixels = width * height
    return max(min(cores(), _PIXELS_AT_ONCE // pixels), 1)


@dataclass
class _Batch:
    folder: ResultsFolder
    pool: WorkerPool
    task: PhotoTask
    progress: Callable[[PhotoProgress], None]
    watching: bool
    monitor: AlertMonitor | None
    notifier: Notifier
    done: int = 0

    def analyse(self, sources: list[PhotoFile]) -> set[Path]:
        """Write the rows of these photos, and of earlier ones that are not yet in the tables.

        Gives the watched files that failed, but may still be arriving. They have no row yet.
        """
        folder, matched = self.folder, match(self.folder, sources, self.watching)
        wanted = {
            p.name: p for p, done in matched.items() if not done or folder.lacks_pictures(p.name)
        }
        self._drop_absent({photo.name for photo in matched})
        names = self._in_order(wanted)
        futures = self.pool.in_order(self.task, (wanted[name] for name in names if name in wanted))
        stored = {name for name, entry in folder.entries.items() if not entry.failed}
        arriving, total = set(), self.done + len(names)
        for name in names:
            again = name in folder.written
            record = self._add(wanted[name], next(futures)) if name in wanted else folder.keep(name)
            if record is None:
                arriving.add(wanted[name].path)
                continue
            self.done += 1
            alerts = [] if again else self._follow(name, is_news=name not in stored)
            self.progress(PhotoProgress(self.done, total, record.row, name not in wanted, alerts))
        return arriving

    def _follow(self, name: str, is_news: bool) -> list[Alert]:
        """Move the alerts' window on. An earlier run's photos rebuild the log, and call nobody."""
        if not self.monitor:
            return []
        photo = self.folder.photo_row(name)
        alerts = self.monitor.add(photo, {"image": name, "time": photo.row.get("time", "")})
        if not (alerts and is_news):
            return []
        self.notifier.send(alerts, name)
        self.folder.save_logs()
        return alerts

    def watch(self, paths: list[Path], present: list[PhotoFile]) -> None:
        """Analyse each photo once its file has stopped changing."""
        seen: set[PhotoFile] = set()
        report_due = monotonic()
        while True:
            sleep(_POLL_S)
            before, present = set(present), discover(paths)[0]
            ready = [source for source in present if source in before and source not in seen]
            if ready or not self.done:
                arriving = self.analyse(ready)
                seen.update(source for source in ready if source.path not in arriving)
            if self.done and not self.folder.facts["finished"] and monotonic() >= report_due:
                self.folder.finish()
                report_due = monotonic() + _REPORT_EVERY_S

    def _drop_absent(self, present: set[str]) -> None:
        """Of photos that have gone, error rows are dropped, unless in a log. Results stay."""
        if self.watching:
            return
        absent = {name: e for name, e in self.folder.entries.items() if name not in present}
        for name in [name for name, e in absent.items() if e.failed and "time" not in e.row]:
            self.folder.forget(absent.pop(name).name)
        if absent:
            self.folder.notes.append(
                f"Photos that are no longer there keep their rows: {len(absent)}, such as "
                f"{min(absent)}. --overwrite leaves them out."
            )

    def _in_order(self, wanted: dict[str, PhotoFile]) -> list[str]:
        """The names of the rows to write: those of a log by their time, and others by name."""
        stored = {n: e for n, e in self.folder.entries.items() if n not in self.folder.written}
        times = {name: photo.time if self.watching else "" for name, photo in wanted.items()}
        times |= {name: str(entry.row.get("time", "")) for name, entry in stored.items()}
        return sorted(times, key=lambda name: (times[name], natural_order(name), name))

    def _add(self, source: PhotoFile, future: Future[tuple[Record, str]]) -> Record | None:
        """Write what became of a photo. None if it failed, but its file may still be arriving."""
        error = future.exception()
        if isinstance(error, UsageError | ImportError | BrokenExecutor):
            raise error
        if not error:
            record, checksum = future.result()
            self.folder.add(record, source.state | {"checksum": checksum})
            return record
        record = self.task.failure(source, error)
        if (earlier := self.folder.entries.get(source.name)) and not earlier.failed:
            self.folder.notes.append(
                f"{source.name} keeps its result, but lacks pictures. {record.row['message']}"
            )
            return record if source.name in self.folder.written else self.folder.keep(source.name)
        if self.watching and source.modified_ns > time_ns() - _PATIENCE_S * 10**9:
            return None
        self.folder.add(record, source.state)
        return record


def _absolute(options: Options) -> Options:
    """With paths that hold on a worker whose current folder is another."""
    paths: dict[str, Any] = {
        name: value.absolute()
        for name, value in vars(options).items()
        if isinstance(value, Path) and value.exists()
    }
    return replace(options, **paths)
