"""From features to classes: which class fits best, and whether any fits at all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.classify.features import FeatureNetwork, balance

_COMPONENTS = 320
_NUISANCES = 64
_KERNEL_SHARPNESS = 0.5
_RIDGE, _VARIED_RIDGE = 0.08, 0.5
_SAY_IN_KERNEL, _SAY_IN_DISTANCE = 0.3, 0.8
"""The network tells close classes apart, but colour and shape are what give a stranger away."""
_NOISE_FLOOR = 0.004
"""Share of a class's variance below which a direction is not damped."""

_SHORTFALL_WEIGHT = 1.5
"""How much stranger a seed is when even its best class scores low."""
_SIZE_FREEDOM = 4
"""Degrees of freedom of the t distribution of sizes. Its long tails forgive a poor outline."""
_ODD_SIZE_SD = (3, 6)
"""Between these distances from its class's size, a seed goes from usual to odd."""
_ODD_SIZE_FACTOR = {"mm": 2.0, "px": 1.4}
"""On the strangeness. In pixels the yardstick is only other seeds, so it cannot decide alone."""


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
    """(D, R) directions in which the seeds of one class differ, as long as they are damped."""

    @classmethod
    def fit(
        cls, features: np.ndarray, members: np.ndarray, varied: np.ndarray, network: FeatureNetwork
    ) -> Head:
        """`members` is (M, K), true for each example's class. `varied` masks the altered copies."""
        from scipy.linalg import solve

        mean = features.mean(axis=0)
        centred, members = features - mean, members.astype(np.float32)
        counts = np.maximum(members.sum(axis=0), 1)

        between = (members.T @ centred / counts[:, None]).var(axis=0) / (centred.var(axis=0) + 1e-12)
        telling = (between + 0.02) / (1.05 - np.minimum(between, 1))
        kernel_factors = balance(features, network, _SAY_IN_KERNEL, telling)
        scaled = centred * kernel_factors
        directions, variances = _principal(scaled, _COMPONENTS)
        components = directions * (_KERNEL_SHARPNESS / 2 / float(variances.sum())) ** 0.5
        examples = scaled @ components
        kernel = np.exp(-_squared_distances(examples, examples))
        # More damping on the examples of a large class gives every class the same weight.
        ridge = np.where(varied, _VARIED_RIDGE, _RIDGE) * (members @ counts) / counts.mean()
        kernel[np.diag_indices_from(kernel)] += ridge
        votes = solve(kernel, members - 1 / len(counts), assume_a="pos", overwrite_a=True)

        distance_factors = balance(features, network, _SAY_IN_DISTANCE)
        scaled = centred * distance_factors
        centres = members.T @ scaled / counts[:, None]
        within = scaled - members @ centres
        directions, variances = _principal(within, _NUISANCES)
        floor = _NOISE_FLOOR * float(within.var(axis=0).sum()) + 1e-9
        nuisances = directions * np.sqrt(variances / (variances + floor))
        return cls(
            mean, kernel_factors, components, examples, votes, distance_factors, centres, nuisances
        )

    def judge(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, K) scores, and (N, K) distances from the classes."""
        centred = features - self.mean
        placed = centred * self.kernel_factors @ self.components
        scores = np.exp(-_squared_distances(placed, self.examples)) @ self.votes
        scaled = centred * self.distance_factors
        usual = _squared_distances(scaled @ self.nuisances, self.centres @ self.nuisances)
        return scores, np.sqrt(np.maximum(_squared_distances(scaled, self.centres) - usual, 1e-12))


@dataclass(frozen=True, eq=False)
class Calibration:
    """What held-out seeds showed about a head's scores and distances, and the classes' sizes."""

    sharpness: np.ndarray
    """() factor from scores to log odds."""
    usual_score: np.ndarray
    """(K,) of a class's own seeds."""
    usual_distance: np.ndarray
    """(K,)."""
    limit: np.ndarray
    """() the strangeness at which a seed is as likely unknown as not."""
    log_size_mm: np.ndarray
    """(K,) mean log of the square root of the area; NaN if taught without a scale."""
    log_size_sd: np.ndarray
    """(K,)."""

    @property
    def sized(self) -> bool:
        return bool(np.isfinite(self.log_size_mm).all())

    def log_odds(self, scores: np.ndarray, log_size_mm: np.ndarray | None) -> np.ndarray:
        """(N, K) log probabilities, given that each seed is of a taught class."""
        odds = scores * self.sharpness
        if log_size_mm is not None:
            off = (log_size_mm[:, None] - self.log_size_mm) / self.log_size_sd
            odds = odds - (_SIZE_FREEDOM + 1) / 2 * np.log1p(off**2 / _SIZE_FREEDOM)
            odds -= np.log(self.log_size_sd)
        return odds - np.logaddexp.reduce(odds, axis=1, keepdims=True)

    def strangeness(self, scores: np.ndarray, distances: np.ndarray, of: np.ndarray) -> np.ndarray:
        """(N,) how unlike the class `of` each seed looks. A typical member has 1."""
        rows = np.arange(len(of))
        shortfall = np.clip((self.usual_score[of] - scores[rows, of]) / (1 - 1 / scores.shape[1]), 0, 1)
        return distances[rows, of] / self.usual_distance[of] * (1 + _SHORTFALL_WEIGHT * shortfall**2)

    def probabilities(
        self,
        scores: np.ndarray,
        distances: np.ndarray,
        log_size: np.ndarray,
        in_mm: bool,
        visible: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        """(N, K + 1), the last for a seed unlike every class.

        Sizes in pixels must come from one photo, since they are only compared with each other.
        """
        known = np.exp(self.log_odds(scores, log_size if in_mm else None))
        best = known.argmax(axis=1)
        strangeness = self.strangeness(scores, distances, best) / self.limit
        usual_size = self.log_size_mm[best] if in_mm else _peer_sizes(best, strangeness, log_size)
        off_sd = np.abs(log_size - usual_size) / self.log_size_sd[best]
        strangeness *= np.interp(off_sd, _ODD_SIZE_SD, (1, _ODD_SIZE_FACTOR["mm" if in_mm else "px"]))
        # What covers a seed makes it look strange, so a covered seed gets more slack.
        unknown = (0.5 + 0.5 * np.tanh(15 * (strangeness * np.square(visible) - 1)))[:, None]
        return np.hstack([known * (1 - unknown), unknown])


def _peer_sizes(best: np.ndarray, strangeness: np.ndarray, log_size: np.ndarray) -> np.ndarray:
    """For each seed, the size of the most typical seeds of its class in the same photo."""
    sizes = log_size.copy()
    for index in np.unique(best):
        peers = best == index
        typical = peers & (strangeness <= np.quantile(strangeness[peers], 0.2))
        sizes[peers] = np.median(log_size[typical])
    return sizes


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

