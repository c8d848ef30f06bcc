"""Seeds that a moving camera comes back to."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from seedscope.track.detections import Detections
from seedscope.track.motion import MIN_PATTERN_SEEDS, global_motion, in_view
from seedscope.track.tracks import Tracks

_LONG_UNSEEN_FRAMES = 10


def realign_revisited(tracks: Tracks, detections: Detections, view: np.ndarray) -> None:
    """Shift the tracks that were long out of view onto the pattern of seeds that comes in.

    Out of view they were only predicted. That error adds up, but neighbours share it.
    """
    away = tracks.confirmed & (tracks.unseen - tracks.hidden > _LONG_UNSEEN_FRAMES)
    back = away & in_view(tracks.centre, view)
    if back.sum() < MIN_PATTERN_SEEDS:
        return
    known = KDTree(tracks.centre[tracks.confirmed & ~away])
    unmatched = detections[known.query(detections.centre)[0] > detections.width / 2]
    if len(unmatched) < MIN_PATTERN_SEEDS:
        return
    centre, tree = tracks.centre[back], KDTree(unmatched.centre)
    motion = global_motion(centre, tracks.appearance[back], unmatched, tree, view, fresh=False)
    middle = centre.mean(axis=0)
    tracks.centre[away & (np.abs(tracks.centre - middle) < view).all(axis=1)] += motion(middle)
