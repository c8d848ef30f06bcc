"""Rates of broken grain and impurities by count, by area and by estimated mass."""

from __future__ import annotations

import numpy as np

from seedscope.result import Summary, Table

LABELS = WHOLE, BROKEN, IMPURITY = ("whole", "broken", "impurity")
BASES = ("count", "area", "mass")

_DENSITY = {"stone": 1.9, "straw": 0.15, "husk": 0.1}
"""Mass against that of a grain of the same bulk. Straw and husks are mostly air."""


def bulk(table: Table) -> np.ndarray:
    """Volumes up to a common factor, if each object is as thick as a fixed share of its width."""
    return size(table, "area") * size(table, "width")


def size(table: Table, name: str) -> np.ndarray:
    """Length, width or area: in millimetres if there is a scale, since those allow for tilt."""
    in_mm = table[f"{name}_mm2" if name == "area" else f"{name}_mm"]
    return np.maximum(in_mm if np.isfinite(in_mm).all() else table[f"{name}_px"], 1e-6)


def amounts(table: Table, visible: np.ndarray) -> np.ndarray:
    """(len(BASES), N) what each object adds to a rate. Only the part in view has area and mass."""
    density = np.array([_DENSITY.get(matter, 1.0) for matter in table["matter"]])
    return np.array([np.ones(len(visible)), size(table, "area") * visible, bulk(table) * density * visible])


def tally(table: Table, visible: np.ndarray) -> np.ndarray:
    """(len(BASES), len(LABELS)) totals. Those of several tables can be added up."""
    return amounts(table, visible) @ (table["label"][:, None] == np.array(LABELS, object))


def rates(totals: np.ndarray) -> Summary:
    """Broken pieces as a share of the grains, and impurities as a share of all objects."""
    summary: Summary = {}
    for basis, (whole, broken, impurity) in zip(BASES, totals, strict=True):
        summary[f"broken_percent_{basis}"] = percent(broken, whole + broken)
        summary[f"impurity_percent_{basis}"] = percent(impurity, whole + broken + impurity)
    return summary


def percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole > 0 else np.nan
