"""A sample's result: its pooled figures, what follows from them, and what they leave out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seedscope.calibrate.crosscheck import odd_scales
from seedscope.classify.purity import held_out_confusion
from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.estimates import Estimates
from seedscope.core.result import Summary, Table, table_of
from seedscope.core.settings import Settings, job_of, options_for
from seedscope.io.tables import fold
from seedscope.measure.weighing import thousand_seed_weight
from seedscope.results.pooling import caveats
from seedscope.results.pooling.intervals import interval
from seedscope.results.pooling.sums import PhotoRow, Pooled, Resolution, pool, split
from seedscope.results.rules import load_rules
from seedscope.results.samples import Samples
from seedscope.results.verdicts import verdict
from seedscope.results.wording import shown

COLUMNS = (
    Column("sample", "Its name, or that of a photo which belongs to no sample", Unit.TEXT),
    Column("status", "`ok`, `warning`, or `error` if no photo has a result", Unit.TEXT),
    Column("message", "What is in doubt, in the sample or in its photos", Unit.TEXT),
    Column("photos", "Those with a result", pool=Pool.SUM),
    Column("weight_g", "The sum of its weighings", Unit.GRAM, Pool.SUM),
    Column("left_out", "The photos and seeds that a figure does not cover, and why", Unit.TEXT),
)
"""Besides the job's own columns of images.csv."""


@dataclass(frozen=True)
class SampleResult:
    name: str
    photos: Sequence[PhotoRow]
    figures: Summary
    n: dict[str, float]
    """The seeds, or panicles, behind each mean and ratio."""
    intervals: dict[str, tuple[float, float]]
    """At 95%, for the job's `certified` columns."""
    totals: dict[str, float]
    resolution: Resolution | None
    cells: dict[str, str]
    """Of the sample sheet. One in which its photos' rows differ is missing."""
    doubts: list[str]
    """Messages on the sample that none of its photos has."""
    left_out: list[str]

    @cached_property
    def messages(self) -> list[str]:
        return [*self.doubts, *caveats.of_photos(self.photos)]

    @property
    def status(self) -> str:
        return "error" if not self.figures["photos"] else "warning" if self.messages else "ok"

    def number(self, column: str) -> float:
        cell = self.figures.get(column, np.nan)
        return np.nan if isinstance(cell, str) else cell


def _describes_samples(column: Column) -> bool:
    """False for our own columns, and for a number such as a position, which pools in no way."""
    return column not in COLUMNS and (column.pool is not Pool.NONE or column.unit is Unit.TEXT)


