"""Smoothing and derivatives round closed outlines, all at once.

Arrays are (outlines, points). A point is a complex number, so a quarter turn is a product.
Widths of a blur are in steps of an outline with POINTS points, however many an array has.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from seedscope.core.outlines import POINTS


def normals(points: np.ndarray) -> np.ndarray:
    """Unit vectors that point outwards."""
    return unit(_differences(points, 1, -1)) * -1j


def curvature(points: np.ndarray) -> np.ndarray:
    """One over the radius of the bend at each point; negative where the outline is hollow."""
    ahead = _differences(points, 1, 0)
    behind = np.roll(ahead, 1, axis=1)
    return 2 * np.angle(ahead * behind.conj()) / (np.abs(ahead) + np.abs(behind) + 1e-6)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors * (1 / (np.abs(vectors) + 1e-9))


def weighted_mean(
    values: np.ndarray, weights: np.ndarray, variance: np.ndarray, inertia: float
) -> np.ndarray:
    """A Gaussian mean with each outline's own variance. `inertia` is the weight of a value of 0."""
    waves, frequency = _waves(values.shape[1])
    gain = np.exp(np.maximum(-0.5 * variance * frequency**2, -20))
    total, support = ((part @ waves * gain) @ waves for part in (weights * values, weights))
    return total / (support + inertia)


@cache
def blurring(count: int, sigma: float) -> np.ndarray:
    """The matrix of a Gaussian blur round `count` points."""
    waves, frequency = _waves(count)
    return waves * np.exp(-0.5 * (sigma * frequency) ** 2) @ waves


@cache
def doubling() -> np.ndarray:
    """The matrix of cubic interpolation from every second point to all."""
    apart = np.abs((np.arange(POINTS) - np.arange(0, POINTS, 2)[:, None] + 3) % POINTS - 3)
    return np.array([1, 9 / 16, 0, -1 / 16, 0], np.float32)[np.minimum(apart, 4)]


def _differences(points: np.ndarray, first: int, second: int) -> np.ndarray:
    """Smoothed vectors between the points that lie these many places ahead of each."""
    vectors = np.roll(points, -first, axis=1) - np.roll(points, -second, axis=1)
    return vectors @ blurring(POINTS, 1.0)


@cache
def _waves(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The Hartley transform, its own inverse, and its frequencies. Here it beats the FFT."""
    frequency = 2 * np.pi * np.fft.fftfreq(count)
    phase = np.arange(count)[:, None] * frequency
    waves = (np.cos(phase) + np.sin(phase)) / np.sqrt(count)
    return waves.astype(np.float32), (frequency * count / POINTS).astype(np.float32)
