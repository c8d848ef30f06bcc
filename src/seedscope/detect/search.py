"""Finding the scales at which a photo's seeds are the size that the network sees best."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.decoding import centres_inside
from seedscope.detect.head import STRIDE
from seedscope.detect.prediction import ForegroundCells, Prediction, Predictor

WORKING_WIDTH_PX = 13.0
"""How wide a typical seed is made."""
SHARP_PX = (9.0, 26.0)
"""Objects of these widths in a view need no other."""

_APART_PX, _TOUCHING_PX = 10.5, 17.0
_LONGEST_PX = 54.0
_AFFORDABLE_PX = 0.5e6
"""A sample that would cover more than this is not enlarged beyond the usual width."""
_SURVEY_PX = 640
_SMALLEST_SEED_PX = 6.0
_SPECK_PX = 6.0
_TRUE_SHARE = ((5.3, 6.3, 7.4, 9.0), (0.72, 0.84, 0.93, 1.0))
"""The network reads narrow objects too wide: widths in a view, and how much of each is true."""
_MOST_LOOKS = 4


def survey(predictor: Predictor) -> list[Prediction]:
    """Cheap views of the whole photo, the finest first."""
    longest = int(predictor.pyramid.size.max())
    views = [predictor.predict(min(max(_SURVEY_PX / longest, 0.14), 1.5))]
    while views[-1].scale * longest > 200:
        views.append(predictor.predict(views[-1].scale / 4))
    return views


def search(predictor: Predictor) -> list[Prediction]:
    """The views that between them show every object well. The main one comes first."""
    views = survey(predictor)
    main = _look_closer(predictor, views)
    # Only the finest of seeds escape the survey, so only a bare photo is searched again.
    if views[0].scale < 0.3 and (main is None or len(_seeds(main)) < 3):
        views.append(predictor.predict(0.4))
        main = _look_closer(predictor, views) or main
    main = main or views[0]
    for _ in range(_MOST_LOOKS):
        if not _look_at_other_sizes(predictor, views, main):
            break
    return [main, *(view for view in views if view is not main)]


def _look_closer(predictor: Predictor, views: list[Prediction]) -> Prediction | None:
    """Add the view that suits the commonest size of seed, and return it."""
    width = _commonest_width(views)
    if width is None:
        return None
    # A view that is already paid for may be further from the ideal.
    for too_coarse, too_fine in ((0.15, 0.15), (0.3, 0.9), (0.4, 0.9)):
        wanted = _working_width(views, width, predictor.pyramid.size.max())
        scale = wanted / max(width, _SMALLEST_SEED_PX)
        view = min(views, key=lambda view: abs(np.log(view.scale / scale)))
        if -too_coarse < np.log(view.scale / scale) < too_fine:
            break
        views.append(view := predictor.predict(scale, _regions_of_interest(views, width)))
        width = _commonest_width([view]) or width
    return view


def _working_width(views: list[Prediction], width: float, size_px: int) -> float:
    """Seeds that lie apart need few pixels. Those that touch need more, to show the seams."""
    view = min(views, key=lambda view: abs(np.log(view.scale * width / _TOUCHING_PX)))
    ellipses = _seeds(view).ellipses
    if view.scale * width < 3.2 or len(ellipses.area) < 3:
        return WORKING_WIDTH_PX
    touching = len(np.unique(np.concatenate(centres_inside(ellipses, 2.1)[:2])))
    wanted = float(
        np.interp(touching / len(ellipses.area), (0.15, 0.45), (_APART_PX, _TOUCHING_PX))
    )
    wanted = max(wanted, min(_SURVEY_PX * width / size_px * 0.8, _TOUCHING_PX))  # if it is cheap
    # In a mix, the narrower species needs nearly as many.
    wanted *= np.clip(0.8 * width / np.quantile(ellipses.width, 0.15), 1, 1.35)
    longest = _LONGEST_PX * width / np.median(ellipses.length)
    affordable = (
        np.sqrt(_AFFORDABLE_PX / (len(view.foreground.width) + 1)) * view.scale * width / STRIDE
    )
    return float(max(min(wanted, longest, max(affordable, WORKING_WIDTH_PX)), _APART_PX))


def _commonest_width(views: list[Prediction]) -> float | None:
    """The width of the seeds that make up most of the sample, by area and by number."""
    widths, weights = [], []
    for view in views:
        seeds, foreground = _seeds(view), view.foreground
        outlined = seeds.ellipses.width * view.scale < 48
        specks = (foreground.width * view.scale < _SPECK_PX) & (foreground.chance > 0.6)
        seen = np.concatenate([seeds.ellipses.width[outlined], foreground.width[specks]])
        widths.append(seen * np.interp(seen * view.scale, *_TRUE_SHARE))
        weights += [
            (seeds.score**2 * seeds.ellipses.width)[outlined],
            0.1 * foreground.width[specks],
        ]
    size, weight = np.log(np.concatenate(widths)), np.concatenate(weights)
    if not len(size):
        return None
    trials = np.arange(size.min(), size.max() + 0.1, 0.1)
    mode = trials[np.argmax([weight @ (np.abs(size - trial) < 0.35) for trial in trials])]
    near = np.abs(size - mode) < 0.5
    return float(np.exp(np.average(size[near], weights=weight[near])))


def _seeds(view: Prediction) -> Outlines:
    outlines = view.outlines
    return outlines[(outlines.score > 0.5) & (outlines.kinds[:, Kind.DISC] < 0.5)]


def _regions_of_interest(views: list[Prediction], width: float) -> np.ndarray | None:
    """Wherever seeds of about this width may lie; None where no view would have shown them."""
    if max(view.scale for view in views) * width < 2.5:
        return None
    fine = [view.foreground for view in views if view.scale * width > 2.5]
    return np.concatenate([_like(foreground, width, 4) for foreground in fine])


def _like(foreground: ForegroundCells, width: float, most_times: float) -> np.ndarray:
    return foreground.centre[
        (foreground.width > width / 2.5) & (foreground.width < width * most_times)
    ]


def _look_at_other_sizes(predictor: Predictor, views: list[Prediction], main: Prediction) -> bool:
    """Add a view for objects that were glimpsed but never seen well. False if there are none."""
    sharp = np.log(SHARP_PX)
    glimpsed = Outlines.join([view.outlines[view.outlines.score > 0.5] for view in views])
    width, usual = glimpsed.ellipses.width, _commonest_width([main]) or 1.0
    in_view = np.log(width[:, None] * [view.scale for view in views])
    missed = ~((in_view > sharp[0]) & (in_view < sharp[1])).any(axis=1)
    missed &= np.abs(np.log(width / usual)) > 0.35
    missed &= (width > _SMALLEST_SEED_PX) & (width * main.scale > WORKING_WIDTH_PX / 8)
    if not missed.any():
        return False
    chosen = np.quantile(width[missed], 0.5, method="lower")
    alike = missed & (np.abs(np.log(width / chosen)) < 0.5)
    scale = WORKING_WIDTH_PX * 1.1 / chosen
    near = [glimpsed.ellipses.centre[alike]]
    if alike.sum() >= 3 and chosen * main.scale < _SPECK_PX:  # a small species, partly unseen
        near += [_like(view.foreground, chosen, 1.8) for view in views]
    views.append(predictor.predict(scale, np.concatenate(near) if scale > main.scale else None))
    return True
