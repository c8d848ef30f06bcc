"""Fit a class model to labelled seeds, and find out how well it does on seeds held out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedGroupKFold

from seedscope.classify.calibration import ClassCalibration
from seedscope.classify.cutouts import MIRRORS, Patch, Size, patches_of, vary
from seedscope.classify.features import FeatureNetwork, describe_seeds, shipped_network
from seedscope.classify.head import Head
from seedscope.classify.model import ClassModel, log_sizes
from seedscope.core.errors import SeedscopeError
from seedscope.core.kinds import UNKNOWN
from seedscope.core.outlines import Outlines
from seedscope.core.result import Table

MIN_SEEDS = 3
MAX_CLASSES = 200

_MAX_TRAINING_SEEDS = 12_000
_QUICK = (48, 80), 1  # The cut-outs' size, and how many mirror images of each the network sees.
_FINE = (64, 96), 4
_FOLDS = 4
_MAX_ROWS = 4000  # Examples in the kernel, whose cost grows with their cube.
_VARIED_ROWS = 300  # A class with fewer seeds is filled up to this with augmented copies.
_MAX_COPIES = 24
_MIN_SIZE_SD = 0.07
_TAIL_FACTOR = 2.0  # Unknown begins this many times further out than the 90th percentile,
_MIN_LIMIT = 1.65  # but never at a lower novelty than this.


@dataclass(frozen=True, eq=False)
class Examples:
    """The labelled seeds of one photo. Those with an empty label or `unknown` are skipped."""

    pixels: np.ndarray
    outlines: Outlines
    labels: Sequence[str] | np.ndarray
    mm_per_px: float | np.ndarray | None = None


@dataclass(frozen=True)
class HeldOutScore:
    """How a model did on seeds that it had not seen. An `unknown` counts as wrong."""

    names: list[str]
    confusion: list[list[int]]
    """A row for each true class, and a column for each name and then for `unknown`."""
    accuracy: float
    split: str
    """What was held out together: "photo", or "seed" if any class had to be split by seed."""
    notes: list[str]

    def table(self) -> Table:
        """The confusion matrix, with the true class in its first column."""
        columns = zip([*self.names, UNKNOWN], np.transpose(self.confusion), strict=True)
        return {"true class": np.array(self.names, object), **dict(columns)}


class NetworkTrainer(Protocol):
    """Trains a feature network, to be used in place of the shipped one."""

    @property
    def size(self) -> Size: ...

    def train(self, patches: Sequence[Patch], classes: np.ndarray) -> FeatureNetwork: ...


class _Seed(NamedTuple):
    patch: Patch
    label: str
    photo: int
    log_size_px: float
    log_size_mm: float
    """NaN without a scale."""


def teach(
    examples: Iterable[Examples],
    out: Path,
    *,
    fine: bool = False,
    trainer: NetworkTrainer | None = None,
) -> HeldOutScore:
    """Write a model to `out`. A `fine` one looks closer, for subtle classes, and is slower."""
    size, views = _FINE if fine else _QUICK
    rng = np.random.default_rng(0)
    most = _MAX_TRAINING_SEEDS if trainer else _MAX_ROWS
    seeds = _gather(examples, trainer.size if trainer else size, most, rng)
    names, classes = _classes(seeds)
    folds, by_seed = _folds(np.array([seed.photo for seed in seeds]), classes)
    if trainer:
        # The network must not see the seeds that judge it, and is too slow to train for each fold.
        folds = folds[:1]
        network = trainer.train(
            [seeds[i].patch for i in np.flatnonzero(~folds[0])], classes[~folds[0]]
        )
    else:
        network = shipped_network(size)

    rows, plain = _rows(classes, rng)
    patches = [
        seeds[i].patch if is_plain else vary(seeds[i].patch, rng)
        for i, is_plain in zip(rows, plain, strict=True)
    ]
    mirrors = np.where(plain, 0, rng.integers(len(MIRRORS), size=len(rows)))
    features = describe_seeds(patches, network, views, mirrors)
    members = classes[rows, None] == np.arange(len(names))

    def fit(used: np.ndarray) -> Head:
        return Head.fit(features[used], members[used], ~plain[used], network)

    held_out = np.concatenate([np.flatnonzero(fold[rows]) for fold in folds])
    judged = [fit(~fold[rows]).predict(features[fold[rows]]) for fold in folds]
    scores, distances = (np.vstack(parts) for parts in zip(*judged, strict=True))
    calibration = _calibrate(seeds, classes, rows[held_out], scores, distances)

    tested = plain[held_out]
    tested_seeds = rows[held_out][tested]
    in_mm = bool(calibration.in_mm)
    sizes = _log_sizes(seeds)[tested_seeds] if in_mm else None
    chances = calibration.probabilities(scores[tested], distances[tested], sizes, in_mm)
    confusion = confusion_matrix(
        classes[tested_seeds], chances.argmax(axis=1), labels=np.arange(len(names) + 1)
    )[:-1]
    head = fit(np.ones_like(plain))
    ClassModel(tuple(names), network, views, head, calibration, confusion=confusion).save(out)
    return HeldOutScore(
        names,
        confusion.tolist(),
        float(confusion.trace() / confusion.sum()),
        "seed" if by_seed.any() else "photo",
        _notes(seeds, [name for name, split in zip(names, by_seed, strict=True) if split]),
    )


def _gather(
    examples: Iterable[Examples], size: Size, most: int, rng: np.random.Generator
) -> list[_Seed]:
    """Copy each seed out of its photo, so that only one photo is in memory at a time.

    Beyond its share of `most`, a class keeps a random part of its seeds.
    """
    kept: dict[str, list[tuple[float, _Seed]]] = {}
    for index, photo in enumerate(examples):
        if not len(photo.outlines):
            continue
        patches = patches_of(photo.pixels, photo.outlines, size)
        scale = np.nan if photo.mm_per_px is None else photo.mm_per_px
        sizes = log_sizes(photo.outlines, None), log_sizes(photo.outlines, scale)
        for patch, label, in_px, in_mm in zip(patches, photo.labels, *sizes, strict=True):
            if label not in ("", UNKNOWN):
                copy = Patch(patch.pixels.copy(), patch.points)
                seed = _Seed(copy, str(label), index, in_px, in_mm)
                kept.setdefault(seed.label, []).append((rng.random(), seed))
        for drawn in kept.values():
            if len(drawn) > (share := most // len(kept)):
                drawn.sort(key=lambda pair: pair[0])
                del drawn[share:]
    return [seed for drawn in kept.values() for _, seed in drawn]


def _classes(seeds: list[_Seed]) -> tuple[list[str], np.ndarray]:
    counts = Counter(seed.label for seed in seeds)
    if not 2 <= len(counts) <= MAX_CLASSES:
        raise SeedscopeError(
            f"Teaching needs seeds of 2 to {MAX_CLASSES} classes, and found {len(counts)}."
        )
    if few := [f"'{name}' has {count}" for name, count in counts.items() if count < MIN_SEEDS]:
        raise SeedscopeError(
            f"Each class needs at least {MIN_SEEDS} seeds, and 30 are better: {', '.join(few)}."
        )
    names = sorted(counts)
    return names, np.array([names.index(seed.label) for seed in seeds])


def _folds(photos: np.ndarray, classes: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Masks of the seeds to hold out in turn, and a mask of the classes that are split by seed."""
    indices = range(classes.max() + 1)
    by_seed = np.array([len(set(photos[classes == index])) == 1 for index in indices])
    groups = np.where(by_seed[classes], -1 - np.arange(len(photos)), photos)
    count = min(_FOLDS, *(len(set(groups[classes == index])) for index in indices))
    splits = StratifiedGroupKFold(count).split(classes, classes, groups)
    folds = [np.isin(np.arange(len(classes)), held_out) for _, held_out in splits]
    return [fold for fold in folds if fold.any()], by_seed


