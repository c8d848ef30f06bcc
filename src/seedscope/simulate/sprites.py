"""One seed of a species, whole or broken, as a sprite."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.outlines import Kind
from seedscope.simulate.appendages import strands_of
from seedscope.simulate.blanks import Blank, Sprite
from seedscope.simulate.coats import coat
from seedscope.simulate.random import Rng, blend, clouds
from seedscope.simulate.silhouettes import broken_off, curled, uncurled, unit_outline
from seedscope.simulate.species import Species


def seed_sprite(species: Species, width_px: float, rng: Rng, piece: float = 1.0) -> Sprite:
    """One seed of a species. With `piece` under 1, that share of its length is left of it."""
    half = np.array([species.aspect * rng.normal(1, 0.035), 1.0]) * width_px / 2
    half[0] = max(half)
    bend = species.bend * rng.uniform(0.2, 1.4)
    unit = unit_outline(species, bend, rng)
    if piece < 1:
        unit = broken_off(unit, piece, species.aspect, rng)
    polygon, shift = unit * half, np.array([(piece - 1) * half[0], 0], np.float32)
    strands = strands_of(species, polygon, width_px, rng) if piece == 1 else []
    if species.curl:
        radius = max(2 * half[0] / (species.curl * rng.uniform(0.6, 1.1)), 1.4 * half[1])
        polygon = curled(polygon, radius)
        strands = [replace(strand, path=curled(strand.path, radius)) for strand in strands]
        shift = polygon.mean(axis=0, dtype=np.float32)
    blank = Blank(polygon - shift, [replace(s, path=s.path - shift) for s in strands])
    x, y = blank.x + shift[0], blank.y + shift[1]
    if species.curl:
        x, y = uncurled(x, y, float(radius))
    u = x / np.float32(half[0])
    v = y / np.float32(half[1]) - np.float32(bend) * (u**2 - 0.4) * 2
    colour, height = coat(species, blank, u, v, rng)
    if piece < 1:
        bare = (u - 2 * piece + 1) * species.aspect * 4 + rng.uniform(0, 4)
        bare = bare + clouds(rng, blank.shape, 5)
        colour = blend(colour, np.array(species.flesh, np.float32), bare)
    kind = Kind.BROKEN if piece < 1 else Kind.SEED
    hair = species.colour if species.awn or species.spines else species.hair_colour
    return blank.finish(colour, height, species.gloss, kind, species.opacity, hair)
