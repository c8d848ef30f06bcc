"""All that is kept of one tracked object until its row is written."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seedscope.core.kinds import MOST_CONFIDENT
from seedscope.core.outlines import Kind
from seedscope.core.result import Summary
from seedscope.jobs.grade.surface import Surface

KEPT_VIEWS = 3
"""A seed's sizes come from the one of middle length among this many of its best views."""
WHOLE_QUALITY = 10.0
"""A view of the whole seed has about this quality, and any other under 1."""
_MIN_QUALITY_GAIN = 0.15


@dataclass(frozen=True, eq=False)
class SeedView:
    """A seed as it was measured in one frame."""

    quality: float
    cells: dict[str, Any]
    """Its row of a seeds table."""
    points: np.ndarray
    visible: float
    surface: Surface | None
    """For grading."""


@dataclass(eq=False)
class TrackedSeed:
    first_seen_s: float
    last_seen_s: float
    counted_s: float | None = None
    track: int = 0
    frames_seen: int = 0
    kinds: np.ndarray = field(default_factory=lambda: np.zeros(len(Kind)))
    """Votes for each Kind."""
    foreign_margin: float = 0.0
    """By how much the votes for foreign matter outweigh the others."""
    votes: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """For each class, out of `voters`."""
    voters: float = 0.0
    rejections: int = 0
    """Checks that took it for a disc or for print, less those that did not."""
    views: list[SeedView] = field(default_factory=list)
    """The best first."""
    closed: bool = False

    @property
    def label(self) -> str:
        return max(self.votes, key=self.votes.__getitem__) if self.votes else ""

    @property
    def confidence(self) -> float:
        return min(self.votes[self.label] / self.voters, MOST_CONFIDENT) if self.votes else np.nan

    @property
    def seen_whole(self) -> bool:
        return bool(self.views) and self.views[0].quality > 1

    @property
    def lacks_views(self) -> bool:
        return len(self.views) < KEPT_VIEWS

    def wants(self, quality: float) -> bool:
        """Whether a view of this quality is worth the cost of measuring it."""
        if quality > 1 and self.lacks_views:
            return True
        if not self.views:
            # One that is coming into view will soon show better.
            return self.frames_seen > 2
        return quality > self.views[-1].quality + _MIN_QUALITY_GAIN

    def keep(self, view: SeedView) -> None:
        ranked = sorted([*self.views, view], key=lambda kept: -kept.quality)
        peers = [kept for kept in ranked if kept.quality > ranked[0].quality - WHOLE_QUALITY / 2]
        self.views = peers[: KEPT_VIEWS if ranked[0].quality > 1 else 1]

    def vote(self, votes: dict[str, float], whole: bool) -> None:
        weight = 1.0 if whole else 0.02
        self.voters += weight
        for label, probability in votes.items():
            self.votes[label] += weight * probability

    @property
    def view(self) -> SeedView:
        by_length = sorted(self.views, key=lambda view: view.cells["length_px"])
        return by_length[KEPT_VIEWS // 2] if len(by_length) == KEPT_VIEWS else self.views[0]

    @property
    def history(self) -> Summary:
        return {
            "track": self.track,
            "first_seen_s": self.first_seen_s,
            "counted_s": self.counted_s or 0.0,
            "last_seen_s": self.last_seen_s,
            "frames_seen": self.frames_seen,
        }
