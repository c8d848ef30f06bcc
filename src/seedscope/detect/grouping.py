"""One seed or several? The question is put for each silhouette that holds several outlines.

The parts of a two-tone, curved, tufted or pitted seed can each pass for a seed. A small logistic
model weighs the silhouette's shape, what the network makes of it from afar, and how it and its
parts compare with the rest of the photo. `train/tuning.py` fits it on simulated photos.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.appearance import Appearance, distance
from seedscope.detect.decoding import sigmoid
from seedscope.detect.doubts import Doubt, Reason
from seedscope.detect.prediction import Prediction
from seedscope.detect.silhouettes import Silhouettes

_UNSURE = (0.25, 0.7)
"""Between these chances of being one seed, the place is marked."""
_GROUPED_SCORE = 0.8
_NARROWEST_PX = 7
"""An outline that is narrower in its view is too rough to stand for a silhouette."""
_LEAST_WHOLE_SCORE = 0.5
_STRAY_SHARE = 0.2
"""Of a silhouette's area. A larger part may be one half of a two-tone seed."""
_LEAST_CONFIRMED_SCORE = 0.22
_CONFIRMED_SCORE = 0.7


@dataclass(frozen=True, eq=False)
class Groups:
    """The silhouettes that hold several outlines."""

    rows: np.ndarray
    """(G,) in the silhouettes."""
    parts: list[np.ndarray]
    """For each, the rows of its outlines."""
    wholes: Outlines
    """(G,) its outline, if it is one seed."""
    features: np.ndarray
    """(G, features). Model files hold a weight for each column, so these must stay as they are."""


def regroup(
    groups: Groups, outlines: Outlines, silhouettes: Silhouettes, weights: tuple[float, ...]
) -> tuple[Outlines, list[Doubt]]:
    """The outlines with one for each group that is one seed, and the groups that are in doubt."""
    chance = sigmoid(groups.features @ weights)
    keep = np.ones(len(outlines), bool)
    doubts = []
    for row, parts, its_chance in zip(groups.rows, groups.parts, chance, strict=True):
        keep[parts] = its_chance <= 0.5
        if _UNSURE[0] < its_chance < _UNSURE[1]:
            reason = Reason.CLUMP if its_chance > 0.5 else Reason.SPLIT
            doubts.append(Doubt(silhouettes.outlines.points[row], len(parts) - 1, reason))
    return Outlines.join([outlines[keep], groups.wholes[chance > 0.5]]), doubts


