"""From features to classes: how well each class fits, and how far the seed is from each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.classify.features import FeatureNetwork, balance

_COMPONENTS = 320  # Principal components that the kernel works on.
_NUISANCES = 64  # Directions of variation within a class that the distance damps.
_KERNEL_SHARPNESS = 0.5
_RIDGE = 0.08
_VARIED_RIDGE = 0.5  # For augmented copies, which are trusted less.
# Of colour and shape, against the network's 1. They matter most in spotting an untaught seed.
_WEIGHT_IN_KERNEL = 0.3
_WEIGHT_IN_DISTANCE = 0.8
_NOISE_FLOOR = 0.004  # A direction with a smaller share of a class's variance is not damped.


@dataclass(frozen=True, eq=False)
class Head:
    """Kernel ridge regression for the class, and a whitened distance for how typical a seed is."""

    mean: np.ndarray
    """(D,) of the features."""
    kernel_factors: np.ndarray
    """(D,) applied after the mean is taken off."""
    components: np.ndarray
    """(D, C) into the space in which the kernel has unit width."""
    examples: np.ndarray
    """(M, C)."""
    votes: np.ndarray
    """(M, K) of each example for each class."""
    distance_factors: np.ndarray
    """(D,)."""
    centres: np.ndarray
    """(K, D) of the classes."""
    nuisances: np.ndarray
    """(D, R) directions in which the seeds of one class differ, each scaled by its damping."""

    @classmethod
    def fit(
        cls, features: np.ndarray, members: np.ndarray, varied: np.ndarray, network: FeatureNetwork
    ) -> Head:
        """`members` is (M, K), true for each example's class. `varied` masks the altered copies."""
        from scipy.linalg import solve

        mean = features.mean(axis=0)
        centred, members = features - mean, members.astype(np.float32)
        counts = np.maximum(members.sum(axis=0), 1)

        between = (members.T @ centred / counts[:, None]).var(axis=0) / (
            centred.var(axis=0) + 1e-12
        )
        separation = (between + 0.02) / (1.05 - np.minimum(between, 1))
        kernel_factors = balance(features, network, _WEIGHT_IN_KERNEL, separation)
        scaled = centred * kernel_factors
        directions, variances = _principal(scaled, _COMPONENTS)
        components = directions * (_KERNEL_SHARPNESS / 2 / float(variances.sum())) ** 0.5
        examples = scaled @ components
        kernel = np.exp(-_squared_distances(examples, examples))
        # More damping on the examples of a large class gives every class the same weight.
        ridge = np.where(varied, _VARIED_RIDGE, _RIDGE) * (members @ counts) / counts.mean()
        kernel[np.diag_indices_from(kernel)] += ridge
        votes = solve(kernel, members - 1 / len(counts), assume_a="pos", overwrite_a=True)

        distance_factors = balance(features, network, _WEIGHT_IN_DISTANCE)
        scaled = centred * distance_factors
        centres = members.T @ scaled / counts[:, None]
        within = scaled - members @ centres
        directions, variances = _principal(within, _NUISANCES)
        floor = _NOISE_FLOOR * float(within.var(axis=0).sum()) + 1e-9
        nuisances = directions * np.sqrt(variances / (variances + floor))
        return cls(
            mean, kernel_factors, components, examples, votes, distance_factors, centres, nuisances
        )

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, K) scores, and (N, K) distances from the classes."""
        centred = features - self.mean
        placed = centred * self.kernel_factors @ self.components
        scores = np.exp(-_squared_distances(placed, self.examples)) @ self.votes
        scaled = centred * self.distance_factors
        usual = _squared_distances(scaled @ self.nuisances, self.centres @ self.nuisances)
        return scores, np.sqrt(np.maximum(_squared_distances(scaled, self.centres) - usual, 1e-12))


def _principal(centred: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(D, count) directions of most variance, and that variance."""
    from sklearn.utils.extmath import randomized_svd

    _, spreads, directions = randomized_svd(centred, count, n_iter=1, random_state=0)
    return directions.T, spreads**2 / len(centred) + 1e-12


def _squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = rows @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return squares
