"""Awns, tufts, hairs and spines. They are drawn, but are no part of a seed's true outline."""

from __future__ import annotations

import numpy as np

from seedscope.simulate.blanks import Strand
from seedscope.simulate.random import Rng, log_uniform, sometimes
from seedscope.simulate.species import Species

_ALONG = np.linspace(0, 1, 5)
_MOST_STRANDS = 170


def strands_of(species: Species, polygon: np.ndarray, width_px: float, rng: Rng) -> list[Strand]:
    """The appendages of one seed, whose (N, 2) outline in pixels has its tip to the left."""
    margin = polygon[:, 0] + 1j * polygon[:, 1]
    strands = []
    if species.awn and rng.random() < 0.7:
        length = species.awn * rng.uniform(0.5, 2) * -margin.real.min()
        tip = margin[[margin.real.argmin()] * (1 + (rng.random() < 0.15))] + 0.1 * width_px
        thickness = width_px * log_uniform(rng, 0.06, 0.2)
        strands += _grow(tip, rng.normal(np.pi, 0.08, len(tip)), length, thickness, 0.2, rng)
    if species.tuft and rng.random() < 0.93:
        count, fan = int(log_uniform(rng, 20, 130)), rng.uniform(0.15, 0.9)
        across = rng.uniform(-1, 1, count)
        collar = (1j * across - 0.6 * across**2) * rng.uniform(0.1, 0.45) - 0.1
        roots = margin[margin.real.argmax()] + collar * width_px
        headings = fan * across + rng.normal(0, 0.08, count) + rng.normal(0, 0.15)
        thickness = width_px * log_uniform(rng, 0.025, 0.13)
        length = species.tuft * width_px * rng.uniform(0.6, 1.2)
        length = length * (1 - sometimes(rng, 0.5, 0.2, 0.6) * rng.integers(2, size=count))
        strands += _grow(roots, headings, length, thickness, 0.25, rng)
    if species.hair and rng.random() < 0.9:
        roots, outwards = _round_margin(margin, int(log_uniform(rng, 60, _MOST_STRANDS)), rng)
        # Hair is combed one way, and parts into locks.
        locks = rng.uniform(0, 0.5) * np.sin(np.angle(roots) * rng.integers(3, 9))
        headings = np.angle(outwards + rng.normal(0, 0.5)) + locks + rng.normal(0, 0.2, len(roots))
        uneven = 1 + 0.35 * np.sin(2 * np.angle(roots) + rng.uniform(0, 7))
        length = species.hair * width_px * uneven
        thickness = width_px * log_uniform(rng, 0.02, 0.09)
        roots = roots * rng.uniform(0.8, 1, len(roots))
        strands += _grow(roots, headings, length, thickness, 0.6, rng)
    if species.spines:
        roots, outwards = _round_margin(margin, int(log_uniform(rng, 4, 45)), rng)
        thickness = width_px * log_uniform(rng, 0.05, 0.16)
        headings = np.angle(outwards) + rng.normal(0, 0.15, len(roots))
        strands += _grow(roots * 0.95, headings, species.spines * width_px, thickness, 0.3, rng)
    return strands


def _round_margin(margin: np.ndarray, count: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Random points of a margin, and the unit vectors that point out from them."""
    outwards = (np.roll(margin, -2) - np.roll(margin, 2)) * -1j
    rows = rng.choice(len(margin), count, p=np.abs(outwards) / np.abs(outwards).sum())
    return margin[rows], outwards[rows] / np.abs(outwards[rows])


def _grow(
    roots: np.ndarray,
    headings: np.ndarray,
    length_px: float | np.ndarray,
    thickness_px: float,
    waviness: float,
    rng: Rng,
) -> list[Strand]:
    """Points are x + iy. `waviness` is the spread of the angle through which a strand bends."""
    count = len(roots)
    turn = headings[:, None] + rng.normal(0, waviness, (count, 1)) * _ALONG
    lengths = length_px * rng.uniform(0.6, 1.1, count)
    paths = roots[:, None] + lengths[:, None] * _ALONG * np.exp(1j * turn)
    points, shades = np.stack([paths.real, paths.imag], axis=2), rng.uniform(0.65, 1.1, count)
    return [Strand(path, thickness_px, shade) for path, shade in zip(points, shades, strict=True)]
