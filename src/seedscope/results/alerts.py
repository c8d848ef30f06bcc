"""Alerts in time: the `[alerts]` limits, checked on a moving window of the latest grains.

A window is pooled as a sample is, from steps. A step is a watched folder's photo, or the seeds of
a moment of video.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.estimates import wilson
from seedscope.core.result import Summary, Table, table_of
from seedscope.core.settings import Settings
from seedscope.results.pooling.samples import Pooler, SampleResult
from seedscope.results.pooling.sums import PhotoRow
from seedscope.results.rules import Limit, load_rules
from seedscope.results.verdicts import MIN_SEEDS

WINDOW_GRAINS = 100
_GRAINS_AT_LIMIT = 10
"""A share's window is so long that this many of its grains are at fault when it is at its limit."""
_LONGEST_WINDOW = 2000
_MOST_STEPS = 1000

_ENDS = "In a video: when the window went past the limit, and when it came back"
_PHOTOS = "In a watched folder: the photos with which it did so"
_TIMES = "The times of those photos. An alert that lasted to the end of the run has no end"
COLUMNS = (
    Column("column", "The column whose limit was broken", Unit.TEXT),
    *(Column(f"{end}_s", _ENDS, Unit.SECOND) for end in ("start", "end")),
    *(Column(f"{end}_image", _PHOTOS, Unit.TEXT) for end in ("start", "end")),
    *(Column(f"{end}_time", _TIMES, Unit.TEXT) for end in ("start", "end")),
    Column("worst", "The window's value that was furthest past the limit"),
    Column("grains", "The objects in that window"),
    Column("message", "The same in words", Unit.TEXT),
)


@dataclass(frozen=True)
class Alert:
    limit: Limit
    worst: float | str
    grains: int
    start: Summary
    """A moment: its `s` in a video, and otherwise its `image` and `time`."""
    end: Summary | None = None

    @property
    def message(self) -> str:
        return self.limit.complaint(self.worst)

    @property
    def row(self) -> Summary:
        """Its COLUMNS."""
        row: Summary = {"column": self.limit.column}
        for name, cell in self.start.items():
            empty = "" if isinstance(cell, str) else np.nan
            row |= {f"start_{name}": cell, f"end_{name}": self.end[name] if self.end else empty}
        worst = np.nan if isinstance(self.worst, str) else self.worst
        return row | {"worst": worst, "grains": self.grains, "message": self.message}

    @property
    def news(self) -> str:
        """That it has started, or that it has ended."""
        moment = self.end or self.start
        when = f"{moment['s']:.1f} s" if "s" in moment else moment["time"]
        if self.end:
            return f"{when}: Alert ended. {self.limit.column} is within its limit again."
        return f"{when}: Alert. {self.message}"


