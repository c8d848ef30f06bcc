"""The outline detector: a model file, run on photos."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import onnxruntime

from seedscope.core.outlines import Outlines
from seedscope.detect.detection import Detection
from seedscope.detect.doubts import Doubt
from seedscope.detect.grouping import confirmed, find_groups, regroup
from seedscope.detect.joining import join_parts, without_overlaps
from seedscope.detect.merging import merge
from seedscope.detect.plants import detect_plants
from seedscope.detect.prediction import Prediction, Predictor
from seedscope.detect.pyramid import Pyramid
from seedscope.detect.rescoring import rescore
from seedscope.detect.search import search, working_scale
from seedscope.detect.silhouettes import Silhouettes, find_silhouettes
from seedscope.detect.tuning import Tuning


@dataclass(frozen=True, eq=False)
class OutlineDetector:
    session: onnxruntime.InferenceSession
    checksum: str
    tuning: Tuning

    @property
    def provider(self) -> str:
        return self.session.get_providers()[0]

    @property
    def least_score(self) -> float:
        return self.tuning.least_score

    def detect(
        self,
        pixels: np.ndarray,
        *,
        scales: tuple[float, ...] = (),
        stalks: bool = False,
        least_score: float | None = None,
    ) -> Detection:
        least_score = least_score or (self.tuning.least_grain_score if stalks else self.least_score)
        tuning = replace(self.tuning, least_score=least_score)
        predictor = Predictor(self.cells, Pyramid(pixels), tuning, stalks)
        if scales:  # this may be any small part of a frame, with nothing to compare
            views = [predictor.predict(scale) for scale in scales]
            return Detection(merge(pixels, views), scales[:1], views[0].stalks)
        if stalks:
            return detect_plants(predictor)
        views, merged, silhouettes = candidates(pixels, predictor)
        doubts: list[Doubt] = []
        if silhouettes and (groups := find_groups(pixels, merged, silhouettes, views)):
            merged, doubts = regroup(groups, merged, silhouettes, tuning.one_seed_weights)
        if silhouettes:
            merged = confirmed(merged, silhouettes, views)
        outlines = rescore(pixels, merged, least_score)
        rejected = Outlines.join([merged, *(view.weak for view in views)])
        return Detection(
            outlines, (working_scale(views, outlines),), rejected=rejected, doubts=tuple(doubts)
        )

    def cells(self, pixels: np.ndarray) -> np.ndarray:
        return self.session.run(None, {"pixels": pixels[None]})[0][0]


def candidates(
    pixels: np.ndarray, predictor: Predictor
) -> tuple[list[Prediction], Outlines, Silhouettes | None]:
    """The network's views of a photo, one list of their objects, and the photo's silhouettes."""
    silhouettes = find_silhouettes(predictor.pyramid)
    views = search(predictor, silhouettes)
    return views, without_overlaps(join_parts(pixels, merge(pixels, views))), silhouettes
