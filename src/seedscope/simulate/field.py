"""What lies behind a panicle that is photographed alive: a palm or a card, and the crop."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import fixed_point
from seedscope.simulate.blanks import smoothed
from seedscope.simulate.random import Rng, blend, clouds, hsv, log_uniform, rotation, sometimes

Shape = tuple[int, int]
_ALONG = np.linspace(-1, 1, 9)[:, None]


def foliage(shape: Shape, grain_px: float, rng: Rng) -> np.ndarray:
    """(H, W, 3) leaves in sun and shade, more or less out of focus. `grain_px` sets their size."""
    image = np.empty((*shape, 3), np.uint8)
    image[:] = 255 * hsv(rng.uniform(0.1, 0.35), 0.6, rng.uniform(0.02, 0.2))
    lean, spread, hue = rng.uniform(0, np.pi), rng.uniform(0.15, 1), rng.uniform(0.14, 0.3)
    count = int(np.clip(shape[0] * shape[1] / grain_px**2 / rng.uniform(8, 25), 8, 200))
    for level in np.linspace(0.2, 1, count):
        half = grain_px * np.array([rng.uniform(6, 30), log_uniform(rng, 0.2, 2)])
        side = np.hstack([_ALONG, 1 - _ALONG**2]) * half
        curve = _ALONG**2 * (0, rng.normal(0, 0.15) * half[0])
        blade = np.vstack([side + curve, (side * (1, -1) + curve)[::-1]])
        blade = blade @ rotation(rng.normal(lean, spread)) + rng.uniform(0, shape[::-1])
        colour = hsv(rng.normal(hue, 0.04), rng.uniform(0.5, 0.95), level * rng.uniform(0.3, 0.9))
        cv2.fillPoly(image, [fixed_point(blade)], (255.0 * colour).tolist(), cv2.LINE_AA, shift=4)
    dapple = np.exp(rng.uniform(0.1, 0.4) * clouds(rng, shape, grain_px * log_uniform(rng, 1, 6)))
    leaves = image * (dapple / 255)[..., None]
    return smoothed(leaves, max(0.5, grain_px * log_uniform(rng, 0.03, 0.5)))


def hand_before(background: np.ndarray, grain_px: float, rng: Rng) -> np.ndarray:
    """The background with part of an open hand before it: a creased palm, and fingers."""
    shape = background.shape[:2]
    finger_px = grain_px * rng.uniform(4.5, 7)
    turn = rotation(rng.uniform(0, 2 * np.pi))
    origin = np.array(shape[::-1]) / 2 + rng.normal(0, 1.3, 2) * finger_px

    def stroke(image: np.ndarray, path: np.ndarray, width: float, ink: int) -> None:
        points = fixed_point(path * finger_px @ turn + origin)
        cv2.polylines(image, [points], False, ink, max(1, round(width * finger_px)), 16, 4)

    mask, lines = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    stroke(mask, np.array([(-9, 0), (-0.7, 0)]), 4.4, 255)
    for across in (-1.6, -0.53, 0.53, 1.6):
        tip = (rng.uniform(3.8, 5), across * rng.uniform(0.95, 1.3))
        stroke(mask, np.array([(0, across), tip]), 0.98, 255)
        stroke(lines, np.array([(1, across + 0.53), np.add(tip, (0, 0.5))]), 0.07, 255)
    for _ in range(rng.integers(15, 90)):
        crease = np.hstack([_ALONG, _ALONG**2 * rng.normal(0, 0.2)]) * log_uniform(rng, 0.3, 2.5)
        crease = crease @ rotation(rng.normal(np.pi / 2, 0.7)) + rng.uniform((-5, -2), (4, 2))
        stroke(lines, crease, log_uniform(rng, 0.008, 0.05), int(log_uniform(rng, 30, 200)))
    cover, creases = mask / np.float32(255), lines / np.float32(255)
    skin = hsv(rng.uniform(-0.04, 0.08), rng.uniform(0.25, 0.6), rng.uniform(0.3, 0.98))
    shade = 0.45 + 0.55 * smoothed(cover, finger_px * 0.2) - smoothed(creases, finger_px * 0.12)
    shade += rng.uniform(0.03, 0.14) * clouds(rng, shape, finger_px * 1.5)
    shade += sometimes(rng, 0.7, 0.005, 0.03) * clouds(rng, shape, grain_px * 0.3)
    hand = blend(skin * shade[..., None], skin * (0.55, 0.3, 0.3), creases)
    return blend(background, hand, cover).astype(np.float32)
