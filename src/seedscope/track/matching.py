"""The matching cascade: which sighting continues which track."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from seedscope.track import kalman
from seedscope.track.motion import LONE_REACH_LENGTHS
from seedscope.track.sightings import Sightings, unlikeness
from seedscope.track.tracks import Tracks

MAHALANOBIS_GATE = 13.8
"""Chi-squared with two degrees of freedom: one true pair in a thousand lies beyond."""
_CANDIDATES = 5
_RECENT_FRAMES = 3


def match(
    tracks: Tracks, rows: np.ndarray, sightings: Sightings, nearby: KDTree
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of track and sighting, as two arrays of rows, among these `rows` of the tracks."""
    track, sighting = nearest_pairs(tracks.place[rows], nearby)
    track = rows[track]
    offset = sightings.centre[sighting] - tracks.place[track]
    spread = tracks.covariance[track, :2, :2] + sightings.noise[sighting]
    distance, determinant = kalman.mahalanobis(offset, spread)
    trust = np.minimum(tracks.most_visible[track], sightings.visible[sighting]) ** 2
    unlike = trust * unlikeness(tracks.look[track], sightings.look[sighting])
    # A vague track is near everything in Mahalanobis terms, and the determinant charges for that.
    cost = distance + np.log(determinant / tracks.width[track] ** 4) + unlike
    handicap = 2 * ~tracks.confirmed + 2 * (tracks.unseen > 0) + 5 * tracks.guessed
    cost += handicap[track]
    cost += unlike * (tracks.hits[track] == 1) / 2
    reach = tracks.shape[track] + sightings.shape[sighting]
    apart = kalman.mahalanobis(offset, reach @ reach)[0]  # The ellipses touch at about 1.

    gated = distance < MAHALANOBIS_GATE
    recent = tracks.unseen[track] <= _RECENT_FRAMES
    levels = (
        (gated & recent, cost, 14.0),
        (gated & ~recent, cost, 14.0),
        ((apart < 0.45) & tracks.confirmed[track], 10 * apart + unlike, 20.0),
    )
    owner = np.full(len(sightings), -1)
    free = np.ones(len(tracks), bool)
    for allowed, price, limit in levels:
        pairs = np.flatnonzero(allowed & free[track] & (owner[sighting] < 0))
        pairs = pairs[assign(track[pairs], sighting[pairs], price[pairs] - limit)]
        owner[sighting[pairs]] = track[pairs]
        free[track[pairs]] = False
    found = np.flatnonzero(owner >= 0)
    return owner[found], found


def pair_strays(
    tracks: Tracks, sightings: Sightings, new: np.ndarray, frames: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a track that was seen just once and a `new` sighting some way off it."""
    rows = np.flatnonzero((tracks.hits == 1) & (tracks.unseen == 1))
    track, sighting = nearest_pairs(tracks.place[rows], KDTree(sightings.centre[new]))
    track, sighting = rows[track], new[sighting]
    distance = np.hypot(*(sightings.centre[sighting] - tracks.place[track]).T)
    reach = LONE_REACH_LENGTHS * tracks.length[track] * max(frames, 1)
    unlike = unlikeness(tracks.look[track], sightings.look[sighting])
    pairs = assign(track, sighting, (distance / reach) ** 2 + unlike / 25 - 1)
    return track[pairs], sighting[pairs]


def may_be_parts(young: Tracks, tracks: Tracks) -> np.ndarray:
    """Mask of the young tracks that lie on a confirmed one, or are small and close against it.

    Where two seeds cross, each end of the lower one may pass for a seed.
    """
    known = np.flatnonzero(tracks.confirmed & (tracks.unseen <= _RECENT_FRAMES))
    part, whole = nearest_pairs(young.place, KDTree(tracks.place[known]))
    whole = known[whole]
    shape, offset = tracks.shape[whole], young.place[part] - tracks.place[whole]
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
