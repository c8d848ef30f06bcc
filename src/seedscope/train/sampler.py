"""What a network is shown while it learns a lab's photos: windows on them, among simulations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from seedscope.detect.head import STRIDE
from seedscope.simulate.scenes import SCENE_PX, Scene, random_scene
from seedscope.train.augmentation import augment, mosaic
from seedscope.train.lab_photos import LabPhoto
from seedscope.train.targets import Batch, make_batch

_WINDOWS, _MOSAICS, _SIMULATED_SCENES = 2, 2, 3
_LAB_WEIGHT = 2
_FIRST_SCENES, _SCENES_KEPT = 8, 800
_HELD_OUT_WINDOWS = (16, 64)


class BatchSampler:
    def __init__(self, learn: Sequence[LabPhoto], held_out: Sequence[LabPhoto]) -> None:
        needs = np.sqrt([1 + photo.needs.sum() for photo in learn])
        self._photos, self._chances = learn, needs / needs.sum()
        self._scene = lru_cache(maxsize=2 * _SCENES_KEPT)(random_scene)
        rng, count = np.random.default_rng(0), np.clip(16 * len(held_out), *_HELD_OUT_WINDOWS)
        rows = np.linspace(0, len(held_out), count, endpoint=False).astype(int)
        self.held_out = [
            make_batch([held_out[row].window(rng) for row in part]) for part in rows.reshape(-1, 8)
        ]
        """The same windows after every round, to tell when learning stops helping."""

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        """Rendering a scene costs more than learning from it, so each step adds only one."""
        newest = step + _FIRST_SCENES
        seeds = rng.integers(max(newest - _SCENES_KEPT, 0), newest, _SIMULATED_SCENES).tolist()
        scenes = [augment(self._scene(seed), rng) for seed in seeds]
        # Seeds may lie far apart, and four small windows then hold more of them than a large one.
        lab = self._windows(_WINDOWS, rng)
        lab += [mosaic(self._windows(4, rng, SCENE_PX // 2)) for _ in range(_MOSAICS)]
        batch = make_batch([*lab, *scenes])
        weight = 1 + (_LAB_WEIGHT - 1) * (batch.cells < len(lab) * (SCENE_PX // STRIDE) ** 2)
        return replace(
            batch,
            score_weight=batch.score_weight * weight,
            outline_weight=batch.outline_weight * weight,
        )

    def pictures(self) -> Iterator[np.ndarray]:
        """A few of both sorts, which show the range of each layer."""
        windows = self._windows(3 * _FIRST_SCENES, np.random.default_rng(0))
        return (scene.pixels for scene in [*windows, *map(self._scene, range(_FIRST_SCENES))])

    def _windows(self, count: int, rng: np.random.Generator, side: int = SCENE_PX) -> list[Scene]:
        rows = rng.choice(len(self._photos), count, p=self._chances)
        return [self._photos[row].window(rng, side) for row in rows]
