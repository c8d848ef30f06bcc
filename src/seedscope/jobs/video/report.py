"""The count over time, and the totals by class."""

from __future__ import annotations

import numpy as np

from seedscope.results import plots
from seedscope.results.pooling.run import PooledRun
from seedscope.results.section import Section
from seedscope.results.time_line import video_spans

_FIGURES = {
    "seeds_per_s": "Seeds a second",
    "duration_s": "Seconds",
    "frames": "Frames counted",
    "frames_dropped": "Frames dropped",
    "broken_percent_count": "Broken, % by count",
    "impurity_percent_count": "Impurities, % by count",
    "purity_percent": "Purity, %",
}


def sections(run: PooledRun) -> list[Section]:
    rate, images = run.table("rate"), run.table("images")
    if not rate:
        return []
    # Several videos come together only in an export of the web app.
    found = []
    for row, name in enumerate(images["image"]):
        own = {column: cells[rate["image"] == name] for column, cells in rate.items()}
        if not len(own["image"]):
            continue
        times_s, total = (np.append(0, own[column]) for column in ("end_s", "total"))
        spans = video_spans(run, name, float(times_s[-1]))
        charts = [
            plots.scatter(times_s, total, "Time, s", "Seeds counted", joined=True, spans=spans),
            plots.scatter(
                own["end_s"],
                own["seeds_per_s"],
                "Time, s",
                "Seeds a second",
                joined=True,
                spans=spans,
            ),
        ]
        by_class = {
            column.removeprefix("count_"): float(np.nansum(cells))
            for column, cells in own.items()
            if column.startswith("count_")
        }
        charts += [plots.bars(by_class, "Count")] if by_class else []
        cells = {
            title: images[column][row] for column, title in _FIGURES.items() if column in images
        }
        found.append(Section(f"Over time: {name}", figures=cells, plots=charts))
    return found
