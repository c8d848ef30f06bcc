"""The replicate check, for samples that were weighed and photographed in several lots."""

from __future__ import annotations

import numpy as np

from seedscope.measure.sowing import check_replicates
from seedscope.results.groups import as_text
from seedscope.results.saved import SavedRun
from seedscope.results.section import Section


def sections(run: SavedRun) -> list[Section]:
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
