"""The traits of a seed, which every job's tables start from. To add one, add it to TRAITS."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.flags import Flag, measurable, set_flag
from seedscope.core.outlines import Kind
from seedscope.core.result import Found, Summary, Table
from seedscope.io.photos import Photo
from seedscope.measure.colour import mean_colours, to_lab
from seedscope.measure.quality import HIDDEN_BELOW, cut_by_frame
from seedscope.measure.shape import measure_shapes
from seedscope.measure.sharpness import length_uncertainty


class Seeds:
    """A photo's seeds, with the measurements that traits share. Each array has a row a seed."""

    def __init__(self, photo: Photo, found: Found) -> None:
        self.pixels, self.outlines, scale = photo.pixels, found.outlines, found.scale
        self.in_px = measure_shapes(self.outlines.points)
        if scale and not scale.is_uniform:
            self.in_mm = measure_shapes(scale.to_mm(self.outlines.points))
        else:
            self.in_mm = self.in_px.scaled(scale.mm_per_px if scale else np.float64(np.nan))
        self.shape = self.in_mm if scale else self.in_px
        """The one to take ratios from: millimetres allow for tilt and the lens."""
        self.srgb = mean_colours(self.pixels, self.outlines, found.colour)
        if photo.grey:
            self.srgb[:] = np.nan
        self.lab = to_lab(self.srgb)
        self.error_px = length_uncertainty(self.pixels, self.outlines, self.in_px.tips)
        share = self.error_px / np.maximum(self.in_px.length, 1e-9)
        self.error_mm = self.in_mm.length * np.hypot(share, scale.relative_error if scale else 0)


@dataclass(frozen=True)
class Trait(Column):
    measure: Callable[[Seeds], np.ndarray] = field(kw_only=True)
    """With `pool=Pool.MEAN`, images.csv also gets the mean and deviation of what this gives."""


_of_outline = partial(Trait, needs_whole_outline=True)
_SIZES = {
    "length": ("The outline's longest chord, without awns, tufts, hair or spines", Pool.MEAN),
    "width": ("The extent at right angles to that chord", Pool.MEAN),
    "area": ("The area inside the outline", Pool.MEAN),
    "perimeter": ("The length of the outline, a polygon of 64 points", Pool.NONE),
    "rect_length": ("The long side of the enclosing rectangle of least area", Pool.NONE),
    "rect_width": ("Its short side", Pool.NONE),
}
_CENTROID = "The outline's centroid, from the photo's top left corner"
_SRGB = "Mean sRGB of the inner 85% of the seed's radius, 0 to 255; empty for a grey photo"


def _sizes(shapes: str, of_length: Unit, of_area: Unit) -> Iterator[Trait]:
    for size, (meaning, pool) in _SIZES.items():
        unit = of_area if size == "area" else of_length
        yield _of_outline(
            size + unit.ending, meaning, unit, pool, measure=attrgetter(f"{shapes}.{size}")
        )


def _channels(space: str, names: tuple[str, ...], meaning: str, pool: Pool) -> Iterator[Trait]:
    for index, name in enumerate(names):
        yield Trait(name, meaning, pool=pool, measure=partial(_channel, space, index))


def _channel(space: str, index: int, seeds: Seeds) -> np.ndarray:
    return getattr(seeds, space)[:, index]


TRAITS = (
    Trait("x_px", _CENTROID, Unit.PX, measure=lambda seeds: seeds.outlines.ellipses.centre[:, 0]),
    Trait("y_px", _CENTROID, Unit.PX, measure=lambda seeds: seeds.outlines.ellipses.centre[:, 1]),
    *_sizes("in_px", Unit.PX, Unit.PX2),
    *_sizes("in_mm", Unit.MM, Unit.MM2),
    _of_outline(
        "aspect_ratio",
        "Length over width",
        pool=Pool.MEAN,
        measure=lambda seeds: seeds.shape.aspect_ratio,
    ),
    _of_outline(
        "roundness",
        "4π x area / perimeter²; 1 for a circle",
        pool=Pool.MEAN,
        measure=lambda seeds: seeds.shape.roundness,
    ),
    _of_outline("solidity", "Area over the convex hull's", measure=lambda s: s.shape.solidity),
    Trait(
        "angle_deg",
        "Of the longest chord, anticlockwise from the horizontal, 0 to 180",
        Unit.DEGREE,
        measure=lambda seeds: seeds.in_px.angle_deg,
    ),
    _of_outline(
        "length_uncertainty_px",
        "One standard uncertainty, from the tips' blur, contrast and shape, and the hidden share",
        Unit.PX,
        measure=lambda seeds: seeds.error_px,
    ),
    _of_outline(
        "length_uncertainty_mm",
        "The same, joined with the uncertainty of the scale",
        Unit.MM,
        measure=lambda seeds: seeds.error_mm,
    ),
    *_channels("srgb", ("red", "green", "blue"), _SRGB, Pool.NONE),
    *_channels("lab", ("lab_l", "lab_a", "lab_b"), "That colour in CIELAB under D65", Pool.MEAN),
)
SEED_COLUMNS = (
    Column("seed", "Its number on the overlay, in reading order", caption="No."),
    *TRAITS,
    Column("score", "How sure the detector is that the object exists, 0 to 1"),
    Column("label", "Its class, from `--classes` or a detector trained on labels", Unit.TEXT),
    Column("confidence", "The probability of that label; 1 where a person gave it"),
    Column("flags", "`cut` by the frame, `hidden` by over a tenth, or `broken`", Unit.TEXT),
)

