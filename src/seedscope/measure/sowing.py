"""Thousand-seed weight (TSW), seeding rates and drill calibration, in metric units."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from seedscope.core.errors import UsageError

M_PER_INCH = 0.0254
M2_PER_FT2 = 0.3048**2
G_PER_OUNCE = 28.349523125
KG_HA_PER_LB_ACRE = 0.45359237 / 0.40468564224


@dataclass(frozen=True)
class Replicates:
    tsw_g: float
    cv_percent: float
    limit_percent: float

    @property
    def passed(self) -> bool:
        return self.cv_percent <= self.limit_percent


def tsw_g(grams: float, count: int) -> float:
    require_positive(grams=grams, count=count)
    return 1000 * grams / count


def at_moisture(weight: float, moisture_percent: float, other_percent: float) -> float:
    """What the same dry matter weighs at another moisture."""
    return weight * (100 - moisture_percent) / (100 - other_percent)


def check_replicates(tsws_g: Sequence[float], *, chaffy: bool = False) -> Replicates:
    if len(tsws_g) < 2:
        raise UsageError("The replicate check needs at least two lots; eight are usual.")
    mean = statistics.fmean(tsws_g)
    return Replicates(mean, 100 * statistics.stdev(tsws_g) / mean, 6.0 if chaffy else 4.0)


def establishment_percent(germination: float, purity: float, emergence: float) -> float:
    """The share of sown seed that becomes plants, from three percentages."""
    for value in (germination, purity, emergence):
        if not 1 < value <= 100:
            raise UsageError(f"Give percentages over 1 and up to 100, such as 85, not {value:g}.")
    return germination * purity * emergence / 100**2


def seeding_rate_kg_ha(plants_per_m2: float, tsw_g: float, established_percent: float) -> float:
    """
    >>> round(seeding_rate_kg_ha(280, 53, 85), 1)
    174.6
    """
    require_positive(plants_per_m2=plants_per_m2, tsw_g=tsw_g, establishment=established_percent)
    return plants_per_m2 * tsw_g / established_percent


def catch_area_m2(rows: int, spacing_m: float, wheel_diameter_m: float, turns: float) -> float:
    require_positive(rows=rows, spacing=spacing_m, wheel=wheel_diameter_m, turns=turns)
    return rows * spacing_m * math.pi * wheel_diameter_m * turns


def delivered_kg_ha(grams: float, area_m2: float) -> float:
    return 10 * grams / area_m2


def require_positive(**amounts: float) -> None:
    for name, amount in amounts.items():
        if not 0 < amount < math.inf:
            raise UsageError(f"The value for {name.replace('_', '-')} must be a number above 0.")
