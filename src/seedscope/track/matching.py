"""The matching cascade: which detection continues which track."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from seedscope.track import kalman
from seedscope.track.detections import Detections, dissimilarity
from seedscope.track.motion import SEARCH_RADIUS_LENGTHS
from seedscope.track.tracks import Tracks

MAHALANOBIS_GATE = 13.8
"""Chi-squared with two degrees of freedom: one true pair in a thousand lies beyond."""
_CANDIDATES = 5
_RECENT_FRAMES = 3


def match(
    tracks: Tracks, rows: np.ndarray, detections: Detections, tree: KDTree
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of track and detection, as two arrays of rows, among these `rows` of the tracks."""
    track, detection = nearest_pairs(tracks.centre[rows], tree)
    track = rows[track]
    offset = detections.centre[detection] - tracks.centre[track]
    spread = tracks.covariance[track, :2, :2] + detections.noise[detection]
    distance, determinant = kalman.mahalanobis(offset, spread)
    trust = np.minimum(tracks.most_visible[track], detections.visible[detection]) ** 2
    mismatch = trust * dissimilarity(tracks.appearance[track], detections.appearance[detection])
    # A vague track is near everything in Mahalanobis terms, and the determinant charges for that.
    cost = distance + np.log(determinant / tracks.width[track] ** 4) + mismatch
    penalty = 2 * ~tracks.confirmed + 2 * (tracks.unseen > 0) + 5 * tracks.hypothetical
    cost += penalty[track]
    cost += mismatch * (tracks.hits[track] == 1) / 2
    reach = tracks.shape[track] + detections.shape[detection]
    apart = kalman.mahalanobis(offset, reach @ reach)[0]  # The ellipses touch at about 1.

    gated = distance < MAHALANOBIS_GATE
    recent = tracks.unseen[track] <= _RECENT_FRAMES
    levels = (
        (gated & recent, cost, 14.0),
        (gated & ~recent, cost, 14.0),
        ((apart < 0.45) & tracks.confirmed[track], 10 * apart + mismatch, 20.0),
    )
    owner = np.full(len(detections), -1)
    free = np.ones(len(tracks), bool)
    for allowed, level_cost, limit in levels:
        pairs = np.flatnonzero(allowed & free[track] & (owner[detection] < 0))
        pairs = pairs[assign(track[pairs], detection[pairs], level_cost[pairs] - limit)]
        owner[detection[pairs]] = track[pairs]
        free[track[pairs]] = False
    found = np.flatnonzero(owner >= 0)
    return owner[found], found


def pair_single_hits(
    tracks: Tracks, detections: Detections, new: np.ndarray, frames: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a track that was seen just once and a `new` detection some way from it."""
    rows = np.flatnonzero((tracks.hits == 1) & (tracks.unseen == 1))
    track, detection = nearest_pairs(tracks.centre[rows], KDTree(detections.centre[new]))
    track, detection = rows[track], new[detection]
    distance = np.hypot(*(detections.centre[detection] - tracks.centre[track]).T)
    reach = SEARCH_RADIUS_LENGTHS * tracks.length[track] * max(frames, 1)
    mismatch = dissimilarity(tracks.appearance[track], detections.appearance[detection])
    pairs = assign(track, detection, (distance / reach) ** 2 + mismatch / 25 - 1)
    return track[pairs], detection[pairs]


def may_be_fragments(young: Tracks, tracks: Tracks) -> np.ndarray:
    """Mask of the young tracks that lie on a confirmed one, or are small and close against it.

    Where two seeds cross, each end of the lower one may pass for a seed.
    """
    known = np.flatnonzero(tracks.confirmed & (tracks.unseen <= _RECENT_FRAMES))
    part, whole = nearest_pairs(young.centre, KDTree(tracks.centre[known]))
    whole = known[whole]
    shape, offset = tracks.shape[whole], young.centre[part] - tracks.centre[whole]
    radii = np.sqrt(kalman.mahalanobis(offset, shape @ shape)[0])
    small = young.length[part] < 0.8 * tracks.length[whole]
    return np.bincount(part, radii < np.where(small, 2.0, 1.2), len(young)) > 0


def nearest_pairs(points: np.ndarray, others: KDTree) -> tuple[np.ndarray, np.ndarray]:
    """Each of the points with its few nearest others, as two arrays of rows."""
    count = min(_CANDIDATES, others.n)
    rows = np.repeat(np.arange(len(points)), count)
    return rows, others.query(points, count)[1].ravel() if len(rows) else rows


def assign(left: np.ndarray, right: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Which of these candidate pairs give the least total cost, using no end twice.

    To stay unpaired costs nothing, so only pairs of negative cost are taken.
    """
    pairs = np.flatnonzero(cost < 0)
    left, right = left[pairs], right[pairs]
    # Most pairs have no rival, which keeps the Hungarian method's matrix small.
    alone = (np.bincount(left)[left] == 1) & (np.bincount(right)[right] == 1)
    if alone.all():
        return pairs
    rivals = pairs[~alone]
    row = np.unique(left[~alone], return_inverse=True)[1]
    column = np.unique(right[~alone], return_inverse=True)[1]
    pair_at = np.full((row.max() + 1, column.max() + 1), -1)
    pair_at[row, column] = rivals
    chosen = pair_at[linear_sum_assignment(np.where(pair_at < 0, 0, cost[pair_at]))]
    return np.concatenate([pairs[alone], chosen[chosen >= 0]])
