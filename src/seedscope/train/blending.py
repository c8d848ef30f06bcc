"""How much of a fine-tune to keep, so that it cures new seeds and harms no others.

Weights part of the way from the old network to the trained one keep most of the gain, and forget
far less. The least change that gives the gain is kept, and none if the old model was already right.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch

from seedscope.core.settings import Settings
from seedscope.evaluate.matching import UNNAMED, pair, total_confusion
from seedscope.evaluate.objects import compare
from seedscope.io.labels.shapes import LabelledPhoto
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import find
from seedscope.simulate.samples import Sample, render_sample
from seedscope.train.network import Network

SHARES = (0.5, 1.0)
_LABEL_NOISE = 0.01
"""About this share of people's labels is wrong, so a smaller gain may be no gain."""
_MOST_PHOTOS = 12
"""Of the held-out photos, and of the others."""
_CROPS = ("paddy", "grass", "wheat", "soybean")
_MOST_FORGOTTEN = 0.015
"""The share of ordinary seeds that a change may newly miss, add or mismeasure."""
_LENGTH_TOLERANCE = 0.05


@dataclass(frozen=True)
class Trial:
    """The objects that a model misses, adds or takes for another kind."""

    held_out_errors: int
    errors: int
    """On the held-out photos and some of the others."""
    labelled: int
    ordinary_error_share: float
    """On simulated crops, where a wrong length is an error too."""

    @classmethod
    def of(
        cls,
        model: Path | None,
        learn: Sequence[LabelledPhoto],
        held_out: Sequence[LabelledPhoto],
        classes: Sequence[str],
    ) -> Trial:
        settings = Settings(model=model)
        parts = [part[:: len(part) // _MOST_PHOTOS + 1] for part in (held_out, learn)]
        errors = [_errors(part, settings, classes) for part in parts]
        labelled = sum(len(photo.shapes) for part in parts for photo in part)
        return cls(errors[0], sum(errors), labelled, _ordinary_error_share(settings))


def best_share(old: Trial, try_share: Callable[[float], Trial]) -> float:
    """0, or the one of SHARES that is best. A larger change must gain more than label noise."""
    share, best, noise = 0.0, old, _LABEL_NOISE * old.labelled
    for larger in SHARES:
        if best.errors <= noise:
            break
        trial = try_share(larger)
        forgotten = trial.ordinary_error_share - old.ordinary_error_share
        harmless = trial.held_out_errors <= old.held_out_errors and forgotten <= _MOST_FORGOTTEN
        if harmless and trial.errors < best.errors - noise:
            share, best = larger, trial
    return share


@torch.no_grad()
def blended(old: Network, trained: Network, share: float) -> Network:
    """The network a `share` of the way from `old` to `trained`."""
    network = copy.deepcopy(old)
    for own, target in zip(network.parameters(), trained.parameters(), strict=True):
        own.lerp_(target, share)
    return network


def _errors(photos: Sequence[LabelledPhoto], settings: Settings, classes: Sequence[str]) -> int:
    confusion = total_confusion([compare(p.read(), p, settings, classes) for p in photos])
    return sum(n for (true, given), n in confusion.items() if given not in (true, UNNAMED))


def _ordinary_error_share(settings: Settings) -> float:
    errors = seeds = 0
    for sample in _ordinary_samples():
        true = sample.outlines.ellipses
        found = find(Photo(sample.pixels), settings).numbered().outlines.ellipses
        rows, columns = pair(true.centre, true.width / 2, found.centre).T
        right = np.abs(found.length[columns] / true.length[rows] - 1) < _LENGTH_TOLERANCE
        errors += len(true.area) + len(found.area) - len(rows) - int(right.sum())
        seeds += len(true.area)
    return errors / seeds


@cache
def _ordinary_samples() -> list[Sample]:
    return [render_sample({crop: 70}, size_px=(800, 600), touching=0.6) for crop in _CROPS]