class Pooler:
    """Makes samples of a run's photos, by its settings and its sample sheet."""

    def __init__(self, settings: Settings, sheet: Samples | None = None) -> None:
        self.settings, self.sheet, self.job = settings, sheet, job_of(settings)
        self._rules = load_rules(settings.rules) if settings.rules else None
        self._columns: dict[str, Column | None] = {}
        self._ranks = {name: rank for rank, name in enumerate(self.job.certified)}

    def column(self, name: str) -> Column | None:
        """The declaration of one of a sample's figures."""
        if name not in self._columns:
            own = next((column for column in COLUMNS if column.name == name), None)
            self._columns[name] = (
                own or self.job.column("samples", name) or self.job.column("images", name)
            )
        return self._columns[name]

    def certified(self, samples: Sequence[SampleResult]) -> dict[str, Column]:
        """The job's main results for which any of the samples has a value, in the job's order."""
        filled = {n: None for s in samples for n, c in s.figures.items() if c != "" and c == c}
        ranked = [(rank, name) for name in filled if (rank := self._rank(name)) is not None]
        ranked.sort(key=lambda pair: pair[0])
        return {name: column for _, name in ranked if (column := self.column(name))}

    def main_columns(self, samples: Sequence[SampleResult]) -> dict[str, str]:
        """The titles of the columns of `table` that a page shows. Without a scale, in pixels."""
        names = ["sample", "status", "photos", "count", *self.certified(samples)]
        if not any(photo.in_mm for sample in samples for photo in sample.photos):
            in_mm = (name for name in self.job.certified if name.endswith(Unit.MM.ending))
            names += [name.removesuffix(Unit.MM.ending) + Unit.PX.ending for name in in_mm]
        names += ["alerts"] * any(sample.figures.get("alerts") for sample in samples)
        return {name: column.title(name) for name in names if (column := self.column(name))}

    def share_weights(self, photos: Sequence[PhotoRow]) -> list[PhotoRow]:
        """The photos, where those of one weighing have the thousand-seed weight of them all."""
        by_row = split(photos, lambda photo: photo.sheet_row)
        shared = [g for row, g in by_row.items() if len(g) > 1 and self._sheet_weight(row)]
        revised = {}
        for group, pooled in zip(shared, pool(shared, {}), strict=True):
            # The weight includes the seeds of a failed photo, and the count does not.
            totals = {} if any(photo.failed for photo in group) else pooled.totals
            weights = thousand_seed_weight(totals, self._weighing(group[0].sheet_row))
            for photo in (photo for photo in group if not photo.failed):
                row = photo.row | weights
                revised[photo.name] = replace(photo, row=row | self._verdict(row))
        return [revised.get(photo.name, photo) for photo in photos]

    def reconcile(self, photos: Sequence[PhotoRow]) -> list[PhotoRow]:
        """The photos with what only the whole run shows: shared weights, and odd scales."""
        photos = self.share_weights(photos)
        rows = [{**photo.row, "photo_px": photo.totals.get("photo_px")} for photo in photos]
        for index, odd in odd_scales(rows, [photo.sample for photo in photos]).items():
            row = photos[index].row
            message = "" if odd in str(row["message"]) else odd  # Pooled once before.
            warned: Summary = {
                "status": "warning",
                "message": f"{row['message']} {message}".strip(),
            }
            photos[index] = replace(photos[index], row=row | warned, odd_scale=True)
        return photos

    def samples(self, photos: Sequence[PhotoRow]) -> list[SampleResult]:
        """Of reconciled photos. One with a result but no sample's name is a sample of its own."""
        photos = [photo for photo in photos if photo.sample or not photo.failed]
        groups = split(photos, lambda photo: (photo.sample or photo.name, bool(photo.sample)))
        return self.results([(name, group) for (name, _), group in groups.items()])

    def results(self, groups: Sequence[tuple[str, Sequence[PhotoRow]]]) -> list[SampleResult]:
        """A result for each named group of reconciled photos."""
        names = {name for _, photos in groups for p in photos for name in p.row}
        names |= {column.name for column in self.job.hooks.columns["images"] if column.sparse}
        declared = (*self.job.hooks.columns["images"], *self.job.hooks.columns.get("samples", ()))
        order = {column.name: place for place, column in enumerate(declared)}
        used = {name: c for name in names if (c := self.column(name)) and _describes_samples(c)}
        # The web app stores no empty cells, and a failed photo has none.
        always = (Pool.MEAN, Pool.SD)
        used |= {c.name: c for c in declared if c.pool in always or c.name in ("count", "measured")}
        columns = dict(sorted(used.items(), key=lambda item: (order[item[1].name], item[0])))
        pooled = pool([photos for _, photos in groups], columns)
        return [self._result(*group, each) for group, each in zip(groups, pooled, strict=True)]

    def table(self, samples: Sequence[SampleResult]) -> Table:
        """summary_by_sample.csv."""
        return table_of([self.row(sample) for sample in samples])

    def row(self, sample: SampleResult) -> Summary:
        row: Summary = {"sample": sample.name, "status": sample.status}
        row["message"] = " ".join(sample.messages)
        for name, cell in sample.figures.items():
            row[name] = cell
            if name in sample.intervals:
                row[f"{name}_low"], row[f"{name}_high"] = sample.intervals[name]
            if name in sample.n and (column := self.column(name)) and column.pool is Pool.MEAN:
                row[f"n_{column.of or name}"] = round(sample.n[name])
        row["left_out"] = " ".join(sample.left_out)
        return row | {title: sample.cells.get(c, "") for c, title in self.titles.items()}

    def lines(self, sample: SampleResult) -> list[tuple[str, str, str, str]]:
        """Its main results as people read them: the title, the value, the interval and the n."""
        lines = []
        for name, column in self.certified([sample]).items():
            ends = " to ".join(filter(None, map(shown, sample.intervals.get(name, ()))))
            n = sample.n.get(name, sample.number("count") if ends else np.nan)
            lines.append((column.title(name), shown(sample.figures[name]), ends, shown(n)))
        return lines

    @cached_property
    def titles(self) -> dict[str, str]:
        """The sheet's columns by their names in our tables, where one like ours gives way."""
        declared = (*COLUMNS, *(c for each in self.job.hooks.columns.values() for c in each))
        ours = {fold(column.name) for column in declared}
        return {
            name: f"sheet_{name}" if fold(name) in ours or self.column(name) else name
            for name in (self.sheet.cells(None) if self.sheet else ())
            if fold(name) != "sample"
        }

    def _result(self, name: str, photos: Sequence[PhotoRow], pooled: Pooled) -> SampleResult:
        done = [photo for photo in photos if not photo.failed]
        weighings = self.weighings(photos)
        figures: Summary = {"photos": len(done), **pooled.figures}
        figures["mm_per_px"] = pooled.resolution.mm_per_px if pooled.resolution else np.nan
        if "tsw_g" in figures:
            figures["weight_g"] = math.fsum(grams for grams, _ in weighings) or np.nan
        estimates = Estimates()
        if done:
            estimates = self.job.hooks.derive(figures, pooled.totals, self.settings)
            figures |= estimates.figures
            figures |= self._verdict(figures)
        intervals = {
            key: ends
            for key in figures
            if (column := self.column(key))
            and column.name in self._ranks
            and (ends := estimates.intervals.get(key) or interval(pooled, key, column))
        }
        cells, conflicts = self._cells(photos)
        said = {str(photo.row.get("message")) for photo in photos}
        doubts = [
            *(text for text in estimates.messages if not any(text in each for each in said)),
            *caveats.of_weighings(weighings, len(photos)),
            *caveats.of_sheet(conflicts),
            *caveats.of_scales(photos, pooled.resolution),
        ]
        if figures.get("off_types") and held_out_confusion(self.settings) is None:
            doubts.append(caveats.UNCORRECTED)
        left_out = caveats.left_out(photos, pooled)
        return SampleResult(
            name,
            photos,
            figures,
            pooled.n,
            intervals,
            pooled.totals,
            pooled.resolution,
            cells,
            doubts,
            left_out,
        )

    def _rank(self, name: str) -> int | None:
        """A figure's place among the job's main results, if it is one."""
        return self._ranks.get(column.name) if (column := self.column(name)) else None

    def _verdict(self, figures: Summary) -> Summary:
        return verdict(self._rules, figures, self.settings, complete=False) if self._rules else {}

    def _sheet_weight(self, row: int | None) -> float | None:
        if not self.sheet or "weight_g" not in options_for(self.job):
            return None
        return self.sheet.weighing(row).get("weight_g")

    def _weighing(self, row: int | None) -> Settings:
        assert self.sheet
        return self.settings.changed(**self.sheet.weighing(row))

    def weighings(self, photos: Sequence[PhotoRow]) -> list[tuple[float, list[PhotoRow]]]:
        """Each weight with its photos: all those of a sheet's row, or one for --weight-g."""
        weighings = []
        for row, group in split(photos, lambda photo: photo.sheet_row).items():
            if grams := self._sheet_weight(row):
                weighings.append((grams, group))
            elif self.settings.weight_g:
                weighings += [(self.settings.weight_g, [p]) for p in group if not p.failed]
        return weighings

    def _cells(self, photos: Sequence[PhotoRow]) -> tuple[dict[str, str], list[str]]:
        """The sheet's cells on which the photos agree, and the columns in which they do not."""
        rows = {photo.sheet_row for photo in photos if photo.sheet_row is not None}
        cells, conflicts = {}, []
        for name in self.titles:
            assert self.sheet
            texts = {self.sheet.table.columns[name][row] for row in rows} - {""}
            if len(texts) > 1:
                conflicts.append(name)
            else:
                cells[name] = "".join(texts)
        return cells, conflicts
