"""A profile: the fitted numbers that give a panicle's density, total and maturity."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from seedscope.core.errors import UsageError
from seedscope.jobs.panicles import overlap
from seedscope.jobs.panicles.density import DENSITIES, FEATURES

FORMAT = 2
SHIPPED = Path(__file__).parents[2] / "weights" / "panicle-profile.json"
BRANCH = "branch"
"""Detached branches have a line of their own, beside those of the densities."""
COVERAGE = 0.9


@dataclass(frozen=True)
class Line:
    """Total grains = intercept + slope x visible grains."""

    intercept: float
    slope: float
    margin: float
    """The interval's half width, as a share of the estimate."""
    basis: str
    """What it was fitted on: "simulation" or "hand counts"."""
    panicles: int
    uses_overlap: bool = False
    """The visible grains are first multiplied by the panicle's overlap factor."""

    def estimate(self, visible: int, overlap_factor: float = 1.0) -> tuple[int, int, int]:
        """The total, which is never under the visible count, and its interval's two ends."""
        count = visible * overlap_factor if self.uses_overlap else visible
        total = max(self.intercept + self.slope * count, visible)
        low, high = total * max(1 - self.margin, 0), total * (1 + self.margin)
        return round(total), round(low), round(high)


@dataclass(frozen=True)
class Profile:
    lines: dict[str, Line]
    density_weights: list[list[float]]
    """For each density, a weight for each feature of `packing`, and then a constant."""
    maturity_cut_offs: list[float]
    """The yellowness at which dough, full and over-ripe begin."""
    overlap_weights: list[float]
    """One for each of the `overlap_features`."""

    def density(self, packing: np.ndarray) -> str:
        return DENSITIES[int((np.array(self.density_weights) @ np.append(packing, 1)).argmax())]

    def save(self, path: Path) -> None:
        text = json.dumps({"panicle_profile": FORMAT, **asdict(self)}, indent=2)
        path.write_text(text + "\n", encoding="utf-8")


def load_profile(path: Path | None = None) -> Profile:
    """A lab's profile, or the shipped one."""
    path = path or SHIPPED
    try:
        return _parse(path.read_text(encoding="utf-8-sig"), path.name)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(
            f"{path.name} is not a sound panicle profile. Make one with 'seedscope fit-panicles'."
        ) from error


@lru_cache(maxsize=4)
def _parse(text: str, name: str) -> Profile:
    stored = json.loads(text)
    if stored["panicle_profile"] > FORMAT:
        raise UsageError(f"{name} comes from a newer Seedscope. Upgrade to use it.")
    lines = {key: Line(**stored["lines"][key]) for key in (*DENSITIES, BRANCH)}
    weights = np.array(stored["density_weights"], float).reshape(len(DENSITIES), FEATURES + 1)
    low, middle, high = map(float, stored["maturity_cut_offs"])
    numbers = [n for line in lines.values() for n in (line.intercept, line.slope, line.margin)]
    if stored["panicle_profile"] == 1:
        # Its lines do not use these. They give the factors to which new lines may be fitted.
        stored["overlap_weights"] = load_profile().overlap_weights
    overlap_weights = np.array(stored["overlap_weights"], float).reshape(overlap.FEATURES).tolist()
    numbers += overlap_weights
    if not (low <= middle <= high and all(map(math.isfinite, [*numbers, *weights.flat]))):
        raise ValueError("numbers out of range")
    return Profile(lines, weights.tolist(), [low, middle, high], overlap_weights)
