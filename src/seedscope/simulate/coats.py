"""The colour and relief of a seed's coat.

`u` runs along the seed from -1 at its tip to 1, and `v` across it from -1 to 1.
"""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.simulate.blanks import Blank, smoothed
from seedscope.simulate.random import Rng, blend, clouds, log_uniform, sometimes
from seedscope.simulate.species import Patch, Species

_CLOSE_UP_RADIUS_PX = 24
"""From this size on, a coat shows detail that is finer than its pattern."""


def coat(
    species: Species, blank: Blank, u: np.ndarray, v: np.ndarray, rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    """(H, W, 3) colour and (H, W) height in pixels."""
    shape, radius = blank.shape, blank.radius
    meridian = v / np.sqrt(np.maximum(1 - u**2, 0.15))  # lines of it meet at the ends
    grain = clouds(rng, shape, radius * log_uniform(rng, 0.12, 0.5))
    height = blank.dome(species.plumpness) + grain * (species.roughness * radius * 0.6)
    shade = 1 + species.mottle * clouds(rng, shape, radius * 1.3, radius * 0.8)
    shade += species.roughness * 0.7 * grain
    if species.ribs:
        ribs = species.ribs * np.cos(meridian * rng.uniform(5, 11) + rng.uniform(0, 7))
        shade, height = shade + ribs * 0.5, height + ribs * radius * 0.25
    if species.crease and rng.random() < 0.6:
        line = (meridian - rng.normal(0, 0.2)) / rng.uniform(0.1, 0.22)
        groove = species.crease * np.exp(-(line**2)) * np.clip(6 - 6 * np.abs(u), 0, 1)
        shade, height = shade * (1 - groove * 0.8), height - groove * radius * 0.3
    mark = _marks(species, blank, u, meridian, grain, rng)
    if species.pits:
        cell_px = max(2 * radius * species.pit_size, 2)
        hollow = species.pits * (0.5 - _cells(shape, cell_px, rng))
        if rng.random() < 0.35:
            mark = np.maximum(
                mark, np.clip(hollow * 3, 0, 1) * (blank.depth > cell_px / radius / 3)
            )
        shade, height = shade - hollow * rng.uniform(0.3, 1.3), height - hollow * cell_px * 0.4
    if species.wrinkles:
        size = radius * log_uniform(rng, 0.25, 1)
        field = clouds(rng, shape, size * log_uniform(rng, 1, 4), size) + 0.25 * grain
        furrow = species.wrinkles * np.exp(-np.abs(field) * rng.uniform(2, 7))
        shade, height = shade * (1 - furrow * rng.uniform(0.2, 0.8)), height - furrow * size * 0.4
    if radius > _CLOSE_UP_RADIUS_PX:
        for _ in range(2):
            size = log_uniform(rng, 2, radius / 5)
            detail = clouds(
                rng, shape, size * log_uniform(rng, 1, 5) ** (species.aspect > 1.5), size
            )
            detail *= log_uniform(rng, 0.01, 0.13)
            shade, height = shade + detail, height + detail * size * rng.uniform(0, 1.5)
    colour = np.array(species.colour, np.float32)
    second = np.array(species.patch_colour, np.float32)
    if species.patch and rng.random() < 0.88:
        part = np.clip(
            0.5 + _patch(species.patch, blank, u, v, rng) * log_uniform(rng, 3, 25), 0, 1
        )
        colour = blend(colour, second, part)
        height = height - smoothed(part, radius * 0.1) * radius * sometimes(rng, 0.4, 0, 0.25)
    if species.wing:
        # A long seed has its wing at one end, and a round one all round.
        inner = 1 - 2 * species.wing - u if species.aspect > 2 else blank.depth - species.wing
        wing = np.clip(0.5 - inner * rng.uniform(4, 12), 0, 1) * np.ones(shape, np.float32)
        veins = np.sin(np.arctan2(v, u + (species.aspect > 2)) * rng.integers(10, 40) + grain)
        colour, shade = blend(colour, second, wing), shade + wing * veins * rng.uniform(0, 0.15)
        height = height + smoothed(1 - wing, radius * 0.15) * radius * 0.4
    colour = shade[..., None] * colour
    if species.opacity < 1 and rng.random() < 0.3:
        chalk = clouds(rng, shape, radius * 2) + rng.normal(-0.3, 0.6)
        colour = blend(colour, np.minimum(colour * 1.25, 1), chalk)
    return blend(colour, np.array(species.mark_colour, np.float32), mark), height


def _marks(
    species: Species, blank: Blank, u: np.ndarray, v: np.ndarray, grain: np.ndarray, rng: Rng
) -> np.ndarray:
    """(H, W) the share of the mark's colour."""
    mark = np.zeros(blank.shape, np.float32)
    if species.spots:
        blobs = clouds(rng, blank.shape, blank.radius * rng.uniform(0.25, 0.9))
        mark += species.spots * np.clip(blobs * 3 - rng.uniform(0.5, 3), 0, 1)
    if species.stripes:
        mark += species.stripes * np.clip(np.cos(v * rng.uniform(4, 9) + grain * 0.4) * 3 - 1, 0, 1)
    if species.hilum and rng.random() < 0.6:
        far = ((u - rng.normal(0, 0.25)) / 0.28) ** 2 + ((v - rng.uniform(-0.3, 0.9)) / 0.22) ** 2
        mark += species.hilum * np.clip(2 - 2 * far / rng.uniform(0.5, 1.8), 0, 1)
    if species.tip:
        mark += species.tip * np.clip((-u - rng.uniform(0.1, 0.7) + grain * 0.06) * 4, 0, 1)
    if species.rim:
        mark += species.rim * np.clip(2 - blank.depth * 6, 0, 1)
    if species.streak and rng.random() < 0.85:
        off_line = np.abs(v - rng.normal(0, 0.15) + grain * sometimes(rng, 0.5, 0, 0.08))
        mark += species.streak * np.clip(3 - 3 * off_line / rng.uniform(0.1, 0.35), 0, 1)
    if species.bands:
        wave = np.cos(u * rng.uniform(3, 12) + grain * 0.3 + rng.normal(0, 0.5))
        mark += species.bands * np.clip(wave * 4 - rng.uniform(1, 3), 0, 1)
    return mark


def _patch(patch: Patch, blank: Blank, u: np.ndarray, v: np.ndarray, rng: Rng) -> np.ndarray:
    """(H, W), above 0 where the coat has its second colour."""
    ragged = clouds(rng, blank.shape, blank.radius * rng.uniform(0.5, 1.3))
    match patch:
        case "end":
            inside = rng.normal(-0.1, 0.25) - u + v * rng.normal(0, 0.2)
        case "side":
            inside = rng.normal(-0.1, 0.25) - v + u * rng.normal(0, 0.3)
        case "germ":
            inside = 1 - np.hypot((u + 0.7) / rng.uniform(0.8, 1.4), v / rng.uniform(0.4, 0.8))
        case "girdle":
            inside = rng.uniform(0.15, 0.45) - np.abs(u - rng.normal(0, 0.15))
        case "core":
            inside = blank.depth - rng.uniform(0.2, 0.55)
        case "blotches":
            inside = 0.3 * ragged
    return (inside + ragged * rng.uniform(0, 0.12)).astype(np.float32)


def _cells(shape: tuple[int, int], cell_px: float, rng: Rng) -> np.ndarray:
    """(H, W) from 0 in the middle of each cell of a honeycomb, more or less even, to 1."""
    row, column = np.mgrid[: int(shape[0] / cell_px * 1.15) + 2, : int(shape[1] / cell_px) + 2]
    centres = np.stack([row * 0.87, column + row % 2 / 2]).reshape(2, -1)
    centres = (centres + rng.normal(0, rng.uniform(0, 0.25), centres.shape)) * cell_px
    y, x = np.clip(centres.T, 0, np.subtract(shape, 1)).astype(int).T
    outside = np.ones(shape, np.uint8)
    outside[y, x] = 0
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, 5) / cell_px
    return np.clip(0.5 + (distance - rng.uniform(0.25, 0.42)) * log_uniform(rng, 2, 12), 0, 1)
