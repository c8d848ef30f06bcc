"""Whole photos of named crops at their true sizes, with the truth beside them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.quality import LEAST_VISIBLE
from seedscope.simulate.camera import photograph
from seedscope.simulate.canvas import Canvas
from seedscope.simulate.objects import disc_sprite, husk_sprite, stone_sprite, straw_sprite
from seedscope.simulate.pouring import Stock, pour
from seedscope.simulate.random import clouds
from seedscope.simulate.species import SPECIES, Colour

_FOREIGN = {"stone": (stone_sprite, 4.0), "straw": (straw_sprite, 1.8), "husk": (husk_sprite, 2.6)}


@dataclass(frozen=True, eq=False)
class Sample:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB."""
    outlines: Outlines
    """Every object with a tenth or more in view, the disc included."""
    names: np.ndarray
    """What each of them is: a key of `counts`, or "disc"."""
    mm_per_px: float


def render_sample(
    counts: Mapping[str, int],
    *,
    size_px: tuple[int, int] = (1200, 900),
    mm_per_px: float = 0.12,
    disc_mm: float | None = None,
    ground: Colour = (0.16, 0.2, 0.3),
    touching: float = 0.5,
    overlap: float = 0.0,
    seed: int = 0,
) -> Sample:
    """Photograph objects poured on a plain surface. Those that find no room are left out.

    The keys of `counts` are names in SPECIES, the same after "broken ", or "stone", "straw" and
    "husk". `touching` and `overlap` are as in `pour`; a bed has 0 and 1.

    >>> render_sample({"wheat": 20, "broken wheat": 2}, size_px=(600, 400)).pixels.shape
    (400, 600, 3)
    """
    rng = np.random.default_rng(seed)
    width, height = size_px
    paper = (
        1 + 0.03 * clouds(rng, (height, width), width / 2) + 0.01 * clouds(rng, (height, width), 3)
    )
    canvas = Canvas(paper[..., None] * np.array(ground, np.float32))
    where = np.zeros(canvas.shape, bool)
    widest_mm = max((SPECIES[name].length_mm for name in counts if name in SPECIES), default=8)
    margin = 0 if overlap >= 1 else int(0.7 * widest_mm / mm_per_px)
    where[margin : height - margin, margin : width - margin] = True
    names = []
    if disc_mm:
        diameter = disc_mm / mm_per_px
        canvas.place(disc_sprite(diameter, rng, np.array([0.8, 0.12, 0.12])), [0.7 * diameter] * 2)
        where[: int(1.3 * diameter) + margin, : int(1.3 * diameter) + margin] = False
        names.append("disc")
    stocks = {name: _stock(name, mm_per_px, rng) for name in counts}
    order = rng.permutation([name for name, count in counts.items() for _ in range(count)])
    queue = [stocks[name] for name in order]
    names += list(order[pour(canvas, queue, rng, touching=touching, overlap=overlap, where=where)])
    truth = canvas.truth()
    shown = truth.visible >= LEAST_VISIBLE
    pixels = photograph(canvas.render(), rng)
    return Sample(pixels, truth[shown], np.array(names, str)[shown], mm_per_px)


def _stock(name: str, mm_per_px: float, rng: np.random.Generator) -> Stock:
    if name in _FOREIGN:
        make, width_mm = _FOREIGN[name]
        return Stock([make(width_mm / mm_per_px, rng) for _ in range(6)], size_spread=0.15)
    species = SPECIES[name.removeprefix("broken ")]
    return Stock.of(species, species.width_mm / mm_per_px, rng, 8, name.startswith("broken "))
