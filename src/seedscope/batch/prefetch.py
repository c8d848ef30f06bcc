"""Run one stage of a video's pipeline on a thread of its own."""

from __future__ import annotations

import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


def prefetch(
    items: Iterable[Item], depth: int, *, drop: bool = False, stop: threading.Event | None = None
) -> Generator[Item, None, None]:
    """The items, made on another thread and up to `depth` of them in advance.

    With `drop` that thread never waits: the oldest item gives way. Setting `stop` ends the items
    even while the thread is waiting for a silent camera.
    """
    waiting: deque[Item] = deque(maxlen=depth)
    changed = threading.Condition()
    failure: list[Exception] = []
    done = closed = False

    def make() -> None:
        nonlocal done
        try:
            for item in items:
                with changed:
                    changed.wait_for(lambda: drop or closed or len(waiting) < depth)
                    if closed:
                        return
                    waiting.append(item)
                    changed.notify()
        except Exception as error:
            failure.append(error)
        finally:
            with changed:
                done = True
                changed.notify()

    thread = threading.Thread(target=make, daemon=True)
    thread.start()
    try:
        while not (stop and stop.is_set()):
            with changed:
                if not changed.wait_for(lambda: waiting or done, timeout=0.2):
                    continue
                if not waiting:
                    break
                item = waiting.popleft()
                changed.notify()
            yield item
        if failure:
            raise failure[0]
    finally:
        with changed:
            closed = True
            changed.notify()
        # A thread that is still inside a C library when Python exits can crash the process.
        thread.join(timeout=15)


@contextmanager
def stop_on_signal(stop: threading.Event) -> Iterator[None]:
    """Ctrl-C, or the system's request to end, sets `stop` in place of ending the program."""
    # Python hands signals to the main thread only.
    heard = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if heard else ()
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
