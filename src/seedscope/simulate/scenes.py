"""Random training scenes: small windows on any photo that a user might take, at any scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.simulate.camera import random_light, random_photograph
from seedscope.simulate.canvas import Canvas
from seedscope.simulate.chance import Rng, clouds, log_uniform, pick, sometimes
from seedscope.simulate.clutter import add_clutter, frame
from seedscope.simulate.cutouts import Cutouts
from seedscope.simulate.grounds import busy_surface, plain_surface, surface_colour
from seedscope.simulate.objects import disc_sprite, foreign_sprite
from seedscope.simulate.panicles import lay_panicle_part
from seedscope.simulate.pouring import Lot, line_up, pour
from seedscope.simulate.species import Species, as_colour, random_species, seed_colour

SCENE_PX = 256
_WIDTHS_PX = {(0.8, 1.5): 2, (1.5, 3.5): 5, (3.5, 9): 10, (9, 20): 66, (20, 44): 14, (44, 130): 3}
"""Seed widths and their weights. The extremes teach the network to ask for another scale."""
_MOST_OBJECTS = 420


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB."""
    outlines: Outlines
    owner: np.ndarray
    """(H, W) the row in `outlines` that shows at each pixel, or GROUND or STALK."""


def random_scene(seed: int, cutouts: Cutouts | None = None, size_px: int = SCENE_PX) -> Scene:
    """The same seed and cut-outs always give the same scene."""
    rng = np.random.default_rng(seed)
    width_px = log_uniform(rng, *pick(rng, _WIDTHS_PX))
    # Photos reach the network shrunk, with edges crisper than a rendering at that size has.
    zoom = 1.5 if width_px < 20 and rng.random() < 0.6 else 1.0
    side, seed_px = round(size_px * zoom), width_px * zoom
    subject = pick(rng, {"seeds": 70, "panicle": 16, "nothing": 10})
    back_lit = rng.random() < 0.1
    species = random_species(rng)
    if species.aspect > 3:
        seed_px = min(seed_px, side * 0.8 / species.aspect)
    lots = _lots(species, seed_px, cutouts, rng) if subject == "seeds" else {}
    colour = np.full(3, rng.uniform(0.8, 1.05)) if back_lit else _contrasting(list(lots), rng)
    if subject == "panicle":
        back_lit, seed_px = rng.random() < 0.2, min(seed_px, 30 * zoom)
        if back_lit or rng.random() < 0.45:
            colour = np.full(3, rng.uniform(0.55, 1.05) if back_lit else rng.uniform(0, 0.15))
    ground, free = _ground((side, side), colour, seed_px, cutouts, subject == "nothing", rng)
    canvas = Canvas(ground)
    if rng.random() < 0.3:
        diameter = max(seed_px * max(species.aspect**0.5, 1.3) * log_uniform(rng, 1.1, 7), 12)
        if subject != "seeds":
            diameter = log_uniform(rng, 12, 80) * zoom
        canvas.place(disc_sprite(min(diameter, side * 0.9), rng), rng.uniform(0.05, 0.95, 2) * side)
    if subject == "seeds" and rng.random() < 0.1:
        line_up(canvas, next(iter(lots)), rng, free)
    elif subject == "seeds":
        _pour_sample(canvas, lots, free, rng)
    elif subject == "panicle":
        for _ in range(1 + (rng.random() < 0.25)):
            lay_panicle_part(canvas, rng, seed_px, back_lit)
    scene = canvas.render(random_light(rng, back_lit))
    scene = cv2.resize(scene, (size_px, size_px), interpolation=cv2.INTER_AREA)
    owner = cv2.resize(canvas.owner, (size_px, size_px), interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = random_photograph(scene, rng, min(width_px, 30))
    return Scene(pixels, canvas.truth().moved(size_px / side), owner)


def _contrasting(lots: Sequence[Lot], rng: Rng) -> np.ndarray:
    """A surface on which a person could see the seeds, if only just."""
    paints = [lot.sprites[0].paint.sum(axis=(0, 1)) for lot in lots[:3]]
    least = rng.uniform(0.07, 0.3)
    for _ in range(12):
        colour = surface_colour(rng)
        if all(np.abs(colour - paint[:3] / paint[3]).max() > least for paint in paints):
            break
    return colour


def _ground(
    shape: tuple[int, int],
    colour: np.ndarray,
    seed_px: float,
    cutouts: Cutouts | None,
    empty: bool,
    rng: Rng,
) -> tuple[np.ndarray, np.ndarray]:
    free = np.ones(shape, bool)
    if empty and rng.random() < 0.5:
        ground = busy_surface(shape, rng)
    elif cutouts and rng.random() < (0.5 if empty else 0.08):
        ground = cutouts.ground(shape, rng)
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
    if rng.random() < (0.85 if empty else 0.55):
        ground = add_clutter(ground, free, seed_px, rng)
    return ground, free


def _lots(species: Species, seed_px: float, cutouts: Cutouts | None, rng: Rng) -> dict[Lot, float]:
    """What the sample holds, with the share of each; the main lot is first."""

    def lot(species: Species, width_px: float) -> Lot:
        width_px = float(np.clip(width_px, 1.5, 150))
        if cutouts and rng.random() < 0.25:
            return cutouts.lot(width_px, rng)
        return Lot.of(species, width_px, rng, 5 if width_px < 40 else 2)

    lots = {lot(species, seed_px): 1.0}
    if rng.random() < 0.22:
        for _ in range(rng.integers(1, 4)):
            other = lot(random_species(rng), min(seed_px * log_uniform(rng, 0.4, 2.5), 90))
            lots[other] = log_uniform(rng, 0.03, 1)
    if rng.random() < 0.2:
        off_colour = replace(species, colour=seed_colour(rng))
        lots[Lot.of(off_colour, seed_px, rng, 2)] = log_uniform(rng, 0.02, 0.4)
    if species.aspect > 1.6 and rng.random() < 0.45:
        if rng.random() < 0.3:
            species = replace(species, flesh=as_colour(np.array(species.colour)))
        lots[Lot.of(species, seed_px, rng, 6, broken=True)] = log_uniform(rng, 0.04, 2)
    if 4 < seed_px < 70 and rng.random() < 0.45:
        foreign = Lot([foreign_sprite(seed_px, rng) for _ in range(5)], 0.15, 0.15)
        lots[foreign] = log_uniform(rng, 0.05, 0.4)
    return lots


def _pour_sample(canvas: Canvas, lots: dict[Lot, float], free: np.ndarray, rng: Rng) -> None:
    layout = pick(
        rng, {"few": 2, "scattered": 3, "clumped": 4, "packed": 2.5, "piled": 1, "bed": 0.35}
    )
    (low, high), touching, overlap = {
        "few": ((0.003, 0.04), rng.uniform(0, 0.6), 0.05),
        "scattered": ((0.03, 0.25), rng.uniform(0, 0.5), 0.08),
        "clumped": ((0.05, 0.4), rng.uniform(0.6, 0.97), rng.uniform(0, 0.25)),
        "packed": ((0.4, 0.9), 0.92, rng.uniform(0.03, 0.25)),
        "piled": ((0.1, 0.7), rng.uniform(0.5, 0.95), rng.uniform(0.3, 0.8)),
        "bed": ((1.2, 2.2), 0, 1),
    }[layout]
    shares = np.array(list(lots.values())) / sum(lots.values())
    area = shares @ [lot.sprites[0].paint[..., 3].sum() for lot in lots]
    fill = log_uniform(rng, low, high)
    room = min(_MOST_OBJECTS * area / fill / free.size, 1 - sometimes(rng, 0.3, 0.2, 0.7))
    if room < 1:
        patches = clouds(rng, free.shape, free.shape[0] * 0.5)
        free = free & (patches < np.quantile(patches[::8, ::8], room))
    count = int(np.clip(free.sum() * fill / area + rng.uniform(1, 3), 1, _MOST_OBJECTS))
    sorts = list(lots)
    queue = [sorts[index] for index in rng.choice(len(sorts), count, p=shares)]
    pour(canvas, queue, rng, touching=touching, overlap=overlap, where=free)
