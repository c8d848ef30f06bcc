"""Train the shipped detector from nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from seedscope.detect import load_detector
from seedscope.train.harvest import harvest
from seedscope.train.loop import Trainer
from seedscope.train.network import Network
from seedscope.train.pool import ScenePool, render_shard
from seedscope.train.quantise import save_quantised
from seedscope.train.targets import Batch, augment, make_batch, mosaic

_LEARNING_RATE = 1.6e-3
_PROCEDURAL_SHARE = 0.25
"""Of the scenes and of the time, before the detector is good enough to cut seeds out of photos."""


def rebuild(
    out: Path,
    work: Path,
    seconds: float,
    shards: int,
    photos: Sequence[Path] = (),
    crops: Sequence[Path] = (),
) -> Iterator[dict[str, float]]:
    """Write the model `out`, and yield the losses on the way. The same call resumes from `work`."""
    torch.manual_seed(0)
    scenes, rough = work / "scenes", work / "rough.onnx"
    scenes.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(Network(), seconds, work / "checkpoint.pt", _LEARNING_RATE)
    cutouts = None
    if photos:
        if not rough.exists():
            for number in range(max(1, round(shards * _PROCEDURAL_SHARE))):
                render_shard(scenes, number)
            yield from _train(trainer, ScenePool(scenes), seconds * _PROCEDURAL_SHARE, rough)
        cutouts = harvest(load_detector(rough), photos, crops)
    for number in range(shards):
        render_shard(scenes, number, cutouts)
    yield from _train(trainer, ScenePool(scenes), seconds, out)


def scene_batch(pool: ScenePool, rng: np.random.Generator, size: int = 8) -> Batch:
    scenes = [augment(pool[index], rng) for index in rng.integers(len(pool), size=size)]
    if rng.random() < 0.5:
        scenes = [mosaic(scenes[first : first + 4]) for first in range(0, size, 4)]
    return make_batch(scenes)


def save_detector(network: Network, pool: ScenePool, path: Path) -> None:
    rng = np.random.default_rng(0)
    pictures = (pixels for _ in range(6) for pixels in scene_batch(pool, rng).pixels.numpy())
    save_quantised(network, pictures, path)


def _train(
    trainer: Trainer, pool: ScenePool, until: float, out: Path
) -> Iterator[dict[str, float]]:
    for losses in trainer.rounds(lambda rng: scene_batch(pool, rng), min(60, until)):
        yield losses
        if trainer.spent >= until:
            break
    save_detector(trainer.averaged, pool, out)
