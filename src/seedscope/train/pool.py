"""A folder of rendered scenes. They are reused, since rendering costs more than learning."""

from __future__ import annotations

from itertools import count
from pathlib import Path

import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.simulate.cutouts import Cutouts
from seedscope.simulate.scenes import Scene, random_scene

SHARD_SCENES = 250
_SHARDS_A_SEED = 1000
_ARRAYS = ("pixels", "owner", "points", "kind", "visible", "ends")


def render_shard(folder: Path, number: int, cutouts: Cutouts | None = None) -> None:
    """Write the scenes of one shard, unless it is already there."""
    shard = folder / f"{number:05}"
    if shard.exists():
        return
    first = number * SHARD_SCENES
    scenes = [random_scene(seed, cutouts) for seed in range(first, first + SHARD_SCENES)]
    outlines = Outlines.join([scene.outlines for scene in scenes])
    arrays = (
        np.stack([scene.pixels for scene in scenes]),
        np.stack([scene.owner.astype(np.int16) for scene in scenes]),
        outlines.points,
        outlines.kind,
        outlines.visible,
        np.cumsum([0, *(len(scene.outlines) for scene in scenes)]),
    )
    unfinished = shard.with_suffix(".part")
    unfinished.mkdir(parents=True, exist_ok=True)
    for name, array in zip(_ARRAYS, arrays, strict=True):
        np.save(unfinished / f"{name}.npy", array)
    unfinished.rename(shard)


class ScenePool:
    """The scenes in a folder, mapped from disk. Pools of different `seed` share no scene."""

    def __init__(self, folder: Path, seed: int = 0, cutouts: Cutouts | None = None) -> None:
        self._folder, self._cutouts = folder, cutouts
        self._numbers = count(seed * _SHARDS_A_SEED)
        self._shards: list[list[np.ndarray]] = []
        self.grow_to(0)

    def grow_to(self, scenes: int) -> None:
        """Render until there are this many, counting those that other processes have added."""
        while len(shards := list(self._folder.glob("[0-9]" * 5))) * SHARD_SCENES < scenes:
            render_shard(self._folder, next(self._numbers), self._cutouts)
        self._shards = [
            [np.load(shard / f"{name}.npy", mmap_mode="r") for name in _ARRAYS]
            for shard in sorted(shards, key=lambda shard: shard.stat().st_mtime_ns)
        ]

    def __len__(self) -> int:
        return len(self._shards) * SHARD_SCENES

    def __getitem__(self, index: int) -> Scene:
        shard, row = divmod(index, SHARD_SCENES)
        pixels, owner, points, kind, visible, ends = map(np.asarray, self._shards[shard])
        rows = slice(ends[row], ends[row + 1])
        return Scene(
            pixels[row], Outlines.certain(points[rows], kind[rows], visible[rows]), owner[row]
        )
