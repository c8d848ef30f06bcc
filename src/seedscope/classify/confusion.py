"""Correct a sample's shares for the mistakes that its model made on held-out seeds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seedscope.core.estimates import wilson

LEAST_SEPARATION = 0.8
"""Below this, a correction would be a quarter of the figure or more. Held-out rates do not carry
over to other photos well enough for that."""
_MAX_STEPS, _TOLERANCE = 300, 1e-7
_LEAST_DIVISOR = 0.01


@dataclass(frozen=True, eq=False)
class Confusion:
    """Over K labels. One that the model was not taught, such as `unknown`, is never mistaken."""

    rates: np.ndarray
    """(K, K) how often a seed of each row's class gets each column's label."""
    tested: np.ndarray
    """(K,) the held-out seeds behind each row, or 0."""

    @classmethod
    def of(cls, held_out: np.ndarray | Sequence[Sequence[int]] | None, labels: int) -> Confusion:
        """From a matrix of held-out seeds over the first of the labels, if there is one."""
        counts = np.zeros((labels, labels))
        if held_out is not None:
            counts[: len(held_out), : len(held_out[0])] = held_out
        tested = counts.sum(axis=1, keepdims=True)
        rates = np.where(tested > 0, counts / np.maximum(tested, 1), np.eye(labels))
        return cls(rates, tested[:, 0])

    @property
    def accuracy(self) -> float:
        return float(self.rates.diagonal() @ self.tested / self.tested.sum())

    @property
    def separation(self) -> np.ndarray:
        """(K,) each class's recall, less the highest rate at which another class gets its label."""
        recall = self.rates.diagonal()
        return recall - (self.rates - np.diag(recall)).max(axis=0)

    def origins(self, counts: np.ndarray) -> np.ndarray:
        """(K, K) the share of the seeds with each row's label that are of each column's class.

        This is the maximum-likelihood mixture, by expectation and maximisation. It moves only seeds
        that were seen, so no share leaves the range from 0 to 1.

        >>> seen = np.array([82, 18])
        >>> (seen @ Confusion.of([[9, 1], [1, 9]], 2).origins(seen)).round(2).tolist()
        [90.0, 10.0]
        """
        # A label that no held-out seed of its class got can only be taken at its word.
        rates = self.rates + 1e-12 * np.eye(len(counts))
        shares = seen = (counts + 1e-12) / (counts + 1e-12).sum()
        for _ in range(_MAX_STEPS):
            shares, before = shares * (rates @ (seen / (shares @ rates))), shares
            if np.abs(shares - before).max() < _TOLERANCE:
                break
        joint = (rates * shares[:, None]).T
        origins = (joint / joint.sum(axis=1, keepdims=True)).round(9)
        return origins / origins.sum(axis=1, keepdims=True)

    def errors(self, counts: np.ndarray, corrected: np.ndarray) -> np.ndarray:
        """(2, K) how far down and up the model may move each corrected share, besides sampling.

        Each class is taken against the rest, as share = (seen - false) / (recall - false). The
        Wilson intervals of those three rates are joined in quadrature.
        """
        if not (self.tested.any() and (total := counts.sum())):
            return np.zeros((2, len(counts)))
        share, tested = corrected / total, np.where(self.tested > 0, self.tested, 1e12)
        # Where a sample seems pure, any taught class could be the one that hides in it.
        others = (share + 1e-6 * (self.tested > 0)) * (1 - np.eye(len(counts)))
        others /= np.maximum(others.sum(axis=1, keepdims=True), 1e-12)
        others_tested = 1 / np.maximum(others**2 @ (1 / tested), 1e-12)
        seen, seen_low, seen_high = wilson(counts, total)
        recall, recall_low, recall_high = wilson(self.rates.diagonal() * tested, tested)
        false, false_low, false_high = wilson(
            (others * self.rates.T).sum(axis=1) * others_tested, others_tested
        )
        down = (seen - seen_low, share * (recall_high - recall), (1 - share) * (false_high - false))
        up = (seen_high - seen, share * (recall - recall_low), (1 - share) * (false - false_low))
        divisors = np.maximum([recall - false_high, recall_low - false], _LEAST_DIVISOR)
        in_all = np.linalg.norm([down, up], axis=1) / divisors
        sampling = wilson(corrected, total)[1:] - share
        return np.sqrt(np.maximum(in_all**2 - sampling**2, 0))
