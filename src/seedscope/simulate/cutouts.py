"""Real pixels for the simulator: seeds cut out of photos, and the surfaces that they lay on."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.outlines import Ellipses, Kind
from seedscope.simulate.blanks import Blank, Sprite
from seedscope.simulate.pouring import Stock
from seedscope.simulate.random import Rng, log_uniform, rotation


@dataclass(frozen=True, eq=False)
class Cutout:
    pixels: np.ndarray
    """(H, W, 3) uint8, with the seed along x in the middle."""
    outline: np.ndarray
    """(POINTS, 2), measured from the middle."""
    width_px: float

    @classmethod
    def of(cls, photo: np.ndarray, outline: np.ndarray, most_width_px: float = 160) -> Cutout:
        ellipse = Ellipses.of(outline[None])
        x, y = np.linalg.eigh(ellipse.shape[0])[1][:, 1]
        turn = rotation(-np.arctan2(y, x))
        turned = (outline - ellipse.centre[0]) @ turn.T
        half = np.ceil(np.abs(turned).max(axis=0)).astype(int) + 2
        matrix = np.column_stack([turn, half - 0.5 - turn @ (ellipse.centre[0] - 0.5)])
        pixels = cv2.warpAffine(photo, matrix, tuple(2 * half), borderMode=cv2.BORDER_REPLICATE)
        whole = cls(pixels, turned.astype(np.float32), float(ellipse.width[0]))
        return whole.resized(min(whole.width_px, most_width_px))

    def resized(self, width_px: float) -> Cutout:
        old = np.array(self.pixels.shape[1::-1])
        new = np.maximum(np.rint(old * width_px / self.width_px), 2).astype(int)
        method = cv2.INTER_AREA if width_px < self.width_px else cv2.INTER_CUBIC
        pixels = cv2.resize(self.pixels, tuple(new), interpolation=method)
        return Cutout(pixels, self.outline * (new / old).astype(np.float32), width_px)

    def sprite(self, width_px: float, tint: np.ndarray) -> Sprite:
        small = self.resized(width_px)
        blank = Blank(small.outline)
        # Sampling a little inside the edge keeps the old background out of the rim.
        inset = 1 - 1.2 / np.maximum(np.abs(small.outline).max(axis=0) * 2, 4) - 0.02
        middle = np.array(small.pixels.shape[1::-1]) / 2 - 0.5
        x, y = np.broadcast_arrays(blank.x * inset[0] + middle[0], blank.y * inset[1] + middle[1])
        colour = cv2.remap(
            small.pixels, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )  # fmt: skip
        sprite = blank.finish(colour * tint / 255, blank.dome(0.7), 0, Kind.SEED)
        sprite.relief[..., :2] *= 0.5  # the photo brings some shading of its own
        return sprite


@dataclass(frozen=True, eq=False)
class Cutouts:
    seeds: list[list[Cutout]]
    """A list for each sort of seed."""
    grounds: list[np.ndarray]
    """Photos with their seeds painted out."""

    def stock(self, width_px: float, rng: Rng) -> Stock:
        sort = self.seeds[rng.integers(len(self.seeds))]
        tint = (
            np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.1, 3))
            if rng.random() < 0.6
            else np.ones(3)
        )
        chosen = rng.integers(len(sort), size=10 if width_px < 40 else 3)
        return Stock([sort[index].sprite(width_px, tint) for index in chosen], 0.08, 0.08)

    def ground(self, shape: tuple[int, int], rng: Rng) -> np.ndarray:
        photo = self.grounds[rng.integers(len(self.grounds))]
        side = int(min(photo.shape[:2]) * log_uniform(rng, 0.15, 1))
        top, left = (rng.integers(extent - side + 1) for extent in photo.shape[:2])
        window = photo[top : top + side, left : left + side]
        method = cv2.INTER_AREA if side > shape[0] else cv2.INTER_LINEAR
        window = cv2.resize(window, shape[::-1], interpolation=method)
        return window[..., rng.permutation(3) if rng.random() < 0.3 else slice(None)] / np.float32(
            255
        )
