"""How a worker runs a task. Only a record that waits is worked on, so a repeat is safe."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import DatabaseError
from django.db.models import QuerySet

from seedscope.core.errors import SeedscopeError
from seedscope.web.common.wording import for_browser
from seedscope.web.models import NO_FIGURES, Photo, State

log = logging.getLogger(__name__)
ReportProgress = Callable[[float], None]
"""Takes the share that is done, and raises if the work is no longer wanted."""


class _Cancelled(Exception):
    pass


def on_waiting(records: Callable[..., QuerySet]) -> Callable[[Callable], Any]:
    """Hand a task those of `records(*its arguments)` that still wait.

    The task gains `give_up(*its arguments)`, which marks those records as failed.
    """

    def waiting(*arguments: Any) -> QuerySet:
        return records(*arguments).filter(state=State.WAITING)

    def decorate(work: Callable[[QuerySet], None]) -> Any:
        run: Any = wraps(work)(lambda *arguments: work(waiting(*arguments)))
        run.give_up = lambda message, *arguments: _fail(waiting(*arguments), message)
        return run

    return decorate


def perform(work: Callable[[Any, ReportProgress], None], waiting: QuerySet) -> None:
    """Do the work on the waiting record, and save its progress and how it ended."""
    if not (record := waiting.first()):
        return
    reported = time.monotonic()

    def report(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > 1:
            reported = time.monotonic()
            if not waiting.update(progress=share):
                raise _Cancelled

    try:
        work(record, report)
        waiting.update(state=State.DONE)
    except _Cancelled:
        pass
    except DatabaseError:
        raise  # The sweep tries again.
    except SeedscopeError as error:
        _fail(waiting, for_browser(error))
    except OSError as error:
        log.exception("%r failed", record)
        _fail(waiting, f"The server could not read or write a file: {error.strerror}.")
    except Exception:
        log.exception("%r failed", record)
        _fail(waiting, "Seedscope met a fault of its own. The server's log has the details.")


def _fail(waiting: QuerySet, message: str) -> None:
    # A failed photo is listed first: no result's doubt is over 2.
    fields = NO_FIGURES | {"status": "error", "doubt": 3} if waiting.model is Photo else {}
    waiting.update(state=State.FAILED, message=message, **fields)
