"""Surfaces: the plain ones that seeds are poured on, and the busy ones round them."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from seedscope.core.outlines import fixed_point
from seedscope.simulate.random import (
    Rng,
    any_colour,
    blend,
    clouds,
    hsv,
    log_uniform,
    pick,
    rotation,
    sometimes,
)

Shape = tuple[int, int]


def surface_colour(rng: Rng) -> np.ndarray:
    family = pick(rng, {"white": 3, "black": 3, "grey": 2, "blue": 1, "any": 1.5, "vivid": 1.5})
    if family == "any":
        return any_colour(rng)
    if family == "vivid":
        return hsv(rng.choice([0, 0.35, 0.6, rng.random()]), *rng.uniform((0.75, 0.45), 1))
    if family == "blue":
        return hsv(rng.uniform(0.52, 0.68), rng.uniform(0.25, 0.85), rng.uniform(0.35, 0.95))
    low, high = {"white": (0.72, 1), "black": (0, 0.2), "grey": (0.2, 0.72)}[family]
    return hsv(rng.random(), rng.uniform(0, 0.12), rng.uniform(low, high))


def contrasting_colour(seeds: Sequence[np.ndarray], rng: Rng, least: float) -> np.ndarray:
    """A surface colour that differs by `least`, in some channel, from these colours if it can."""
    for _ in range(12):
        colour = surface_colour(rng)
        if all(np.abs(colour - seed).max() > least for seed in seeds):
            break
    return colour


def plain_surface(shape: Shape, colour: np.ndarray, seed_px: float, rng: Rng) -> np.ndarray:
    """Paper, cloth, wood, concrete or soil, with a texture too fine or faint to be seeds."""
    texture = log_uniform(rng, 0.002, 0.04) * clouds(rng, shape, log_uniform(rng, 20, 200))
    sort = pick(
        rng,
        {
            "smooth": 5,
            "grainy": 3,
            "woven": 1.5,
            "mesh": 1.5,
            "streaked": 1,
            "ruled": 1,
            "rough": 1.5,
            "gritty": 1.2,
        },
    )
    if sort == "grainy":
        cell = log_uniform(rng, 1, max(1.5, seed_px * 0.4))
        texture += log_uniform(rng, 0.008, 0.12) * clouds(rng, shape, cell)
    elif sort == "rough":
        texture += log_uniform(rng, 0.015, 0.1) * _fractal(shape, rng)
    elif sort == "gritty":  # sand, soil, cork or speckled stone
        texture += log_uniform(rng, 0.01, 0.06) * _fractal(shape, rng)
        for _ in range(rng.integers(1, 4)):
            cell = max(1.0, seed_px * log_uniform(rng, 0.08, 0.35))
            specks = clouds(rng, shape, cell) + 0.5 * clouds(rng, shape, cell / 2)
            strength = rng.uniform(0.1, 0.45) * (1 if rng.random() > colour.mean() * 1.6 else -1)
            texture += strength * np.clip((specks - rng.uniform(1, 2.6)) * 3, 0, 1)
    elif sort == "streaked":
        texture += log_uniform(rng, 0.01, 0.08) * _streaks(shape, rng)
    elif sort != "smooth":
        along, across = _turned_grid(shape, rng)
        if sort == "woven":
            period = rng.uniform(0.35, 1) * max(3, seed_px * 0.7)
            weave = np.sin(along * (6.3 / period)) + np.sin(across * (6.3 / period)) * rng.random()
            texture += log_uniform(rng, 0.008, 0.06) * weave * (1 + 0.5 * clouds(rng, shape, 3))
        elif sort == "mesh":
            pace = 6.3 / max(3, seed_px * rng.uniform(0.5, 1.8))
            holes = np.sin(along * pace) + np.sin(across * pace * rng.uniform(0.7, 1))
            texture -= rng.uniform(0.06, 0.3) * np.clip(holes * 1.5, -0.3, 1)
            texture += rng.uniform(0.01, 0.1) * np.abs(clouds(rng, shape, 1.5)) * (holes < 0)
        else:
            period = max(5, seed_px * log_uniform(rng, 0.4, 5))
            gap = np.abs(along % period - period / 2)
            if rng.random() < 0.7:
                gap = np.minimum(gap, np.abs(across % period - period / 2))
            ink = log_uniform(rng, 0.03, 0.4) * (-1 if colour.mean() > 0.35 else 1)
            texture += ink * np.clip(rng.uniform(0.8, 1.6) - gap, 0, 1)
    tone = (0.35 + 0.65 * colour) * 1.1
    return cv2.merge([float(c) + texture * float(t) for c, t in zip(colour, tone, strict=True)])


def busy_surface(shape: Shape, rng: Rng) -> np.ndarray:
    """A floor, a table or a bench, which may well hold seed-sized blobs."""
    make = pick(rng, {_terrazzo: 2, _blotches: 3, _wood: 1.5, _pattern: 1.5})
    return make(shape, rng).astype(np.float32)


def _terrazzo(shape: Shape, rng: Rng) -> np.ndarray:
    base = hsv(rng.uniform(0.03, 0.2), rng.uniform(0, 0.3), rng.uniform(0.2, 0.8))
    image = np.empty((*shape, 3), np.uint8)
    image[:] = base * 255
    size = log_uniform(rng, 2, 14)
    count = int(min(1200, shape[0] * shape[1] / size**2 * rng.uniform(0.08, 0.7)))
    angle = np.sort(rng.uniform(0, 2 * np.pi, (count, 7)), axis=1)
    chips = np.stack([np.cos(angle), np.sin(angle)], axis=2) * rng.uniform(0.6, 1.2, (count, 7, 1))
    chips *= size * np.exp(rng.normal(-0.2, 0.45, (count, 1, 1)))
    chips += rng.uniform(0, shape[::-1], (count, 1, 2))
    contrast = rng.uniform(0.06, 0.2)
    shades = base + contrast * rng.normal(rng.uniform(-0.5, 1), 0.6, (count, 1))
    shades = np.clip(shades + rng.normal(0, 0.02, (count, 3)), 0, 1) * 255
    for chip, shade in zip(fixed_point(chips), shades.tolist(), strict=True):
        cv2.fillConvexPoly(image, chip, shade, cv2.LINE_AA, shift=4)
    soft = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.8)) / np.float32(255)
    return soft + rng.uniform(0.005, 0.04) * _fractal(shape, rng)[..., None]


def _blotches(shape: Shape, rng: Rng) -> np.ndarray:
    base = surface_colour(rng)
    image = base + log_uniform(rng, 0.02, 0.12) * _fractal(shape, rng)[..., None]
    for _ in range(rng.integers(3)):
        cell = log_uniform(rng, 2, 40)
        blobs = clouds(rng, shape, cell) + 0.4 * clouds(rng, shape, cell / 2.5)
        other = (base + any_colour(rng)) / 2 * rng.uniform(0.4, 1.5)
        image = blend(image, other, (blobs - rng.uniform(0, 1.2)) * log_uniform(rng, 0.7, 5))
    return image


def _wood(shape: Shape, rng: Rng) -> np.ndarray:
    base = hsv(rng.uniform(0.04, 0.12), rng.uniform(0.3, 0.9), rng.uniform(0.25, 0.85))
    grain = _streaks(shape, rng) + _streaks(shape, rng) * 0.2 + 0.3 * _fractal(shape, rng)
    glare = np.clip(_fractal(shape, rng) - 1.5, 0, 1) * sometimes(rng, 0.4, 0.1, 0.6)
    return base * (1 + rng.uniform(0.05, 0.22) * grain[..., None]) + glare[..., None]


def _pattern(shape: Shape, rng: Rng) -> np.ndarray:
    """Mesh, perforations, checks or ribs."""
    along, across = _turned_grid(shape, rng)
    pace = 6.3 / log_uniform(rng, 4, 40)
    wave = np.sin(along * pace) + np.sin(across * pace * rng.choice([0, 1]))
    share = (wave - rng.uniform(-0.5, 1)) * log_uniform(rng, 0.5, 8)
    return blend(np.broadcast_to(surface_colour(rng), (*shape, 3)), surface_colour(rng), share)


def _fractal(shape: Shape, rng: Rng) -> np.ndarray:
    cell = log_uniform(rng, 1.2, 4)
    return np.sum([clouds(rng, shape, cell * 2.6**k) * rng.uniform(0.3, 0.8) for k in range(4)], 0)


def _streaks(shape: Shape, rng: Rng) -> np.ndarray:
    along, across = _turned_grid(shape, rng)
    across += clouds(rng, shape, 90) * rng.uniform(0, 4)
    noise = rng.standard_normal((64, 64), np.float32)
    x, y = along / log_uniform(rng, 15, 200), across / log_uniform(rng, 1.5, 10)
    return cv2.remap(noise, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) * 1.4


def _turned_grid(shape: Shape, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    turn = rotation(rng.uniform(0, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.03))
    y, x = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    return turn[0, 0] * x + turn[0, 1] * y, turn[1, 0] * x + turn[1, 1] * y
