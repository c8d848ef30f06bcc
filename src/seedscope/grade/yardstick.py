"""The length of a whole kernel, from a sample that may hold few of them or none."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from seedscope.grade.ends import end_widths

_USUAL_ASPECT, _ASPECT_SD = 2.8, 0.3
"""Of whole cereal kernels, and the spread of its log between crops and varieties."""
_LENGTH_SD = 0.08
"""Of the log of the length, among the whole kernels of one lot."""
_ASPECTS = np.geomspace(1, 7, 80)
_WHOLE_SHARES = np.array([0, 0.05, 0.12, 0.3, 0.55, 0.8, 0.97])
_STRAYS = 0.03
"""The density of lengths that are neither: two grains in one outline, or another variety."""
_MOST_GRAINS, _MOST_VOICES = 600, 50
"""The errors of one photo's outlines are alike, so more grains than this prove no more."""


class Yardstick(NamedTuple):
    length: float
    assumed: bool = False
    """No whole kernels were seen, so the length is that of a usual kernel of this width."""


def break_evidence(points: np.ndarray, aspect_ratio: np.ndarray) -> np.ndarray:
    """(N,) log odds of a piece against a whole kernel, from the outline's form alone."""
    sharp, blunt = end_widths(points).T
    stub = 14 * (blunt - 0.84) + 3 * (1.6 - aspect_ratio).clip(-0.3)
    # A round seed is blunt too, but alike at both ends.
    return np.minimum(stub, 25 * (blunt - sharp - 0.04)).clip(-2.5, 2.5)


def find_yardstick(lengths: np.ndarray, width: float, evidence: np.ndarray) -> Yardstick:
    """Fit a narrow peak of whole kernels above a broad slope of pieces.

    `evidence` is from `break_evidence`. It keeps a heap of like-sized pieces from being the peak.
    """
    step = -(-len(lengths) // _MOST_GRAINS)
    lengths, evidence = lengths[::step], evidence[::step]
    ratio = lengths / (width * _ASPECTS[:, None])
    off = np.log(ratio) / _LENGTH_SD
    as_whole = 0.375 / _LENGTH_SD * (1 + off**2 / 6) ** -3.5 * expit(-evidence)
    as_piece = ratio / 0.7 * expit((0.82 - ratio) / 0.04) * expit(evidence)
    shares = _WHOLE_SHARES[:, None, None]
    density = shares * as_whole + (1 - shares) * as_piece + _STRAYS
    fit = np.log(density).mean(axis=2) * min(len(lengths), _MOST_VOICES)
    fit -= (np.log(_ASPECTS / _USUAL_ASPECT) / _ASPECT_SD) ** 2 / 2
    share, best = np.unravel_index(fit.argmax(), fit.shape)
    wholeness = _WHOLE_SHARES[share] * as_whole[best] / density[share, best]
    if not (wholeness > 0.5).any():
        return Yardstick(width * max(_USUAL_ASPECT, float(_ASPECTS[best])), assumed=True)
    return Yardstick(float(np.average(lengths, weights=wholeness)))
