"""What the seeds of one lot have in common, and the named crops."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

Colour = tuple[float, float, float]
Patch = Literal["end", "side", "germ", "girdle", "core", "blotches"]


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
    curl: float = 0.0
    """Radians through which the seed's axis turns, as on a cashew."""
    notch: float = 0.0
    """Depth of a kidney's hollow."""
    waist: float = 0.0
    """How much narrower the middle is, as on a peanut in its shell."""
    lobes: int = 2
    """The swellings of a pod, with a waist between each two."""
    beak: float = 0.0
    """Length of a point that stands out from one end, as on a chickpea."""
    teeth: float = 0.0
    """Depth of a ragged or warty margin."""
    facets: float = 0.0
    """How far the outline is an irregular polygon, from 0 to 1."""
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
    pits: float = 0.0
    """Depth of a pattern of cells in the coat. Below 0 they are warts, or the holes of a net."""
    pit_size: float = 0.1
    wrinkles: float = 0.0
    streak: float = 0.0
    """One line of the mark's colour, from end to end."""
    bands: float = 0.0
    """Stripes across the seed."""
    patch: Patch | None = None
    """Where a large part of the coat has the second colour."""
    patch_colour: Colour = (0.95, 0.92, 0.82)
    wing: float = 0.0
    """The share of the seed that is a papery wing of the second colour."""
    awn: float = 0.0
    tuft: float = 0.0
    """Length of the bristles at one end, in seed widths. So are `hair` and `spines`."""
    hair: float = 0.0
    spines: float = 0.0
    hair_colour: Colour = (0.85, 0.78, 0.62)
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


def as_colour(rgb: np.ndarray) -> Colour:
    red, green, blue = np.clip(rgb, 0, 1).tolist()
    return red, green, blue
