"""The table of tracks, a row each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.track.arrays import RowArrays
from seedscope.track.detections import Detections


@dataclass(eq=False)
class Tracks(RowArrays):
    serial: np.ndarray
    """Given to every new track, specks included."""
    identity: np.ndarray
    """Given on confirmation, from 1; 0 before."""
    counted: np.ndarray
    state: np.ndarray
    covariance: np.ndarray
    shape: np.ndarray
    width: np.ndarray
    length: np.ndarray
    appearance: np.ndarray
    most_visible: np.ndarray
    first_centre: np.ndarray
    last_centre: np.ndarray
    age: np.ndarray
    """Frames of the source since the track began, dropped ones included."""
    hits: np.ndarray
    misses: np.ndarray
    unseen: np.ndarray
    """Misses since the last hit."""
    hidden: np.ndarray
    """Those of the `unseen` frames in which it should have been in view."""
    entered: np.ndarray
    """It could not have been seen earlier: it was out of view, or the video began."""
    fragment: np.ndarray
    """It began on top of a known seed, so it may be a part of that one."""
    with_flow: np.ndarray
    """When last seen it moved with the others, so it is taken to go on doing so."""
    hypothetical: np.ndarray
    """Its velocity is a guess from two detections, which the next frame must bear out."""
    passed: np.ndarray
    """It has crossed the line or been in the region."""

    @classmethod
    def create(cls, detections: Detections, rows: np.ndarray, first_serial: int) -> Tracks:
        """Tracks at rest on these detections."""
        count = len(rows)
        covariance = np.zeros((count, 4, 4))
        covariance[:, :2, :2] = detections.noise[rows]
        flags = ("counted", "entered", "fragment", "hypothetical", "passed")
        return cls(
            serial=first_serial + np.arange(count),
            state=np.hstack([detections.centre[rows], np.zeros((count, 2))]),
            covariance=covariance,
            shape=detections.shape[rows],
            width=detections.width[rows],
            length=detections.length[rows],
            appearance=detections.appearance[rows],
            most_visible=detections.visible[rows],
            first_centre=detections.centre[rows],
            last_centre=detections.centre[rows],
            age=np.zeros(count),
            hits=np.ones(count, int),
            with_flow=np.ones(count, bool),
            **{name: np.zeros(count, int) for name in ("identity", "misses", "unseen", "hidden")},
            **{name: np.zeros(count, bool) for name in flags},
        )

    def __add__(self, other: Tracks) -> Tracks:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Tracks(*(np.concatenate(pair) for pair in pairs))

    @property
    def centre(self) -> np.ndarray:
        return self.state[:, :2]

    @property
    def velocity(self) -> np.ndarray:
        return self.state[:, 2:]

    @property
    def confirmed(self) -> np.ndarray:
        return self.identity > 0

    @property
    def travelled(self) -> np.ndarray:
        return np.hypot(*(self.last_centre - self.first_centre).T) > 1.2 * self.length
