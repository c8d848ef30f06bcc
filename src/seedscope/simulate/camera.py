"""From a rendered scene to the pixels that a camera or scanner would save."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.simulate.canvas import Light
from seedscope.simulate.random import Rng, blend, clouds, log_uniform, rotation, sometimes


def random_light(rng: Rng, back_lit: bool = False) -> Light:
    if back_lit:
        return Light(
            shading=0.2, shadow=0, occlusion=rng.uniform(0, 0.1), gain=log_uniform(rng, 0.04, 0.6)
        )
    if rng.random() < 0.05:  # so even that the photo looks like a drawing
        return Light(shading=0, shadow=0, occlusion=rng.uniform(0, 0.15))
    heading = rotation(rng.uniform(0, 2 * np.pi))[:, 0]
    if rng.random() < 0.25:  # a window: half of each seed is dark, and so is its long shadow
        x, y = heading * rng.uniform(0.7, 2.1)
        return Light(
            direction=(float(x), float(y)),
            shading=rng.uniform(0.5, 0.95),
            shadow=rng.uniform(0.5, 0.95),
            softness=log_uniform(rng, 0.2, 1),
            occlusion=rng.uniform(0.4, 0.95),
            gain=rng.uniform(0.7, 1),
            sharpness=log_uniform(rng, 8, 120),
        )
    x, y = heading * rng.uniform(0, 1.2) ** 1.5
    # Diffuse light, and seeds that glow from within, leave almost no relief to go by.
    relief = rng.uniform(0.05, 0.5) if rng.random() < 0.4 else 1
    return Light(
        direction=(float(x), float(y)),
        shading=rng.uniform(0.1, 0.9) * relief,
        shadow=sometimes(rng, 0.75, 0.1, 0.75) * relief**0.5,
        softness=log_uniform(rng, 0.15, 1.2),
        occlusion=rng.uniform(0, 0.7) * relief**0.5,
        sharpness=log_uniform(rng, 8, 160),
        second_lamp=(rng.normal(0, 0.8), rng.normal(0, 0.8)) if rng.random() < 0.25 else None,
        bounce=sometimes(rng, 0.35, 0.1, 0.9),
    )


def photograph(
    scene: np.ndarray, rng: Rng, blur_px: float = 0.6, noise: float = 0.008, quality: int = 92
) -> np.ndarray:
    """(H, W, 3) uint8 pixels of a scene, through a lens, a sensor and JPEG."""
    if blur_px:
        scene = cv2.GaussianBlur(scene, (0, 0), blur_px)
    scene = scene + (noise * rng.standard_normal(scene.shape[:2], np.float32))[..., None]
    pixels = cv2.convertScaleAbs(np.maximum(scene[..., ::-1], 0), alpha=255)
    saved = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB))


def random_photograph(scene: np.ndarray, rng: Rng, seed_width_px: float) -> np.ndarray:
    """A photo of any quality that still shows seeds of this width."""
    shape = scene.shape[:2]
    light = 1 + rng.uniform(0, 0.12) * clouds(rng, shape, shape[0] * rng.uniform(0.5, 1.5))
    if rng.random() < 0.15:
        edge = clouds(rng, shape, shape[0] * 0.7) * log_uniform(rng, 2, 40)
        light *= 1 - rng.uniform(0.15, 0.65) * np.clip(edge, 0, 1)
    exposure = log_uniform(rng, 0.22, 1.6) if rng.random() < 0.3 else rng.uniform(0.9, 1.1)
    balance = (exposure * rng.normal(1, 0.04, 3)).astype(np.float32)
    scene = scene * cv2.merge([light * gain for gain in balance])
    if rng.random() < 0.3:  # a phone squeezes its highlights
        knee = rng.uniform(0.55, 0.85)
        scene = np.minimum(scene, knee + (scene - knee) * rng.uniform(0.15, 0.5))
    if rng.random() < 0.1:
        streak = np.zeros((9, 9), np.float32)
        reach = rotation(rng.uniform(0, np.pi))[:, 0] * min(4, seed_width_px * rng.uniform(0, 0.35))
        start, end = np.rint([4 - reach, 4 + reach]).astype(int).tolist()
        cv2.line(streak, start, end, 1.0)
        scene = cv2.filter2D(scene, -1, streak / streak.sum())
    blur = sometimes(rng, 0.3, 0.3, 0.5 + seed_width_px * 0.08)
    if rng.random() < 0.09:  # out of focus, all over or towards one side
        soft = cv2.GaussianBlur(scene, (0, 0), max(seed_width_px * rng.uniform(0.06, 0.2), 0.5))
        scene = blend(scene, soft, 1 + clouds(rng, shape, shape[0]) * rng.integers(2))
    elif not blur and rng.random() < 0.5:
        amount = rng.uniform(0.2, 1.2)
        soft = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.7, 1.6))
        scene = cv2.addWeighted(scene, 1 + amount, soft, -amount, 0)
    if rng.random() < 0.15:  # a small sensor's blotches of false colour
        strength = log_uniform(rng, 0.003, 0.02) * min(exposure, 1)
        scene = scene + strength * cv2.merge([clouds(rng, shape, 3) for _ in range(3)])
    quality = int(rng.integers(50, 90)) if rng.random() < 0.3 else 97
    return photograph(scene, rng, blur, log_uniform(rng, 0.001, 0.025) * min(exposure, 1), quality)
