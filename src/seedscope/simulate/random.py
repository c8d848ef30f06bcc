"""Random numbers, colours and textures that the other parts of the simulator draw on."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np

Rng = np.random.Generator
T = TypeVar("T")


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def sometimes(rng: Rng, chance: float, low: float, high: float) -> float:
    """A value between `low` and `high` with the given chance, else 0."""
    return rng.uniform(low, high) if rng.random() < chance else 0.0


def pick(rng: Rng, weights: Mapping[T, float]) -> T:
    edges = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(edges, rng.uniform(0, edges[-1])))]


def hsv(hue: float, saturation: float, value: float) -> np.ndarray:
    """RGB from 0 to 1, like every colour in the simulator."""
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value), np.float32)


def any_colour(rng: Rng) -> np.ndarray:
    return hsv(rng.random(), rng.random() ** 1.5, rng.uniform(0.03, 1))


def clouds(
    rng: Rng, shape: tuple[int, ...], cell_px: float, cell_y_px: float | None = None
) -> np.ndarray:
    """(H, W) smooth noise with a spread near 1, whose blobs are about a cell wide."""
    height, width = shape[:2]
    rows = int(height / max(cell_y_px or cell_px, 1)) + 2
    coarse = rng.standard_normal((rows, int(width / max(cell_px, 1)) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def rotation(angle: float) -> np.ndarray:
    """(2, 2) matrix that turns clockwise on screen."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]], np.float32)


def blend(image: np.ndarray, colour: np.ndarray, share: np.ndarray) -> np.ndarray:
    """An (H, W, 3) image with an (H, W) share of another image or colour mixed in."""
    return image + (colour - image) * np.clip(share, 0, 1)[..., None]
