"""Where photos are analysed: on this machine's cores or on a Dask cluster, as an `Executor`."""

from __future__ import annotations

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TypeVar

from seedscope.core.errors import RunStopped, UsageError, missing_extra

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",  # loky would restart a worker that meets a large scan.
}


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class WorkerPool:
    executor: Executor
    max_pending: Callable[[], int]
    """How many items may be under way. A bound keeps memory flat."""
    worker_death: type[Exception] | None = None
    """The error that every item of a dead worker gets, whichever of them killed it."""

    def in_order(
        self, work: Callable[[Item], Answer], items: Iterable[Item]
    ) -> Iterator[Future[Answer]]:
        """The future of `work` on each item, in the items' order."""
        under_way: deque[tuple[Item, Future[Answer]]] = deque()

        def oldest() -> Future[Answer]:
            item, future = under_way.popleft()
            if self.worker_death and isinstance(future.exception(), self.worker_death):
                # Only an item that runs alone can be blamed.
                wait([other for _, other in under_way])
                future = self.executor.submit(work, item)
                wait([future])
            return future

        try:
            for item in items:
                under_way.append((item, self.executor.submit(work, item)))
                while len(under_way) >= self.max_pending():
                    yield oldest()
            while under_way:
                yield oldest()
        finally:
            for _, future in under_way:
                future.cancel()


@contextmanager
def thread_pool(workers: int) -> Iterator[WorkerPool]:
    """Threads start at once and share one model, but take turns wherever Python itself runs."""
    executor = ThreadPoolExecutor(workers, thread_name_prefix="seedscope")
    try:
        yield WorkerPool(executor, lambda: 4 * workers)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def process_pool(workers: int) -> Iterator[WorkerPool]:
    """Processes take half a second to start, and then never wait for each other."""
    # Unlike the standard library's, these do not run the user's script again.
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT
    )
    try:
        yield WorkerPool(executor, lambda: 4 * workers)
    except BrokenExecutor as error:
        raise RunStopped("A worker was killed. If memory ran out, use fewer --workers.") from error
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.getppid() == parent:  # On Windows, a launcher stands between them.
        threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    import_module("seedscope.batch.task")
    gc.freeze()  # loky collects every second, and need not look through the libraries.


@contextmanager
def cluster_pool(address: str) -> Iterator[WorkerPool]:
    """Dask hands the photos of a worker that dies to another."""
    try:
        from distributed import KilledWorker
        from distributed.client import Client, ClosedClientError
    except ModuleNotFoundError as error:
        raise missing_extra(error) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from error
    lost = RunStopped(f"The Dask scheduler at {address} no longer answers.")

    def max_pending() -> int:
        # A queueing system's workers arrive one by one, so this is asked again and again.
        try:
            return 4 * max(sum(client.nthreads().values()), 2)
        except OSError as error:
            raise lost from error

    with client:
        try:
            yield WorkerPool(client.get_executor(pure=False), max_pending, KilledWorker)
        except (CancelledError, ClosedClientError) as error:
            raise lost from error
