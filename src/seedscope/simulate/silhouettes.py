"""The outline of one seed of a species, before it is curled and painted."""

from __future__ import annotations

import numpy as np

from seedscope.simulate.random import Rng, sometimes
from seedscope.simulate.species import Species

_ANGLE = np.linspace(0, 2 * np.pi, 96, endpoint=False)


def unit_outline(species: Species, bend: float, rng: Rng) -> np.ndarray:
    """A (96, 2) polygon from -1 to 1 along x, and about as wide. The tip is at -1."""
    x = np.cos(_ANGLE)
    pointed = np.where(x < 0, *(np.array(species.points) * rng.normal(1, 0.07, 2)))
    y = (1 - np.abs(x) ** species.shoulders) ** pointed * (1 + species.taper * x)
    if species.waist:
        waists = np.linspace(-1, 1, species.lobes + 1)[1:-1, None]
        narrowing = np.exp(-(((x - waists) * species.lobes / 0.66) ** 2)).sum(axis=0)
        y *= 1 - species.waist * rng.uniform(0.3, 1.3) * narrowing
    y *= np.sign(np.sin(_ANGLE)) / y.max()
    y -= (y > 0) * species.notch * 2 * rng.uniform(0.3, 1.2) * np.exp(-((x / 0.35) ** 2))
    radius = 1 + species.lumps * _waves(2, 8, rng)
    if species.corners:
        sector = 2 * np.pi / species.corners
        flat = np.cos(sector / 2) / np.cos((_ANGLE + rng.normal(0, 0.2)) % sector - sector / 2)
        radius *= (flat / flat.mean()) ** rng.uniform(0.3, 0.8)
    if species.facets:
        sides = int(rng.integers(4, 8))
        normals = (np.arange(sides) + rng.uniform(-0.25, 0.25, sides)) * (2 * np.pi / sides)
        facing = np.maximum(np.cos(_ANGLE - normals[:, None] - rng.uniform(0, 7)), 0.01)
        flat = np.minimum((rng.uniform(0.8, 1, (sides, 1)) / facing).min(axis=0), 1.3)
        radius *= (flat / flat.mean()) ** species.facets
    if species.teeth:
        radius *= 1 + species.teeth * _waves(7, 22, rng)
    if species.beak:
        off_tip = (_ANGLE - np.pi - rng.normal(0, 0.15)) / 0.2
        radius *= 1 + species.beak * rng.uniform(0.4, 1.1) * np.exp(-np.abs(off_tip))
    return np.stack([x * radius, y * radius + bend * (x**2 - 0.4) * 2], axis=1)


def broken_off(unit: np.ndarray, piece: float, aspect: float, rng: Rng) -> np.ndarray:
    """What is left of a unit outline when only a share `piece` of its length remains."""
    if rng.random() < 0.5:
        unit = unit * (-1, 1)
    across = np.linspace(-1.5, 1.5, 6)
    edge = across * rng.normal(0, 0.3) + rng.normal(0, 0.1, 6)
    edge -= across**2 * sometimes(rng, 0.5, 0.1, 0.4)  # worn round in the mill
    edge = 2 * piece - 1 + edge / aspect
    return unit[unit[:, 0] <= np.maximum(np.interp(unit[:, 1], across, edge), -0.7)]


def curled(points: np.ndarray, radius: float) -> np.ndarray:
    """(..., 2) points, with the x axis wound round a circle whose centre is at (0, radius)."""
    angle, reach = points[..., 0] / radius, radius - points[..., 1]
    return np.stack([reach * np.sin(angle), radius - reach * np.cos(angle)], axis=-1)


def uncurled(x: np.ndarray, y: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `curled`, for a grid."""
    return np.arctan2(x, radius - y) * radius, radius - np.hypot(x, radius - y)


def _waves(lowest: int, highest: int, rng: Rng) -> np.ndarray:
    orders = np.arange(lowest, highest)[:, None]
    waves = rng.normal(0, 2 / orders) * np.cos(orders * _ANGLE + rng.uniform(0, 7, orders.shape))
    return waves.sum(axis=0)
