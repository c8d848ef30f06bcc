"""The seeds that are least like the rest of their photo, with a small picture of each."""

from __future__ import annotations

import base64
from typing import Any, TypeAlias

import cv2
import numpy as np

from seedscope.core.flags import measurable
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Table
from seedscope.measure.traits import size
from seedscope.results.overlay import encode

Stray: TypeAlias = dict[str, Any]
"""Plain JSON: `seed`, `x_px`, `y_px`, `picture` (base64 JPEG), `features`, and `oddness` with its
`reason`. The last two are missing where a photo has too few seeds to compare."""

MIN_PEERS = 8
FOREIGN = "taken for foreign matter"
_FEATURES = (
    # The least spread that counts, and the words for less and for more.
    (0.03, "shorter", "longer"),
    (0.03, "narrower", "wider"),
    (0.02, "less round", "rounder"),
    (0.01, "more ragged", "smoother"),
    (2.0, "darker", "lighter"),
    (1.0, "greener", "redder"),
    (1.5, "less yellow", "yellower"),
)
_OF_OUTLINE = 4
"""So many of the features come first, and need the whole outline."""
_ALWAYS_KEPT, _MOST_KEPT, _MOST_FOREIGN = 6, 24, 3
_NOTABLE = 6.0
"""The oddness from which a photo keeps more than its usual few."""
_TYPICAL_SHARE = 0.9
_PICTURE_PX, _VIEW_IN_LENGTHS = 96, 1.5


def find_strays(
    pixels: np.ndarray, table: Table, outlines: Outlines, foreign: Outlines | None = None
) -> tuple[Stray, ...]:
    """`outlines` are those of the table's rows. `foreign` matter has no row, but may be a seed."""
    if not len(outlines):
        return ()
    features, usual_px = _features(table), float(np.median(outlines.ellipses.length))
    found: dict[int, Stray] = {row: {} for row in range(len(outlines))}
    if len(outlines) >= MIN_PEERS:
        scores, reasons = oddness(features)
        kept = np.clip((scores >= _NOTABLE).sum(), _ALWAYS_KEPT, _MOST_KEPT)
        rows = np.argsort(-scores, kind="stable")[:kept].tolist()
        found = {row: {"oddness": float(scores[row]), "reason": reasons[row]} for row in rows}
    strays = [
        {"seed": int(table["seed"][row]), "features": features[row].tolist(), **facts}
        | _picture(pixels, outlines, row, usual_px)
        for row, facts in found.items()
    ]
    if foreign:
        likeness = foreign.kinds[:, Kind.SEED] * foreign.score
        for row in np.argsort(-likeness, kind="stable")[:_MOST_FOREIGN].tolist():
            facts = {"seed": 0, "oddness": float(likeness[row]), "reason": FOREIGN}
            strays.append(facts | _picture(pixels, foreign, row, usual_px))
    return tuple(strays)


def oddness(features: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """For (N, features): the Mahalanobis distances from the typical seeds, and the main reasons.

    The spread is that of the most typical nine in ten, so that strays do not hide themselves.
    """
    least = np.array([spread for spread, _, _ in _FEATURES])
    known = np.where(np.isnan(features).all(axis=0), 0, features)
    off = known - np.nanmedian(known, axis=0)
    off = np.nan_to_num(off / np.hypot(1.48 * np.nanmedian(np.abs(off), axis=0), least))
    distances = np.linalg.norm(off, axis=1)
    typical = off[distances <= np.quantile(distances, _TYPICAL_SHARE)]
    # A few seeds show no correlations, so the estimate leans towards having none.
    prior = 0.2 * len(typical) + 2 * len(least)
    covariance = (typical.T @ typical + prior * np.eye(len(least))) / (len(typical) + prior)
    scores = np.sqrt(((off @ np.linalg.inv(covariance)) * off).sum(axis=1))
    main = np.abs(off).argmax(axis=1).tolist()
    more = (off[np.arange(len(off)), main] > 0).tolist()
    words = [pair for _, *pair in _FEATURES]
    return scores, [words[at][is_more] for at, is_more in zip(main, more, strict=True)]


def _features(table: Table) -> np.ndarray:
    sizes = [np.log(size(table, name)) for name in ("length", "width")]
    others = [table[name] for name in ("roundness", "solidity", "lab_l", "lab_a", "lab_b")]
    features = np.stack([*sizes, *others], axis=1).astype(float)
    features[~measurable(table), :_OF_OUTLINE] = np.nan
    return features


def _picture(pixels: np.ndarray, outlines: Outlines, row: int, usual_px: float) -> Stray:
    """Seeds up to the usual length are shown at one scale, so that a small one looks small."""
    centre, length = outlines.ellipses.centre[row], outlines.ellipses.length[row]
    side = int(min(_VIEW_IN_LENGTHS * max(length, usual_px) + 1, *pixels.shape[:2]))
    left, top = np.clip(centre - side / 2, 0, np.subtract(pixels.shape[1::-1], side)).astype(int)
    step = side // (2 * _PICTURE_PX) + 1
    part = np.ascontiguousarray(pixels[top : top + side : step, left : left + side : step])
    small = cv2.resize(part, (_PICTURE_PX, _PICTURE_PX))
    x, y = centre.tolist()
    return {"x_px": x, "y_px": y, "picture": base64.b64encode(encode(small)).decode()}
