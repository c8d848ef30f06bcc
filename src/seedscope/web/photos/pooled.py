"""A batch's photos and samples, pooled by the same code as its exports."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from seedscope.core.columns import Column
from seedscope.results.pooling.samples import Pooler, SampleResult
from seedscope.results.pooling.sums import PhotoRow
from seedscope.results.pooling.trials import natural_key, traits
from seedscope.results.samples import load_samples
from seedscope.web.models import Batch, Photo, State
from seedscope.web.photos import analysis

_CACHED_PHOTOS = 20_000
"""About 200 MB."""
_cache: dict[UUID, PooledBatch] = {}
_cache_lock = threading.Lock()


@dataclass(frozen=True)
class PooledBatch:
    batch: Batch
    version: str
    pooler: Pooler
    photos: list[PhotoRow]
    """Reconciled. One that is still waiting counts as failed, as it does in an export."""

    @cached_property
    def samples(self) -> list[SampleResult]:
        return sorted(self.pooler.samples(self.photos), key=lambda each: natural_key(each.name))

    @cached_property
    def whole(self) -> SampleResult:
        return self.pooler.results([(self.batch.name, self.photos)])[0]

    @cached_property
    def traits(self) -> dict[str, Column]:
        return traits(self.pooler, self.samples)


def pooled(batch: Batch) -> PooledBatch:
    """It is worked out again only once the batch has changed."""
    version = repr([batch.version, batch.settings, batch.files])
    known = _cache.get(batch.pk)
    if not known or known.version != version:
        pooler = _pooler(batch)
        photos = pooler.reconcile(_rows(pooler, batch.photos.all()))
        known = PooledBatch(batch, version, pooler, photos)
    with _cache_lock:
        _cache.pop(batch.pk, None)
        while sum(len(each.photos) + 1 for each in _cache.values()) > _CACHED_PHOTOS:
            del _cache[next(iter(_cache))]
        _cache[batch.pk] = known
    return known


def summary_of(photo: Photo) -> dict[str, Any]:
    """Its summary, with the thousand-seed weight of all the photos that share its weighing."""
    if "tsw_g" not in photo.summary or not photo.sheet:
        return photo.summary
    pooler = _pooler(photo.batch)
    # A photo with no result has no row yet, but its sample's name or its folder may give it one.
    near = Q(sample=photo.sample) | Q(state=State.FAILED)
    if folder := photo.name.rpartition("/")[0]:
        near |= Q(name__startswith=f"{folder}/")
    others = photo.batch.photos.filter(Q(sheet=photo.sheet) | (near & ~Q(state=State.DONE)))
    rows = {row.name: row.row for row in pooler.share_weights(_rows(pooler, others))}
    row = rows.get(photo.name, {})
    shared = {
        name: row[name] for name in ("tsw_g", "tsw_standard_g", "grade", "alerts") if name in row
    }
    return analysis.filled(photo.summary | shared)


def _pooler(batch: Batch) -> Pooler:
    sheet = batch.file("samples")
    return Pooler(batch.settings, load_samples(sheet) if sheet else None)


def _rows(pooler: Pooler, photos: QuerySet) -> list[PhotoRow]:
    _recount(photos)
    fields = ("name", "state", "status", "message", "given_sample", "sample", "summary", "totals")
    rows = []
    for name, state, status, message, given, sample, summary, totals in photos.values_list(*fields):
        row, sheet_row = {"image": name, "status": status, "message": message}, None
        if state == State.DONE:
            row |= summary
        else:
            row, totals, sample = row | analysis.no_result(message, given).row, {}, given
        if pooler.sheet:
            sheet_row, sample = pooler.sheet.join(name, row.get("sample", ""), bool(given))
        rows.append(PhotoRow(row | {"sample": sample}, totals or {}, sheet_row))
    return sorted(rows, key=lambda row: natural_key(row.name))


def _recount(photos: QuerySet) -> None:
    """Give their totals to results that the first release stored."""
    for photo in photos.filter(state=State.DONE, totals__isnull=True).select_related("batch"):
        with suppress(analysis.NoResult):  # The batch may be run again meanwhile.
            totals = analysis.filled(analysis.result_of(photo).totals)
            Photo.objects.filter(pk=photo.pk, totals__isnull=True).update(totals=totals)
