"""Whole photos of any species at any distance, on a plain ground."""

from __future__ import annotations

import numpy as np

from seedscope.simulate.camera import random_light, random_photograph
from seedscope.simulate.canvas import Canvas
from seedscope.simulate.grounds import contrasting_colour, plain_surface
from seedscope.simulate.invented import random_species
from seedscope.simulate.objects import foreign_sprite
from seedscope.simulate.pouring import Stock, pour
from seedscope.simulate.random import Rng, log_uniform, sometimes
from seedscope.simulate.samples import Sample


def render_any_clumps(seed: int, size_px: tuple[int, int] = (640, 480)) -> Sample:
    """Seeds of any species that touch and cross, some among broken ones, debris or other seeds."""
    rng = np.random.default_rng([seed, 2])
    species, count = random_species(rng, crop_share=0.6), int(log_uniform(rng, 2, 80))
    room_px = np.sqrt(size_px[0] * size_px[1] / count / species.aspect)
    width_px = float(np.clip(room_px * log_uniform(rng, 0.15, 0.4), 8, 70))
    stocks = [Stock.of(species, width_px, rng)] * 6
    if rng.random() < 0.3:
        stocks += [Stock.of(species, width_px, rng, broken=True)] * 2
    if rng.random() < 0.2:
        stocks += [Stock([foreign_sprite(width_px, rng) for _ in range(3)])]
    if rng.random() < 0.25:
        stocks += [Stock.of(random_species(rng), width_px * log_uniform(rng, 0.4, 1.5), rng, 2)] * 3
    canvas = _canvas(stocks[0], width_px, size_px, rng)
    margin = min(int(width_px * species.aspect * 0.7), min(size_px) // 3)
    where = np.pad(np.ones(np.subtract(canvas.shape, 2 * margin), bool), margin)
    pour(
        canvas,
        [stocks[row] for row in rng.integers(len(stocks), size=count)],
        rng,
        touching=sometimes(rng, 0.85, 0.2, 1),
        overlap=rng.uniform(0, 0.2),
        crossing=sometimes(rng, 0.45 * (species.aspect > 2.3), 0.1, 0.5),
        where=where,
    )
    return _photographed(canvas, width_px, rng)


def render_any_seeds(seed: int, most: int = 40, size_px: tuple[int, int] = (800, 600)) -> Sample:
    """Seeds that lie apart: from one that fills the frame to `most` small ones."""
    rng = np.random.default_rng([seed, 1])  # A stream that no training scene has.
    species, count = random_species(rng, crop_share=0.15), int(log_uniform(rng, 1, most + 1))
    across = int(np.ceil(np.sqrt(count * size_px[0] / size_px[1]))) if count > 1 else 1
    grid = np.array([across, -(-count // across)])
    cell_px = np.divide(size_px, grid)
    span = max(species.aspect * (1 + species.awn), species.aspect + 2 * species.tuft)
    span += 2 * (species.hair + species.spines)
    width_px = max(cell_px.min() * log_uniform(rng, 0.25, 0.75) / span, 9)
    stock = Stock.of(species, width_px, rng, min(count, 6))
    canvas = _canvas(stock, width_px, size_px, rng)
    slack = np.maximum(cell_px - 1.3 * span * width_px, 0) / 2
    for cell in rng.permutation([*np.ndindex(*grid)])[:count]:
        centre = (cell + 0.5) * cell_px + rng.uniform(-1, 1, 2) * slack
        scale, tint = np.exp(
            rng.normal(0, (stock.size_spread, stock.colour_spread)).clip(-0.2, 0.2)
        )
        canvas.place(stock.any_sprite(rng), centre, rng.uniform(0, 2 * np.pi), scale, tint)
    return _photographed(canvas, width_px, rng)


def _canvas(stock: Stock, width_px: float, size_px: tuple[int, int], rng: Rng) -> Canvas:
    colour = contrasting_colour([stock.sprites[0].mean_colour], rng, least=0.2)
    return Canvas(plain_surface(size_px[::-1], colour, min(width_px, 40), rng))


def _photographed(canvas: Canvas, width_px: float, rng: Rng) -> Sample:
    """The seeds are taken to be 3 mm wide."""
    pixels = random_photograph(canvas.render(random_light(rng)), rng, min(width_px, 30))
    return Sample(pixels, canvas.truth(), np.full(len(canvas), "invented"), 3 / width_px)
