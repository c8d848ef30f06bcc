"""Train the shipped detector from nothing."""

from __future__ import annotations

import numpy as np

from seedscope.learn.pool import ScenePool
from seedscope.learn.targets import Batch, augment, make_batch, mosaic


def scene_batch(pool: ScenePool, rng: np.random.Generator, size: int = 8) -> Batch:
    scenes = [augment(pool[index], rng) for index in rng.integers(len(pool), size=size)]
    if rng.random() < 0.5:
        scenes = [mosaic(scenes[first : first + 4]) for first in range(0, size, 4)]
    return make_batch(scenes)
