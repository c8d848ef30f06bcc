"""The motion that seeds share: a belt, a fall, a shaking hand.

Seeds look alike and may move further than their own length, so the nearest seed in the next
frame is usually another one. Their pattern as a whole is not ambiguous.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.track.sightings import Sightings, unlikeness

_VOTERS = 64
PATTERN = 3
"""This many seeds make a pattern that can be trusted across any distance."""
LONE_REACH_LENGTHS = 3.0
"""How far from where it was expected a seed is looked for without a pattern."""


@dataclass(frozen=True, eq=False)
class Field:
    """A vector at every point of the frame, affine in the point."""

    offset: np.ndarray = field(default_factory=lambda: np.zeros(2))
    gradient: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.offset + points @ self.gradient

    def __mul__(self, factor: float) -> Field:
        return Field(self.offset * factor, self.gradient * factor)

    @classmethod
    def fit(
        cls, points: np.ndarray, vectors: np.ndarray, weight: np.ndarray, view: np.ndarray
    ) -> Field:
        """Least squares, held back so that a few seeds close together give a plain shift."""
        total = weight.sum()
        middle, mean = weight @ points / total, weight @ vectors / total
        weighted = (points - middle).T * weight
        stiffness = 0.01 * (view @ view) * weight.max() * np.eye(2)
        gradient = np.linalg.solve(
            weighted @ (points - middle) + stiffness, weighted @ (vectors - mean)
        )
        return cls(mean - middle @ gradient, gradient)

    @classmethod
    def of_majority(
        cls, points: np.ndarray, vectors: np.ndarray, weight: np.ndarray, view: np.ndarray
    ) -> Field:
        """The fit that leaves out a stuck or bouncing minority."""
        fitted = cls(np.median(vectors, axis=0))
        for _ in range(3):
            error = ((vectors - fitted(points)) ** 2).sum(axis=1)
            usual = np.partition(error, len(error) // 2)[len(error) // 2] + 0.01
            fitted = cls.fit(points, vectors, weight / (1 + error / (4 * usual)) ** 2, view)
        return fitted


def in_view(points: np.ndarray, view: np.ndarray) -> np.ndarray:
    x, y = points.T
    return (x >= 0) & (y >= 0) & (x <= view[..., 0]) & (y <= view[..., 1])


def common_jolt(
    expected: np.ndarray,
    look: np.ndarray,
    sightings: Sightings,
    nearby: KDTree,
    view: np.ndarray,
    *,
    fresh: bool,
) -> Field:
    """How all the seeds lie off their (N, 2) `expected` places.

    Without a pattern, a leap is believed only of `fresh` tracks, seen in the frame before.
    """
    if not len(expected) or not len(sightings):
        return Field()
    width = float(np.median(sightings.width))

    def settle(jolt: Field) -> tuple[Field, np.ndarray]:
        """Pair each seed with the nearest sighting and fit again, while that gains pairs."""
        support = np.zeros(len(expected))
        for _ in range(8):
            distance, nearest = nearby.query(expected + jolt(expected))
            offset = sightings.centre[nearest] - expected
            trust = sightings.visible[nearest] ** 2
            trust = trust * np.exp(-unlikeness(look, sightings.look[nearest]) / 6)
            weight = trust * np.maximum(1 - (distance / (0.7 * width)) ** 2, 0) ** 2
            if weight.sum() < 0.1:
                break
            jolt = Field.fit(expected, offset, weight, view)
            error = ((offset - jolt(expected)) ** 2).sum(axis=1)
            support = trust * np.exp(-error / (0.35 * width) ** 2)
            if (trust * np.exp(-((distance / (0.35 * width)) ** 2))).sum() > 0.95 * support.sum():
                break
        return jolt, support

    steady, steady_support = settle(Field())
    if steady_support.mean() > 0.55:
        return steady
    shift = _likeliest_shift(expected, look, sightings, view, width)
    leap, support = settle(Field(shift))
    agreed = (support > 0.25).sum()
    if agreed >= PATTERN:
        credible = agreed >= 0.4 * min(in_view(expected + shift, view).sum(), len(sightings))
    else:
        near = np.hypot(*shift) < LONE_REACH_LENGTHS * np.median(sightings.length)
        credible = fresh and near and agreed == len(expected) == len(sightings)
    return leap if credible and support.sum() > 1.3 * steady_support.sum() else steady


def _likeliest_shift(
    expected: np.ndarray, look: np.ndarray, sightings: Sightings, view: np.ndarray, width: float
) -> np.ndarray:
    """Every pairing of a track with a sighting votes for its shift, by how alike they look."""
    voters = slice(None, None, -(-len(expected) // _VOTERS))
    shifts = sightings.centre - expected[voters, None]
    reach = 0.6 * view
    voter, sighting = np.nonzero((np.abs(shifts) < reach).all(axis=2))
    if not len(voter):
        return np.zeros(2)
    shifts = shifts[voter, sighting]
    votes = np.exp(-unlikeness(look[voters][voter], sightings.look[sighting]) / 2)
    # Evenly spaced seeds fit several shifts, and the smallest is the likeliest.
    votes /= 1 + np.hypot(*(shifts / reach).T)
    cell = max(width / 3, reach.max() / 200)
    columns, rows = (2 * reach / cell).astype(int) + 1
    column, row = ((shifts + reach) / cell).astype(int).T
    tally = np.bincount(row * columns + column, votes, rows * columns).reshape(rows, columns)
    smooth = cv2.GaussianBlur(tally.astype(np.float32), (3, 3), 0)
    return shifts[smooth[row, column].argmax()]
