"""New scenes from rendered ones: turned, recoloured, cropped and joined."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.sampling import border_colour
from seedscope.simulate.canvas import GROUND
from seedscope.simulate.scenes import Scene


def augment(scene: Scene, rng: np.random.Generator) -> Scene:
    """A square scene turned or mirrored, in other colours."""
    pixels, owner, points = scene.pixels, scene.owner, scene.outlines.points.copy()
    if rng.random() < 0.5:
        pixels, owner, points = cv2.transpose(pixels), cv2.transpose(owner), points[:, ::-1, ::-1]
    for axis in (0, 1):
        if rng.random() < 0.5:
            pixels, owner = cv2.flip(pixels, 1 - axis), cv2.flip(owner, 1 - axis)
            points[..., axis] = len(owner) - points[..., axis]
            points = points[:, ::-1]
    saturation = 0 if rng.random() < 0.04 else rng.uniform(0.6, 1.35)
    mixing = np.eye(3) * saturation + (1 - saturation) / 3
    if saturation:
        mixing += rng.normal(0, 0.035, (3, 3))
    if rng.random() < 0.12:  # coloured lamps, under which a channel may be empty or clipped
        mixing = mixing[rng.permutation(3)] * np.exp(rng.normal(0, (0.15, 0.6, 1.1)))[:, None]
        mixing = mixing[rng.permutation(3)]
    gamma, black = np.exp(rng.normal(0, 0.2)), rng.normal(0, 0.03)
    curve = np.linspace(0, 1, 256) ** gamma * np.exp(rng.normal(0, 0.1)) * (1 - black) + black
    pixels = cv2.LUT(cv2.transform(pixels, mixing), (curve.clip(0, 1) * 255).astype(np.uint8))
    return replace(
        scene, pixels=pixels, outlines=replace(scene.outlines, points=points), owner=owner
    )


def patch(scene: Scene, side: int, rng: np.random.Generator) -> Scene:
    """A small square window of a scene, with an object in it if the scene has any."""
    rows, columns = np.nonzero(scene.owner[::8, ::8] >= 0)
    chosen = rng.integers(max(len(rows), 1))
    middle = 8 * np.array([rows[chosen], columns[chosen]]) if len(rows) else len(scene.owner) // 2
    corner = middle - rng.integers(side // 4, 3 * side // 4, 2)
    top, left = np.clip(corner, 0, len(scene.owner) - side)
    window = np.s_[top : top + side, left : left + side]
    owner = scene.owner[window]
    shown, counts = np.unique(owner[owner >= 0], return_counts=True)
    outlines = scene.outlines[shown].moved(shift=(-left, -top))
    visible = np.minimum(counts / np.maximum(outlines.ellipses.area, 1), outlines.visible)
    owner = np.where(owner >= 0, np.searchsorted(shown, owner), owner).astype(np.int16)
    return Scene(scene.pixels[window], replace(outlines, visible=visible), owner)


def from_afar(scene: Scene, side: int, rng: np.random.Generator) -> Scene:
    """A whole scene as the coarsest survey shows a photo: tiny, on a margin of its own ground."""
    size = int(rng.integers(side // 2, side + 1))
    before = (side - size) // 2
    margins = (before, side - size - before) * 2
    pixels = cv2.resize(scene.pixels, (size, size), interpolation=cv2.INTER_AREA)
    owner = cv2.resize(scene.owner, (size, size), interpolation=cv2.INTER_NEAREST_EXACT)
    return Scene(
        cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_CONSTANT, value=border_colour(pixels)),
        scene.outlines.moved(size / len(scene.owner), before),
        cv2.copyMakeBorder(owner, *margins, cv2.BORDER_CONSTANT, value=GROUND),
    )


def mosaic(scenes: Sequence[Scene]) -> Scene:
    """A square number of scenes as one, so that the network also learns far from a border."""
    side, across = len(scenes[0].owner), math.isqrt(len(scenes))
    pixels = np.empty((across * side, across * side, 3), np.uint8)
    owner = np.empty(pixels.shape[:2], np.int16)
    parts: list[Outlines] = []
    for scene, (y, x) in zip(scenes, side * np.array([*np.ndindex(across, across)]), strict=True):
        window = np.s_[y : y + side, x : x + side]
        pixels[window] = scene.pixels
        owner[window] = scene.owner + (scene.owner >= 0) * np.int16(sum(map(len, parts)))
        parts.append(scene.outlines.moved(shift=(x, y)))
    return Scene(pixels, Outlines.join(parts), owner)
