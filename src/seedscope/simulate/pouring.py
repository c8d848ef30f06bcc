"""Seeds poured on a canvas: apart, touching, piled, or as a full bed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seedscope.simulate.blanks import Sprite
from seedscope.simulate.canvas import GROUND, Canvas
from seedscope.simulate.random import Rng, clouds, log_uniform, rotation, sometimes
from seedscope.simulate.species import Species
from seedscope.simulate.sprites import seed_sprite

_SLIDE = np.linspace(0.1, 1.5, 56)[:, None]
"""Distances that are tried from a neighbour, in shares of both objects' reach."""


@dataclass(frozen=True, eq=False)
class Stock:
    """Things of one sort. Each one poured is one of the sprites, stretched and tinted anew."""

    sprites: Sequence[Sprite]
    size_spread: float = 0.06
    colour_spread: float = 0.06

    @classmethod
    def of(
        cls, species: Species, width_px: float, rng: Rng, variants: int = 6, broken: bool = False
    ) -> Stock:
        pieces = rng.uniform(0.3, 0.72, variants) if broken else np.ones(variants)
        sprites = [seed_sprite(species, width_px, rng, piece) for piece in pieces]
        return cls(sprites, species.size_spread, species.colour_spread)

    def any_sprite(self, rng: Rng) -> Sprite:
        return self.sprites[int(rng.integers(len(self.sprites)))]