def _rows(classes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The seed behind each example, and whether the example shows it as photographed."""
    share = _MAX_ROWS // (classes.max() + 1)
    rows, plain = [], []
    for index in range(classes.max() + 1):
        seeds = rng.permutation(np.flatnonzero(classes == index))[: share * 3 // 4]
        total = min(share, max(_VARIED_ROWS, len(seeds) * 4 // 3), _MAX_COPIES * len(seeds))
        rows.append(np.resize(seeds, total))
        plain.append(np.arange(total) < len(seeds))
    return np.concatenate(rows), np.concatenate(plain)


def _calibrate(
    seeds: list[_Seed],
    classes: np.ndarray,
    held_out: np.ndarray,
    scores: np.ndarray,
    distances: np.ndarray,
) -> ClassCalibration:
    indices = range(scores.shape[1])
    truth = classes[held_out]
    # Quantiles throughout, since a few strays in a lot must not widen its class.
    score, distance = (
        np.array([np.median(values[truth == k, k] if k in truth else values) for k in indices])
        for values in (scores, distances)
    )
    # A few seeds leave gaps that make their class look wider than it is.
    trust = np.bincount(classes) / (np.bincount(classes) + 3)
    distance = distance**trust * np.median(distance) ** (1 - trust)
    sizes, sized = _log_sizes(seeds), all(_scaled(seeds))
    low, size, high = np.transpose(
        [np.quantile(sizes[classes == k], [0.16, 0.5, 0.84]) for k in indices]
    )
    spread = np.maximum((high - low) / 2, _MIN_SIZE_SD)
    draft = ClassCalibration(
        np.ones(()), score, distance, np.ones(()), size, spread, np.array(float(sized))
    )
    tail = np.quantile(draft.novelty(scores, distances, scores.argmax(axis=1)), 0.9)
    draft = replace(draft, limit=np.maximum(1 + _TAIL_FACTOR * (tail - 1), _MIN_LIMIT))

    # Platt's targets: a few seeds that were all right do not prove certainty.
    doubt = 1 / (len(set(held_out)) + 2)
    targets = np.where(truth[:, None] == indices, 1 - doubt, doubt / (len(indices) - 1))

    def loss(sharpness: float) -> float:
        odds = replace(draft, sharpness=np.array(sharpness)).log_odds(
            scores, sizes[held_out] if sized else None
        )
        return -float((targets * odds).sum())

    return replace(draft, sharpness=np.array(minimize_scalar(loss, bounds=(0, 40)).x))


def _scaled(seeds: list[_Seed]) -> list[bool]:
    return np.isfinite([seed.log_size_mm for seed in seeds]).tolist()


def _log_sizes(seeds: list[_Seed]) -> np.ndarray:
    in_mm = all(_scaled(seeds))
    return np.array([seed.log_size_mm if in_mm else seed.log_size_px for seed in seeds])


def _notes(seeds: list[_Seed], by_seed: list[str]) -> list[str]:
    notes = []
    if by_seed:
        notes.append(
            f"There is only one photo of {', '.join(by_seed)}, so held-out seeds shared their "
            "light with the taught ones, and the accuracy may be too high. Add a second one."
        )
    if len(set(_scaled(seeds))) > 1:
        notes.append("Some photos had no scale, so the model does not use size.")
    return notes
