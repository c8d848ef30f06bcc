"""What a network is shown while it learns a lab's photos: windows on them, among simulations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from seedscope.learn.lab_photos import LabPhoto
from seedscope.learn.targets import Batch, augment, make_batch
from seedscope.simulate.scenes import random_scene

_LAB_SCENES, _SIMULATED_SCENES = 4, 4
_SCENES_KEPT = 800
_HELD_OUT_BATCHES = 8


class Lessons:
    def __init__(
        self, learn: Sequence[LabPhoto], held_out: Sequence[LabPhoto], labels: Sequence[str]
    ) -> None:
        self._photos, self._labels = learn, labels
        self._scene = lru_cache(maxsize=2 * _SCENES_KEPT)(random_scene)
        rng, count = np.random.default_rng(0), _HELD_OUT_BATCHES * 8
        rows = np.linspace(0, len(held_out), count, endpoint=False).astype(int)
        self.held_out = [
            make_batch([held_out[row].window(rng) for row in part], labels)
            for part in np.split(rows, _HELD_OUT_BATCHES)
        ]
        """The same windows after every round, to tell when learning stops helping."""

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        """Rendering a scene costs more than learning from it, so each step adds only one."""
        windows = [self._photos[row].window(rng) for row in rng.integers(len(self._photos), size=_LAB_SCENES)]
        newest = step + 8 * _SIMULATED_SCENES
        seeds = rng.integers(max(newest - _SCENES_KEPT, 0), newest, _SIMULATED_SCENES).tolist()
        return make_batch([*windows, *(augment(self._scene(s), rng) for s in seeds)], self._labels)
