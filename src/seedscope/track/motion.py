"""The motion that seeds share: a belt, a fall, a shaking hand.

Seeds look alike and may move further than their own length, so the nearest seed in the next
frame is usually another one. Their pattern as a whole is not ambiguous.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.track.detections import Detections, dissimilarity

_VOTERS = 64
MIN_PATTERN_SEEDS = 3
"""This many seeds make a pattern that can be trusted across any distance."""
SEARCH_RADIUS_LENGTHS = 3.0
"""How far from where it was expected a seed is looked for without a pattern."""


@dataclass(frozen=True, eq=False)
class AffineField:
    """A vector at every point of the frame, affine in the point."""

    offset: np.ndarray = field(default_factory=lambda: np.zeros(2))
    gradient: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.offset + points @ self.gradient

    def __mul__(self, factor: float) -> AffineField:
        return AffineField(self.offset * factor, self.gradient * factor)

    @classmethod
    def fit(
        cls, points: np.ndarray, vectors: np.ndarray, weight: np.ndarray, view: np.ndarray
    ) -> AffineField:
        """Least squares, regularised so that a few seeds close together give a plain shift."""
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
    ) -> AffineField:
        """A robust fit, which leaves out a stuck or bouncing minority."""
        fitted = cls(np.median(vectors, axis=0))
        for _ in range(3):
            error = ((vectors - fitted(points)) ** 2).sum(axis=1)
            usual = np.partition(error, len(error) // 2)[len(error) // 2] + 0.01
            fitted = cls.fit(points, vectors, weight / (1 + error / (4 * usual)) ** 2, view)
        return fitted


def in_view(points: np.ndarray, view: np.ndarray) -> np.ndarray:
    x, y = points.T
    return (x >= 0) & (y >= 0) & (x <= view[..., 0]) & (y <= view[..., 1])


def global_motion(
    expected: np.ndarray,
    appearance: np.ndarray,
    detections: Detections,
    tree: KDTree,
    view: np.ndarray,
    *,
    fresh: bool,
) -> AffineField:
    """The shift that takes the seeds from their (N, 2) `expected` positions to the detections.

    With too few seeds for a pattern, a long jump is believed only if the tracks are `fresh`: all
    seen in the frame before.
    """
    if not len(expected) or not len(detections):
        return AffineField()
    width = float(np.median(detections.width))

    def refine(motion: AffineField) -> tuple[AffineField, np.ndarray]:
        """Pair each seed with the nearest detection and fit again, while that gains pairs."""
        support = np.zeros(len(expected))
        for _ in range(8):
            distance, nearest = tree.query(expected + motion(expected))
            offset = detections.centre[nearest] - expected
            trust = detections.visible[nearest] ** 2
            trust = trust * np.exp(-dissimilarity(appearance, detections.appearance[nearest]) / 6)
            weight = trust * np.maximum(1 - (distance / (0.7 * width)) ** 2, 0) ** 2
            if weight.sum() < 0.1:
                break
            motion = AffineField.fit(expected, offset, weight, view)
            error = ((offset - motion(expected)) ** 2).sum(axis=1)
            support = trust * np.exp(-error / (0.35 * width) ** 2)
            if (trust * np.exp(-((distance / (0.35 * width)) ** 2))).sum() > 0.95 * support.sum():
                break
        return motion, support

    steady, steady_support = refine(AffineField())
    if steady_support.mean() > 0.55:
        return steady
    shift = _likeliest_shift(expected, appearance, detections, view, width)
    jump, support = refine(AffineField(shift))
    agreed = (support > 0.25).sum()
    if agreed >= MIN_PATTERN_SEEDS:
        credible = agreed >= 0.4 * min(in_view(expected + shift, view).sum(), len(detections))
    else:
        near = np.hypot(*shift) < SEARCH_RADIUS_LENGTHS * np.median(detections.length)
        credible = fresh and near and agreed == len(expected) == len(detections)
    return jump if credible and support.sum() > 1.3 * steady_support.sum() else steady


def _likeliest_shift(
    expected: np.ndarray,
    appearance: np.ndarray,
    detections: Detections,
    view: np.ndarray,
    width: float,
) -> np.ndarray:
    """Every pairing of a track with a detection votes for its shift, by how alike they look."""
    voters = slice(None, None, -(-len(expected) // _VOTERS))
    shifts = detections.centre - expected[voters, None]
    reach = 0.6 * view
    voter, detection = np.nonzero((np.abs(shifts) < reach).all(axis=2))
    if not len(voter):
        return np.zeros(2)
    shifts = shifts[voter, detection]
    votes = np.exp(-dissimilarity(appearance[voters][voter], detections.appearance[detection]) / 2)
    # Evenly spaced seeds fit several shifts, and the smallest is the likeliest.
    votes /= 1 + np.hypot(*(shifts / reach).T)
    cell = max(width / 3, reach.max() / 200)
    columns, rows = (2 * reach / cell).astype(int) + 1
    column, row = ((shifts + reach) / cell).astype(int).T
    tally = np.bincount(row * columns + column, votes, rows * columns).reshape(rows, columns)
    smooth = cv2.GaussianBlur(tally.astype(np.float32), (3, 3), 0)
    return shifts[smooth[row, column].argmax()]
