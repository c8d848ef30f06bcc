"""The outline detector: a model file, run on photos."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import onnxruntime

from seedscope.detect.detection import Detection
from seedscope.detect.joining import join_parts, without_overlaps
from seedscope.detect.merging import merge
from seedscope.detect.plants import LEAST_GRAIN_SCORE, detect_plants
from seedscope.detect.prediction import Predictor
from seedscope.detect.pyramid import Pyramid
from seedscope.detect.rescoring import rescore
from seedscope.detect.search import search

LEAST_SCORE = 0.45


@dataclass(frozen=True, eq=False)
class OutlineDetector:
    session: onnxruntime.InferenceSession
    checksum: str

    @property
    def provider(self) -> str:
        return self.session.get_providers()[0]

    def detect(
        self,
        pixels: np.ndarray,
        *,
        scales: tuple[float, ...] = (),
        stalks: bool = False,
        least_score: float | None = None,
    ) -> Detection:
        least_score = least_score or (LEAST_GRAIN_SCORE if stalks else LEAST_SCORE)
        predictor = Predictor(self.cells, Pyramid(pixels), least_score, stalks)
        if stalks and not scales:
            return detect_plants(predictor, least_score)
        views = [predictor.predict(scale) for scale in scales] or search(predictor)
        outlines = merge(pixels, views)
        # With scales given, this may be any small part of a frame, with nothing to compare.
        if not scales:
            outlines = without_overlaps(join_parts(pixels, outlines))
            outlines = rescore(pixels, outlines, least_score)
        return Detection(outlines, (views[0].scale,), views[0].stalks)

    def cells(self, pixels: np.ndarray) -> np.ndarray:
        return self.session.run(None, {"pixels": pixels[None]})[0][0]