_POOLED = [trait for trait in TRAITS if trait.pool is Pool.MEAN]
_POOLED.sort(key=lambda trait: trait.unit not in (Unit.MM, Unit.MM2))
SUMMARISED = tuple(trait.name for trait in _POOLED)


def _statistics(trait: Trait) -> tuple[Column, Column]:
    mean, sd, words = f"mean_{trait.name}", f"sd_{trait.name}", trait.words.lower()
    meaning = "Mean and sample standard deviation over the `measured` seeds"
    return (
        Column(mean, meaning, trait.unit, Pool.MEAN, "measured", trait.name, f"Mean {words}"),
        Column(sd, meaning, trait.unit, Pool.SD, "measured", mean, f"SD of {words}"),
    )


SUMMARY_COLUMNS = (
    Column("count", "The seeds, flagged ones included", pool=Pool.SUM, caption="Seeds"),
    Column(
        "mm_per_px",
        "The scale at the disc, or in the middle of the photo or sheet; of two DPIs, their mean",
        caption="Scale, mm per px",
    ),
    Column(
        "scale_source",
        "Where the scale came from: `disc`, `ruler`, `card`, `sheet`, `dpi`, `file_dpi`, "
        "`mm_per_px`, `sample_sheet`, or `drawn` in the web app",
        Unit.TEXT,
        caption="Scale from",
    ),
    Column("sample", "The text of a QR code or barcode in view, or the sheet's name", Unit.TEXT),
    Column("time", "With `--watch`: when the photo's file was written", Unit.TEXT),
    Column("measured", "The seeds without a flag, over which the means are taken", pool=Pool.SUM),
    *(column for trait in _POOLED for column in _statistics(trait)),
)


def seed_table(photo: Photo, found: Found) -> Table:
    """The SEED_COLUMNS, with a row for each of `found.outlines`, in their order."""
    outlines, seeds = found.outlines, Seeds(photo, found)
    table = {
        "seed": np.arange(1, len(outlines) + 1),
        **{trait.name: trait.measure(seeds) for trait in TRAITS},
        "score": outlines.score,
        "label": outlines.label.copy(),
        "confidence": outlines.confidence.copy(),
        "flags": np.full(len(outlines), "", object),
    }
    cut = cut_by_frame(photo.pixels, outlines)
    set_flag(table, Flag.CUT, cut)
    set_flag(table, Flag.HIDDEN, ~cut & (outlines.visible < HIDDEN_BELOW))
    set_flag(table, Flag.BROKEN, outlines.kind == Kind.BROKEN)
    return table


def summarise(table: Table, found: Found, rows: np.ndarray | None = None) -> Summary:
    """The SUMMARY_COLUMNS of a table of seeds.

    `rows` is a mask of the rows that count, for tables that also hold foreign matter.
    """
    rows = np.ones(len(table["seed"]), bool) if rows is None else rows
    used = rows & measurable(table)
    summary: Summary = {
        "count": int(rows.sum()),
        "mm_per_px": found.scale.mm_per_px if found.scale else np.nan,
        "scale_source": str(found.scale.source or "") if found.scale else "",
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


def size(table: Table, name: str) -> np.ndarray:
    """Length, width or area: in millimetres if there is a scale, since those allow for tilt."""
    in_mm = table[f"{name}_mm2" if name == "area" else f"{name}_mm"]
    return np.maximum(in_mm if np.isfinite(in_mm).all() else table[f"{name}_px"], 1e-6)


def bulk(table: Table) -> np.ndarray:
    """Volumes up to a common factor, if each object is as thick as a fixed share of its width."""
    return size(table, "area") * size(table, "width")
