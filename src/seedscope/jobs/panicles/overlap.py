"""What the detected grains show of how many more lie under them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from seedscope.jobs.panicles.plant import Plant

FEATURES = 7
_FACTOR_RANGE = (0.75, 2.0)  # Beyond it, a panicle is unlike any that the weights were fitted on.


def overlap_features(plant: Plant, packing: np.ndarray) -> np.ndarray:
    """A constant, and six terms that vanish where grains lie apart, since none is hidden there.

    `packing` is that of density.py. None depends on the photo's scale or direction.
    """
    grains = plant.grains
    clearest = grains[
        np.argsort(grains.score * grains.visible)[-max(3, len(grains) // 5) :]
    ].ellipses
    # Under 1 where outlines overlap or split a grain, and over 1 where one outline takes in two.
    room = (plant.grain_at >= 0).sum() * plant.cell_px**2 / clearest.area.mean() / len(grains)
    log_cover, _, log_thickness, _, log_length, _ = packing
    terms = [
        1,
        1 - grains.visible.mean(),
        np.log(room),
        np.log(np.median(clearest.length / clearest.width)),
        log_thickness,
        log_length,
    ]
    return np.append(1, np.exp(log_cover) * np.array(terms))


def overlap_factor(features: np.ndarray, weights: ArrayLike) -> np.ndarray:
    """How many grains there are for each that was detected."""
    return np.clip(np.exp(features @ np.asarray(weights)), *_FACTOR_RANGE)


def fit_overlap(features: np.ndarray, visible: np.ndarray, total: np.ndarray) -> list[float]:
    """The weights, from (N, FEATURES) features. Crowded panicles scatter more, and weigh less."""
    cover = features[:, 1]
    return np.linalg.lstsq(features / cover[:, None], np.log(total / visible) / cover, rcond=None)[
        0
    ].tolist()
