"""The report on a grading: the rates of each photo, and the grades that the rules gave."""

from __future__ import annotations

from collections import Counter

import numpy as np

from seedscope.jobs.grade import LABELS
from seedscope.jobs.grade.rates import RATE_COLUMNS
from seedscope.results import plots
from seedscope.results.groups import as_text
from seedscope.results.saved import SavedRun
from seedscope.results.section import Section

_FIGURES = {
    "broken_percent_mass": "Broken, % by mass",
    "impurity_percent_mass": "Impurities, % by mass",
    "chalky_percent_count": "Chalky kernels, %",
    "chalkiness_percent_area": "Chalkiness, % of area",
    "discoloured_percent_count": "Discoloured, %",
    "unhulled_percent_count": "Unhulled, %",
}
_SHOWN = (
    *("image", "grade", *LABELS[:2], "impurities", "broken_percent_count", "broken_percent_area"),
    *("broken_percent_mass", "impurity_percent_count", "impurity_percent_mass", "layout", "alerts"),
)
_PARTS = ("head_rice", "large_broken", "medium_broken", "small_broken")


def sections(run: SavedRun) -> list[Section]:
    images = run.table("images", [*_SHOWN, *(column.name for column in RATE_COLUMNS)])
    if not np.isfinite(images.get("impurity_percent_count", np.nan)).any():
        return []
    means = {
        column: float(np.nanmean(values))
        for column, values in images.items()
        if "_percent_" in column and np.isfinite(values).any()
    }
    parts = {part.replace("_", " "): means.get(f"{part}_percent_mass", np.nan) for part in _PARTS}
    charts = [plots.bars(parts, "Share of the grain by mass, %")]
    if len(images["image"]) > 2:
        order = np.arange(1, len(images["image"]) + 1)
        charts += [
            plots.scatter(order, images[column], "Photo", _FIGURES[column], joined=True)
            for column in ("broken_percent_mass", "impurity_percent_mass")
        ]
    if grades := Counter(grade for grade in images.get("grade", ()) if grade):
        charts.append(plots.bars(dict(sorted(grades.items())), "Photos by grade"))
    return [
        Section(
            "Grading",
            "Figures are means over the photos. Shares by mass are estimated from the outlines.",
            {title: means[column] for column, title in _FIGURES.items() if column in means},
            charts,
            {c: images[c] for c in _SHOWN if c in images and any(as_text(images[c]) != "")},
        )
    ]
