"""The table of traits that every job starts from, and its summary."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Kind
from seedscope.core.result import Found, Summary, Table
from seedscope.io.photos import Photo
from seedscope.measure.colour import mean_colours, to_lab
from seedscope.measure.quality import HIDDEN_BELOW, cut_by_frame
from seedscope.measure.shape import Shapes, measure_shapes
from seedscope.measure.sharpness import length_uncertainty

_SIZES = ("length", "width", "area", "perimeter", "rect_length", "rect_width")
_COLOURS = ("red", "green", "blue", "lab_l", "lab_a", "lab_b")
SUMMARISED = (
    *("length_mm", "width_mm", "area_mm2", "length_px", "width_px", "area_px"),
    *("aspect_ratio", "roundness", "lab_l", "lab_a", "lab_b"),
)


def seed_table(photo: Photo, found: Found) -> Table:
    """The columns of seeds.csv, a row for each of `found.outlines`, in their order."""
    outlines, scale = found.outlines, found.scale
    count = len(outlines)
    in_px = measure_shapes(outlines.points)
    in_mm = None
    if scale and scale.is_uniform:
        in_mm = in_px.scaled(scale.mm_per_px)
    elif scale:
        in_mm = measure_shapes(scale.to_mm(outlines.points))
    true_shape = in_mm or in_px
    x, y = outlines.ellipses.centre.T
    table = {
        "seed": np.arange(1, count + 1),
        "x_px": x,
        "y_px": y,
        **_size_columns(in_px, "px", count),
        **_size_columns(in_mm, "mm", count),
        "aspect_ratio": true_shape.aspect_ratio,
        "roundness": true_shape.roundness,
        "solidity": true_shape.solidity,
        "angle_deg": in_px.angle_deg,
        **_uncertainty_columns(photo, found, in_px, in_mm),
        **_colour_columns(photo, found),
        "score": outlines.score,
        "label": outlines.label.copy(),
        "confidence": outlines.confidence.copy(),
        "flags": np.full(count, "", object),
    }
    cut = cut_by_frame(photo.pixels, outlines)
    set_flag(table, "cut", cut)
    set_flag(table, "hidden", ~cut & (outlines.visible < HIDDEN_BELOW))
    set_flag(table, "broken", outlines.kind == Kind.BROKEN)
    return table


def summarise(table: Table, found: Found, rows: np.ndarray | None = None) -> Summary:
    """Count, scale, and each trait's mean and standard deviation over the whole seeds.

    `rows` is a mask of the rows that count, for tables that also hold foreign matter.
    """
    rows = np.ones(len(table["seed"]), bool) if rows is None else rows
    used = rows & measurable(table)
    summary: Summary = {
        "count": int(rows.sum()),
        "mm_per_px": found.scale.mm_per_px if found.scale else np.nan,
        "sample": found.sample,
        "measured": int(used.sum()),
    }
    values = np.array([table[trait] for trait in SUMMARISED], float)[:, used]
    empty = np.full(len(values), np.nan)
    means = values.mean(axis=1) if used.any() else empty
    spreads = values.std(axis=1, ddof=1) if used.sum() > 1 else empty
    for trait, mean, spread in zip(SUMMARISED, means.tolist(), spreads.tolist(), strict=True):
        summary |= {f"mean_{trait}": mean, f"sd_{trait}": spread}
    return summary


def measurable(table: Table) -> np.ndarray:
    """Mask of the seeds whose size counts: whole, wholly in view and surely found."""
    return ~has_flag(table, "cut", "hidden", "broken", "unsure")


def has_flag(table: Table, *flags: str) -> np.ndarray:
    """Mask of the rows that have any of the flags."""
    cells = table["flags"].tolist()
    matching = {cell for cell in set(cells) if not set(flags).isdisjoint(cell.split(";"))}
    return np.array([cell in matching for cell in cells], bool)


def set_flag(table: Table, flag: str, rows: np.ndarray) -> None:
    """Give the flag to the rows in the mask, and take it from the others."""
    cells = table["flags"]
    for row in np.flatnonzero(has_flag(table, flag) != rows):
        others = [name for name in cells[row].split(";") if name not in ("", flag)]
        cells[row] = ";".join([*others, flag] if rows[row] else others)


def _size_columns(shapes: Shapes | None, unit: str, count: int) -> Table:
    return {
        f"{size}_{unit}".replace("area_mm", "area_mm2"): (
            getattr(shapes, size) if shapes else np.full(count, np.nan)
        )
        for size in _SIZES
    }


def _uncertainty_columns(photo: Photo, found: Found, in_px: Shapes, in_mm: Shapes | None) -> Table:
    error_px = length_uncertainty(photo.pixels, found.outlines, in_px.tips)
    error_mm = np.full(len(error_px), np.nan)
    if in_mm and found.scale:
        share = error_px / np.maximum(in_px.length, 1e-9)
        error_mm = in_mm.length * np.hypot(share, found.scale.relative_error)
    return {"length_uncertainty_px": error_px, "length_uncertainty_mm": error_mm}


def _colour_columns(photo: Photo, found: Found) -> Table:
    srgb = mean_colours(photo.pixels, found.outlines, found.white_balance)
    if photo.grey:
        srgb[:] = np.nan
    return dict(zip(_COLOURS, [*srgb.T, *to_lab(srgb).T], strict=True))
