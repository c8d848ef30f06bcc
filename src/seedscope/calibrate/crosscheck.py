"""Check the scales of a run's photos against each other, by the sizes that they give the seeds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from seedscope.core.messages import Cause, Message

_SAMPLE_RATIO = 1.3
"""Between the mean lengths in two photos of one sample."""
_BATCH_RATIO = 1.5
"""Between a photo's and the batch's, which may hold several varieties."""
_SEED_SPREAD = 0.15
"""The coefficient of variation of seeds' lengths, for a mean of only a few."""
_DEVIATIONS = 4
_MIN_BATCH = 3


def odd_scales(rows: Sequence[Mapping[str, Any]], samples: Sequence[str]) -> dict[int, Message]:
    """A warning, by row, for each photo whose scale makes its seeds unlike those of the others.

    `rows` are those of images.csv, and `samples` their samples' names, or "". A photo is odd
    only if its scale is what differs, or in a sample also its `photo_px`, as when one scan was
    made at another resolution. Within the batch, the other photos must agree with each other.

    >>> rows = [{"mm_per_px": s, "mean_length_mm": 70 * s, "measured": 30} for s in (.1, .1, .3)]
    >>> list(odd_scales(rows, ["", "", ""]))
    [2]
    """
    columns = ("mean_length_mm", "mm_per_px", "measured")
    values = np.array([[row.get(c) or np.nan for c in columns] for row in rows], float).reshape(
        -1, 3
    )
    scaled = np.flatnonzero((values > 0).all(axis=1))
    length, scale, measured = np.log(values[:, 0]), np.log(values[:, 1]), values[:, 2]
    chance = 3 * _SEED_SPREAD / np.sqrt(measured)
    by_sample = defaultdict(list)
    for row in scaled.tolist():
        by_sample[samples[row] or row].append(row)

    odd: dict[int, Message] = {}
    if len(scaled) >= _MIN_BATCH:
        off, scale_off = (each - np.median(each[scaled]) for each in (length, scale))
        limit = max(np.log(_BATCH_RATIO), _DEVIATIONS * 1.48 * np.median(np.abs(off[scaled])))
        far = (np.abs(off) > np.maximum(limit, chance)) & (
            np.abs(off - scale_off) < np.abs(off) / 2
        )
        odd = {row: _message(off[row], "batch") for row in scaled[far[scaled]].tolist()}
    for group in (group for group in by_sample.values() if len(group) > 1):
        # Of two photos that disagree, both are in doubt unless the batch has settled it.
        trusted = [row for row in group if row not in odd] or group
        usual, usual_scale = np.median(length[trusted]), np.median(scale[trusted])
        one_size = len({rows[row].get("photo_px") for row in group}) == 1
        for row in group:
            off = (length[row] - usual) * (2 if len(trusted) == 2 and row in trusted else 1)
            # With one camera and one scale, it is the seeds that differ: they were sorted by size.
            if one_size and abs(scale[row] - usual_scale) < abs(length[row] - usual) / 2:
                continue
            if abs(off) > max(np.log(_SAMPLE_RATIO), chance[row]):
                odd[row] = _message(off, "sample")
    return dict(sorted(odd.items()))


def _message(log_ratio: float, group: str) -> Message:
    return Message(
        f"This photo's scale makes its seeds {np.exp(log_ratio):.2g} times as long as the others "
        f"of its {group}, so it is left out of pooled sizes. Check its scale on the overlay.",
        Cause.SCALE,
    )
