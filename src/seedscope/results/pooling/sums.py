"""Pool photos into samples. The tables, the report, the exports and the web app all use this.

Each column pools as it is declared: counts add up, shares are ratios of sums, and sizes are over
seeds. So a sample's figures are the same however its seeds are divided among photos.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.result import Summary, Totals

Key = TypeVar("Key", bound=Hashable)

_SAME_SCALE = 1.02
"""Scales within this ratio are of one resolution: a disc's reading varies by less."""
_POWERS = {"_area": 2 / 3, "_mass": 1.0}
"""The endings of the totals that are in a photo's own unit, and how they grow with a volume."""
_MOST_TEXTS = 4


@dataclass(frozen=True)
class PhotoRow:
    """All that pooling needs of a photo."""

    row: Summary
    """Its row of images.csv without the sample sheet's cells. Empty cells may be missing."""
    totals: Totals = field(default_factory=dict)
    sheet_row: int | None = None
    odd_scale: bool = False
    """Its scale disagrees with those of the other photos."""

    @property
    def name(self) -> str:
        return str(self.row["image"])

    @property
    def sample(self) -> str:
        return str(self.row.get("sample", ""))

    @property
    def failed(self) -> bool:
        return self.row["status"] == "error"

    @property
    def in_mm(self) -> bool:
        return not self.odd_scale and float(self.row.get("mm_per_px", np.nan)) > 0

    @property
    def resolution(self) -> Resolution:
        scale = float(self.row["mm_per_px"]) if self.in_mm else np.nan
        return Resolution(scale, self.totals.get("photo_px", 0))


@dataclass(frozen=True)
class Resolution:
    mm_per_px: float
    """NaN without a scale."""
    photo_px: float
    """The photo's pixels, which are all there is to go by without a scale."""


def one_resolution(resolutions: Iterable[Resolution]) -> bool:
    """Whether sizes in pixels compare among these."""
    scales, sizes = [], set()
    for each in resolutions:
        scales.append(each.mm_per_px)
        sizes.add(each.photo_px)
    known = [scale for scale in scales if scale > 0]
    if known and max(known) > _SAME_SCALE * min(known):
        return False
    return len(known) == len(scales) or len(sizes) == 1


@dataclass(frozen=True)
class Pooled:
    """The figures of some photos. The DERIVED columns are still to come."""

    figures: Summary
    n: dict[str, float]
    """The seeds, or panicles, behind each mean and ratio."""
    totals: dict[str, float]
    resolution: Resolution | None
    """None if the photos differ in it."""


def split(photos: Iterable[PhotoRow], key: Callable[[PhotoRow], Key]) -> dict[Key, list[PhotoRow]]:
    """In the order of their first photos."""
    groups: dict[Key, list[PhotoRow]] = defaultdict(list)
    for photo in photos:
        groups[key(photo)].append(photo)
    return dict(groups)


def pool(groups: Sequence[Sequence[PhotoRow]], columns: Mapping[str, Column]) -> list[Pooled]:
    """Each group's figures for these columns. Failed photos are left out."""
    groups = [[photo for photo in photos if not photo.failed] for photos in groups]
    resolutions = [_resolution(photos) for photos in groups]
    totals = list(map(_in_one_unit, groups, resolutions))
    cells = _Cells(groups, totals, resolutions)
    figures, sizes = {}, {}
    for name, column in columns.items():
        if column.pool is Pool.SUM:
            figures[name] = [round(n) if n.is_integer() else n for n in cells.sum(name).tolist()]
        elif column.pool in (Pool.MEAN, Pool.RATIO):
            means, n = cells.mean(name, column)
            figures[name], sizes[name] = means.tolist(), n.tolist()
        elif column.pool is Pool.SD:
            figures[name] = cells.deviation(name, column).tolist()
        elif column.pool is Pool.NONE:
            figures[name] = [_texts(photos, name) for photos in groups]
    names = dict.fromkeys(name for group in totals for each in group for name in each)
    return [
        Pooled(
            {name: values[index] for name, values in figures.items()},
            {name: values[index] for name, values in sizes.items()},
            _added(totals[index], names),
            resolutions[index],
        )
        for index in range(len(groups))
    ]


