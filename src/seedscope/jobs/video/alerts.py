"""A video's seeds as steps in time, for the alerts' moving window."""

from __future__ import annotations

import numpy as np

from seedscope.core.result import Summary, Totals
from seedscope.core.settings import Settings
from seedscope.results.alerts import Alert, AlertMonitor
from seedscope.results.pooling.sums import PhotoRow

_STEP_S = 0.25
_STEP_SEEDS = 10
"""A step is at least this long and this large, unless it is the last of the rows that came."""
_SHORTEST_S = 1e-3
_ALERTS_IN_A_CELL = 5


class VideoAlerts:
    def __init__(self, settings: Settings) -> None:
        self.monitor = AlertMonitor(settings)
        self._news: list[Alert] = []
        self._seeds_s = self._now_s = 0.0
        """When the last step with seeds ended, and the last of any sort."""

    @property
    def sentences(self) -> list[str]:
        """The log in words, for the `alerts` cell."""
        said = []
        for alert in self.monitor.log[:_ALERTS_IN_A_CELL]:
            end = f"to {alert.end['s']:.1f} s" if alert.end else "on"
            said.append(f"From {alert.start['s']:.1f} s {end}, at worst: {alert.message}")
        more = len(self.monitor.log) - len(said)
        return said + [f"alerts.csv has {more} more."] * bool(more)

    def moments(self, times_s: np.ndarray) -> list[np.ndarray]:
        """The rows of each step, from the times at which they were counted."""
        order, steps = times_s.argsort(), []
        while len(order) and self.monitor:
            soon = np.searchsorted(times_s[order], times_s[order[0]] + _STEP_S)
            step, order = np.split(order, [max(soon, _STEP_SEEDS)])
            steps.append(step)
        return steps

    def add(self, row: Summary, totals: Totals, time_s: float) -> None:
        # A slow seed gets its row after others that were counted later.
        time_s = max(time_s, self._now_s)
        self._step(row, totals, self._now_s, time_s)
        self._seeds_s = time_s

    def idle(self, time_s: float) -> None:
        """No seed is on its way. Each such step replaces the last, and so covers its time too."""
        self._step({"count": 0}, {}, self._seeds_s, time_s)

    def take(self) -> list[Alert]:
        news, self._news = self._news, []
        return news

    def _step(self, row: Summary, totals: Totals, start_s: float, end_s: float) -> None:
        duration_s, self._now_s = max(end_s - start_s, _SHORTEST_S), end_s
        pace = {"duration_s": duration_s, "seeds_per_s": float(row["count"]) / duration_s}
        step = PhotoRow(row | pace | {"image": "", "status": "ok", "message": ""}, totals)
        self._news += self.monitor.add(step, {"s": end_s})
