"""Grades and alerts on a job's result, from the rules file."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np

from seedscope.classify.purity import PER_CLASS
from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.flags import PARTLY_IN_VIEW, has_flag
from seedscope.core.job import Job
from seedscope.core.result import Result, Summary, Table
from seedscope.core.settings import Settings, job_of
from seedscope.results.rules import Rules, load_rules, without_grade

MIN_SEEDS = 20
"""With fewer, no share or mean earns a grade."""

SEED_GRADE = Column("grade", "The first `[[seed]]` grade whose limits it keeps", Unit.TEXT)
SAMPLE_GRADE_COLUMNS = (
    Column("grade_{}_percent", "Of the seeds with a grade", Unit.PERCENT, Pool.RATIO, "graded"),
    Column("grade", "The first `[[sample]]` grade whose limits it keeps", Unit.TEXT, Pool.DERIVED),
    Column("alerts", "The `[alerts]` limits that it breaks", Unit.TEXT, Pool.DERIVED),
)


def apply_rules(result: Result, settings: Settings) -> Result:
    """The result with its grades and alerts, if the settings name a rules file."""
    if not settings.rules:
        return result
    rules, seeds = load_rules(settings.rules), result.tables["seeds"]
    if rules.seed_grades:
        seeds = seeds | {"grade": grade_seeds(rules, seeds, job_of(settings))}
    grades = Counter(seeds.get("grade", ()))
    return replace(
        result,
        summary=judge_sample(rules, result.summary, grades, settings),
        tables=result.tables | {"seeds": seeds},
        totals=result.totals | grade_totals(seeds),
    )


def grade_totals(seeds: Table) -> dict[str, float]:
    return {"graded": int((seeds["grade"] != "").sum())} if "grade" in seeds else {}


def judge_sample(
    rules: Rules, summary: Summary, seed_grades: Counter[str], settings: Settings
) -> Summary:
    """The summary with the shares of the seeds' grades, its own grade and its alerts."""
    if rules.seed_grades:
        summary = summary | grade_shares(rules, seed_grades)
    return summary | verdict(rules, summary, settings)


def verdict(rules: Rules, figures: Summary, settings: Settings, complete: bool = True) -> Summary:
    """The `grade` and `alerts` of a photo or a sample.

    Figures that are not `complete` may lack their empty cells.
    """
    columns = _declared(job_of(settings), frozenset(rules.sample_columns))
    absent: Summary = {}
    for name, column in columns.items():
        if column in PER_CLASS and settings.model and not settings.classes:
            absent[name] = 0  # A detector's own classes have columns only where they show.
        elif column.sparse or not complete:
            absent[name] = "" if column.unit is Unit.TEXT else np.nan
    judged = rules.judge_sample(absent | figures)
    if judged.get("grade"):
        least, reason = _least_seeds(rules, str(judged["grade"]), columns)
        if float(figures["count"]) < least:
            return without_grade(judged, f"{reason} needs {least} seeds or more")
    return judged


@lru_cache(maxsize=8)
def _declared(job: Job, names: frozenset[str]) -> dict[str, Column]:
    return {name: column for name in names if (column := job.column("images", name))}


def _least_seeds(rules: Rules, grade: str, columns: dict[str, Column]) -> tuple[int, str]:
    """The size from which one seed cannot decide a grade's limits, and the limit that sets it."""
    own = [limit for name, limits in rules.sample_grades if name == grade for limit in limits]
    needs = [(0, "")]
    # A grade without limits of its own is given for failing those of the others.
    for limit in own or [limit for _, limits in rules.sample_grades for limit in limits]:
        if not (column := columns.get(limit.column)) or column.pool is Pool.SUM:
            continue
        least, tolerance = MIN_SEEDS, min(limit.high, 100 - limit.low)
        if own and column.unit is Unit.PERCENT and tolerance > 0:
            least = max(least, math.ceil(round(100 / tolerance, 6)))
        needs.append((least, f"the limit on {limit.column}" + f" for {grade}" * bool(own)))
    return max(needs)


def grade_seeds(rules: Rules, seeds: Table, job: Job) -> np.ndarray:
    """Each seed's grade. One that is partly out of view is not graded by its guessed outline."""
    guessed = has_flag(seeds, PARTLY_IN_VIEW)
    blanked = {
        column.name: np.where(guessed, np.nan, seeds[column.name])
        for column in job.hooks.columns["seeds"]
        if column.needs_whole_outline and column.name in seeds
    }
    return rules.grade_seeds(seeds | blanked)


def grade_shares(rules: Rules, counts: Counter[str]) -> Summary:
    """Each seed grade's share of the seeds that have one."""
    graded = counts.total() - counts[""]
    return {
        f"grade_{name}_percent": 100 * counts[name] / graded if graded else np.nan
        for name in rules.seed_grade_names
    }
