"""The report's part on panicles."""

from __future__ import annotations

from collections import Counter

import numpy as np

from seedscope.jobs.panicles.maturity import STAGES
from seedscope.jobs.panicles.profile import COVERAGE
from seedscope.results import plots
from seedscope.results.pooling.run import PooledRun
from seedscope.results.section import Section

_GRAINS_PLOTTED = 50_000


def sections(run: PooledRun) -> list[Section]:
    table = run.table("panicles")
    if not table:
        return []
    unit = "mm" if np.isfinite(table["panicle_length_mm"]).any() else "px"
    length = table[f"panicle_length_{unit}"]
    known = length[np.isfinite(length)]
    text = f"Totals include hidden grains, and are estimates with a {COVERAGE:.0%} interval."
    if "simulation" in table["estimate_basis"]:
        text += (
            " Where the basis is 'simulation', the line was fitted on simulated panicles, not on "
            "real ones. Fit your own to hand counts with 'seedscope fit-panicles'."
        )
    sometimes = [
        "primary_branches",
        "secondary_branches",
        f"rachis_length_{unit}",
        "seed_setting_percent",
    ]
    overview = Section(
        "Panicles",
        text,
        figures={
            "Panicles and branches": len(length),
            f"Mean length from the neck, {unit}": float(known.mean()) if len(known) else np.nan,
            "Mean visible grains": float(table["grains_visible"].mean()),
            "Mean estimated total": float(table["grains_estimated"].mean()),
        },
        plots=[
            plots.scatter(length, table["grains_estimated"], f"Length, {unit}", "Estimated total")
        ]
        if len(known)
        else [],
        table=table,
        shown_columns=[
            *("image", "panicle", f"panicle_length_{unit}", "grains_visible", "grains_estimated"),
            *("grains_estimated_low", "grains_estimated_high", "estimate_basis", "density"),
            *("yellowness", "green_percent", "maturity"),
            *(name for name in sometimes if np.isfinite(table.get(name, np.nan)).any()),
        ],
    )
    stages = Counter(table["maturity"])
    grains = run.table("seeds", ["yellowness"], _GRAINS_PLOTTED)
    if not np.isfinite(grains["yellowness"]).any():
        return [overview]
    ripeness = Section(
        "Maturity",
        "The stage follows the share of green grains. White balance and overexposure move both "
        "that and yellowness, so compare photos taken in the same light.",
        plots=[
            plots.histogram(grains["yellowness"], "Yellowness", "Grains"),
            plots.bars({stage: stages[stage] for stage in STAGES}, "Panicles"),
        ],
    )
    return [overview, ripeness]
