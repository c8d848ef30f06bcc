"""What the seeds of one lot have in common: named crops, and invented species."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seedscope.simulate.chance import Rng, any_colour, hsv, log_uniform, pick, sometimes

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Species:
    """A seed lies along x. Shapes and marks are in shares of its own size."""

    length_mm: float
    width_mm: float
    colour: Colour
    points: tuple[float, float] = (0.5, 0.5)
    """How pointed each end is: 0.3 is blunt, 0.5 an ellipse, 1 a lens."""
    shoulders: float = 2.0
    """2 is an ellipse, more is a capsule, less a diamond."""
    taper: float = 0.0
    bend: float = 0.0
    notch: float = 0.0
    """Depth of a kidney's hollow."""
    waist: float = 0.0
    """How much narrower the middle is, as on a peanut in its shell."""
    lumps: float = 0.01
    corners: int = 0
    """Flat sides, as on buckwheat or maize; 0 for none."""
    plumpness: float = 0.8
    gloss: float = 0.1
    opacity: float = 1.0
    roughness: float = 0.03
    ribs: float = 0.0
    crease: float = 0.0
    mottle: float = 0.04
    mark_colour: Colour = (0.2, 0.12, 0.08)
    spots: float = 0.0
    stripes: float = 0.0
    hilum: float = 0.0
    tip: float = 0.0
    rim: float = 0.0
    awn: float = 0.0
    flesh: Colour = (0.92, 0.89, 0.8)
    """What shows at a break."""
    size_spread: float = 0.06
    colour_spread: float = 0.06

    @property
    def aspect(self) -> float:
        return self.length_mm / self.width_mm


# fmt: off
SPECIES = {
    "paddy": Species(8.6, 2.7, (0.78, 0.62, 0.33), (0.8, 0.65), 2.4, bend=0.08, ribs=0.12,
                     flesh=(0.95, 0.94, 0.9)),
    "milled rice": Species(6.6, 2.1, (0.88, 0.87, 0.8), (0.55, 0.45), 2.7, bend=0.06, opacity=0.85,
                           roughness=0.01, gloss=0.15, colour_spread=0.04),
    "wheat": Species(6.3, 3.1, (0.78, 0.57, 0.32), (0.6, 0.48), 2.3, 0.08, crease=0.5, tip=0.25,
                     mark_colour=(0.6, 0.42, 0.22)),
    "rye": Species(7.5, 2.4, (0.58, 0.52, 0.38), (0.8, 0.42), 2.5, 0.12, crease=0.45, tip=0.3,
                   roughness=0.07),
    "barley": Species(8.8, 3.4, (0.8, 0.69, 0.45), (0.9, 0.75), ribs=0.15, crease=0.35),
    "flax": Species(4.8, 2.3, (0.42, 0.24, 0.12), (0.8, 0.45), taper=0.25, bend=0.06, gloss=0.6,
                    plumpness=0.35, roughness=0.005),
    "hairy vetch": Species(3.6, 3.4, (0.13, 0.12, 0.11), gloss=0.04, plumpness=1, size_spread=0.09),
    "red clover": Species(2.0, 1.45, (0.72, 0.58, 0.25), taper=0.15, notch=0.12, tip=0.9, gloss=0.3,
                          mark_colour=(0.35, 0.18, 0.28), colour_spread=0.12),
    "radish": Species(3.4, 2.7, (0.62, 0.38, 0.24), lumps=0.04, size_spread=0.09),
    "soybean": Species(7.2, 6.5, (0.84, 0.69, 0.42), hilum=0.5, gloss=0.2, plumpness=1),
    "bean": Species(14, 7.5, (0.42, 0.1, 0.1), (0.42, 0.42), 2.5, bend=0.18, notch=0.12, gloss=0.5,
                    hilum=0.8, mark_colour=(0.9, 0.88, 0.8), roughness=0.005),
    "lentil": Species(5.8, 5.6, (0.66, 0.5, 0.33), plumpness=0.4, colour_spread=0.1),
    "maize": Species(11, 8, (0.92, 0.66, 0.18), (0.6, 0.33), 2.3, 0.3, lumps=0.03, tip=0.8,
                     gloss=0.3, plumpness=0.5, mark_colour=(0.95, 0.9, 0.75)),
    "sorghum": Species(4.4, 3.8, (0.8, 0.66, 0.48), (0.62, 0.5), taper=0.1, tip=0.6, hilum=0.6,
                       mottle=0.1, mark_colour=(0.4, 0.15, 0.12), colour_spread=0.12),
    "sunflower": Species(11, 5.5, (0.14, 0.13, 0.13), (0.8, 0.4), taper=0.3, stripes=0.7,
                         mark_colour=(0.75, 0.73, 0.68)),
    "pumpkin": Species(16, 9, (0.88, 0.8, 0.58), (0.8, 0.45), taper=0.2, plumpness=0.25, rim=0.4,
                       mark_colour=(0.95, 0.92, 0.8)),
    "peanut": Species(32, 13, (0.8, 0.62, 0.36), (0.45, 0.4), 3, 0.1, 0.12, waist=0.25, lumps=0.03,
                      roughness=0.15, ribs=0.1, size_spread=0.1),
    "sesame": Species(3.1, 1.8, (0.85, 0.76, 0.56), (0.75, 0.45), taper=0.28, plumpness=0.4),
    "buckwheat": Species(4.4, 3.5, (0.58, 0.35, 0.18), (0.9, 0.45), taper=0.3, corners=4, ribs=0.1,
                         colour_spread=0.12),
    "grass": Species(7, 1.3, (0.66, 0.52, 0.33), (0.9, 0.6), 2.4, ribs=0.15, crease=0.3, awn=0.15,
                     size_spread=0.14, colour_spread=0.12),
}
# fmt: on