def pour(
    canvas: Canvas,
    stocks: Sequence[Stock],
    rng: Rng,
    *,
    touching: float = 0.5,
    overlap: float = 0.0,
    crossing: float = 0.0,
    where: np.ndarray | None = None,
) -> list[int]:
    """Lay one object from each of `stocks` in turn, and return the indices of those that fitted.

    A share `touching` of them slides up against an earlier one, and may cover `overlap` of its
    own area; at 1 they pile up freely. A share `crossing` falls across the one before it.
    `where` is an (H, W) mask that their centres stay in.
    """
    height, width = canvas.shape
    allowed = np.ones(canvas.shape, bool) if where is None else where.astype(bool)
    places = np.flatnonzero(allowed[::2, ::2])
    laid: list[tuple[np.ndarray, float, float]] = []
    fitted: list[int] = []
    for index, stock in enumerate(stocks if len(places) else ()):
        sprite = stock.any_sprite(rng)
        jitter = np.clip(rng.standard_normal(7), -2.5, 2.5)
        scale = np.exp(stock.size_spread * (jitter[0] + 0.4 * jitter[1:3]))
        scale[1] *= 1 if rng.random() < 0.5 else -1
        reach = float(np.abs(sprite.outline).max() * scale[0])
        body = np.vstack([sprite.outline[::3] * 0.97, sprite.outline[::8] * 0.55, [[0, 0]]]) * scale
        if sprite.body is not None:  # hairs and awns keep neighbours off, too
            hairs = np.argwhere(sprite.paint[..., 3] - sprite.body > 0.3)[:, ::-1]
            hairs = hairs[:: len(hairs) // 16 + 1] - np.array(sprite.body.shape[::-1]) / 2
            body = np.vstack([hairs * scale, body])
        limit = overlap if overlap >= 1 else overlap * rng.random() ** 2
        for _ in range(4):
            angle = rng.uniform(0, 2 * np.pi)
            if crossing and len(laid) % 2 and rng.random() < 2 * crossing:
                anchor, its_angle, its_reach = laid[-1]
                angle, limit = its_angle + rng.uniform(0.4, np.pi - 0.4), 0.5
                along = rng.uniform(-0.6, 0.6, (6, 2)) * rng.random() ** 0.5 * (its_reach, reach)
                centres = anchor + along @ [rotation(its_angle)[:, 0], rotation(angle)[:, 0]]
            elif laid and rng.random() < touching:
                anchor, its_angle, its_reach = laid[rng.integers(len(laid))]
                heading = rng.uniform(0, 2 * np.pi)
                if rng.random() < 0.45:
                    angle = its_angle + rng.normal(0, 0.15) + np.pi * rng.integers(2)
                    heading = its_angle + np.pi / 2 * rng.choice([0, 1, 1, 3, 3, 2])
                    heading += rng.normal(0, 0.4)
                steps = _SLIDE * (reach + its_reach)
                centres = anchor + steps * rotation(heading)[:, 0]
            else:
                spots = places[rng.integers(len(places), size=12)]
                centres = np.stack(np.divmod(spots, (width + 1) // 2)[::-1], axis=1) * 2
                centres = centres + rng.uniform(0, 2, 2)
            probes = (centres[:, None] + body @ rotation(angle).T).astype(np.int32)
            x, y = probes[..., 0].clip(0, width - 1), probes[..., 1].clip(0, height - 1)
            near = (
                np.abs(centres - (width / 2, height / 2))
                < (width / 2 + reach / 2, height / 2 + reach / 2)
            ).all(axis=1)
            covered = (canvas.owner[y, x] != GROUND).mean(axis=1)
            fits = (covered <= limit) & allowed[y[:, -1], x[:, -1]] & near
            if fits.any():
                best = fits.argmax()
                tint = np.exp(stock.colour_spread * (jitter[3] + 0.3 * jitter[4:]))
                depth = index / len(stocks) * 2 if overlap >= 1 else min(covered[best] * 2, 1)
                lift = depth * float(sprite.relief[..., 2].max())
                canvas.place(sprite, centres[best], angle, scale, tint, lift)
                laid.append((centres[best], angle, reach))
                fitted.append(index)
                break
    return fitted


def fill_bed(canvas: Canvas, stocks: Sequence[Stock], rng: Rng, where: np.ndarray) -> None:
    """Pile objects deep, as in a tray or an auger. Neighbours settle side by side."""
    spots = np.argwhere(where[::2, ::2])[:, ::-1] * 2
    if not len(spots):
        return
    size = np.ptp(stocks[0].sprites[0].outline, axis=0)
    grain = clouds(rng, canvas.shape, size[0] * log_uniform(rng, 1, 4)) * 1.3
    disorder, gloom = log_uniform(rng, 0.3, 2), sometimes(rng, 0.8, 0.05, 0.6)
    relief = rng.uniform(0.5, 2.5) * float(stocks[0].sprites[0].relief[..., 2].max())
    for index, stock in enumerate(stocks):
        # Each rolls to the lowest of a few places, so that the top is nearly one layer.
        tried = spots[rng.integers(len(spots), size=4)]
        x, y = tried[canvas.owner[tried[:, 1], tried[:, 0]].argmin()]
        angle = grain[y, x] + rng.normal(0, disorder) + np.pi * rng.integers(2)
        jitter = np.clip(rng.standard_normal(7), -2.5, 2.5)
        scale = np.exp(stock.size_spread * (jitter[0] + 0.4 * jitter[1:3]))
        scale *= (1 - 0.15 * rng.random() ** 3, rng.choice([-1, 1]) * rng.uniform(0.85, 1.05))
        level = index / len(stocks)
        tint = np.exp(stock.colour_spread * (jitter[3] + 0.3 * jitter[4:]) - gloom * (1 - level))
        canvas.place(
            stock.any_sprite(rng), np.add((x, y), rng.random(2)), angle, scale, tint, level * relief
        )


def line_up(canvas: Canvas, stock: Stock, rng: Rng, where: np.ndarray) -> None:
    """Set seeds out in rows: as on a counting board, or as tight as a shaken tray packs them."""
    size = np.ptp(stock.sprites[0].outline, axis=0)
    pitch = size * (rng.uniform(0.97, 1.5), rng.uniform(1.1, 3))
    heading, disorder = rng.uniform(0, np.pi), rng.choice([0.05, 0.15, 2])
    packed = rng.random() < 0.55
    jitter = 0.07 if packed else log_uniform(rng, 0.01, 0.15)
    if packed:
        pitch = size * (rng.uniform(0.92, 1.08), rng.uniform(0.8, 1))
        disorder = 2 if size[0] < 1.4 * size[1] else rng.uniform(0.1, 0.3)
        if disorder > 1:
            pitch = size.mean() * np.array([1, 0.87]) * rng.uniform(0.95, 1.1)
    elif disorder > 1 or size[0] < 1.3 * size[1]:
        pitch[:] = size[0] * rng.uniform(1.1, 2.6)
    reach = np.minimum(canvas.shape[0] * 0.7 // pitch, 11) + 1
    grid = np.mgrid[-reach[0] : reach[0], -reach[1] : reach[1]].reshape(2, -1).T
    grid = rng.permutation(grid)[: int(len(grid) * rng.uniform(0.75, 1.05))]
    grid[:, 0] += packed * (grid[:, 1] % 2) / 2
    centres = (grid * pitch + rng.normal(0, size[1] * jitter, grid.shape)) @ rotation(heading).T
    centres += (
        size[1] * jitter * rng.uniform(0, 8) * np.sin(centres[:, ::-1] / (size[1] * 3.5) + heading)
    )
    spread = np.array([stock.size_spread * 0.7, stock.colour_spread]) * min(jitter / 0.05, 1)
    for x, y in centres + np.array(canvas.shape[::-1]) / 2:
        inside = 0 <= x < canvas.shape[1] and 0 <= y < canvas.shape[0]
        if inside and where[int(y), int(x)] and canvas.owner[int(y), int(x)] == GROUND:
            angle = heading + rng.normal(0, disorder) + np.pi * rng.integers(2)
            scale, tint = np.exp(rng.normal(0, spread))
            canvas.place(stock.any_sprite(rng), (x, y), angle, scale, tint)
