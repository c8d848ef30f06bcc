"""Random training scenes: small windows on any photo that a user might take, at any scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.simulate.camera import random_light, random_photograph
from seedscope.simulate.canvas import Canvas, Light
from seedscope.simulate.clutter import add_clutter, frame
from seedscope.simulate.cutouts import Cutouts
from seedscope.simulate.field import foliage, hand_before
from seedscope.simulate.grounds import (
    busy_surface,
    contrasting_colour,
    plain_surface,
    surface_colour,
)
from seedscope.simulate.invented import plain, random_species, random_variety, seed_colour
from seedscope.simulate.objects import cap_sprite, disc_sprite, foreign_sprite
from seedscope.simulate.panicles import lay_panicle_part
from seedscope.simulate.pouring import Stock, fill_bed, line_up, pour
from seedscope.simulate.random import Rng, clouds, log_uniform, pick, sometimes
from seedscope.simulate.species import Species, as_colour

SCENE_PX = 256
_WIDTHS_PX = {
    (0.8, 1.5): 1.5,
    (1.5, 3.5): 4,
    (3.5, 9): 11,
    (9, 20): 60,
    (20, 44): 16,
    (44, 130): 6,
    (130, 380): 3.5,
}
"""Seed widths and their weights. The extremes teach the network to ask for another scale."""
_MOST_OBJECTS = 420
_LAYOUTS = {"few": 2.5, "scattered": 3.5, "clumped": 4, "packed": 2.5, "piled": 1}


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB."""
    outlines: Outlines
    owner: np.ndarray
    """(H, W) the row in `outlines` that shows at each pixel, or GROUND, STALK or HAIR."""


@dataclass(frozen=True)
class _Stage:
    """What every subject is drawn with."""

    side: int
    seed_px: float
    """The width of a typical seed."""
    cutouts: Cutouts | None
    rng: Rng


