"""The report on loose seeds: the replicate check of their weight, and their classes."""

from __future__ import annotations

from collections import Counter

import numpy as np

from seedscope.measure.sowing import check_replicates
from seedscope.results import plots
from seedscope.results.groups import as_text
from seedscope.results.saved import SavedRun
from seedscope.results.section import Section

_SEEDS_PLOTTED, _CLASSES_PLOTTED = 50_000, 30


def sections(run: SavedRun) -> list[Section]:
    return [*replicates(run), *_classes(run)]


def _classes(run: SavedRun) -> list[Section]:
    labels = Counter(filter(None, run.table("seeds", ["label"], _SEEDS_PLOTTED).get("label", ())))
    shares = {name: 100 * n / labels.total() for name, n in labels.most_common(_CLASSES_PLOTTED)}
    return [Section("Classes", plots=[plots.bars(shares, "Share by count, %")])] if labels else []


def replicates(run: SavedRun) -> list[Section]:
    """Whether the weighings of each sample's photos agree."""
    images = run.table("images", ["sample", "tsw_g"])
    if not {"sample", "tsw_g"} <= images.keys():
        return []
    lots: dict[str, list[float]] = {}
    for sample, tsw_g in zip(as_text(images["sample"]), images["tsw_g"].tolist(), strict=True):
        if sample and np.isfinite(tsw_g):
            lots.setdefault(sample, []).append(tsw_g)
    checks = {sample: check_replicates(tsws) for sample, tsws in lots.items() if len(tsws) > 1}
    if not checks:
        return []
    table = {
        "sample": np.array(list(checks), object),
        "photos": np.array([len(lots[sample]) for sample in checks]),
        "tsw_g": np.array([check.tsw_g for check in checks.values()]),
        "cv_percent": np.array([check.cv_percent for check in checks.values()]),
        "verdict": np.array(["agree" if c.passed else "differ" for c in checks.values()], object),
    }
    text = "The lots of a sample agree if their CV is at most 4%. Chaffy grasses are allowed 6%."
    return [Section("Thousand-seed weight", text, table=table, save_as="replicates")]
