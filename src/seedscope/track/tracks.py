"""The table of tracks, a row each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.track.sightings import Sightings


@dataclass(eq=False)
class Tracks:
    serial: np.ndarray
    """Given at birth, to specks too."""
    identity: np.ndarray
    """Given on confirmation, from 1; 0 before."""
    counted: np.ndarray
    state: np.ndarray
    covariance: np.ndarray
    shape: np.ndarray
    width: np.ndarray
    length: np.ndarray
    look: np.ndarray
    most_visible: np.ndarray
    first_place: np.ndarray
    last_place: np.ndarray
    age: np.ndarray
    """Frames of the source since birth, dropped ones included."""
    hits: np.ndarray
    misses: np.ndarray
    unseen: np.ndarray
    """Misses since the last hit."""
    hidden: np.ndarray
    """Those of them in which it should have been in view."""
    entered: np.ndarray
    """It could not have been seen before its birth: it was out of view, or the video began."""
    splinter: np.ndarray
    """It was born on top of a known seed, so it may be a part of that one."""
    riding: np.ndarray
    """When last seen it moved with the others, so it is taken to go on doing so."""
    guessed: np.ndarray
    """Its velocity is a guess from two sightings, which the next frame must bear out."""
    passed: np.ndarray
    """It has crossed the line or been in the region."""

    @classmethod
    def born(cls, sightings: Sightings, rows: np.ndarray, first_serial: int) -> Tracks:
        """Tracks at rest on these sightings."""
        count = len(rows)
        covariance = np.zeros((count, 4, 4))
        covariance[:, :2, :2] = sightings.noise[rows]
        return cls(
            serial=first_serial + np.arange(count),
            identity=np.zeros(count, int),
            counted=np.zeros(count, bool),
            state=np.hstack([sightings.centre[rows], np.zeros((count, 2))]),
            covariance=covariance,
            shape=sightings.shape[rows],
            width=sightings.width[rows],
            length=sightings.length[rows],
            look=sightings.look[rows],
            most_visible=sightings.visible[rows],
            first_place=sightings.centre[rows],
            last_place=sightings.centre[rows],
            age=np.zeros(count),
            hits=np.ones(count, int),
            misses=np.zeros(count, int),
            unseen=np.zeros(count, int),
            hidden=np.zeros(count, int),
            entered=np.zeros(count, bool),
            splinter=np.zeros(count, bool),
            riding=np.ones(count, bool),
            guessed=np.zeros(count, bool),
            passed=np.zeros(count, bool),
        )

    def __len__(self) -> int:
        return len(self.serial)

    def __getitem__(self, rows: np.ndarray) -> Tracks:
        return Tracks(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: Tracks) -> Tracks:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Tracks(*(np.concatenate(pair) for pair in pairs))

    @property
    def place(self) -> np.ndarray:
        return self.state[:, :2]

    @property
    def velocity(self) -> np.ndarray:
        return self.state[:, 2:]

    @property
    def confirmed(self) -> np.ndarray:
        return self.identity > 0

    @property
    def travelled(self) -> np.ndarray:
        return np.hypot(*(self.last_place - self.first_place).T) > 1.2 * self.length
