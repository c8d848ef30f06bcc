"""Fit the numbers that travel with a network, on simulated photos that it has not learnt from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from seedscope.detect.detector import OutlineDetector, candidates
from seedscope.detect.grouping import find_groups
from seedscope.detect.prediction import Predictor
from seedscope.detect.pyramid import Pyramid
from seedscope.detect.tuning import Tuning
from seedscope.simulate.framings import render_any_clumps, render_any_seeds
from seedscope.simulate.samples import Sample

_FIRST_SEED = 10_000
"""Photos of lower seeds are left for scoring."""


def tuning_photos(count: int) -> Iterator[Sample]:
    for seed in range(_FIRST_SEED, _FIRST_SEED + count):
        yield render_any_seeds(seed, size_px=(640, 480)) if seed % 2 else render_any_clumps(seed)


def fit_tuning(detector: OutlineDetector, photos: Iterable[Sample]) -> Tuning:
    """The detector's tuning, with its model of "one seed or several" fitted anew."""
    features, one_seed, weights = labelled_groups(detector, photos)
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=1000)
    fitted = model.fit(features, one_seed, sample_weight=weights).coef_[0]
    return replace(detector.tuning, one_seed_weights=tuple(fitted.round(3).tolist()))


def labelled_groups(
    detector: OutlineDetector, photos: Iterable[Sample]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, whether each group is truly one seed, and weights that keep photos about equal."""
    rows = []
    for photo in photos:
        predictor = Predictor(detector.cells, Pyramid(photo.pixels), detector.tuning)
        views, outlines, silhouettes = candidates(photo.pixels, predictor)
        if silhouettes and (groups := find_groups(photo.pixels, outlines, silhouettes, views)):
            holder = silhouettes.at(photo.outlines.ellipses.centre)
            true = np.bincount(holder + 1, minlength=len(silhouettes.outlines) + 1)[groups.rows + 1]
            weight = np.full(len(true), len(true) ** -0.5)
            rows.append((groups.features[true > 0], true[true > 0] == 1, weight[true > 0]))
    features, one_seed, weights = map(np.concatenate, zip(*rows, strict=True))
    return features, one_seed, weights
