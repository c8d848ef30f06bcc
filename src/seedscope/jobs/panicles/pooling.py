"""What pooling needs of a photo's panicles. A sample's traits are over panicles, not photos."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from seedscope.core.estimates import Estimates
from seedscope.core.flags import measurable
from seedscope.core.result import Summary, Table, Totals
from seedscope.core.settings import Settings
from seedscope.jobs.panicles.columns import GRAIN_SIZES, PER_PANICLE
from seedscope.jobs.panicles.maturity import hue_deg, is_green, stage
from seedscope.jobs.panicles.profile import BRANCH, load_profile
from seedscope.results.verdicts import grade_totals

_FILLED = {"filled": 1, "full": 1, "fertile": 1, "empty": 0, "unfilled": 0, "sterile": 0}


def recount(tables: Mapping[str, Table]) -> dict[str, float]:
    """Each mean with its n, also where several panicles leave a photo's own cell empty."""
    if not (panicles := tables.get("panicles")):
        return {}
    seeds, totals = tables["seeds"], dict[str, float]()
    for name, trait in PER_PANICLE.items():
        if trait in panicles:  # The first release's tables have fewer.
            # A detached branch is no panicle.
            totals |= _moments(name, panicles[trait][panicles["part"] != BRANCH])
    for size in GRAIN_SIZES:
        totals |= _moments(f"grain_{size}", seeds[size][measurable(seeds)])
    totals |= _moments("yellowness", seeds["yellowness"])
    hue = seeds.get("husk_hue_deg", hue_deg(seeds["lab_a"], seeds["lab_b"]))
    totals |= _moments("green_percent", 100.0 * is_green(hue))
    totals |= _moments("seed_setting_percent", 100.0 * filled(seeds["label"]))
    return totals | {"grains_measured": int(measurable(seeds).sum())} | grade_totals(seeds)


def derive(figures: Summary, totals: Totals, settings: Settings) -> Estimates:
    cut_offs = load_profile(settings.profile).maturity_cut_offs
    yellow, green = (float(figures.get(name, np.nan)) for name in ("yellowness", "green_percent"))
    return Estimates({"maturity": stage(yellow, green, cut_offs)})


def _moments(name: str, cells: np.ndarray) -> dict[str, float]:
    known = cells[np.isfinite(cells)]
    moments: dict[str, float] = {f"n_{name}": len(known)}
    if len(known):
        moments[name] = float(known.mean())
    if len(known) > 1:
        moments[f"sd_{name.removeprefix('mean_')}"] = float(known.std(ddof=1))
    return moments


def filled(labels: np.ndarray) -> np.ndarray:
    """1 for each filled grain and 0 for each empty one. Other labels are left out."""
    return np.array([_FILLED[name] for name in map(_class_name, labels) if name in _FILLED])


def _class_name(label: str) -> str:
    """The label without a word for the grain at its end.

    >>> _class_name("Filled_grains")
    'filled'
    """
    return re.sub(r"[\W_]*(grain|spikelet|seed|husk)s?$", "", label.casefold())
