"""The length of a whole kernel, from a sample that may hold few of them or none."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

_USUAL_ASPECT = 2.8  # Length over width of whole cereal kernels.
_ASPECT_SD = 0.3  # Of its logarithm, between crops and varieties.
_USUAL_BLUNTNESS = 0.75
_PIECE_RATIO = 0.6  # A piece's usual length, against a whole kernel's.
_PIECE_SD = 0.3  # Of the logarithm of that ratio.
_ASPECTS = np.geomspace(1, 7, 80)  # The fit tries each of these with each of the shares below.
_WHOLE_SHARES = np.array([0, 0.05, 0.12, 0.3, 0.55, 0.8, 0.97])
_OUTLIER_DENSITY = 0.03  # Of lengths that are neither, such as two grains in one outline.
_MAX_GRAINS = 600
_MAX_INDEPENDENT = 50  # One photo's outlines share their errors, so more grains prove no more.


class ReferenceKernel(NamedTuple):
    length: float
    bluntness: float = _USUAL_BLUNTNESS
    """The width of its blunter end, as in `end_widths`."""
    assumed: bool = False
    """Too few whole kernels were seen, so this is a usual kernel of the pieces' width."""


def break_evidence(ends: np.ndarray, aspect_ratio: np.ndarray) -> np.ndarray:
    """(N,) log odds of a piece against a whole kernel, from its `end_widths` and proportions."""
    sharp, blunt = ends.T
    stub = 14 * (blunt - 0.79) + 3 * (1.6 - aspect_ratio).clip(-0.3)
    # A round seed is blunt too, but alike at both ends.
    return np.minimum(stub, 25 * (blunt - sharp - 0.04)).clip(-3, 3)


def fit_reference_kernel(
    lengths: np.ndarray, width: float, ends: np.ndarray, evidence: np.ndarray, length_sd: float
) -> ReferenceKernel:
    """Fit the lengths as a mixture: a narrow peak of whole kernels, and a broad one of pieces.

    The `break_evidence` keeps a heap of like-sized pieces from passing for the peak.
    """
    subsample = slice(None, None, -(-len(lengths) // _MAX_GRAINS))
    lengths, ends, evidence = lengths[subsample], ends[subsample], evidence[subsample]
    ratio = lengths / (width * _ASPECTS[:, None])
    # Student's t with six degrees of freedom, and a normal cut short of the whole length.
    as_whole = 0.383 / length_sd * (1 + (np.log(ratio) / length_sd) ** 2 / 6) ** -3.5
    as_piece = 0.44 / _PIECE_SD * np.exp(-((np.log(ratio / _PIECE_RATIO) / _PIECE_SD) ** 2) / 2)
    as_whole *= expit(-evidence)
    as_piece *= expit(evidence) * expit((0.92 - ratio) / 0.03)
    shares = _WHOLE_SHARES[:, None, None]
    density = shares * as_whole + (1 - shares) * as_piece + _OUTLIER_DENSITY
    log_posterior = np.log(density).mean(axis=2) * min(len(lengths), _MAX_INDEPENDENT)
    log_posterior -= (np.log(_ASPECTS / _USUAL_ASPECT) / _ASPECT_SD) ** 2 / 2
    share, best = np.unravel_index(log_posterior.argmax(), log_posterior.shape)
    wholeness = _WHOLE_SHARES[share] * as_whole[best] / density[share, best]
    # A tiny peak, or a small one whose members look like pieces, is only the longest pieces.
    if wholeness.max() < 0.5 or wholeness.mean() < (0.25 if wholeness @ evidence > 0 else 0.05):
        return ReferenceKernel(width * max(_USUAL_ASPECT, float(_ASPECTS[best])), assumed=True)
    return ReferenceKernel(*np.average([lengths, ends[:, 1]], axis=1, weights=wholeness).tolist())