class AlertMonitor:
    """Takes a run's steps in their order, and keeps the log of its alerts."""

    def __init__(self, settings: Settings) -> None:
        self._pooler = Pooler(settings)
        rules = load_rules(settings.rules) if settings.rules else None
        self._windows = {
            limit: self._window(limit, rules.window_grains)
            for limit in (rules.alerts if rules else ())
            if rules and self._changes_in_time(limit)
        }
        self._steps: deque[tuple[PhotoRow, int]] = deque(maxlen=_MOST_STEPS)
        self._open: dict[Limit, int] = {}
        """The places in the log of the alerts that are on."""
        self._kept: dict[Limit, tuple[Summary, int]] = {}
        """For those whose limit is kept again: since when, and for how many grains."""
        self.log: list[Alert] = []

    def __bool__(self) -> bool:
        """Whether there is any limit to follow."""
        return bool(self._windows)

    def add(self, step: PhotoRow, moment: Summary) -> list[Alert]:
        """The alerts that start or end with this step. An empty one replaces an empty last one."""
        if step.failed or not self:
            return []
        size = int(step.row["count"]) + int(step.row.get("impurities", 0))
        if not size and self._steps and not self._steps[-1][1]:
            self._steps.pop()
        self._steps.append((step, size))
        windows = {grains: self._latest(grains) for grains in set(self._windows.values())}
        pooled = self._pooler.results([("", steps) for steps, _ in windows.values()])
        results = dict(zip(windows, pooled, strict=True))
        changes = []
        for limit, wanted in self._windows.items():
            grains = windows[wanted][1]
            value = results[wanted].figures.get(limit.column, "" if limit.words else np.nan)
            full = grains >= wanted or len(self._steps) == _MOST_STEPS
            if limit.check(np.array([value], object if limit.words else float)) == 1:
                changes += self._keep(limit, moment, size)
            elif full or limit in self._open or self._beyond_doubt(limit, results[wanted], grains):
                changes += self._break(Alert(limit, value, grains, moment))
        return changes

    def table(self) -> Table:
        """alerts.csv. An alert that is about to end has its end."""
        ends = {self._open[limit]: moment for limit, (moment, _) in self._kept.items()}
        log = [replace(alert, end=ends.get(at, alert.end)) for at, alert in enumerate(self.log)]
        moment: Summary = {"s": 0.0} if self._pooler.job.video else {"image": "", "time": ""}
        rows = [alert.row for alert in (Alert(Limit(""), 0.0, 0, moment), *log)]
        return {name: cells[1:] for name, cells in table_of(rows).items()}

    def _changes_in_time(self, limit: Limit) -> bool:
        """A video's counts, weight and facts are those of all of it."""
        column = self._pooler.column(limit.column)
        whole_run = not column or column.pool in (Pool.SUM, Pool.NONE) or column.unit is Unit.GRAM
        return not (whole_run and self._pooler.job.video)

    def _window(self, limit: Limit, given: int | None) -> int:
        """In grains. 0 is the last step alone: a count is a limit on each photo."""
        column = self._pooler.column(limit.column)
        if not column or column.pool in (Pool.SUM, Pool.NONE):
            return 0
        tolerance = min(limit.high, 100 - limit.low) if column.unit is Unit.PERCENT else 0
        needed = math.ceil(100 * _GRAINS_AT_LIMIT / tolerance) if tolerance > 0 else 0
        return given or min(max(needed, WINDOW_GRAINS), _LONGEST_WINDOW)

    def _latest(self, wanted: int) -> tuple[Sequence[PhotoRow], int]:
        steps, grains = [], 0
        for step, size in reversed(self._steps):
            steps.append(step)
            if (grains := grains + size) >= wanted:
                break
        return steps, grains

    def _beyond_doubt(self, limit: Limit, window: SampleResult, grains: int) -> bool:
        """Before a window is full, only a share counts, with all its interval past the limit."""
        column = self._pooler.column(limit.column)
        if not column or column.unit is not Unit.PERCENT or grains < MIN_SEEDS:
            return False
        _, low, high = 100 * wilson(window.number(limit.column) / 100 * grains, grains)
        return bool(low > limit.high or high < limit.low)

    def _break(self, alert: Alert) -> list[Alert]:
        limit = alert.limit
        self._kept.pop(limit, None)
        if limit not in self._open:
            self._open[limit] = len(self.log)
            self.log.append(alert)
            return [alert]
        earlier = self.log[self._open[limit]]
        if limit.excess(alert.worst) > limit.excess(earlier.worst):
            self.log[self._open[limit]] = replace(alert, start=earlier.start)
        return []

    def _keep(self, limit: Limit, moment: Summary, size: int) -> list[Alert]:
        """An alert ends once half a window has gone by, so a value at the limit gives only one."""
        if limit not in self._open:
            return []
        since, grains = self._kept.pop(limit, (moment, 0))
        if grains + size < self._windows[limit] / 2:
            self._kept[limit] = since, grains + size
            return []
        place = self._open.pop(limit)
        self.log[place] = replace(self.log[place], end=since)
        return [self.log[place]]
