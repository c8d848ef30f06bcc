"""Running totals that take the same memory however long a video runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from seedscope.core.result import Summary, Table

MAX_INTERVALS = 3600


class Moments:
    """The mean and standard deviation of some columns, over rows that come in parts."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._sums = np.zeros((3, len(columns)))

    def add(self, table: Table, rows: np.ndarray) -> None:
        values = np.array([table[column][rows] for column in self._columns], float)
        self._sums += [np.isfinite(values).sum(1), np.nansum(values, 1), np.nansum(values**2, 1)]

    def summary(self) -> Summary:
        summary: Summary = {}
        for column, (n, total, squares) in zip(self._columns, self._sums.T.tolist(), strict=True):
            summary[f"mean_{column}"] = total / n if n else np.nan
            variance = max(squares - total**2 / n, 0) / (n - 1) if n > 1 else np.nan
            summary[f"sd_{column}"] = variance**0.5
        return summary


class Rate:
    """Seeds by class in each second. Intervals double whenever there would be too many."""

    def __init__(self) -> None:
        self._interval_s = 1
        self._counts: Counter[tuple[int, str]] = Counter()

    def add(self, times_s: np.ndarray, labels: Iterable[str]) -> None:
        self._reach(times_s.max(initial=0))
        intervals = (times_s // self._interval_s).astype(int).tolist()
        self._counts.update(zip(intervals, labels, strict=True))

    def table(self, duration_s: float, labels: Sequence[str], uncounted: str = "") -> Table:
        """A row an interval. Objects with the `uncounted` label have a column, but add to none."""
        self._reach(duration_s)
        start_s = np.arange(0, round(duration_s, 6), self._interval_s, dtype=float)
        end_s = np.minimum(start_s + self._interval_s, duration_s)
        by_label = {label: np.zeros(len(start_s), int) for label in ("", *labels)}
        for (interval, label), count in self._counts.items():
            by_label[label][min(interval, len(start_s) - 1)] += count
        counts = np.sum([n for label, n in by_label.items() if not label or label != uncounted], 0)
        return {
            "start_s": start_s,
            "end_s": end_s,
            "count": counts,
            "total": counts.cumsum(),
            "seeds_per_s": counts / (end_s - start_s),
            **{f"count_{label}": by_label[label] for label in labels},
        }

    def _reach(self, time_s: float) -> None:
        while time_s > MAX_INTERVALS * self._interval_s:
            self._interval_s *= 2
            finer, self._counts = self._counts, Counter()
            for (interval, label), count in finer.items():
                self._counts[interval // 2, label] += count
