"""The gallery of the seeds that are least like their lot, drawn from each photo's strays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from seedscope.core.result import table_of
from seedscope.results.section import Picture, Section
from seedscope.results.strays import FOREIGN, MIN_PEERS, Stray, oddness

TEXT = (
    "By size, shape and colour, the oddest first, with no teaching. Look through them for other "
    "species and off-types."
)
_SHOWN, _SHOWN_FOREIGN = 40, 8
_MOST_HELD = 5000
"""So that memory does not grow with the run."""


class Gallery:
    def __init__(self) -> None:
        self._scored: list[Stray] = []
        self._unscored: list[Stray] = []

    def add(self, image: str, sample: str, strays: Iterable[Stray]) -> None:
        for stray in strays:
            held = self._scored if "oddness" in stray else self._unscored
            held.append({"image": image, "sample": sample, **stray})
        if len(self._scored) + len(self._unscored) > _MOST_HELD:
            self._scored, self._unscored = self.strays(), []

    def strays(self) -> list[Stray]:
        """Each sample's oddest seed, then each one's second, and so on; then some foreign matter.

        Photos without a sample's name are taken as one lot.
        """
        strays = [*self._scored]
        for own in _by_sample(self._unscored):
            lot = [s for s in self._scored if s["sample"] == own[0]["sample"] and "features" in s]
            strays += _scored(own, lot if len(own) < MIN_PEERS else [])
        seeds = _in_turn([stray for stray in strays if stray["reason"] != FOREIGN], _SHOWN)
        return seeds + _in_turn([s for s in strays if s["reason"] == FOREIGN], _SHOWN_FOREIGN)

    def sections(self) -> list[Section]:
        if not (strays := self.strays()):
            return []
        columns = ("image", "sample", "seed", "x_px", "y_px", "oddness", "reason")
        rows = [{name: stray[name] for name in columns} for stray in strays]
        rows = [r if r["seed"] else r | {"seed": np.nan, "oddness": np.nan} for r in rows]
        pictures = [Picture(s["picture"], s["reason"], place_of(s), s["image"]) for s in strays]
        tables = {"strays": table_of(rows)}
        return [Section("Least like their lot", TEXT, pictures=pictures, more_tables=tables)]


def place_of(stray: Stray) -> str:
    """Where to find it in its photo."""
    return (
        f"no. {stray['seed']}" if stray["seed"] else f"at {stray['x_px']:.0f}, {stray['y_px']:.0f}"
    )


def _scored(strays: list[Stray], lot: list[Stray]) -> list[Stray]:
    """Seeds of small photos against each other, or a lot's last few against its other strays."""
    if len(strays) + len(lot) < MIN_PEERS:
        return []
    scores, reasons = oddness(np.array([stray["features"] for stray in [*strays, *lot]]))
    if lot:  # They spread more than the lot does, by as much as their own scores now fall.
        then, now = np.median([each["oddness"] for each in lot]), np.median(scores[len(strays) :])
        scores *= then / now if now else 1
    scored = zip(strays, scores.tolist(), reasons, strict=False)
    return [stray | {"oddness": score, "reason": reason} for stray, score, reason in scored]


def _by_sample(strays: Iterable[Stray]) -> list[list[Stray]]:
    samples = defaultdict(list)
    for stray in strays:
        samples[stray["sample"]].append(stray)
    return list(samples.values())


def _in_turn(strays: list[Stray], most: int) -> list[Stray]:
    """So that one lot full of strays does not crowd out the others."""
    lots = _by_sample(sorted(strays, key=lambda stray: -stray["oddness"]))
    ranked = sorted((pair for lot in lots for pair in enumerate(lot)), key=lambda pair: pair[0])
    return sorted((stray for _, stray in ranked[:most]), key=lambda stray: -stray["oddness"])
