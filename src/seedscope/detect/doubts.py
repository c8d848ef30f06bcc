"""Places where the photo and the outlines disagree, and what to tell the user about them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Kind, Outlines
from seedscope.measure.sampling import inside

TOLERANCE = 0.025
"""Doubts about a smaller share of the count are marked on the overlay, and give no message."""


class Reason(Enum):
    MISSED = auto()
    """Something lies free on the ground and has no outline."""
    FOREIGN = auto()
    """Something was taken for foreign matter, and yet has a seed's size and colour."""
    CLUMP = auto()
    """More of the seeds' colour lies against them than their outlines hold."""
    UNSURE = auto()
    """The network gives a low score to a seed that touches others."""
    EMPTY = auto()
    """An outline holds only the colour of its surroundings."""
    SPLIT = auto()
    """Several outlines lie in what has the shape of one seed."""


@dataclass(frozen=True, eq=False)
class Doubt:
    points: np.ndarray
    """(K, 2) round the place, in pixels of the photo."""
    seeds: int
    """About how far the count may be off because of it."""
    reason: Reason


_TEXTS = {
    Reason.MISSED: "Some things that stand out from the ground have no outline, so the count may "
    "be low by about {off}. Check the places marked ? on the overlay.",
    Reason.FOREIGN: "Some things of a seed's size and colour were taken for foreign matter, so "
    "the count may be low by about {off}. Check the places marked ? on the overlay.",
    Reason.CLUMP: "Some seeds lie in clumps that could not be told apart, so the count may be "
    "low by about {off}. Check the places marked ? on the overlay, and spread them out.",
    Reason.UNSURE: "Some seeds cross or lie so close that {off} of their outlines are unsure. "
    "Check the places marked ? on the overlay, and spread them out.",
    Reason.EMPTY: "{off} of the outlines do not stand out from what lies round them, so the count "
    "is unsure. Check the places marked ? on the overlay. Spread a heap or bed in one layer, on a "
    "ground of another colour.",
    Reason.SPLIT: "Several outlines lie in what looks like one seed, so the count may be high by "
    "about {off}. Check the places marked ? on the overlay.",
}


def unexplained(doubts: Sequence[Doubt], objects: Outlines) -> list[Doubt]:
    """The doubts that remain for a job that lists foreign matter among these `objects`."""
    foreign = objects.ellipses.centre[objects.kind == Kind.FOREIGN]
    return [
        doubt
        for doubt in doubts
        if doubt.reason != Reason.FOREIGN
        and not inside(cv2.convexHull(doubt.points.astype(np.float32))[:, 0], foreign).any()
    ]


def doubt_messages(doubts: Sequence[Doubt], count: int) -> list[Message]:
    """The weightiest reason to doubt a count, if all the doubts together matter."""
    off: Counter[Reason] = Counter()
    for doubt in doubts:
        off[doubt.reason] += doubt.seeds
    if off.total() <= TOLERANCE * count:
        return []
    reason, seeds = off.most_common(1)[0]
    cause = Cause.CROWDED if reason in (Reason.CLUMP, Reason.UNSURE) else Cause.DETECTOR
    return [Message(_TEXTS[reason].format(off=seeds), cause)]
