"""A seed's features apart from its size: a network's embedding, its colours and its shape."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from seedscope.classify.cutouts import MIRRORS, Patch, Size, cut_out
from seedscope.core.outlines import Ellipses
from seedscope.measure.colour import to_lab
from seedscope.measure.shape import measure_shapes

WEIGHTS = Path(__file__).parents[1] / "weights"

_BATCH = 256
_BATCH_PIXELS = 50_000  # In one run of the network, so that its layers stay in the cache.

_SPOTS = 256  # Where colour is sampled: a sunflower spiral, which covers a disc evenly.
_SPOT_RADIUS = 0.42 * np.sqrt((np.arange(_SPOTS) + 0.5) / _SPOTS)
_SPOT_ANGLE = np.arange(_SPOTS) * np.pi * (3 - np.sqrt(5))
_COLOUR_RANKS = (np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98]) * _SPOTS).astype(int)
_COLOURS = 3 * (len(_COLOUR_RANKS) + 1)
_HARMONICS = 9
_SEPARATION_POWERS = (0.25, 0.5, 0.5)
"""For the network, colour and shape. Of the network's many channels, some separate by chance."""


class FeatureNetwork:
    """An ONNX network from (N, height, width, 3) uint8 cut-outs to one or more (N, ?) arrays."""

    def __init__(self, onnx: bytes, size: Size) -> None:
        self.onnx, self.size = onnx, size
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
        [self._input] = self._session.get_inputs()
        self.widths: list[int] = [output.shape[1] for output in self._session.get_outputs()]

    def __call__(self, cutouts: np.ndarray) -> np.ndarray:
        step = max(1, _BATCH_PIXELS // (self.size[0] * self.size[1]))
        batches = (cutouts[start : start + step] for start in range(0, len(cutouts), step))
        return np.vstack(
            [
                np.hstack(self._session.run(None, {self._input.name: np.ascontiguousarray(batch)}))
                for batch in batches
            ]
        )


@cache
def shipped_network(size: Size) -> FeatureNetwork:
    """For cut-outs whose sides are multiples of 16, from 48 up."""
    return FeatureNetwork((WEIGHTS / "features.onnx").read_bytes(), size)


def describe_seeds(
    patches: Sequence[Patch],
    network: FeatureNetwork,
    views: int = 1,
    mirrors: np.ndarray | None = None,
) -> np.ndarray:
    """(N, D) float32, with the network's part averaged over `views` mirror images.

    `mirrors` gives for each seed the index in MIRRORS of the pose to start from.
    """
    parts = []
    for start in range(0, len(patches), _BATCH):
        batch = patches[start : start + _BATCH]
        cutouts = cut_out(batch, network.size)
        if mirrors is not None:
            for cutout, mirror in zip(cutouts, mirrors[start:], strict=False):
                cutout[:] = np.flip(cutout, MIRRORS[mirror])
        flipped = (np.flip(cutouts, tuple(axis + 1 for axis in axes)) for axes in MIRRORS[:views])
        embedding = sum(network(images) for images in flipped) / views
        shapes = _shapes(np.array([patch.points for patch in batch]))
        parts.append(np.hstack([embedding, _colours(cutouts), shapes], dtype=np.float32))
    return np.vstack(parts)


def balance(
    features: np.ndarray,
    network: FeatureNetwork,
    weight: float,
    separation: np.ndarray | None = None,
) -> np.ndarray:
    """(D,) factors that give the network a spread of about 1, and colour and shape `weight` each.

    Within each of the three, a feature weighs more the higher its `separation` of the classes.
    """
    spread, embedded = features.std(axis=0) + 1e-4, sum(network.widths)
    parts = slice(embedded), slice(embedded, embedded + _COLOURS), slice(embedded + _COLOURS, None)
    # A channel that hardly ever fires must not be blown up to the level of the others.
    layers = np.split(spread[:embedded], np.cumsum(network.widths)[:-1])
    factors = [1 / (sd + 0.2 * sd.mean()) / np.sqrt(len(sd) * len(layers)) for sd in layers]
    factors += [weight / spread[part] / np.sqrt(len(spread[part])) for part in parts[1:]]
    joined = np.concatenate(factors, dtype=np.float32)
    if separation is not None:
        for part, power in zip(parts, _SEPARATION_POWERS, strict=True):
            weights = separation[part] ** power
            joined[part] *= weights / np.sqrt(np.mean(weights**2))
    return joined


def _colours(cutouts: np.ndarray) -> np.ndarray:
    """Quantiles and spread of L, a and b, at spots that cover the seed short of its rim."""
    rows = (cutouts.shape[1] * (0.5 + _SPOT_RADIUS * np.sin(_SPOT_ANGLE))).astype(int)
    columns = (cutouts.shape[2] * (0.5 + _SPOT_RADIUS * np.cos(_SPOT_ANGLE))).astype(int)
    lab = np.sort(to_lab(cutouts[:, rows, columns].astype(np.float32)).transpose(0, 2, 1), axis=2)
    return np.hstack([lab[..., _COLOUR_RANKS].reshape(len(lab), -1), lab.std(axis=2)])


def _shapes(points: np.ndarray) -> np.ndarray:
    """Proportions, and the waves by which the outline departs from its ellipse."""
    shapes, ellipses = measure_shapes(points), Ellipses.of(points)
    radii = np.linalg.norm(
        (points - ellipses.centre[:, None]) @ np.linalg.inv(ellipses.shape), axis=2
    )
    waves = np.sqrt(np.abs(np.fft.rfft(radii, norm="forward")[:, :_HARMONICS]))
    fullness = shapes.area / np.maximum(shapes.length * shapes.width, 1e-9)
    slenderness = np.log(shapes.aspect_ratio.clip(1, 50))
    return np.column_stack([slenderness, shapes.roundness, shapes.solidity, fullness, waves])
