"""Rice grains as they look on the stalk: blunt, with slanting ends, ribs and glumes."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Kind
from seedscope.simulate.blanks import Blank, Sprite
from seedscope.simulate.random import Rng, blend, clouds, log_uniform, sometimes

_STAINS = np.array([(0.45, 0.28, 0.3), (0.55, 0.38, 0.25), (0.3, 0.25, 0.25), (0.75, 0.55, 0.5)])
_GREENER = np.array([0.62, 0.78, 0.6], np.float32)


def husk_sprites(count: int, width_px: float, aspect: float, rng: Rng) -> list[Sprite]:
    """Grains of one plant, in a grey that is to be tinted. Their tips point left."""
    shoulders, gloss = rng.uniform(2.3, 4.4), rng.uniform(0, 0.15)
    points = rng.uniform((0.5, 0.42), (1, 0.8))
    ribs, rim = log_uniform(rng, 0.02, 0.3), rng.normal(0.05, 0.15)
    stain, green = sometimes(rng, 0.45, 0.3, 1), sometimes(rng, 0.5, 0.2, 1)
    glumes = sometimes(rng, 0.5, 0.2, 1)
    half = np.array([aspect, 1], np.float32) * np.float32(width_px / 2)
    sprites = []
    for _ in range(count):
        slant = rng.normal(0, (0.35, 0.25)).clip(-0.6, 0.6)
        blank = Blank(_silhouette(shoulders, points, slant, rng) * half)
        u = blank.x / half[0]
        v = blank.y / half[1] - _midline(u.clip(-1, 1), slant).astype(np.float32)
        v = v / np.sqrt(np.maximum(1 - np.abs(u) ** 3, 0.15))
        patches = clouds(rng, blank.shape, width_px * 1.1, width_px * 0.25)
        ridges = ribs * np.cos(v * rng.uniform(4, 10) + rng.uniform(0, 7))
        seam = np.exp(-(((v - rng.normal(0, 0.35)) / rng.uniform(0.1, 0.3)) ** 2))
        ridges -= seam * sometimes(rng, 0.6, 0.1, 0.7)
        shade = 1 + 0.5 * ridges + patches * rng.uniform(0.01, 0.08) + rim * (blank.depth - 0.5)
        shade += 0.02 * clouds(rng, blank.shape, 1.5) + u * rng.normal(0, 0.06)
        colour = shade[..., None] * np.full(3, 0.8, np.float32)
        unripe = np.abs(u - rng.normal(0, 0.4)) ** 2 + 0.3 * patches
        colour = blend(colour, colour * _GREENER / 0.8, green * unripe)
        if stain and rng.random() < 0.7:
            where = blank.depth - 0.5 if rng.random() < 0.6 else u * rng.choice([-1, 1]) - 0.4
            mark = np.clip(2 * where + 0.5 * patches - 3 * ridges, 0, 1)
            colour = blend(colour, _STAINS[rng.integers(len(_STAINS))], stain * mark)
        glume = np.clip((u + 0.25 * np.abs(v) - rng.uniform(0.7, 0.9)) * 8, 0, 1)
        colour = blend(colour, np.array([0.9, 0.95, 1]), glumes * glume)
        height = blank.dome(rng.uniform(0.35, 0.9)) + ridges * blank.radius * 0.2
        sprites.append(blank.finish(colour, height, gloss, Kind.SEED))
    return sprites


def _midline(x: np.ndarray, slant: np.ndarray) -> np.ndarray:
    """The tip and the foot each lie to one side of the grain's axis."""
    return np.where(x < 0, *slant) * x**4


def _silhouette(shoulders: float, points: np.ndarray, slant: np.ndarray, rng: Rng) -> np.ndarray:
    """A polygon from -1 to 1 along x, and about as wide."""
    angle = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    x, side = np.cos(angle), np.sign(np.sin(angle))
    # The lemma's side is rounder than the palea's.
    body = 1 - np.abs(x) ** (shoulders * (1 + side * rng.uniform(0, 0.3)))
    y = side * body ** np.where(x < 0, *points) * (1 + x * rng.normal(0, 0.07))
    return np.stack([x, y + _midline(x, slant)], axis=1)
