"""Weigh whether a round thing is a reference, a seed, or a dish that holds seeds."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from seedscope.calibrate.disc.face import manufactured, shows_seeds
from seedscope.calibrate.disc.rim import Rim
from seedscope.calibrate.likeness import are_solid, like_the_sample, look_alikes
from seedscope.core.outlines import Kind, Outlines

_SURE = 2.0
"""The evidence that a reference needs. Its terms are weights in the manner of log odds."""
_POSSIBLE = -2.0
_MIN_SUPPORT = 0.55
_MIN_CIRCULARITY = 0.75
_MIN_RADIUS_PX = 10
_MIN_CONTRAST = 25
"""Below this, a rim is a step in a pool of light."""
_MAX_COMPARED = 200
_CROWD = 4
"""So many look-alikes are a sample, and no second coin."""


class Verdict(Enum):
    REFERENCE = auto()
    MAYBE_SEED = auto()
    MAYBE_DISH = auto()
    MAYBE_PRINT = auto()
    DISH = auto()
    NO_REFERENCE = auto()


@dataclass(frozen=True, eq=False)
class RoundThing:
    rim: Rim
    verdict: Verdict
    evidence: float = -np.inf

    @property
    def gives_scale(self) -> bool:
        return self.verdict not in (Verdict.DISH, Verdict.NO_REFERENCE)


def judge(pixels: np.ndarray, rim: Rim, outlines: Outlines) -> RoundThing:
    """The verdict on a rim, given all that the detector found in the photo."""
    shaped = rim.circularity >= _MIN_CIRCULARITY and rim.radius >= _MIN_RADIUS_PX
    if not (shaped and rim.support >= _MIN_SUPPORT and rim.contrast >= _MIN_CONTRAST):
        return RoundThing(rim, Verdict.NO_REFERENCE)
    radii, width = rim.radii_to(outlines.ellipses.centre), outlines.ellipses.width
    itself = (radii < 0.4) & (width > rim.radius)
    others, held = outlines[radii > 1], outlines[(radii < 0.95) & ~itself]
    seeds = others[others.kinds[:, Kind.DISC] <= 0.5]
    load = _load(pixels, rim, held, seeds)
    if load is Verdict.DISH:
        return RoundThing(rim, load)
    alike = look_alikes(pixels, Outlines.certain(rim.points[::2]), others)[0]
    alike &= others.ellipses.width > (rim.circularity - 0.12) * others.ellipses.length
    if alike.sum() >= _CROWD:
        return RoundThing(rim, Verdict.NO_REFERENCE)

    # A second coin of the same kind has the same size, as seeds do not.
    twin = np.abs(others.ellipses.axes.mean(axis=1) / (2 * rim.radius) - 1) < 0.04
    twin &= others.kinds[:, Kind.DISC] > 0.5
    seed_length = np.median(seeds.ellipses.length) if len(seeds) else rim.radius
    evidence = sum(
        [
            # A struck or moulded rim is within 0.15% of its ellipse, and few seeds within 0.3%.
            np.clip(1.5 * np.log2(0.002 / max(rim.waviness, 1e-6)), -3, 2),
            np.clip((rim.circularity - 0.96) / 0.02, -1.5, 0.5),
            4.5 * manufactured(pixels, rim) - 2,
            # A stray pea is about as wide as a grain is long.
            np.clip(1.5 * np.log2(rim.radius / seed_length), -1.5, 1.5),
            # Few pixels show neither lumps nor relief.
            np.clip(np.log2(rim.radius / 40), -2, 0),
            outlines.kinds[itself, Kind.DISC].max(initial=0) - 0.5,
            -3.0 * (alike & ~twin).any(),
        ]
    )
    if evidence < _POSSIBLE:
        return RoundThing(rim, Verdict.NO_REFERENCE)
    verdict = load or (Verdict.REFERENCE if evidence >= _SURE else Verdict.MAYBE_SEED)
    return RoundThing(rim, verdict, float(evidence))


def _load(pixels: np.ndarray, rim: Rim, held: Outlines, seeds: Outlines) -> Verdict | None:
    """DISH or MAYBE_DISH if seeds lie within the rim, and None if only print or relief does."""
    solid = are_solid(pixels, held)
    if solid.sum() > max(len(seeds), len(held) / 2) or solid.sum() >= max(10, 0.8 * len(held)):
        return Verdict.DISH
    seeds = seeds[:_MAX_COMPARED]
    alike = like_the_sample(pixels, held, seeds)
    if alike.sum() > len(held) / 2:
        return Verdict.DISH
    # A dish tints the seeds that let light through, and a lid shades them.
    of_their_size = look_alikes(pixels, held, seeds, by_colour=False).any(axis=1)
    suspects = alike | (solid & of_their_size) | (not len(seeds))
    if suspects.sum() > len(held) / 3 or shows_seeds(pixels, rim, seeds):
        return Verdict.MAYBE_DISH
    return None
