"""From a head's scores and distances to probabilities, that of `unknown` among them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_SHORTFALL_WEIGHT = 3.0  # How much a low score for even its best class adds to a seed's novelty.
_SIZE_FREEDOM = 4  # Of the t distribution of sizes, whose long tails forgive a poor outline.
_ODD_SIZE_SD = (3, 6)  # Between these distances from its class's size, a seed becomes odd.
_ODD_SIZE = 2.0  # The factor that an odd size puts on the novelty.
_ODD_AMONG_PEERS = 1.4  # The same without a scale, where size alone must not decide.
_OUT_OF_PROPORTION = np.log([2.2, 4.5])  # More than another camera distance would explain.


@dataclass(frozen=True, eq=False)
class ClassCalibration:
    """What held-out seeds showed about a head's scores and distances, and the classes' sizes."""

    sharpness: np.ndarray
    """() factor from scores to log odds."""
    usual_score: np.ndarray
    """(K,) of a class's own seeds."""
    usual_distance: np.ndarray
    """(K,)."""
    limit: np.ndarray
    """() the novelty at which a seed is as likely unknown as not."""
    log_size: np.ndarray
    """(K,) the usual log of the square root of the area."""
    log_size_sd: np.ndarray
    """(K,)."""
    in_mm: np.ndarray
    """() whether those sizes are in millimetres, and not in pixels."""

    def log_odds(self, scores: np.ndarray, log_size_mm: np.ndarray | None) -> np.ndarray:
        """(N, K) log probabilities, given that each seed is of a taught class."""
        odds = scores * self.sharpness
        if log_size_mm is not None:
            off = (log_size_mm[:, None] - self.log_size) / self.log_size_sd
            odds = odds - (_SIZE_FREEDOM + 1) / 2 * np.log1p(off**2 / _SIZE_FREEDOM)
            odds -= np.log(self.log_size_sd)
        return odds - np.logaddexp.reduce(odds, axis=1, keepdims=True)

    def novelty(self, scores: np.ndarray, distances: np.ndarray, of: np.ndarray) -> np.ndarray:
        """(N,) how unlike the class `of` each seed looks. A typical member has 1."""
        rows = np.arange(len(of))
        shortfall = (self.usual_score[of] - scores[rows, of]) / (1 - 1 / scores.shape[1])
        factor = 1 + _SHORTFALL_WEIGHT * shortfall.clip(0, 1) ** 2
        return distances[rows, of] / self.usual_distance[of] * factor

    def probabilities(
        self,
        scores: np.ndarray,
        distances: np.ndarray,
        log_size: np.ndarray | None,
        in_mm: bool,
        visible: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        """(N, K + 1), the last for a seed unlike every class.

        Sizes in pixels must come from one photo, since they are only compared with each other.
        """
        known = np.exp(self.log_odds(scores, log_size if in_mm else None))
        best = known.argmax(axis=1)
        novelty = self.novelty(scores, distances, best) / self.limit
        if log_size is not None and in_mm:
            off_sd = abs(log_size - self.log_size[best]) / self.log_size_sd[best]
            usual, odd = _ODD_SIZE_SD
            novelty *= 1 + (_ODD_SIZE - 1) * ((off_sd - usual) / (odd - usual)).clip(0)
        elif log_size is not None:
            novelty *= self._odd_in_photo(best, novelty, log_size)
        # What covers a seed makes it look strange, so a covered seed gets more slack.
        unknown = (0.5 + 0.5 * np.tanh(15 * (novelty * np.square(visible) - 1)))[:, None]
        return np.hstack([known * (1 - unknown), unknown])

    def _odd_in_photo(
        self, best: np.ndarray, novelty: np.ndarray, log_size: np.ndarray
    ) -> np.ndarray:
        """(N,) factors for sizes unlike those of the same class, or of the others, in the photo."""
        present, index = np.unique(best, return_inverse=True)
        sizes = np.empty(len(present))
        for k in range(len(present)):
            peers = index == k
            sizes[k] = np.median(log_size[peers & (novelty <= np.quantile(novelty[peers], 0.2))])
        off_sd = abs(log_size - sizes[index]) / self.log_size_sd[best]
        # The zoom that most classes agree on; of two, the one nearer to that of the teaching.
        zooms = sizes - self.log_size[present]
        zoom = zooms[(abs(zooms[:, None] - zooms).sum(axis=1) + 1e-3 * abs(zooms)).argmin()]
        return np.maximum(
            np.interp(off_sd, _ODD_SIZE_SD, (1, _ODD_AMONG_PEERS)),
            np.interp(
                abs(log_size - zoom - self.log_size[best]), _OUT_OF_PROPORTION, (1, _ODD_SIZE)
            ),
        )
