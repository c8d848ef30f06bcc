"""Grades and alerts on a job's result, from the rules file."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from seedscope.classify.labelling import PER_CLASS
from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.flags import PARTLY_IN_VIEW, has_flag
from seedscope.core.job import Job
from seedscope.core.result import Result, Summary, Table
from seedscope.core.settings import Settings, job_of
from seedscope.jobs.rules import Rules, load_rules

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
        totals=result.totals | {"graded": grades.total() - grades[""]},
    )


def judge_sample(
    rules: Rules, summary: Summary, seed_grades: Counter[str], settings: Settings
) -> Summary:
    """The summary with the shares of the seeds' grades, its own grade and its alerts."""
    if rules.seed_grades:
        summary = summary | grade_shares(rules, seed_grades)
    absent: Summary = {}
    for name in rules.sample_columns:
        column = job_of(settings).column("images", name)
        if column and column.sparse:
            absent[name] = "" if column.unit is Unit.TEXT else np.nan
        elif column in PER_CLASS and settings.model and not settings.classes:
            absent[name] = 0  # A detector's own classes have columns only where they show.
    return summary | rules.judge_sample(absent | summary)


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