def find_groups(
    pixels: np.ndarray, outlines: Outlines, silhouettes: Silhouettes, views: list[Prediction]
) -> Groups | None:
    """None if no silhouette holds more than one outline."""
    shapes = silhouettes.outlines
    holder = silhouettes.at(outlines.ellipses.centre)
    counts = np.bincount(holder + 1, minlength=len(shapes) + 1)[1:]
    rows = np.flatnonzero(counts > 1)
    if not len(rows):
        return None
    appearance = Appearance.of(pixels, outlines)
    # A small seed may be too small for a silhouette of its own, and is as much alone.
    alone = (np.append(counts, 1)[holder] == 1) & (outlines.score > 0.6)
    like_lone = appearance.usual(alone) if alone.any() else np.zeros(len(outlines))
    # A small seed that is like others which lie alone is no part of its large neighbour.
    stray = (like_lone > 0.15) & (outlines.score > 0.7)
    stray &= outlines.ellipses.area < _STRAY_SHARE * shapes.ellipses.area[holder]
    rows = np.setdiff1d(rows, holder[stray & (outlines.ellipses.width > _NARROWEST_PX)])
    if not len(rows):
        return None
    log_area = np.log(shapes.ellipses.area)
    alike = np.abs(log_area[rows, None] - log_area) < 0.3
    alike &= np.abs(np.log(shapes.ellipses.length[rows, None] / shapes.ellipses.length)) < 0.2
    seen = _every_outline(views)
    seen_in = silhouettes.at(seen.ellipses.centre)

    parts, wholes, features = [], [], []
    for row, twins in zip(rows.tolist(), alike, strict=True):
        own = np.flatnonzero(holder == row)
        areas, scores = outlines.ellipses.area[own], outlines.score[own]
        second, first = own[np.argsort(areas * scores)[-2:]]
        unlike_colour = float(distance(appearance.colour[first], appearance.colour[second])) / 60
        whole, whole_score = _as_one(shapes[[row]], seen[seen_in == row])
        if whole_score < _LEAST_WHOLE_SCORE:
            # A ragged silhouette of two colours is a seed and its tuft. Any other is all seed.
            tufted = silhouettes.solidity[row] < 0.88 and unlike_colour > 0.4
            whole = outlines[[own[scores.argmax()]]] if tufted else shapes[[row]]
        parts.append(own)
        wholes.append(whole.points[0])
        features.append(
            [
                1,
                whole_score,
                np.clip(silhouettes.solidity[row] - 0.9, -0.2, 0.1) * 10,
                *np.minimum(silhouettes.notches[row], 0.3) * 5,
                min(np.log(len(own) / 2), 3),
                outlines.score[first] ** 4,
                outlines.score[second] ** 4,
                np.median(scores),
                outlines.visible[own].mean(),
                min(appearance.size[first] - appearance.size[second], 1),
                min(abs(appearance.stretch[first] - appearance.stretch[second]), 1),
                min(appearance.stretch[first], appearance.stretch[second], 1.5),
                min(unlike_colour, 1.5),
                min(areas.sum() / shapes.ellipses.area[row], 1.5),
                np.sort(like_lone[own])[-2],
                min((twins & (counts == 1)).sum(), 3) / 3,
                (twins.sum() - 1) / max(len(shapes) - 1, 3),
                np.log1p(alone.sum()) / 3,
                min(np.log(np.median(outlines.ellipses.width[own]) / 14), 0),
            ]
        )
    score = np.full(len(rows), _GROUPED_SCORE, np.float32)
    return Groups(rows, parts, replace(Outlines.certain(wholes), score=score), np.array(features))


def confirmed(outlines: Outlines, silhouettes: Silhouettes, views: list[Prediction]) -> Outlines:
    """The outlines, with a fair score for each weak find that fills a silhouette of usual size."""
    area, holder = silhouettes.outlines.ellipses.area, silhouettes.at(outlines.ellipses.centre)
    usual = np.quantile(area, 0.5, weights=area, method="inverted_cdf")
    doubted = np.abs(np.log(area / usual)) < np.log(2)
    doubted[holder[(holder >= 0) & (outlines.score > _CONFIRMED_SCORE)]] = False
    doubted &= np.bincount(holder + 1, minlength=len(area) + 1)[1:] < 2
    if not doubted.any():
        return outlines
    seen, wholes = _every_outline(views), []
    seen_in = silhouettes.at(seen.ellipses.centre)
    for row in np.flatnonzero(doubted).tolist():
        whole, merit = _as_one(silhouettes.outlines[[row]], seen[seen_in == row])
        doubted[row] = merit > _LEAST_CONFIRMED_SCORE
        if doubted[row]:
            wholes.append(replace(whole, score=np.full(1, _CONFIRMED_SCORE, np.float32)))
    return Outlines.join([outlines[~np.append(doubted, False)[holder]], *wholes])


def _every_outline(views: list[Prediction]) -> Outlines:
    return Outlines.join(
        [
            part[part.ellipses.width * view.scale > _NARROWEST_PX]
            for view in views
            for part in (view.outlines, view.weak)
        ]
    )


def _as_one(silhouette: Outlines, seen: Outlines) -> tuple[Outlines, float]:
    """The outline, from any view, that is most nearly the whole silhouette, and its merit."""
    if not len(seen):
        return silhouette, 0.0
    share = seen.ellipses.area / silhouette.ellipses.area[0]
    merit = seen.score * np.interp(share, (0.3, 0.8, 1.25, 1.7), (0, 1, 1, 0))
    merit *= np.where(seen.kind == Kind.DISC, 0.5, 1)
    return seen[[int(merit.argmax())]], float(merit.max())
