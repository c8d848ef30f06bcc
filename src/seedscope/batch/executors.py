"""Where photos are analysed: on this machine's cores or on a Dask cluster, as an `Executor`."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from seedscope.errors import UsageError, missing_extra

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Pool:
    executor: Executor
    ahead: Callable[[], int]
    """How many items may be under way. A bound keeps memory flat."""

    def in_order(
        self, work: Callable[[Item], Answer], items: Iterable[Item]
    ) -> Iterator[Future[Answer]]:
        under_way: deque[Future[Answer]] = deque()
        try:
            for item in items:
                under_way.append(self.executor.submit(work, item))
                while len(under_way) >= self.ahead():
                    yield under_way.popleft()
            while under_way:
                yield under_way.popleft()
        finally:
            for future in under_way:
                future.cancel()


@contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    """Threads: they start at once and share one model, and the heavy steps release the GIL."""
    executor = ThreadPoolExecutor(workers, thread_name_prefix="seedscope")
    try:
        yield Pool(executor, lambda: 4 * workers)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """Dask hands the photos of a worker that dies to another."""
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise missing_extra(error) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        # Asked each time, since a queueing system's workers arrive one by one.
        yield Pool(
            client.get_executor(pure=False), lambda: 4 * max(sum(client.nthreads().values()), 2)
        )
