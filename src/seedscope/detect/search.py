"""Finding the scales at which a photo's seeds are the size that the network sees best."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.decoding import centres_inside
from seedscope.detect.head import STRIDE
from seedscope.detect.prediction import ForegroundCells, Prediction, Predictor
from seedscope.detect.silhouettes import Silhouettes
from seedscope.detect.tuning import Tuning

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
_COARSEST_PX = 42
"""The long side of the last survey, in which a seed that fills the frame is small enough."""
_KIND_VOTES = (1, 0.5, 0.5, 0.05)
"""How much each Kind has to say in the scale. A disc may be a round seed, if there is no other."""
_MOST_LOOKS = 4


def survey(predictor: Predictor) -> list[Prediction]:
    """Cheap views of the whole photo, the finest first."""
    longest = int(predictor.pyramid.size.max())
    views = [predictor.predict(min(max(_SURVEY_PX / longest, 0.14), 1.5))]
    while (side := views[-1].scale * longest) > 1.5 * _COARSEST_PX:
        if predictor.stalks and side <= 200:
            break
        views.append(predictor.predict_whole(max(side / 4, _COARSEST_PX) / longest))
    return views


def search(predictor: Predictor, silhouettes: Silhouettes | None = None) -> list[Prediction]:
    """The views that between them show every object well. The main one comes first."""
    views = survey(predictor)
    views = [_without_coats(view, views) for view in views]
    if silhouettes:
        _look_at_silhouettes(predictor, views, silhouettes)
    main = _look_closer(predictor, views)
    # Only the finest of seeds escape the survey, so only a bare photo is searched again.
    if views[0].scale < 0.3 and (
        main is None or (len(_seeds(main)) < 3 and main.scale > views[0].scale)
    ):
        views.append(predictor.predict(0.4))
        main = _look_closer(predictor, views) or main
    main = main or views[0]
    for _ in range(_MOST_LOOKS):
        if not _look_at_other_sizes(predictor, views, main):
            break
    return [main, *(view for view in views if view is not main)]


def working_scale(views: list[Prediction], outlines: Outlines) -> float:
    """The scale of the main view or, if its finds were only a coat's pattern, a better one."""
    width = float(np.median(outlines.ellipses.width)) if len(outlines) else 0
    return views[0].scale if width * views[0].scale < 64 else WORKING_WIDTH_PX / width


def _without_coats(view: Prediction, views: list[Prediction]) -> Prediction:
    """The view without its few small finds on what a coarser one takes for one large seed.

    They are the pattern of its coat, and would draw the search ever closer. Many finds could be
    seeds in a dish, and are left for `merge` to judge after a closer look.
    """
    coarser = Outlines.join([other.outlines for other in views if other.scale < view.scale])
    large = coarser[(coarser.score > 0.75) & (coarser.kind != Kind.DISC)].ellipses
    outlines, cells = view.outlines, view.foreground
    for row in np.flatnonzero(large.width * view.scale > 64):
        inverse, small = np.linalg.inv(large.shape[row]), large.width[row] / 3

        on_it = np.hypot(*((cells.centre - large.centre[row]) @ inverse).T) < 1.1
        specks = on_it & (cells.width < small)
        if 2 * specks.sum() < on_it.sum():
            spots = np.hypot(*((outlines.ellipses.centre - large.centre[row]) @ inverse).T) < 1.1
            spots &= (outlines.ellipses.width < small) & (outlines.score < 0.75)
            outlines, cells = outlines[~spots], cells[~specks]
    return replace(view, outlines=outlines, foreground=cells)


def _look_at_silhouettes(
    predictor: Predictor, views: list[Prediction], silhouettes: Silhouettes
) -> None:
    """Add a view for the usual silhouette as one seed, if it is cheap and no other suits it."""
    ellipses = silhouettes.outlines.ellipses
    width = float(np.median(ellipses.width))
    coarsest, finest = views[-1].scale, views[0].scale
    # A few large seeds are worth a second opinion.
    for wanted_px in (WORKING_WIDTH_PX, 30)[: 1 + (len(ellipses.width) < 8)]:
        scale = wanted_px / width
        if coarsest < scale < finest and not any(0.75 < v.scale / scale < 1.5 for v in views):
            views.append(predictor.predict_whole(scale))


