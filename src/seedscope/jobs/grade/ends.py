"""What an outline's ends say about a break: a whole kernel tapers to both of them."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Ellipses

_INSET = 0.3
"""Where an end is measured, in widths from its tip."""


def end_widths(points: np.ndarray) -> np.ndarray:
    """(N, 2) the width just inside the sharper and the blunter end, as shares of the widest."""
    ellipses = Ellipses.of(points)
    level = (points - ellipses.centre[:, None]) @ np.linalg.eigh(ellipses.shape)[1]
    across, along = level[..., 0], level[..., 1]
    width = np.maximum(np.ptp(across, axis=1), 1e-6)
    rise = np.roll(across, -1, axis=1) - across
    ends = []
    for towards in (along, -along):
        beyond = towards - (towards.max(axis=1) - _INSET * width)[:, None]
        following = np.roll(beyond, -1, axis=1)
        # The outline's steps beyond the line add up to the chord that the line cuts.
        share = (beyond.clip(0) + following.clip(0)) / (abs(beyond) + abs(following) + 1e-9)
        ends.append(abs((rise * share).sum(axis=1)) / width)
    return np.sort(np.stack(ends, axis=1))
