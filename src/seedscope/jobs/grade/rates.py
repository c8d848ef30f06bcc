"""Rates of broken grain, impurities and defects: by count, by area and by estimated mass."""

from __future__ import annotations

import numpy as np

from seedscope.core.result import Summary, Table
from seedscope.jobs.grade import BROKEN, IMPURITY, LABELS, WHOLE
from seedscope.measure.traits import bulk, size

BASES = ("count", "area", "mass")
BROKEN_SIZES = ("small", "medium", "large", "head")

DENSITY = {"straw": 0.15, "husk": 0.1, "stone": 1.9, "dust": 1.0}
"""Mass against that of a grain of the same bulk. Straw and husks are mostly air."""
_DEFECTS = ("chalky", "discoloured", "unhulled")
_GROUPS = (*LABELS, *BROKEN_SIZES, *DENSITY, *_DEFECTS, "milled", "chalk seen", "chalk")
TALLY_SHAPE = (len(BASES), len(_GROUPS))


def masses(table: Table) -> np.ndarray:
    """The mass of each object of a graded table, up to a common factor."""
    return bulk(table) * np.array([DENSITY.get(matter, 1.0) for matter in table["matter"]])


def tally(table: Table, visible: np.ndarray) -> np.ndarray:
    """Totals for `rates`, from a graded table. Those of several tables can be added up."""
    chalk = table["chalk_percent"]
    members = [
        *(table["label"] == label for label in LABELS),
        *(table["broken_size"] == name for name in BROKEN_SIZES),
        *(table["matter"] == name for name in DENSITY),
        *(table["defect"] == name for name in _DEFECTS),
        table["defect"] != "",
        np.isfinite(chalk),
        np.nan_to_num(chalk) / 100,
    ]
    # Only the part in view has area and mass, so that a bed's top layer is a fair sample.
    amounts = [np.ones(len(visible)), size(table, "area") * visible, masses(table) * visible]
    return np.array(amounts) @ np.array(members, float).T


def rates(totals: np.ndarray) -> Summary:
    """Impurities as a share of all objects, and everything else as a share of the grains."""
    count, area, mass = by_basis = [dict(zip(_GROUPS, row, strict=True)) for row in totals]
    summary: Summary = {name: round(count[name]) for name in (WHOLE, BROKEN)}
    summary["impurities"] = round(count[IMPURITY])
    for basis, of in zip(BASES, by_basis, strict=True):
        grains = of[WHOLE] + of[BROKEN]
        summary[f"broken_percent_{basis}"] = _percent(of[BROKEN], grains)
        summary[f"impurity_percent_{basis}"] = _percent(of[IMPURITY], grains + of[IMPURITY])
    grains = mass[WHOLE] + mass[BROKEN]
    summary["head_rice_percent_mass"] = _percent(mass[WHOLE] + mass["head"], grains)
    for name in ("large", "medium", "small"):
        summary[f"{name}_broken_percent_mass"] = _percent(mass[name], grains)
    for name in DENSITY:
        summary[f"{name}_percent_mass"] = _percent(mass[name], grains + mass[IMPURITY])
    return summary | {
        "chalky_percent_count": _percent(count["chalky"], count["chalk seen"]),
        "chalkiness_percent_area": _percent(area["chalk"], area["chalk seen"]),
        "discoloured_percent_count": _percent(count["discoloured"], count["milled"]),
        "unhulled_percent_count": _percent(count["unhulled"], count["milled"]),
    }


def denominators(totals: np.ndarray) -> dict[str, float]:
    """What `rates` divides by, for `Result.totals`. Areas and masses are in the table's unit."""
    wholes = {
        "grain": (WHOLE, BROKEN),
        "object": LABELS,
        "milled": ("milled",),
        "chalk_judged": ("chalk seen",),
    }
    return {
        f"{whole}_{basis}": float(sum(row[_GROUPS.index(group)] for group in groups))
        for whole, groups in wholes.items()
        for basis, row in zip(BASES, totals, strict=True)
    }


def _percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole > 0 else np.nan