class _Cells:
    """The photos of all groups as arrays, so that the work is done once a column."""

    def __init__(
        self,
        groups: Sequence[Sequence[PhotoRow]],
        totals: Sequence[Sequence[Totals]],
        resolutions: Sequence[Resolution | None],
    ) -> None:
        self._cells = [
            {**photo.row, **own}
            for photos, each in zip(groups, totals, strict=True)
            for photo, own in zip(photos, each, strict=True)
        ]
        self._size = len(groups)
        self._group = np.repeat(np.arange(self._size), [len(photos) for photos in groups])
        self._odd = np.array([photo.odd_scale for photos in groups for photo in photos], bool)
        self._mixed = np.array([each is None for each in resolutions], bool)[self._group]
        self._arrays: dict[str, np.ndarray] = {}

    def sum(self, name: str) -> np.ndarray:
        return self._add(self._values(name))

    def mean(self, name: str, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Each group's weighted mean, and the number of things behind it."""
        weights = self._weights(name, column)
        total = self._add(weights)
        means = self._add(weights * self._values(name)) / np.where(total > 0, total, np.nan)
        by_size = column.over.endswith(tuple(_POWERS))
        return means, self._add(self._values("count") * (weights > 0)) if by_size else total

    def deviation(self, name: str, column: Column) -> np.ndarray:
        means, n = self.mean(column.of, column)
        weights = self._weights(column.of, column)
        within = np.maximum(weights - 1, 0) * self._values(name) ** 2
        between = weights * (self._values(column.of) - means[self._group]) ** 2
        return np.sqrt((self._add(within) + self._add(between)) / np.where(n > 1, n - 1, np.nan))

    def _weights(self, name: str, column: Column) -> np.ndarray:
        own = self._values(f"n_{name}")
        weights = np.where(np.isnan(own), self._values(column.over) if column.over else 1, own)
        left_out = np.isnan(weights + self._values(name))
        left_out |= self._mixed & column.unit.in_pixels
        left_out |= self._odd & (column.unit in (Unit.MM, Unit.MM2))
        return np.where(left_out, 0, weights)

    def _values(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._arrays[name] = np.array([cells.get(name, np.nan) for cells in self._cells], float)
        return self._arrays[name]

    def _add(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._group, np.nan_to_num(values), self._size).astype(float)


def _with_objects(photos: Sequence[PhotoRow]) -> Sequence[PhotoRow]:
    """An empty photo's scale does not matter, unless all are empty."""
    return [p for p in photos if p.row.get("count") or p.totals.get("inert_count")] or photos


def _resolution(photos: Sequence[PhotoRow]) -> Resolution | None:
    resolutions = [photo.resolution for photo in _with_objects(photos)]
    odd = len(resolutions) > 1 and any(photo.odd_scale for photo in photos)
    if odd or not one_resolution(resolutions):
        return None
    return resolutions[0] if resolutions else Resolution(np.nan, 0)


def in_one_unit(photos: Sequence[PhotoRow], resolution: Resolution | None) -> bool:
    """Whether the areas and masses of these photos add up."""
    scaled = {photo.in_mm for photo in _with_objects(photos)}
    return scaled == {True} or (len(scaled) < 2 and resolution is not None)


def _in_one_unit(photos: Sequence[PhotoRow], resolution: Resolution | None) -> list[Totals]:
    """The photos' totals. Where their units differ, each photo's mean whole seed is the unit."""
    if in_one_unit(photos, resolution):
        return [photo.totals for photo in photos]
    converted: list[Totals] = []
    for photo in photos:
        totals = photo.totals
        seeds, mass = totals.get("whole_seeds", 0), totals.get("whole_seeds_mass", 0)
        if not seeds:
            seeds = float(photo.row.get("count", 0)) or totals.get("inert_count", 0)
            mass = totals.get("weighed_mass") or totals.get("inert_mass", 0)
        factor = seeds / mass if mass else 0
        converted.append(
            {name: total * factor ** _POWERS.get(name[-5:], 0) for name, total in totals.items()}
        )
    return converted


def _added(totals: Sequence[Totals], names: Iterable[str]) -> dict[str, float]:
    """A class's totals are 0 where it does not show. Any other must be known for every photo."""
    return {
        name: math.fsum(each.get(name, 0) for each in totals)
        for name in names
        if ":" in name or all(name in each for each in totals)
    }


def _texts(photos: Sequence[PhotoRow], name: str) -> str:
    """The photos' few different texts."""
    cells = {str(photo.row.get(name, "")) for photo in photos}
    texts = sorted({part for cell in cells for part in cell.split(";")} - {""})
    return ";".join(texts) if len(texts) <= _MOST_TEXTS else ""
