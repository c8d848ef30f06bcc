"""The report on loose seeds: the replicate check of their weight, and their classes."""

from __future__ import annotations

from collections import Counter

import numpy as np

from seedscope.classify.purity import Classes
from seedscope.core.result import Summary, table_of
from seedscope.measure.sowing import check_replicates
from seedscope.results import plots
from seedscope.results.pooling.run import PooledRun
from seedscope.results.section import Section

_CLASSES_PLOTTED = 30


def sections(run: PooledRun) -> list[Section]:
    return [*replicates(run), *_classes(run)]


def _classes(run: PooledRun) -> list[Section]:
    classes = Classes.of(run.whole.totals, run.settings)
    if not (total := classes.counts.sum()):
        return []
    shares = Counter(dict(zip(classes.names, 100 * classes.corrected / total, strict=True)))
    chart = plots.bars(dict((+shares).most_common(_CLASSES_PLOTTED)), "Share by count, %")
    return [Section("Classes", "All photos together.", plots=[chart])]


def replicates(run: PooledRun) -> list[Section]:
    """Whether a sample's weighings agree, where it has several."""
    rows: list[Summary] = []
    for sample in run.samples:
        weighings = run.pooler.weighings(sample.photos)
        tsws = [float(photos[0].row.get("tsw_g", np.nan)) for _, photos in weighings]
        if len(tsws := list(filter(np.isfinite, tsws))) > 1:
            check = check_replicates(tsws)
            row: Summary = {"sample": sample.name, "photos": sample.figures["photos"]}
            row |= {"weighings": len(tsws), "tsw_g": sample.figures["tsw_g"]}
            verdict = "agree" if check.passed else "differ"
            rows.append({**row, "cv_percent": check.cv_percent, "verdict": verdict})
    if not rows:
        return []
    text = "The lots of a sample agree if their CV is at most 4%. Chaffy grasses are allowed 6%."
    return [Section("Thousand-seed weight", text, table=table_of(rows), save_as="replicates")]
