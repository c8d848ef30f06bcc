"""Each seed alone, in one pose, so that neither the ground nor a neighbour can name its class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from seedscope.core.outlines import Ellipses, Outlines

Size = tuple[int, int]
"""Height and width of a cut-out."""

MIRRORS = ((), (0, 1), (0,), (1,))
"""The axes along which a cut-out can be flipped and still show the same seed."""

_GREY = (120, 120, 120)
_MARGIN = 1.08


class Patch(NamedTuple):
    """The pixels round one seed, and its outline among them."""

    pixels: np.ndarray
    points: np.ndarray


def patches_of(pixels: np.ndarray, outlines: Outlines, size: Size) -> list[Patch]:
    """Patches with at most twice the detail that a cut-out holds. They may be views of `pixels`."""
    limit = np.array(pixels.shape[1::-1])
    low = np.clip(outlines.points.min(axis=1) - 2, 0, limit - 1).astype(int)
    high = np.clip(outlines.points.max(axis=1) + 3, low + 1, limit).astype(int)
    steps = np.minimum(outlines.ellipses.axes / size, high - low).min(axis=1).astype(int)
    patches = []
    for points, (left, top), (right, bottom), step in zip(
        outlines.points - low[:, None].astype(np.float32), low, high, steps.tolist(), strict=True
    ):
        part = pixels[top:bottom, left:right]
        if step > 1:
            part = cv2.resize(part, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
            points = points / step
        patches.append(Patch(part, points))
    return patches


def cut_out(patches: Sequence[Patch], size: Size) -> np.ndarray:
    """(N, height, width, 3) uint8: each seed on grey, lying level and stretched to fill the frame.

    Stretching gives a slender seed's surface as many pixels as a round one's.
    """
    height, width = size
    points = np.array([patch.points for patch in patches])
    ellipses = Ellipses.of(points)
    axes = np.linalg.eigh(ellipses.shape)[1][..., ::-1]
    level = (points - ellipses.centre[:, None]) @ axes
    # The pointed end and the bulging side always face the same way.
    facing = np.where((level * level * level).mean(axis=1, keepdims=True) < 0, -1, 1)
    axes, level = axes * facing, level * facing
    low, high = level.min(axis=1, keepdims=True), level.max(axis=1, keepdims=True)
    step = ((high - low) * _MARGIN + 1) / (width, height)
    origin = (low + high) / 2 - step * ((width - 1) / 2, (height - 1) / 2)
    shift = ellipses.centre[..., None] - 0.5 + axes @ origin.transpose(0, 2, 1)
    to_patch = np.concatenate([axes * step, shift], axis=2)
    polygons = ((level - origin) / step * 16).astype(np.int32)
    frame = np.array([[-1, -1], [width, -1], [width, height], [-1, height]], np.int32) * 16

    cutouts = np.empty((len(patches), height, width, 3), np.uint8)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for patch, matrix, polygon, cutout in zip(patches, to_patch, polygons, cutouts, strict=True):
        cv2.warpAffine(patch.pixels, matrix, (width, height), cutout, flags, cv2.BORDER_REPLICATE)
        cv2.fillPoly(cutout, [frame, polygon], _GREY, shift=4)
    return cutouts


def vary(patch: Patch, rng: np.random.Generator) -> Patch:
    """An augmented copy: other light, other focus and a slightly other outline."""
    gains = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.04, 3))
    gamma, saturation = np.exp(rng.normal(0, 0.12, 2))
    curves = (np.arange(256) / 128)[None, :, None] ** gamma * 128 * gains
    pixels = cv2.LUT(patch.pixels, curves.clip(0, 255).astype(np.uint8))
    pixels = cv2.transform(pixels, saturation * np.eye(3) + (1 - saturation) / 3)
    centre = patch.points.mean(axis=0)
    spokes = patch.points - centre
    if rng.random() < 0.4:
        sigma_px = rng.uniform(0.012, 0.035) * np.abs(spokes).mean() * 1.6
        pixels = cv2.GaussianBlur(pixels, (0, 0), max(sigma_px, 0.5))
    strain = np.eye(2) * rng.normal(1, 0.03) + rng.normal(0, 0.025, (2, 2))
    return Patch(pixels, (centre + spokes @ strain).astype(np.float32))
