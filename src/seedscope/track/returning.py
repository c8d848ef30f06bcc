"""Seeds that a moving camera comes back to."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from seedscope.track.motion import PATTERN, common_jolt, in_view
from seedscope.track.sightings import Sightings
from seedscope.track.tracks import Tracks

_LONG_UNSEEN = 10


def realign_returning(tracks: Tracks, sightings: Sightings, view: np.ndarray) -> None:
    """Shift the tracks that were long out of view onto the pattern of seeds that comes in.

    Out of view they were moved by guesswork, whose error adds up, but is shared by neighbours.
    """
    away = tracks.confirmed & (tracks.unseen - tracks.hidden > _LONG_UNSEEN)
    back = away & in_view(tracks.place, view)
    if back.sum() < PATTERN:
        return
    known = KDTree(tracks.place[tracks.confirmed & ~away])
    strangers = sightings[known.query(sightings.centre)[0] > sightings.width / 2]
    if len(strangers) < PATTERN:
        return
    place, nearby = tracks.place[back], KDTree(strangers.centre)
    jolt = common_jolt(place, tracks.look[back], strangers, nearby, view, fresh=False)
    middle = place.mean(axis=0)
    tracks.place[away & (np.abs(tracks.place - middle) < view).all(axis=1)] += jolt(middle)