def seed_colour(rng: Rng) -> Colour:
    family = pick(rng, {"tan": 5, "dark": 2, "pale": 1.5, "green": 0.7, "red": 0.8, "any": 0.7})
    if family == "any":
        return as_colour(any_colour(rng))
    low, high = {
        "tan": ((0.05, 0.25, 0.35), (0.14, 0.8, 0.95)),
        "dark": ((-0.05, 0.0, 0.04), (0.12, 0.6, 0.3)),
        "pale": ((0.05, 0.0, 0.7), (0.2, 0.25, 1.0)),
        "green": ((0.14, 0.25, 0.3), (0.3, 0.7, 0.8)),
        "red": ((-0.06, 0.4, 0.25), (0.05, 0.85, 0.85)),
    }[family]
    return as_colour(hsv(*rng.uniform(low, high)))


def as_colour(rgb: np.ndarray) -> Colour:
    red, green, blue = np.clip(rgb, 0, 1).tolist()
    return red, green, blue


def random_species(rng: Rng) -> Species:
    """A variety of a named crop, or a species that nobody has seen."""
    species = _any_species(rng)
    if rng.random() < 0.65:
        return species
    # Many real lots are plain and all alike, so that only its outline shows where a seed ends.
    marks = (
        "gloss",
        "roughness",
        "ribs",
        "crease",
        "mottle",
        "spots",
        "stripes",
        "hilum",
        "tip",
        "rim",
    )
    faded: dict[str, Any] = {mark: getattr(species, mark) * rng.uniform(0, 0.4) for mark in marks}
    return replace(species, colour_spread=rng.uniform(0.005, 0.04), **faded)


def _any_species(rng: Rng) -> Species:
    if rng.random() < 0.45:
        often = {"paddy": 4, "milled rice": 4, "wheat": 3, "peanut": 2.5}
        crop = SPECIES[pick(rng, dict.fromkeys(SPECIES, 1.0) | often)]
        tinted = np.array(crop.colour) * rng.normal(1, 0.1) * rng.normal(1, 0.04, 3)
        return replace(
            crop,
            length_mm=max(crop.width_mm, crop.length_mm * rng.uniform(0.78, 1.4)),
            colour=seed_colour(rng) if rng.random() < 0.3 else as_colour(tinted),
            awn=crop.awn or sometimes(rng, 0.2 * (crop.ribs > 0.1), 0.1, 1.0),
            lumps=crop.lumps * log_uniform(rng, 0.7, 4 if crop.lumps < 0.02 else 1.3),
            mottle=crop.mottle * log_uniform(rng, 0.5, 3),
        )
    aspect = 1 + log_uniform(rng, 0.03, 1) if rng.random() < 0.55 else log_uniform(rng, 1.5, 6)
    pointed = rng.uniform(0.38, 1.05, 2) if rng.random() < 0.55 else rng.uniform(0.42, 0.55, 2)
    return Species(
        length_mm=3 * aspect,
        width_mm=3,
        colour=seed_colour(rng),
        points=(pointed[0], pointed[1]),
        shoulders=rng.uniform(1.8, 2.2 if aspect < 1.3 else 3),
        taper=sometimes(rng, 0.5, 0, 0.4),
        bend=sometimes(rng, 0.35, 0, 0.3) + sometimes(rng, 0.06 * (aspect > 1.6), 0.2, 0.5),
        notch=sometimes(rng, 0.15, 0.05, 0.25),
        waist=sometimes(rng, 0.2 * (1.7 < aspect < 3.8), 0.1, 0.35),
        lumps=log_uniform(rng, 0.005, 0.07),
        corners=int(sometimes(rng, 0.12, 3, 8)),
        plumpness=rng.uniform(0.25, 1.1),
        gloss=log_uniform(rng, 0.02, 0.9),
        roughness=log_uniform(rng, 0.005, 0.16),
        ribs=sometimes(rng, 0.25, 0.05, 0.3),
        crease=sometimes(rng, 0.25, 0.2, 0.8),
        mottle=log_uniform(rng, 0.015, 0.22),
        mark_colour=seed_colour(rng),
        spots=sometimes(rng, 0.2, 0.3, 1),
        stripes=sometimes(rng, 0.12, 0.3, 1),
        hilum=sometimes(rng, 0.3, 0.4, 1),
        tip=sometimes(rng, 0.3, 0.3, 1),
        rim=sometimes(rng, 0.15, 0.2, 0.8),
        awn=sometimes(rng, 0.12, 0.05, 0.7),
        size_spread=rng.uniform(0.03, 0.16),
        colour_spread=log_uniform(rng, 0.03, 0.25),
    )
