"""Finding the scales at which a photo's seeds are the size that the network sees best."""

from __future__ import annotations

import numpy as np

from seedscope.detect.views import Traces, View, Viewer
from seedscope.outlines import Kind, Outlines

WORKING_WIDTH_PX = 13.0
"""How wide a typical seed is made."""
SHARP_PX = (8.5, 36.0)
"""Objects of these widths in a view need no other."""

_SURVEY_PX = 640
_SMALLEST_SEED_PX = 6.0
_MOST_LOOKS = 4


def survey(viewer: Viewer) -> list[View]:
    """Cheap views of the whole photo, the finest first."""
    longest = int(viewer.pyramid.size.max())
    views = [viewer.look(min(max(_SURVEY_PX / longest, 0.14), 1.5))]
    while views[-1].scale * longest > 200:
        views.append(viewer.look(views[-1].scale / 4))
    return views


def search(viewer: Viewer) -> list[View]:
    """The views that between them show every object well. The main one comes first."""
    views = survey(viewer)
    main = _look_closer(viewer, views)
    # Only the finest of seeds escape the survey, so only a bare photo is searched again.
    if views[0].scale < 0.3 and (main is None or len(_seeds(main)) < 3):
        views.append(viewer.look(0.4))
        main = _look_closer(viewer, views) or main
    main = main or views[0]
    for _ in range(_MOST_LOOKS):
        if not _look_at_other_sizes(viewer, views, main):
            break
    return [main, *(view for view in views if view is not main)]


def _look_closer(viewer: Viewer, views: list[View]) -> View | None:
    """Add the view that suits the commonest size of seed, and return it."""
    width = _commonest_width(views)
    if width is None:
        return None
    for _ in range(3):
        scale = WORKING_WIDTH_PX / max(width, _SMALLEST_SEED_PX)
        view = min(views, key=lambda view: abs(np.log(view.scale / scale)))
        if abs(np.log(view.scale / scale)) < 0.15:
            break
        views.append(view := viewer.look(scale, _whereabouts(views, width)))
        seen = _commonest_width([view])
        if seen is None or abs(np.log(seen / width)) < 0.3:
            break
        width = seen
    return view


def _commonest_width(views: list[View]) -> float | None:
    """The width of the seeds that make up most of the sample, by area and by number."""
    widths, weights = [], []
    for view in views:
        seeds, traces = _seeds(view), view.traces
        outlined = seeds.ellipses.width * view.scale < 48
        specks = (traces.width * view.scale < 4.5) & (traces.chance > 0.6)
        widths += [seeds.ellipses.width[outlined], traces.width[specks]]
        weights += [(seeds.score**2 * seeds.ellipses.width)[outlined], 0.25 * traces.width[specks]]
    size, weight = np.log(np.concatenate(widths)), np.concatenate(weights)
    if not len(size):
        return None
    trials = np.arange(size.min(), size.max() + 0.1, 0.1)
    mode = trials[np.argmax([weight @ (np.abs(size - trial) < 0.35) for trial in trials])]
    near = np.abs(size - mode) < 0.5
    return float(np.exp(np.average(size[near], weights=weight[near])))


def _seeds(view: View) -> Outlines:
    outlines = view.outlines
    return outlines[(outlines.score > 0.5) & (outlines.kinds[:, Kind.DISC] < 0.5)]


def _whereabouts(views: list[View], width: float) -> np.ndarray | None:
    """Wherever seeds of about this width may lie; None where no view would have shown them."""
    if max(view.scale for view in views) * width < 2.5:
        return None
    fine = [view.traces for view in views if view.scale * width > 2.5]
    return np.concatenate([_like(traces, width) for traces in fine])


def _like(traces: Traces, width: float) -> np.ndarray:
    return traces.centre[(traces.width > width / 2.5) & (traces.width < width * 4)]


def _look_at_other_sizes(viewer: Viewer, views: list[View], main: View) -> bool:
    """Add a view for objects that were glimpsed but never seen well. False if there are none."""
    sharp = np.log(SHARP_PX)
    glimpsed = Outlines.join([view.outlines[view.outlines.score > 0.5] for view in views])
    width = glimpsed.ellipses.width
    in_view = np.log(width[:, None] * [view.scale for view in views])
    missed = ~((in_view > sharp[0]) & (in_view < sharp[1])).any(axis=1)
    missed &= (width > _SMALLEST_SEED_PX) & (width * main.scale > WORKING_WIDTH_PX / 8)
    if not missed.any():
        return False
    chosen = np.quantile(width[missed], 0.5, method="lower")
    alike = missed & (np.abs(np.log(width / chosen)) < 0.5)
    scale = WORKING_WIDTH_PX * 1.1 / chosen
    views.append(
        viewer.look(scale, glimpsed.ellipses.centre[alike] if scale > main.scale else None)
    )
    return True
