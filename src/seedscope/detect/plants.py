"""Finding the grains that hang on stalks. They are all of one size, and nothing else matters."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.detect.decoding import without_doubles
from seedscope.detect.detection import Detection
from seedscope.detect.search import WORKING_WIDTH_PX, survey
from seedscope.detect.views import View, Viewer
from seedscope.outlines import Kind, Outlines

LEAST_GRAIN_SCORE = 0.3
"""Lower than for loose seeds: what is not on a stalk is dropped later anyway."""

_STALK = 0.3 * 255
_REACH = 9
"""The side of the square of a stalk map's pixels in which a grain has its stalk."""
_FINEST_SURVEY = 0.4
_NARROWEST_PX = 6.0
_FEWEST_TRACES = 6


def detect_plants(viewer: Viewer, least_score: float) -> Detection:
    """Grains and stalks from one close look at the plants, and discs from any look."""
    views = survey(viewer)
    main = views[0]
    width = _grain_width(viewer, main)
    if width is None and main.scale < 0.75 * _FINEST_SURVEY:
        views.append(main := viewer.look(_FINEST_SURVEY))
        width = _grain_width(viewer, main)
    wide = main
    for tolerance in (0.1, 0.25, 0.25):
        if width is None:
            break
        scale = WORKING_WIDTH_PX / max(width, _NARROWEST_PX)
        if abs(np.log(scale / main.scale)) < tolerance:
            break
        views.append(main := viewer.look(scale, _whereabouts(viewer, wide, width)))
        width = _grain_width(viewer, main)
    seen = main.outlines
    relative = seen.ellipses.width / (width or np.inf)
    sized = (relative > 0.35) & (relative < 2.2)
    grains = seen[sized & (seen.score >= least_score) & (seen.kind != Kind.DISC)]
    return Detection(Outlines.join([grains, _discs(views)]), (main.scale,), main.stalks)


def _grain_width(viewer: Viewer, view: View) -> float | None:
    """The usual width of what lies next to a stalk."""
    stalks, traces = _stalks(view), view.traces
    near = cv2.dilate(stalks, np.ones((_REACH, _REACH), np.uint8))
    x, y = (traces.centre / viewer.pyramid.size * stalks.shape[::-1]).astype(int).T
    widths = traces.width[(near[y, x] > 0) & (traces.chance > 0.5)]
    return float(np.median(widths)) if len(widths) >= _FEWEST_TRACES else None


def _whereabouts(viewer: Viewer, view: View, width: float) -> np.ndarray:
    """(N, 2) points on all that holds both stalks and grains, bare stems included."""
    stalks, traces = _stalks(view), view.traces
    to_photo = viewer.pyramid.size / stalks.shape[::-1]
    x, y = (traces.centre[np.abs(np.log(traces.width / width)) < 1] / to_photo).astype(int).T
    seen = stalks.copy()
    seen[y, x] = 1
    parts = cv2.connectedComponents(cv2.dilate(seen, np.ones((2 * _REACH,) * 2, np.uint8)))[1]
    plants = np.isin(parts, np.intersect1d(parts[y, x], parts[stalks > 0]))
    return (np.argwhere(plants & (seen > 0))[:, ::-1] + 0.5) * to_photo


def _stalks(view: View) -> np.ndarray:
    assert view.stalks is not None
    return (view.stalks > _STALK).view(np.uint8)


def _discs(views: list[View]) -> Outlines:
    seen = Outlines.join([view.outlines for view in views])
    discs = seen[(seen.kind == Kind.DISC) & (seen.score > 0.5)]
    return discs[without_doubles(discs, discs.score)]
