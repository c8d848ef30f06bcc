"""The report on a grading: the rates of all photos together, and the grades that the rules gave."""

from __future__ import annotations

from collections import Counter

import numpy as np

from seedscope.core.result import Summary
from seedscope.results import plots
from seedscope.results.pooling.run import PooledRun
from seedscope.results.section import Section

_FIGURES = {
    "head_rice_percent_mass": "Head rice, % by mass",
    "brokens_percent_mass": "Brokens, % by mass",
    "head_rice_yield_percent": "Head rice yield, %",
    "impurity_percent_mass": "Impurities, % by mass",
    "chalky_percent_count": "Chalky kernels, %",
    "chalkiness_percent_area": "Chalkiness, % of area",
    "discoloured_percent_count": "Discoloured, %",
    "unhulled_percent_count": "Unhulled, %",
}
_PARTS = ("head_rice", "large_broken", "medium_broken", "small_broken")


def sections(run: PooledRun) -> list[Section]:
    whole, samples = run.whole, run.samples
    if not np.isfinite(whole.number("impurity_percent_count")):
        return []
    parts = {part.replace("_", " "): whole.number(f"{part}_percent_mass") for part in _PARTS}
    charts = [plots.bars(parts, "Share of the grain by mass, %")]
    if len(samples) > 2:
        order = np.arange(1, len(samples) + 1)
        for column in ("brokens_percent_mass", "impurity_percent_mass"):
            rates = [sample.number(column) for sample in samples]
            charts.append(plots.scatter(order, rates, "Sample", _FIGURES[column], joined=True))
    if grades := Counter(str(grade) for each in samples if (grade := each.figures.get("grade"))):
        charts.append(plots.bars(dict(sorted(grades.items())), "Samples by grade"))
    text = "All photos together. Shares by mass are estimated from the outlines."
    if reasons := str(whole.figures.get("not_judged", "")):
        text += f" Not judged in every photo. {reasons.replace(';', '. ')}."
    figures: Summary = {title: whole.number(column) for column, title in _FIGURES.items()}
    return [Section("Grading", text, figures, charts)]
