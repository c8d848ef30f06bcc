"""Train the shipped detector on simulated scenes, from nothing or onward from a model."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from seedscope.simulate.cutouts import Cutouts
from seedscope.simulate.scenes import Scene
from seedscope.train.augmentation import augment, from_afar, mosaic, patch
from seedscope.train.export import load_network
from seedscope.train.loop import Trainer
from seedscope.train.network import Network
from seedscope.train.pool import ScenePool
from seedscope.train.quantise import save_quantised
from seedscope.train.targets import Batch, make_batch

BATCH_SCENES = 8
_LEARNING_RATE = 1.3e-3
_ROUND_SECONDS = 60
_SHOWINGS = 8
"""How often a scene is learnt from, on average. Rendering one costs more than that does once."""


def rebuild(
    out: Path,
    work: Path,
    seconds: float,
    start: Path | None = None,
    cutouts: Cutouts | None = None,
    seed: int = 0,
    first_scenes: int = 2000,
) -> Iterator[dict[str, float]]:
    """Learn for `seconds`, yielding the losses of each round, then write the model `out`.

    Scenes and checkpoints are kept in `work`, from which the same call resumes. A run that goes on
    from the model `start` needs a `seed` of its own, so that its scenes are new.
    """
    torch.manual_seed(seed)
    pool = ScenePool(work / "scenes", seed, cutouts)
    network = load_network(start) if start else Network()
    trainer = Trainer(network, seconds, work / "checkpoint.pt", _LEARNING_RATE)
    pool.grow_to(first_scenes)
    for losses in trainer.rounds(lambda rng: scene_batch(pool, rng), _ROUND_SECONDS):
        yield losses
        pool.grow_to(first_scenes + trainer.step * BATCH_SCENES // _SHOWINGS)
    save_detector(trainer.averaged, pool, out)


def scene_batch(pool: ScenePool, rng: np.random.Generator) -> Batch:
    """Whole scenes, or mosaics of them, and among them one that is made of small patches."""

    def any_scene() -> Scene:
        # The newest scenes have been seen least.
        return pool[int(len(pool) * rng.random() ** 0.6)]

    scenes = [augment(any_scene(), rng) for _ in range(BATCH_SCENES - 1)]
    across = int(rng.choice([2, 4, 4]))
    side = len(scenes[0].owner) // across
    makers = [from_afar if rng.random() < 0.55 else patch for _ in range(across**2)]
    scenes.append(mosaic([augment(make(any_scene(), side, rng), rng) for make in makers]))
    if rng.random() < 0.5:
        scenes = [mosaic(scenes[first : first + 4]) for first in range(0, BATCH_SCENES, 4)]
    return make_batch(scenes)


def save_detector(network: Network, pool: ScenePool, path: Path) -> None:
    """Write a model file, with the range of each layer taken from some scenes."""
    rng = np.random.default_rng(0)
    pictures = (pixels for _ in range(6) for pixels in scene_batch(pool, rng).pixels.numpy())
    save_quantised(network, pictures, path)
