"""What a network is shown while it learns a lab's photos: windows on them, among simulations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from seedscope.learn.lab_photos import LabPhoto
from seedscope.learn.targets import Batch, augment, make_batch
from seedscope.simulate.scenes import Scene, random_scene

_LAB_SCENES, _SIMULATED_SCENES = 4, 4
_FIRST_SCENES, _SCENES_KEPT = 8, 800
_HELD_OUT_WINDOWS = (16, 64)


class Lessons:
    def __init__(
        self, learn: Sequence[LabPhoto], held_out: Sequence[LabPhoto], labels: Sequence[str]
    ) -> None:
        self._photos, self._labels = learn, labels
        self._scene = lru_cache(maxsize=2 * _SCENES_KEPT)(random_scene)
        rng, count = np.random.default_rng(0), np.clip(16 * len(held_out), *_HELD_OUT_WINDOWS)
        rows = np.linspace(0, len(held_out), count, endpoint=False).astype(int)
        self.held_out = [
            make_batch([held_out[row].window(rng) for row in part], labels)
            for part in rows.reshape(-1, 8)
        ]
        """The same windows after every round, to tell when learning stops helping."""

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        """Rendering a scene costs more than learning from it, so each step adds only one."""
        newest = step + _FIRST_SCENES
        seeds = rng.integers(max(newest - _SCENES_KEPT, 0), newest, _SIMULATED_SCENES).tolist()
        scenes = [augment(self._scene(seed), rng) for seed in seeds]
        return make_batch([*self._windows(_LAB_SCENES, rng), *scenes], self._labels)

    def pictures(self) -> Iterator[np.ndarray]:
        """A few of both sorts, which show the range of each layer."""
        windows = self._windows(3 * _FIRST_SCENES, np.random.default_rng(0))
        return (scene.pixels for scene in [*windows, *map(self._scene, range(_FIRST_SCENES))])

    def _windows(self, count: int, rng: np.random.Generator) -> list[Scene]:
        return [
            self._photos[row].window(rng) for row in rng.integers(len(self._photos), size=count)
        ]