def random_scene(
    seed: int, cutouts: Cutouts | None = None, size_px: int = SCENE_PX, subject: str | None = None
) -> Scene:
    """A scene of any subject, or of one such as "bed". The same arguments give the same scene."""
    rng = np.random.default_rng(seed)
    subject = subject or pick(rng, {name: share for name, (_, share) in _SUBJECTS.items()})
    width_px = log_uniform(rng, *pick(rng, _WIDTHS_PX))
    if (subject != "seeds" and width_px > 30) or (subject == "assortment" and width_px < 7):
        width_px = log_uniform(rng, 9, 30)
    # Photos reach the network shrunk, with edges crisper than a rendering at that size has.
    zoom = 1.5 if width_px < 20 and rng.random() < 0.6 else 1.0
    stage = _Stage(round(size_px * zoom), width_px * zoom, cutouts, rng)
    canvas, light = _SUBJECTS[subject][0](stage)
    scene = cv2.resize(canvas.render(light), (size_px, size_px), interpolation=cv2.INTER_AREA)
    owner = cv2.resize(canvas.owner, (size_px, size_px), interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = random_photograph(scene, rng, min(width_px, 30))
    return Scene(pixels, canvas.truth().moved(size_px / stage.side), owner)


def _loose_seeds(stage: _Stage) -> tuple[Canvas, Light]:
    rng, back_lit = stage.rng, stage.rng.random() < 0.11
    species = random_species(rng)
    if species.aspect > 2.5:
        stage = replace(stage, seed_px=min(stage.seed_px, stage.side * 1.3 / species.aspect))
    stocks = _stocks(species, stage)
    colour = np.full(3, rng.uniform(0.8, 1.05)) if back_lit else _contrasting(list(stocks), rng)
    canvas, free = _ground(colour, stage)
    if stage.seed_px < 70 and rng.random() < 0.22:
        _drop_disc(
            canvas, stage.seed_px * max(species.aspect**0.5, 1.3) * log_uniform(rng, 1.3, 7), rng
        )
    if stage.seed_px < 70 and rng.random() < 0.13 + 0.1 * back_lit:
        line_up(canvas, next(iter(stocks)), rng, free)
        return canvas, random_light(rng, back_lit)
    layout = pick(rng, _LAYOUTS | {"packed": 7} if back_lit else _LAYOUTS)
    if species.hair or species.tuft or stage.seed_px > 70:
        layout = pick(rng, {"few": 1, "scattered": 3, "clumped": 1})
    (low, high), touching, overlap = {
        "few": ((0.003, 0.05), sometimes(rng, 0.6, 0, 0.6), 0.05),
        "scattered": ((0.03, 0.25), sometimes(rng, 0.7, 0, 0.5), 0.08),
        "clumped": ((0.05, 0.4), rng.uniform(0.6, 0.97), rng.uniform(0, 0.25)),
        "packed": ((0.4, 0.9), 0.92, rng.uniform(0.03, 0.25)),
        "piled": ((0.1, 0.7), rng.uniform(0.5, 0.95), rng.uniform(0.3, 0.8)),
    }[layout]
    queue, free = _queue(stocks, free, log_uniform(rng, low, high), rng)
    crossing = sometimes(rng, 0.45 * (species.aspect > 2.3), 0.03, 0.3)
    if crossing and layout in ("few", "scattered"):
        crossing = rng.uniform(0.15, 0.5)
    pour(canvas, queue, rng, touching=touching, overlap=overlap, crossing=crossing, where=free)
    return canvas, random_light(rng, back_lit)


def _assortment(stage: _Stage) -> tuple[Canvas, Light]:
    """Many odd species that lie mostly apart, since one scene of each would teach too slowly."""
    rng, stocks = stage.rng, {}
    for _ in range(int(log_uniform(rng, 2, 14))):
        species = random_species(rng, crop_share=0.05)
        width_px = min(
            stage.seed_px * log_uniform(rng, 0.7, 1.6), stage.side * 0.5 / species.aspect
        )
        stocks[Stock.of(species, width_px, rng, 2)] = 1.0
    canvas, free = _ground(_contrasting(list(stocks), rng), stage)
    queue, free = _queue(stocks, free, log_uniform(rng, 0.06, 0.22), rng)
    pour(canvas, queue, rng, touching=sometimes(rng, 0.4, 0, 0.4), where=free)
    return canvas, random_light(rng)


def _bed(stage: _Stage) -> tuple[Canvas, Light]:
    rng = stage.rng
    crop = pick(rng, {"milled rice": 4, "paddy": 3, "wheat": 2.5, "": 3})
    species = random_variety(rng, crop) if crop else random_species(rng)
    if rng.random() < 0.5:
        species = replace(plain(species, rng), opacity=min(species.opacity, rng.uniform(0.85, 1.1)))
    stocks = _stocks(replace(species, hair=0, tuft=0), stage, rarity=0.3)
    canvas, free = _ground(surface_colour(rng), stage)
    queue, free = _queue(stocks, free | (rng.random() < 0.6), rng.uniform(1.3, 2.2), rng)
    # Through the gaps shows more grain, in the dark.
    colour = next(iter(stocks)).sprites[0].mean_colour
    below = 1 + 0.2 * clouds(rng, free.shape, max(stage.seed_px, 2))[..., None]
    inner = cv2.erode(free.view(np.uint8), np.ones((int(stage.seed_px) + 1,) * 2, np.uint8)) > 0
    canvas.ground[inner] = (below * colour * rng.uniform(0.15, 0.85))[inner]
    fill_bed(canvas, queue, rng, free)
    light = random_light(rng)
    return canvas, replace(light, occlusion=max(light.occlusion, rng.uniform(0.08, 0.5)), bounce=0)


def _panicle(stage: _Stage) -> tuple[Canvas, Light]:
    rng, shape = stage.rng, (stage.side, stage.side)
    setting = pick(rng, {"any": 3, "cloth": 3.5, "light box": 2.5, "field": 1.7})
    if setting == "field":
        ground = foliage(shape, stage.seed_px, rng)
        canvas = Canvas(hand_before(ground, stage.seed_px, rng) if rng.random() < 0.8 else ground)
    else:
        grey = rng.uniform(0.55, 1.05) if setting == "light box" else rng.uniform(0, 0.15)
        canvas, _ = _ground(surface_colour(rng) if setting == "any" else np.full(3, grey), stage)
    if rng.random() < 0.2:
        _drop_disc(canvas, log_uniform(rng, 12, 110), rng)
    for _ in range(1 + (rng.random() < 0.35)):
        lay_panicle_part(canvas, rng, stage.seed_px, setting == "light box")
    return canvas, random_light(rng, setting == "light box")


def _nothing(stage: _Stage) -> tuple[Canvas, Light]:
    rng = stage.rng
    canvas, _ = _ground(surface_colour(rng), stage, empty=True)
    if rng.random() < 0.35:
        _drop_disc(canvas, log_uniform(rng, 12, 110), rng)
    return canvas, random_light(rng)


_SUBJECTS = {
    "seeds": (_loose_seeds, 56),
    "assortment": (_assortment, 16),
    "bed": (_bed, 6),
    "panicle": (_panicle, 17),
    "nothing": (_nothing, 5),
}
"""How to draw each, and its weight."""


def _drop_disc(canvas: Canvas, diameter_px: float, rng: Rng) -> None:
    make, side = cap_sprite if rng.random() < 0.35 else disc_sprite, canvas.shape[0]
    sprite = make(float(np.clip(diameter_px, 12, side * 0.9)), rng)
    canvas.place(sprite, rng.uniform(0.05, 0.95, 2) * side, rng.uniform(0, 7))


def _contrasting(stocks: Sequence[Stock], rng: Rng) -> np.ndarray:
    """A surface on which a person could see the seeds, if only just."""
    colours = [stock.sprites[0].mean_colour for stock in stocks[:6]]
    return contrasting_colour(colours, rng, least=rng.uniform(0.07, 0.3))


def _ground(colour: np.ndarray, stage: _Stage, empty: bool = False) -> tuple[Canvas, np.ndarray]:
    """A surface with some clutter, and the mask of where seeds may lie on it."""
    rng, shape, seed_px = stage.rng, (stage.side, stage.side), min(stage.seed_px, 100)
    free = np.ones(shape, bool)
    if empty and rng.random() < 0.5:
        ground = foliage(shape, seed_px, rng) if rng.random() < 0.12 else busy_surface(shape, rng)
    elif stage.cutouts and rng.random() < (0.5 if empty else 0.08):
        ground = stage.cutouts.ground(shape, rng)
    else:
        ground = plain_surface(shape, colour, seed_px, rng)
        if rng.random() < 0.15:
            marks = busy_surface(shape, rng)
            ground += (marks - marks.mean(axis=(0, 1))) * rng.uniform(0.15, 0.5)
    if rng.random() < (0.6 if empty or seed_px < 7 else 0.25):
        other = plain_surface(shape, surface_colour(rng), seed_px, rng)
        ground, free = frame(
            ground, busy_surface(shape, rng) if rng.random() < 0.6 else other, seed_px, rng
        )
    if rng.random() < (0.85 if empty else 0.5):
        ground = add_clutter(ground, free, seed_px, rng)
    return Canvas(ground), free


def _stocks(species: Species, stage: _Stage, rarity: float = 1.0) -> dict[Stock, float]:
    """What the sample holds, with the share of each. `rarity` scales all but the first."""
    rng, seed_px = stage.rng, stage.seed_px

    def stock(species: Species, width_px: float) -> Stock:
        width_px = max(width_px, 1.5)
        if stage.cutouts and width_px < 200 and rng.random() < 0.2:
            return stage.cutouts.stock(width_px, rng)
        return Stock.of(species, width_px, rng, 6 if width_px < 40 else 2 if width_px < 130 else 1)

    main, others = stock(species, seed_px), {}
    if seed_px > 100:
        return {main: 1.0}
    if rng.random() < 0.22:
        for _ in range(rng.integers(1, 4)):
            other = stock(random_species(rng), min(seed_px * log_uniform(rng, 0.4, 2.5), 60))
            others[other] = log_uniform(rng, 0.03, 1)
    if rng.random() < 0.2:
        off_colour = replace(species, colour=seed_colour(rng))
        others[Stock.of(off_colour, seed_px, rng, 2)] = log_uniform(rng, 0.02, 0.4)
    if rng.random() < (0.4 if species.aspect > 1.6 else 0.2) / rarity**0.5:
        if rng.random() < 0.3:
            species = replace(species, flesh=as_colour(np.array(species.colour)))
        others[Stock.of(species, seed_px, rng, 6, broken=True)] = log_uniform(rng, 0.04, 1.2)
    if 4 < seed_px < 70 and rng.random() < 0.42 / rarity**0.5:
        foreign = Stock([foreign_sprite(seed_px, rng) for _ in range(5)], 0.15, 0.15)
        others[foreign] = log_uniform(rng, 0.05, 0.4)
    return {main: 1.0} | {other: share * rarity for other, share in others.items()}


def _queue(
    stocks: dict[Stock, float], free: np.ndarray, fill: float, rng: Rng
) -> tuple[list[Stock], np.ndarray]:
    """The objects that cover a share `fill` of some part of `free`, and that part."""
    shares = np.array(list(stocks.values())) / sum(stocks.values())
    area = shares @ [stock.sprites[0].paint[..., 3].sum() for stock in stocks]
    room = min(_MOST_OBJECTS * area / fill / free.size, 1 - sometimes(rng, 0.3, 0.2, 0.7))
    if room < 1:
        patches = clouds(rng, free.shape, free.shape[0] * 0.5)
        free = free & (patches < np.quantile(patches[::8, ::8], room))
    count = int(np.clip(free.sum() * fill / area + rng.uniform(1, 3), 1, _MOST_OBJECTS))
    sorts = list(stocks)
    return [sorts[index] for index in rng.choice(len(sorts), count, p=shares)], free
