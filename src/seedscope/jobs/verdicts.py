"""Grades and alerts on a job's result, from the rules file."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from seedscope.core.result import Result, Summary, Table
from seedscope.core.settings import Settings
from seedscope.jobs.rules import Rules, load_rules
from seedscope.measure.traits import has_flag

_OUTLINE_TRAITS = ("length", "width", "area", "perimeter", "rect_", "aspect", "roundness", "solid")


def apply_rules(result: Result, settings: Settings) -> Result:
    if not settings.rules:
        return result
    rules, seeds, summary = load_rules(settings.rules), result.tables["seeds"], result.summary
    if rules.seed_grades:
        seeds = seeds | {"grade": grade_seeds(rules, seeds)}
    summary = judge_sample(rules, summary, Counter(seeds.get("grade", ())), settings)
    return replace(result, summary=summary, tables=result.tables | {"seeds": seeds})


def judge_sample(
    rules: Rules, summary: Summary, seed_grades: Counter[str], settings: Settings
) -> Summary:
    """The summary with the shares of the seeds' grades, its own grade and its alerts."""
    if rules.seed_grades:
        summary = summary | grade_shares(rules, seed_grades)
    # A detector's own classes have columns only in the photos that show them.
    absent = {
        column: 0
        for column in rules.sample_columns
        if settings.model and not settings.classes and column.startswith(("count_", "percent_"))
    }
    return summary | rules.judge_sample({**absent, **summary})


def grade_seeds(rules: Rules, seeds: Table) -> np.ndarray:
    """Each seed's grade. One that is partly out of view is not graded by its guessed outline."""
    guessed = has_flag(seeds, "cut", "hidden")
    known = {
        column: np.where(guessed, np.nan, values) if column.startswith(_OUTLINE_TRAITS) else values
        for column, values in seeds.items()
    }
    return rules.grade_seeds(known)


def grade_shares(rules: Rules, counts: Counter[str]) -> Summary:
    """Each seed grade's share of the seeds that have one."""
    graded = counts.total() - counts[""]
    return {
        f"grade_{name}_percent": 100 * counts[name] / graded if graded else np.nan
        for name in rules.seed_grade_names
    }
