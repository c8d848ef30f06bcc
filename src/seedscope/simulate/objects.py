"""Sprites of what lies among seeds: stones, straw, husks, discs, coins and caps."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from seedscope.core.outlines import Kind, unit_circle
from seedscope.simulate.blanks import Blank, Sprite
from seedscope.simulate.random import Rng, any_colour, blend, clouds, hsv, log_uniform, pick
from seedscope.simulate.species import Species, as_colour
from seedscope.simulate.sprites import seed_sprite


def stone_sprite(width_px: float, rng: Rng) -> Sprite:
    """A stone, a clod or a chip of plastic."""
    corners = int(rng.integers(5, 11))
    angle = (np.arange(corners) + rng.uniform(-0.35, 0.35, corners)) * (2 * np.pi / corners)
    coarse = np.stack([np.cos(angle), np.sin(angle)], axis=1) * rng.uniform(0.7, 1.2, (corners, 1))
    share = np.linspace(0, 1, 4, endpoint=False)[:, None]
    polygon = coarse[:, None] * (1 - share) + np.roll(coarse, -1, axis=0)[:, None] * share
    polygon = polygon.reshape(-1, 2) * rng.normal(1, rng.uniform(0.02, 0.08), (4 * corners, 1))
    blank = Blank(polygon * (rng.uniform(1, 1.7), 1) * width_px / 2)
    rough = clouds(rng, blank.shape, blank.radius * 0.6)
    rough += 0.6 * clouds(rng, blank.shape, blank.radius * 0.2)
    base = hsv(rng.uniform(0, 0.14), rng.uniform(0, 0.45), log_uniform(rng, 0.06, 0.95))
    colour = base * (1 + rng.uniform(0.05, 0.25) * rough[..., None])
    if rng.random() < 0.15:
        colour = blend(colour * 0.4, np.ones(3, np.float32), 1 - blank.depth * 3 + rough * 0.4)
        return blank.finish(colour, rough * blank.radius * 0.2, 0.8, Kind.FOREIGN, 0.6)
    height = blank.dome(0.6) + rough * blank.radius * 0.15
    return blank.finish(colour, height, rng.uniform(0, 0.25), Kind.FOREIGN)


def _straw_colour(rng: Rng) -> np.ndarray:
    return hsv(rng.uniform(0.07, 0.2), rng.uniform(0.2, 0.65), rng.uniform(0.45, 0.95))


def straw_sprite(width_px: float, rng: Rng) -> Sprite:
    """A length of stem or leaf, with parallel sides and torn ends."""
    aspect = log_uniform(rng, 3.5, 12)
    along = np.linspace(-1, 1, 12)
    spine = rng.normal(0, 0.5) * (along**2 - 0.4)
    sides = [
        np.stack([along * aspect + rng.normal(0, 0.5), spine + rng.normal(side, 0.06, 12)], axis=1)
        for side in (-1, 1)
    ]
    blank = Blank(np.vstack([sides[0], sides[1][::-1]]) * width_px / 2)
    fibres = clouds(rng, blank.shape, width_px * 6, width_px * 0.15)
    colour = _straw_colour(rng) * (1 + 0.12 * fibres[..., None])
    return blank.finish(colour, blank.dome(rng.uniform(0.2, 0.8)), 0.15, Kind.FOREIGN)


def husk_sprite(width_px: float, rng: Rng) -> Sprite:
    """An empty hull: a thin, ragged, hollow boat."""
    hull = Species(
        rng.uniform(2, 4), 1, as_colour(_straw_colour(rng)), (1.2, 1.0), bend=0.4, notch=0.3,
        lumps=0.11, plumpness=-0.5, ribs=0.3, rim=0.6, mark_colour=(0.9, 0.84, 0.66), opacity=0.8,
    )  # fmt: skip
    return replace(seed_sprite(hull, width_px, rng), kind=Kind.FOREIGN)


def clod_sprite(width_px: float, rng: Rng) -> Sprite:
    """A crumb of soil or a rough, dark stone."""
    colour = hsv(rng.uniform(0, 0.12), rng.uniform(0, 0.65), log_uniform(rng, 0.04, 0.6))
    clod = Species(
        rng.uniform(1, 1.7), 1, as_colour(colour), facets=rng.random(), plumpness=0.6,
        teeth=rng.uniform(0.05, 0.14), lumps=rng.uniform(0.04, 0.12), mottle=0.2,
        roughness=rng.uniform(0.15, 0.5), gloss=rng.uniform(0, 0.4),
    )  # fmt: skip
    return replace(seed_sprite(clod, width_px, rng), kind=Kind.FOREIGN)


def flake_sprite(width_px: float, rng: Rng) -> Sprite:
    """A torn scrap of chaff, bran or leaf: flat, thin and ragged."""
    flake = Species(
        log_uniform(rng, 1, 5), 1, as_colour(_straw_colour(rng)), (1.1, rng.uniform(0.3, 1.2)),
        taper=rng.uniform(0, 0.6), curl=rng.uniform(0, 1.5), facets=1, teeth=rng.uniform(0.05, 0.2),
        lumps=0.13, plumpness=0.1, ribs=rng.uniform(0, 0.3), mottle=0.15,
        opacity=rng.uniform(0.5, 1),
    )  # fmt: skip
    return replace(seed_sprite(flake, width_px, rng), kind=Kind.FOREIGN)


_SEED_WIDTHS = {
    stone_sprite: (0.25, 2.2),
    clod_sprite: (0.25, 2),
    straw_sprite: (0.2, 1.6),
    husk_sprite: (0.5, 1.4),
    flake_sprite: (0.25, 1.4),
}


def foreign_sprite(seed_width_px: float, rng: Rng) -> Sprite:
    """Any foreign matter, of a size that passes a sieve with the seeds."""
    make = pick(rng, dict(zip(_SEED_WIDTHS, (2.5, 2, 3, 1.5, 2), strict=True)))
    return make(max(1.5, seed_width_px * rng.uniform(*_SEED_WIDTHS[make])), rng)


def cap_sprite(diameter_px: float, rng: Rng) -> Sprite:
    """A printed bottle cap, token or sticker, perhaps with a ribbed skirt."""
    blank = Blank(unit_circle(128) * diameter_px / 2)
    radius = np.hypot(blank.x, blank.y) / np.float32(diameter_px / 2)
    base = hsv(rng.random(), rng.choice([0, 0.7, 1]), rng.uniform(0.2, 1))
    ink = any_colour(rng) if rng.random() < 0.3 else np.full(3, float(base.mean() < 0.6))
    print_ = np.zeros((96, 96), np.uint8)
    for row in rng.permutation([58, 32, 80])[: rng.integers(1, 4)].tolist():
        word = "".join(rng.choice(list("aceoprstCFPS1025"), rng.integers(1, 7)))
        size, font = (1 if row == 58 else 0.4) * 3.6 / (len(word) + 1.5), int(rng.integers(8))
        left = 48 - cv2.getTextSize(word, font, size, 2)[0][0] // 2
        cv2.putText(print_, word, (left, row), font, size, 255, int(rng.integers(1, 4)))
    if rng.random() < 0.4:
        cv2.circle(print_, (48, 48), int(rng.integers(25, 43)), 255, int(rng.integers(1, 5)))
    share = cv2.resize(print_, blank.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    skirt = (radius > rng.uniform(0.82, 1.1)) * rng.uniform(0.1, 0.5)
    ribs = 1 + 0.5 * np.cos(np.arctan2(blank.y, blank.x) * rng.choice([21, 60]))
    face = blend(base, ink, share * (radius < 0.9)) * (1 - skirt * ribs)[..., None]
    height = np.clip((1 - radius) * 10, 0, 1) * diameter_px * log_uniform(rng, 0.005, 0.2)
    return blank.finish(face, height, rng.uniform(0, 0.3), Kind.DISC)


def disc_sprite(diameter_px: float, rng: Rng, colour: np.ndarray | None = None) -> Sprite:
    """A plain disc of the given colour; without one, any disc or coin."""
    blank = Blank(unit_circle(128) * diameter_px / 2)
    radius = np.hypot(blank.x, blank.y) / np.float32(diameter_px / 2)
    height = np.clip((1 - radius) * 14, 0, 1) * diameter_px * rng.uniform(0.005, 0.04)
    sheen = 1 + 0.03 * clouds(rng, blank.shape, diameter_px)
    if colour is not None or rng.random() < 0.4:
        if colour is None:
            bright = hsv(rng.choice([0, rng.random()]), rng.uniform(0.6, 1), rng.uniform(0.5, 1))
            options = [bright, bright, any_colour(rng), np.full(3, 0.04), np.full(3, 0.95)]
            colour = options[rng.integers(len(options))]
        return blank.finish(colour * sheen[..., None], height, 0.05, Kind.DISC)
    metals = [
        hsv(rng.uniform(0.05, 0.15), rng.choice([0.04, 0.15, 0.5]), rng.uniform(0.4, 1))
        for _ in range(2)
    ]
    core = (0.68 - radius) * diameter_px * (rng.random() < 0.35)
    face = blend(np.broadcast_to(metals[0], (*blank.shape, 3)), metals[1], core)
    stamp = np.clip(clouds(rng, blank.shape, diameter_px * rng.uniform(0.04, 0.14)) * 2, 0, 1)
    stamp *= (radius < 0.86) * (np.abs(radius - rng.uniform(0.5, 0.7)) > 0.05)
    if rng.random() < 0.5:
        numeral = np.zeros((48, 48), np.uint8)
        cv2.putText(numeral, str(rng.choice([1, 2, 5])), (16, 33), 0, 0.9, 255, 2)
        stamp = np.where(radius < 0.5, cv2.resize(numeral, blank.shape[::-1]) / 255, stamp)
    stamp += np.clip((radius - 0.88) * 25, 0, 1)
    sheen += rng.uniform(0, 0.18) * np.cos(2 * np.arctan2(blank.y, blank.x))
    face = face * (sheen + rng.uniform(-0.3, 0.15) * stamp)[..., None]
    return blank.finish(face, height + stamp * diameter_px * 0.012, rng.uniform(0, 0.5), Kind.DISC)
