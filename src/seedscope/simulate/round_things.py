"""Photos of grains beside something round: a true reference, or a thing that passes for one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.simulate.blanks import Sprite
from seedscope.simulate.camera import photograph, random_light
from seedscope.simulate.canvas import Canvas
from seedscope.simulate.invented import seed_colour
from seedscope.simulate.objects import cap_sprite, disc_sprite
from seedscope.simulate.pouring import Stock, pour
from seedscope.simulate.random import Rng, any_colour, clouds, hsv, log_uniform
from seedscope.simulate.species import SPECIES, as_colour
from seedscope.simulate.sprites import seed_sprite

REFERENCES = ("coin", "cap", "sticker")
IMPOSTORS = ("round seed", "round seeds", "dish", "dish and spill", "lid of seeds")
REFERENCE_MM = 23.0

_GRAINS = ("paddy", "milled rice", "wheat", "barley", "flax", "sesame", "red clover")
_ROUND_SEEDS = ("soybean", "lentil", "hairy vetch")
_GROUNDS = ((0.07, 0.07, 0.08), (0.16, 0.2, 0.3), (0.15, 0.3, 0.65), (0.9, 0.9, 0.9))
_SIZE_PX = (560, 420)


@dataclass(frozen=True, eq=False)
class RoundPhoto:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB."""
    seeds: Outlines
    """Round seeds included."""
    centre: np.ndarray
    """Of the round thing."""
    mm_per_px: float


def render_round_thing(thing: str, rng: Rng) -> RoundPhoto:
    """One of REFERENCES, which are REFERENCE_MM wide, or of IMPOSTORS, with 5 to 25 grains."""
    grain = SPECIES[_GRAINS[rng.integers(len(_GRAINS))]]
    px_per_mm = rng.uniform(4.5, 8) if grain.length_mm > 4 else rng.uniform(7, 10)
    ground = np.array(_GROUNDS[rng.integers(len(_GROUNDS) - (min(grain.colour) > 0.5))], np.float32)
    shape = _SIZE_PX[::-1]
    canvas = Canvas(
        (1 + 0.04 * clouds(rng, shape, 300) + 0.01 * clouds(rng, shape, 3))[..., None] * ground
    )
    grains = Stock.of(grain, grain.width_mm * px_per_mm, rng, 3)
    centre = np.array([170, 210]) + rng.uniform(-15, 15, 2)
    distance = np.hypot(*(np.mgrid[: shape[0], : shape[1]][::-1] - centre[:, None, None]))
    length_px, outside = grain.length_mm * px_per_mm, int(rng.integers(5, 26))
    if thing in REFERENCES:
        diameter = REFERENCE_MM * px_per_mm
        make = {"coin": disc_sprite, "cap": cap_sprite, "sticker": _sticker}[thing]
        canvas.place(make(diameter, rng), centre, rng.uniform(0, 2 * np.pi))
    elif thing.startswith("round seed"):
        diameter = rng.uniform(4, 11) * px_per_mm
        lot = _round_lot(diameter, rng)
        canvas.place(lot.any_sprite(rng), centre, rng.uniform(0, 2 * np.pi))
        pour(canvas, [lot] * int(rng.integers(1, 6)) * (thing == "round seeds"), rng)
    else:
        diameter = rng.uniform(130, 200) if thing == "lid of seeds" else rng.uniform(200, 300)
        canvas = Canvas(_with_dish(canvas.ground, distance / (diameter / 2), grain.colour, rng))
        held = round(log_uniform(rng, 1, 25))
        pour(canvas, [grains] * held, rng, where=distance < 0.45 * diameter - length_px / 2)
        outside *= thing != "dish"
    free = np.pad((distance > (diameter + length_px) / 2 + 4)[30:-30, 30:-30], 30)
    pour(canvas, [grains] * outside, rng, touching=0.2, where=free)
    truth = canvas.truth()
    pixels = photograph(canvas.render(random_light(rng)), rng, rng.uniform(0.4, 1), 0.01, 88)
    return RoundPhoto(pixels, truth[truth.kind != Kind.DISC], centre, 1 / px_per_mm)


def _sticker(diameter_px: float, rng: Rng) -> Sprite:
    return disc_sprite(
        diameter_px, rng, hsv(rng.random(), rng.uniform(0.5, 1), rng.uniform(0.6, 1))
    )


def _round_lot(diameter_px: float, rng: Rng) -> Stock:
    """Peas and their like, up to rounder and smoother than most real ones."""
    species = SPECIES[_ROUND_SEEDS[rng.integers(len(_ROUND_SEEDS))]]
    species = replace(
        species,
        length_mm=species.width_mm * rng.uniform(1, 1.08),
        colour=species.colour if rng.random() < 0.5 else seed_colour(rng),
        lumps=log_uniform(rng, 0.003, 0.02),
        gloss=log_uniform(rng, 0.03, 0.6),
    )
    return Stock([seed_sprite(species, diameter_px, rng) for _ in range(2)], size_spread=0.1)


def _with_dish(
    ground: np.ndarray, radius: np.ndarray, seeds: tuple[float, float, float], rng: Rng
) -> np.ndarray:
    """The ground with a clear or coloured dish that sets off the seeds."""
    colour = max((any_colour(rng) for _ in range(3)), key=lambda c: np.abs(c - seeds).sum())
    opacity = rng.choice([0.15, 1, 1])
    floor = ground + opacity * (np.array(as_colour(colour)) - ground)
    wall = np.clip((radius - rng.uniform(0.9, 0.96)) * 100, 0, 1)[..., None]
    dish = floor + wall * (0.4 if floor.mean() < 0.5 else -0.3) * np.ones(3)
    return (ground + np.clip((1 - radius) * 100, 0, 1)[..., None] * (dish - ground)).astype(
        np.float32
    )
