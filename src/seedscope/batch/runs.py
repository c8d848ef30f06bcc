"""A run: find the photos, analyse those that are not done, and write the results folder."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic, sleep, time_ns
from typing import Any, TypeVar

from seedscope.batch.discovery import PhotoFile, discover
from seedscope.batch.executors import Pool, cluster_pool, cores, process_pool, thread_pool
from seedscope.batch.task import PhotoTask
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.outputs import Outputs
from seedscope.core.result import Summary
from seedscope.core.settings import Settings, check_job
from seedscope.io.photos import read_size
from seedscope.results.folder import ResultsFolder
from seedscope.results.saved import SavedRun

Options = TypeVar("Options", Settings, Outputs)

_PIXELS_AT_ONCE = 400_000_000
"""By default, no more workers run than can hold their photos in a few gigabytes."""
_PHOTOS_A_PROCESS = 16
"""With fewer photos for each worker, starting processes costs more than it saves."""
_POLL_S, _REPORT_EVERY_S = 0.5, 30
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
    with ResultsFolder(Path(out), here, outputs, overwrite=overwrite, threads=threads) as folder:
        folder.check_sources({source.name: source.path for source in sources})
        checksum = folder.facts["checksums"]["model"]
        task = PhotoTask(_absolute(settings), _absolute(outputs), threads, checksum)
        with cluster_pool(cluster) if cluster else local_pool(workers) as pool:
            if settings != here:
                folder.facts["options"] = settings.to_json()
                folder.facts["provider"] = pool.executor.submit(task.provider).result()
            batch = _Batch(folder, pool, task, progress)
            if watch:
                with contextlib.suppress(KeyboardInterrupt):
                    batch.follow(paths, sources)
            else:
                batch.analyse(sources)
        return folder.finish(notes)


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
    pool: Pool
    task: PhotoTask
    progress: Callable[[PhotoProgress], None]
    done: int = 0

    def analyse(
        self, sources: list[PhotoFile], may_fail_after_ns: int | None = None
    ) -> list[PhotoFile]:
        """Write the photos' rows in order, and return the photos that got one.

        A photo that fails gets none if its file changed after `may_fail_after_ns`.
        """
        held = [self.folder.holds(source.name, source.state) for source in sources]
        wanted = (source for source, kept in zip(sources, held, strict=True) if not kept)
        futures = self.pool.in_order(self.task, wanted)
        written, total = [], self.done + len(sources)
        for source, kept in zip(sources, held, strict=True):
            if kept:
                record = self.folder.keep(source.name)
            else:
                future = next(futures)
                error = future.exception()
                if isinstance(error, UsageError | ImportError | BrokenExecutor):
                    raise error
                if error and may_fail_after_ns and source.modified_ns > may_fail_after_ns:
                    continue
                record = self.task.failure(source, error) if error else future.result()
                self.folder.add(record, source.state)
            written.append(source)
            self.done += 1
            self.progress(PhotoProgress(self.done, total, record.row, kept))
        return written

    def follow(self, paths: list[Path], present: list[PhotoFile]) -> None:
        """Analyse each photo once its file has stopped changing."""
        written: set[PhotoFile] = set()
        report_due = monotonic()
        while True:
            sleep(_POLL_S)
            before, present = set(present), discover(paths)[0]
            ready = [source for source in present if source in before and source not in written]
            written.update(self.analyse(ready, time_ns() - _PATIENCE_S * 10**9))
            stale = written and not self.folder.facts["finished"]
            if stale and monotonic() >= report_due:
                self.folder.finish()
                report_due = monotonic() + _REPORT_EVERY_S


def _absolute(options: Options) -> Options:
    """With paths that hold on a worker whose current folder is another."""
    paths: dict[str, Any] = {
        name: value.absolute()
        for name, value in vars(options).items()
        if isinstance(value, Path) and value.exists()
    }
    return replace(options, **paths)
