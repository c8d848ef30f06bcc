"""The rows of the seeds that have gone by, and the summary of them all so far."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from seedscope.classify.labelling import unknown_messages
from seedscope.classify.purity import class_estimates
from seedscope.core.estimates import Estimates
from seedscope.core.flags import measurable
from seedscope.core.result import Found, Summary, Table, Totals
from seedscope.core.settings import Settings
from seedscope.jobs.grade import IMPURITY, LABELS, rates
from seedscope.jobs.grade import analysis as grade
from seedscope.jobs.seeds import analysis as loose
from seedscope.jobs.video import JOB
from seedscope.jobs.video.alerts import VideoAlerts
from seedscope.jobs.video.rows import SeedRows, rows_of
from seedscope.jobs.video.seed import TrackedSeed
from seedscope.jobs.video.totals import Moments, Rate
from seedscope.measure.traits import SUMMARISED, summarise
from seedscope.measure.weighing import thousand_seed_weight
from seedscope.results.rules import load_rules
from seedscope.results.verdicts import grade_seeds, grade_shares, grade_totals, judge_sample

_REFERENCE_ROWS = 200
"""Grading compares a piece with the grains round it: in a video, with these that went before."""


def derive(figures: Summary, totals: Totals, settings: Settings) -> Estimates:
    return (grade if settings.grading else loose).derive(figures, totals, settings)


def recount(tables: Mapping[str, Table]) -> dict[str, float]:
    return _totals(tables["seeds"], np.ones(len(tables["seeds"]["seed"])))


def _totals(table: Table, visible: np.ndarray, colour_judged: bool = True) -> dict[str, float]:
    by_person = np.zeros(len(visible), bool)
    if "class" in table:
        return grade.graded_totals(table, visible, by_person, colour_judged) | grade_totals(table)
    return loose.seed_totals(table, by_person) | grade_totals(table)


class RunningSummary:
    def __init__(self, settings: Settings) -> None:
        self.count = 0
        self._settings = settings
        self._rules = load_rules(settings.rules) if settings.rules else None
        self._rows = self._measured = 0
        self._moments, self._rate = Moments(SUMMARISED), Rate()
        self._classes: Counter[str] = Counter()
        self._grades: Counter[str] = Counter()
        self.totals: dict[str, float] = defaultdict(float)
        """As in `Result.totals`."""
        self.alerts = VideoAlerts(settings)
        self._earlier = rows_of([], None)
        self._facts: Summary = {}
        self._colour_judged = True
        self._grade_messages: tuple[str, ...] = ()

    @property
    def least_rows(self) -> int:
        """How many seeds should come together to be added."""
        return _REFERENCE_ROWS // 4 if self._settings.grading and not self._rows else 1

    @property
    def messages(self) -> tuple[str, ...]:
        doubts = class_estimates(self.totals, self._settings).messages
        return (*self._grade_messages, *unknown_messages(self._classes), *doubts)

    def add(self, seeds: Sequence[TrackedSeed], setup: Found) -> Table:
        """Their part of the seeds table."""
        rows = rows_of(seeds, setup.scale)
        table = self._graded(rows) if self._settings.grading else rows.table
        table["seed"] = self._rows + 1 + np.arange(len(seeds))
        if self._rules and self._rules.seed_grades:
            table["grade"] = grade_seeds(self._rules, table, JOB)
            self._grades.update(table["grade"])
        counted = (table["label"] != IMPURITY) | (not self._settings.grading)
        measured = counted & measurable(table)
        self._rows += len(seeds)
        self.count += int(counted.sum())
        self._measured += int(measured.sum())
        self._moments.add(table, measured)
        self._classes.update(table.get("class", table["label"])[counted])
        self._add_up(_totals(table, rows.outlines.visible, self._colour_judged))
        self._rate.add(table["counted_s"], table["label"])
        for part in self.alerts.moments(table["counted_s"]):
            own = {column: cells[part] for column, cells in table.items()}
            self._add_step(own, rows.outlines.visible[part], counted[part], setup)
        return table

    def _add_step(
        self, table: Table, visible: np.ndarray, counted: np.ndarray, setup: Found
    ) -> None:
        """Move the alerts' window on by the seeds of one moment."""
        row, totals = summarise(table, setup, counted), _totals(table, visible, self._colour_judged)
        if self._settings.grading:
            row |= rates.rates(totals) | self._facts
        if self._rules and self._rules.seed_grades:
            row |= grade_shares(self._rules, Counter(table["grade"]))
        self.alerts.add(row, totals, float(table["counted_s"].max()))

    def summary(self, setup: Found, duration_s: float) -> Summary:
        summary = summarise(rows_of([], None).table, setup)
        summary |= {"count": self.count, "measured": self._measured} | self._moments.summary()
        summary["seeds_per_s"] = self.count / duration_s if duration_s else np.nan
        if self._settings.grading:
            summary |= rates.rates(self.totals) | self._facts
        summary |= derive(summary, self.totals, self._settings).figures
        summary |= thousand_seed_weight(self.totals, self._settings)
        if self._rules:
            summary = judge_sample(self._rules, summary, self._grades, self._settings)
            summary["alerts"] = " ".join([str(summary["alerts"]), *self.alerts.sentences]).strip()
        return summary

    def rate(self, duration_s: float) -> Table:
        if self._settings.grading:
            return self._rate.table(duration_s, LABELS, uncounted=IMPURITY)
        return self._rate.table(duration_s, sorted(self._classes.keys() - {""}))

    def _add_up(self, amounts: dict[str, float]) -> None:
        for name, amount in amounts.items():
            self.totals[name] += amount

    def _graded(self, rows: SeedRows) -> Table:
        known, together = len(self._earlier.outlines), self._earlier + rows
        self._earlier = together[-_REFERENCE_ROWS:]
        graded = grade.grade_rows(
            together.table, together.outlines, together.surface, self._settings
        )
        table = {column: cells[known:] for column, cells in graded.table.items()}
        self._facts, self._grade_messages = graded.facts, graded.messages
        self._colour_judged = graded.colour_judged
        return table
