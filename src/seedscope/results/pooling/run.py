"""A saved run together with its samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from seedscope.results.pooling.samples import Pooler, SampleResult
from seedscope.results.pooling.sums import PhotoRow
from seedscope.results.saved import SavedRun


@dataclass(frozen=True)
class PooledRun(SavedRun):
    pooler: Pooler
    photos: Sequence[PhotoRow]
    """Reconciled, in the order of images.csv."""

    @cached_property
    def samples(self) -> list[SampleResult]:
        return self.pooler.samples(self.photos)

    @cached_property
    def whole(self) -> SampleResult:
        """All photos, as if they were one sample."""
        return self.pooler.results([("", self.photos)])[0]