def _look_closer(predictor: Predictor, views: list[Prediction]) -> Prediction | None:
    """Add the view that suits the commonest size of seed, and return it."""
    width = _commonest_width(views, predictor.tuning)
    if width is None:
        return None
    # A view that is already paid for may be further from the ideal.
    for too_coarse, too_fine in ((0.15, 0.15), (0.3, 0.9), (0.4, 0.9)):
        wanted = _working_width(views, width, predictor.pyramid.size.max())
        scale = wanted / max(width, _SMALLEST_SEED_PX)
        view = min(views, key=lambda view: abs(np.log(view.scale / scale)))
        if -too_coarse < np.log(view.scale / scale) < too_fine:
            break
        view = _predict(predictor, scale, _regions_of_interest(views, width))
        views.append(view)
        width = _commonest_width([view], predictor.tuning) or width
    if _has_unclear_seams(view, width):
        scale = _TOUCHING_PX / max(width, _SMALLEST_SEED_PX)
        views.append(view := _predict(predictor, scale, _regions_of_interest(views, width)))
    # At one scale, even rows of round seeds can pass for the holes of a sieve.
    rivals = [other for other in views if 8.5 < other.scale * width < 48]
    best = max(rivals, key=lambda other: _evidence(other, width), default=view)
    return best if _evidence(best, width) > 1.5 * _evidence(view, width) else view


def _has_unclear_seams(view: Prediction, width: float) -> bool:
    """Whether many seeds score low in a view that leaves room for a closer, affordable one."""
    zoom = _TOUCHING_PX / (view.scale * max(width, _SMALLEST_SEED_PX))
    affordable = len(view.foreground.width) * (zoom * STRIDE) ** 2 < _AFFORDABLE_PX
    outlines = view.outlines
    score = outlines.score[np.abs(np.log(outlines.ellipses.width / width)) < 0.7]
    return zoom > 1.15 and affordable and (score < 0.7).sum() > max(0.05 * len(score), 4)


def _evidence(view: Prediction, width: float) -> float:
    """How much of seeds of about this width a view shows."""
    outlines = view.outlines
    return float(outlines.score[np.abs(np.log(outlines.ellipses.width / width)) < 0.5].sum())


def _predict(predictor: Predictor, scale: float, near: np.ndarray | None) -> Prediction:
    """A small picture is seen whole, since that is cheap and keeps large seeds' surroundings."""
    if near is None or scale * predictor.pyramid.size.max() < _SURVEY_PX / 2:
        return predictor.predict_whole(scale)
    return predictor.predict(scale, near)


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


def _commonest_width(views: list[Prediction], tuning: Tuning) -> float | None:
    """The width of the seeds that make up most of the sample, by area and by number."""
    widths, weights = [], []
    for view in views:
        seeds, foreground = view.outlines[view.outlines.score > 0.5], view.foreground
        outlined = seeds.ellipses.width * view.scale < 48
        specks = (foreground.width * view.scale < _SPECK_PX) & (foreground.chance > 0.6)
        seen = np.concatenate([seeds.ellipses.width[outlined], foreground.width[specks]])
        widths.append(seen * tuning.true_share(seen * view.scale))
        weights += [
            (seeds.score**2 * seeds.ellipses.width * (seeds.kinds @ _KIND_VOTES))[outlined],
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
    width, usual = glimpsed.ellipses.width, _commonest_width([main], predictor.tuning) or 1.0
    in_view = np.log(width[:, None] * [view.scale for view in views])
    missed = ~((in_view > sharp[0]) & (in_view < sharp[1])).any(axis=1)
    missed &= np.abs(np.log(width / usual)) > 0.35
    missed &= (width > _SMALLEST_SEED_PX) & (width * main.scale > WORKING_WIDTH_PX / 8)
    if not missed.any():
        return False
    chosen = np.quantile(width[missed], 0.5, method="lower")
    alike = missed & (np.abs(np.log(width / chosen)) < 0.5)
    scale = WORKING_WIDTH_PX * 1.2 / chosen
    near = [glimpsed.ellipses.centre[alike]]
    if alike.sum() >= 3 and chosen * main.scale < _SPECK_PX:  # a small species, partly unseen
        near += [_like(view.foreground, chosen, 1.8) for view in views]
    views.append(_predict(predictor, scale, np.concatenate(near) if scale > main.scale else None))
    return True
