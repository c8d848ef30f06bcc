"""Fit the labeller of a lab's classes on what the trained detector finds in its photos."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from seedscope.core.outlines import boxes_round
from seedscope.detect.boxes import same_boxes
from seedscope.detect.detection import Detector
from seedscope.detect.labeller import COLOUR, Labeller, are_seeds, features, traits
from seedscope.io.labels.shapes import LabelledPhoto

_SAME_BOX = 0.3
_OTHER_LOTS = 3
_MOST_ROWS = 30_000
_LIGHT = (0.15, 0.02, 0.02)
"""How much the logarithms of lightness and hue vary from one day's photos to another's."""
_WEIGHT_DECAY = 8.0
"""Against the summed loss, so that it matters less the more seeds there are."""


@dataclass(frozen=True, eq=False)
class LabelledDetections:
    """The objects that were found in one photo."""

    traits: np.ndarray
    seeds: np.ndarray
    """Mask of those that the others are compared with."""
    label: np.ndarray
    """The number of each one's class, or -1."""

    @classmethod
    def of(
        cls, photo: LabelledPhoto, detector: Detector, names: Sequence[str]
    ) -> LabelledDetections:
        pixels = photo.read().pixels
        found = detector.detect(pixels).outlines
        rows, columns = same_boxes(photo.boxes, boxes_round(found.points), _SAME_BOX)
        label = np.full(len(found), -1)
        label[columns] = [names.index(name) for name in photo.labels[rows]]
        return cls(traits(pixels, found), are_seeds(found), label)


def fit_labeller(detections: Sequence[LabelledDetections], names: Sequence[str]) -> Labeller:
    rng = np.random.default_rng(0)
    lots = [lot for photo_objects in detections for lot in _lots(photo_objects, len(names), rng)]
    if not lots:
        return Labeller(tuple(names), np.empty(0), np.empty(0))
    inputs, labels, weights = map(np.concatenate, zip(*lots, strict=True))
    rows = rng.permutation(len(inputs))[:_MOST_ROWS]
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    hidden, output = _fit((inputs[rows] - mean) / spread, labels[rows], weights[rows], len(names))
    hidden[:-1] /= spread[:, None]
    hidden[-1] -= mean @ hidden[:-1]
    return Labeller(tuple(names), hidden, output)


def _lots(
    photo_objects: LabelledDetections, classes: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Features, labels and weights: of the photo, and of other mixes of its seeds in other light.

    Without those, a labeller that had seen only mixes could not name a pure lot.
    """
    rows = np.flatnonzero(photo_objects.label >= 0)
    if not len(rows):
        return
    own, label = photo_objects.traits[rows], photo_objects.label[rows]
    yield features(own, photo_objects.traits[photo_objects.seeds]), label, np.full(len(rows), 0.6)
    for _ in range(_OTHER_LOTS):
        chance = (rng.dirichlet(np.full(classes, 0.4))[label] + 1e-9) / np.bincount(label)[label]
        lot = rng.choice(len(rows), len(rows), p=chance / chance.sum())
        relit = own[lot]
        relit[:, COLOUR] += rng.normal(0, _LIGHT)
        in_view = relit[: rng.choice([3, len(lot), len(lot)])]
        yield features(relit, in_view), label[lot], np.full(len(lot), 0.4 / _OTHER_LOTS)


def _fit(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int
) -> list[np.ndarray]:
    torch.manual_seed(0)
    units = 16 + 2 * classes
    layers = nn.Linear(inputs.shape[1], units), nn.Linear(units, classes)
    network = nn.Sequential(layers[0], nn.Tanh(), layers[1])
    x, y, share = torch.tensor(inputs).float(), torch.tensor(labels), torch.tensor(weights).float()
    optimiser = torch.optim.LBFGS(network.parameters(), max_iter=100, line_search_fn="strong_wolfe")
    # A handful of seeds must still outweigh it.
    decay = min(_WEIGHT_DECAY, weights.sum() / 30 / classes)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        error = nn.functional.cross_entropy(network(x), y, reduction="none") @ share
        size = sum(layer.weight.square().sum() for layer in layers)
        total = (error + decay / 2 * size) / share.sum()
        total.backward()
        return total.detach()

    optimiser.step(loss)
    return [
        torch.vstack([layer.weight.T, layer.bias]).detach().double().numpy() for layer in layers
    ]
