"""Rates of broken grain, impurities and defects: by count, by area and by estimated mass."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.result import Summary, Table
from seedscope.jobs.grade import BROKEN, IMPURITY, WHOLE
from seedscope.measure.traits import bulk, size

_BASES = ("count", "area", "mass")
_PIECES = ("large", "medium", "small")

DENSITY = {"straw": 0.15, "husk": 0.1, "stone": 1.9, "dust": 1.0}
"""Assumed mass against that of a grain of the same bulk. Straw and husks are mostly air."""


def _rate(part: str, basis: str, whole: str, meaning: str) -> Column:
    """`part` and `whole` are groups of `tally`."""
    name, caption = f"{part}_percent_{basis}", f"{part} by {basis}".replace("_", " ").capitalize()
    over, of = f"{whole}_{basis}", f"{part}_{basis}"
    return Column(
        name, meaning, Unit.PERCENT, Pool.RATIO, over, of, caption, depends_on="head_rice_ratio"
    )


_COUNTS = {"whole": "whole_count", "broken": "broken_count", "impurities": "impurity_count"}
_RATES = (
    *(
        _rate(part, basis, whole, f"Of all {whole}s")
        for basis in _BASES
        for part, whole in ((BROKEN, "grain"), (IMPURITY, "object"))
    ),
    *(
        _rate(part, "mass", "grain", "The trade's figures, of all grains; these add up to 100")
        for part in ("head_rice", "brokens")
    ),
    *(_rate(f"{piece}_broken", "mass", "grain", "The parts of the brokens") for piece in _PIECES),
    *(_rate(matter, "mass", "object", "The parts of the impurities' share") for matter in DENSITY),
    _rate("chalky", "count", "chalk_judged", "Of the milled grains whose chalk can be judged"),
    _rate("chalkiness", "area", "chalk_judged", "Chalk as a share of those grains' area"),
    _rate("head_rice_80", "mass", "milled", "Of the milled grains: those of 0.8 kernels or more"),
    _rate("discoloured", "count", "colour_judged", "Of those whose colour can be judged"),
    _rate("unhulled", "count", "milled", "Of the grains, for milled rice"),
)
RATE_COLUMNS = (
    *(Column(name, "Counts. `count` leaves out impurities", pool=Pool.SUM) for name in _COUNTS),
    *_RATES,
)


def masses(table: Table) -> np.ndarray:
    """The mass of each object of a graded table, up to a common factor."""
    return bulk(table) * np.array([DENSITY.get(matter, 1.0) for matter in table["matter"]])


def tally(table: Table, visible: np.ndarray, colour_judged: bool = True) -> dict[str, float]:
    """Each group's count, area and mass, as in "broken_area". Those of several tables add up."""
    label, piece, chalk = table["label"], table["broken_size"], table["chalk_percent"]
    ratio = table["length_ratio"]
    groups = {
        "object": np.ones(len(label)),
        "grain": label != IMPURITY,
        **{name: label == name for name in (WHOLE, BROKEN, IMPURITY)},
        "head_rice": (label == WHOLE) | (piece == "head"),
        "brokens": np.isin(piece, _PIECES),
        **{f"{name}_broken": piece == name for name in _PIECES},
        **{name: table["matter"] == name for name in DENSITY},
        **{name: table["defect"] == name for name in ("chalky", "discoloured", "unhulled")},
        "milled": table["defect"] != "",
        # The Crop Ontology's head rice, whatever cut-off the lab grades by.
        "head_rice_80": (table["defect"] != "")
        & np.where(np.isnan(ratio), label == WHOLE, ratio >= 0.8),
        "colour_judged": (table["defect"] != "") & colour_judged,
        "chalk_judged": np.isfinite(chalk),
        "chalkiness": np.nan_to_num(chalk) / 100,
    }
    # Only the part in view has area and mass, so that a bed's top layer is a fair sample.
    amounts = np.ones(len(visible)), size(table, "area") * visible, masses(table) * visible
    return {
        f"{group}_{basis}": float(amount @ members.astype(float))
        for basis, amount in zip(_BASES, amounts, strict=True)
        for group, members in groups.items()
    }


def rates(totals: Mapping[str, float]) -> Summary:
    """The RATE_COLUMNS, from a `tally` or the sum of several."""
    summary: Summary = {name: round(totals[total]) for name, total in _COUNTS.items()}
    for rate in _RATES:
        whole = totals[rate.over]
        summary[rate.name] = 100 * totals[rate.of] / whole if whole > 0 else np.nan
    return summary


def without_rates(totals: Mapping[str, float]) -> dict[str, float]:
    """A tally that gives no rate, and adds nothing to that of its sample."""
    parts = {name for rate in _RATES for name in (rate.of, rate.over)} - {*_COUNTS.values()}
    return {name: 0 if name in parts else total for name, total in totals.items()}
