"""A seed's row of the table, from its measurements in several frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedscope.calibrate.scale import Scale
from seedscope.core.flags import Flag, set_flag
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Found, Table
from seedscope.io.photos import Photo
from seedscope.jobs.grade.surface import Surface, measure_surface
from seedscope.jobs.video.seed import TrackedSeed
from seedscope.measure.traits import seed_table

_OWN_COLUMNS = {
    "frame": int,
    "track": int,
    "first_seen_s": float,
    "counted_s": float,
    "last_seen_s": float,
    "frames_seen": int,
}
_BLANK, _NOTHING = Photo(np.zeros((1, 1, 3), np.uint8)), Found(Outlines.certain([]))
_TYPES = {name: cells.dtype for name, cells in seed_table(_BLANK, _NOTHING).items()} | _OWN_COLUMNS
_NO_SURFACE = measure_surface(_BLANK.pixels, _NOTHING.outlines)


@dataclass(frozen=True, eq=False)
class SeedRows:
    table: Table
    outlines: Outlines
    surface: Surface

    def __add__(self, other: SeedRows) -> SeedRows:
        table = {name: np.concatenate([old, other.table[name]]) for name, old in self.table.items()}
        outlines = Outlines.join([self.outlines, other.outlines])
        return SeedRows(table, outlines, Surface.join([self.surface, other.surface]))

    def __getitem__(self, rows: slice) -> SeedRows:
        table = {name: cells[rows].copy() for name, cells in self.table.items()}
        return SeedRows(table, self.outlines[rows], self.surface[rows])


def rows_of(seeds: Sequence[TrackedSeed], scale: Scale | None) -> SeedRows:
    views = [seed.view for seed in seeds]
    rows = [view.cells | seed.history for seed, view in zip(seeds, views, strict=True)]
    table = {name: np.array([row[name] for row in rows], kind) for name, kind in _TYPES.items()}
    if scale:
        _fill_millimetres(table, scale.mm_per_px)
    kinds = np.reshape([seed.kinds / seed.kinds.sum() for seed in seeds], (-1, len(Kind)))
    table["label"][:] = [seed.label for seed in seeds]
    table["confidence"][:] = [seed.confidence for seed in seeds]
    outlines = replace(
        Outlines.certain([view.points for view in views], visible=[view.visible for view in views]),
        score=table["score"],
        kinds=kinds,
        label=table["label"].copy(),
        confidence=table["confidence"].copy(),
    ).as_seeds(Kind.DISC)
    set_flag(table, Flag.BROKEN, outlines.kind == Kind.BROKEN)
    surfaces = [view.surface for view in views if view.surface]
    return SeedRows(table, outlines, Surface.join([_NO_SURFACE, *surfaces]))


def _fill_millimetres(table: Table, mm_per_px: float) -> None:
    """For seeds that went by before the disc came into view."""
    for name, values in table.items():
        size, _, unit = name.rpartition("_")
        if unit in ("mm", "mm2") and f"{size}_px" in table:
            missing = np.isnan(values)
            values[missing] = table[f"{size}_px"][missing] * mm_per_px ** (len(unit) - 1)
