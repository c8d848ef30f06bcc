"""Finding the grains that hang on stalks. They are all of one size, and nothing else matters."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.decoding import non_max_suppression
from seedscope.detect.detection import Detection
from seedscope.detect.prediction import ForegroundCells, Prediction, Predictor
from seedscope.detect.search import WORKING_WIDTH_PX, survey

WORKING_LENGTH_PX = 38.0
"""How long a typical grain is made. Longer ones, in a chain, are taken for two."""

_STALK = 0.3 * 255
_REACH = 9
"""The side of the square of a stalk map's pixels in which a grain has its stalk."""
_FINEST_SURVEY, _FINEST_LOOK = 0.4, 2.0
_FEWEST_TRACES, _PROBED_TRACES = 6, 80


def detect_plants(predictor: Predictor) -> Detection:
    """Grains and stalks from one close look at the plants, and discs from the survey too."""
    views = survey(predictor)
    wide = views[0]
    foreground = _on_stalks(predictor, wide)
    if len(foreground.width) < _FEWEST_TRACES and wide.scale < 0.75 * _FINEST_SURVEY:
        views.append(wide := predictor.predict(_FINEST_SURVEY))
        foreground = _on_stalks(predictor, wide)
    if len(foreground.width) < _FEWEST_TRACES:
        return Detection(_discs(views), (wide.scale,), wide.stalks)

    # From afar, grains run together and seem larger, so a few are first seen from near.
    width = float(np.median(foreground.width))
    scale = min(WORKING_WIDTH_PX / width, _FINEST_LOOK)
    scale = _working_scale(predictor.predict(scale, _sample(foreground.centre)))
    plants = _regions_of_interest(predictor, wide, width)
    main = predictor.predict(scale, plants)
    if abs(np.log(_working_scale(main) / scale)) > 0.25:
        main = predictor.predict(_working_scale(main), plants)
    grains = _grains(main.outlines, predictor.tuning.least_score)
    return Detection(Outlines.join([grains, _discs([*views, main])]), (main.scale,), main.stalks)


def _on_stalks(predictor: Predictor, view: Prediction) -> ForegroundCells:
    """The sure foreground that lie next to a stalk."""
    stalks, foreground = _stalks(view), view.foreground
    near = cv2.dilate(stalks, np.ones((_REACH, _REACH), np.uint8))
    x, y = (foreground.centre / predictor.pyramid.size * stalks.shape[::-1]).astype(int).T
    kept = (near[y, x] > 0) & (foreground.chance > 0.5)
    return foreground[kept]


def _sample(points: np.ndarray) -> np.ndarray:
    """A patch of the points, half way out from their middle."""
    outward = np.hypot(*(points - np.median(points, axis=0)).T).argsort()
    offsets = points - points[outward[len(points) // 2]]
    return points[np.hypot(*offsets.T).argsort()[:_PROBED_TRACES]]


def _typical(seen: Outlines) -> np.ndarray | None:
    """The width and length of a sure grain. Small ones weigh less, since dust may be plenty."""
    sure = seen[(seen.score > 0.4) & (seen.kind != Kind.DISC)].ellipses
    if len(sure.area) < 3:
        return None
    weights = np.column_stack([sure.length] * 2)
    return np.quantile(sure.axes, 0.5, axis=0, weights=weights, method="inverted_cdf")


def _working_scale(view: Prediction) -> float:
    typical = _typical(view.outlines)
    return view.scale if typical is None else min(WORKING_LENGTH_PX / typical[1], _FINEST_LOOK)


def _grains(seen: Outlines, least_score: float) -> Outlines:
    """The smaller than usual a grain is, the more it has to score: it may be part of one."""
    typical = _typical(seen)
    if typical is None:
        return seen[:0]
    relative = seen.ellipses.axes / typical
    prior = np.minimum(relative / (0.8, 0.9), 1).prod(axis=1) ** 2
    likely = seen.score * prior * (1 - least_score) >= least_score * (1 - seen.score)
    return seen[likely & (relative[:, 0] < 2.2) & (seen.kind != Kind.DISC)]


def _regions_of_interest(predictor: Predictor, view: Prediction, width: float) -> np.ndarray:
    """(N, 2) points on all that holds both stalks and grains, bare stems included."""
    stalks, foreground = _stalks(view), view.foreground
    to_photo = predictor.pyramid.size / stalks.shape[::-1]
    x, y = (
        (foreground.centre[np.abs(np.log(foreground.width / width)) < 1] / to_photo).astype(int).T
    )
    seen = stalks.copy()
    seen[y, x] = 1
    parts = cv2.connectedComponents(cv2.dilate(seen, np.ones((2 * _REACH,) * 2, np.uint8)))[1]
    plants = np.isin(parts, np.intersect1d(parts[y, x], parts[stalks > 0]))
    return (np.argwhere(plants & (seen > 0))[:, ::-1] + 0.5) * to_photo


def _stalks(view: Prediction) -> np.ndarray:
    assert view.stalks is not None
    return (view.stalks > _STALK).view(np.uint8)


def _discs(views: list[Prediction]) -> Outlines:
    seen = Outlines.join([view.outlines for view in views])
    discs = seen[(seen.kind == Kind.DISC) & (seen.score > 0.5)]
    return discs[non_max_suppression(discs, discs.score)]
