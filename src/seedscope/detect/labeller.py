"""A lab's classes, told from the shape and colour of each object that the detector finds."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields, replace

import numpy as np

from seedscope.core.kinds import with_labels
from seedscope.core.outlines import Kind, Outlines
from seedscope.detect import head
from seedscope.detect.decoding import softmax
from seedscope.detect.detection import Detection, Detector
from seedscope.measure.colour import inner_pixels
from seedscope.measure.edges import snap

SIZE, COLOUR = slice(0, 2), slice(2, 5)
"""The columns of `traits` that are also compared with the photo's other seeds."""
_LOG_COLOUR = np.array([[1 / 3, 1, 0], [1 / 3, -1, 1], [1 / 3, 0, -1]], np.float32)
"""To lightness, red over green and green over blue. Exposure moves only the first."""


def traits(pixels: np.ndarray, outlines: Outlines) -> np.ndarray:
    """A row for each object. Saved models depend on these columns, as on those of `features`."""
    snapped = snap(pixels, outlines)
    size = np.log(np.maximum(snapped.ellipses.axes, 1))
    waves = np.abs(np.fft.rfft(head.encode_rays(snapped.points, snapped.ellipses)))[:, 2:7]
    inside = np.log(inner_pixels(pixels, snapped) + np.float32(8)) @ _LOG_COLOUR
    core, rim = (half.mean(axis=1) for half in np.split(inside, 2, axis=1))
    kinds = np.log(outlines.kinds + 1e-3)
    return np.column_stack(
        [size, (core + rim) / 2, np.diff(size), waves, core - rim, inside.std(axis=1), kinds]
    )


def features(own: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Traits, set against those of the photo's `seeds`: short or yellow is often so by contrast.

    Sizes count only in that way, so that a model holds at any distance.
    """
    seeds = seeds if len(seeds) else own
    usual = np.median(seeds[:, : COLOUR.stop], axis=0)
    usual[1] = np.quantile(seeds[:, 1], 0.85)
    trust = len(seeds) / (len(seeds) + 2)
    return np.column_stack([trust * (own[:, : COLOUR.stop] - usual), own[:, SIZE.stop :]])


def are_seeds(outlines: Outlines) -> np.ndarray:
    return (outlines.kind <= Kind.BROKEN) & (outlines.score > 0.4) & (outlines.visible > 0.7)


@dataclass(frozen=True, eq=False)
class Labeller:
    """A network with one hidden layer. Each matrix has its biases in the last row.

    Both are empty where there was nothing to learn, as with a single class.
    """

    names: tuple[str, ...]
    hidden: np.ndarray
    output: np.ndarray

    def label(self, pixels: np.ndarray, outlines: Outlines) -> Outlines:
        if not (self.hidden.size and len(outlines)):
            even = np.full((len(outlines), len(self.names)), 1 / len(self.names))
            return with_labels(outlines, self.names, even)
        own = traits(pixels, outlines)
        units = np.tanh(
            features(own, own[are_seeds(outlines)]) @ self.hidden[:-1] + self.hidden[-1]
        )
        return with_labels(
            outlines, self.names, softmax(units @ self.output[:-1] + self.output[-1])
        )

    def to_json(self) -> str:
        return json.dumps({f.name: getattr(self, f.name) for f in fields(self)}, default=list)

    @classmethod
    def from_json(cls, text: str) -> Labeller:
        saved = json.loads(text)
        return cls(tuple(saved["names"]), np.array(saved["hidden"]), np.array(saved["output"]))


@dataclass(frozen=True, eq=False)
class LabellingDetector:
    detector: Detector
    labeller: Labeller
    checksum: str
    provider: str

    @property
    def least_score(self) -> float:
        return self.detector.least_score

    def detect(
        self,
        pixels: np.ndarray,
        *,
        scales: tuple[float, ...] = (),
        stalks: bool = False,
        least_score: float | None = None,
    ) -> Detection:
        found = self.detector.detect(pixels, scales=scales, stalks=stalks, least_score=least_score)
        return replace(found, outlines=self.labeller.label(pixels, found.outlines), rejected=None)
