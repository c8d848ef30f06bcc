"""What a job finds in one photo, and what it makes of that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from seedscope.core.messages import Message
from seedscope.core.order import reading_order
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.srgb import ColourCorrection

if TYPE_CHECKING:
    from seedscope.calibrate.scale import Scale

Table: TypeAlias = dict[str, np.ndarray]
"""Equally long columns by name. Text is an array of str objects, and NaN is an empty cell."""

Summary: TypeAlias = dict[str, float | int | str]
"""One row of cells by column name. NaN is an empty cell."""

Totals: TypeAlias = Mapping[str, float]
"""Numbers that are no columns, but that pooling needs, such as the denominators of shares.

One whose name ends in `_area` or `_mass` is in millimetres if its photo has a scale, and otherwise
in pixels. One named `CLASS:what` is 0 where it is missing.
"""


@dataclass(frozen=True, eq=False)
class Mark:
    """Something to draw on the overlay besides the seeds: a dot, a line or a ring."""

    points: np.ndarray
    """(K, 2) pixels. One point is a dot."""
    text: str = ""
    closed: bool = False
    minor: bool = False
    """A line that should not be taken for the main one, such as a panicle's side branch."""
    bounds: bool = False
    """Only the objects whose centre lies within it count: it is a region, or the sheet's field."""
    doubt: bool = False
    """It goes round a place where the photo and the outlines disagree."""


@dataclass(frozen=True, eq=False)
class Found:
    """The objects and the scale in one photo. To correct it, replace its outlines."""

    outlines: Outlines
    """Snapped seeds, broken pieces and foreign matter, in any order. Never a disc."""
    scale: Scale | None = None
    messages: tuple[Message, ...] = ()
    stalks: np.ndarray | None = None
    """For panicles: uint8 probability of a stalk, the whole photo at a reduced size."""
    marks: tuple[Mark, ...] = ()
    """The references, the sheet's field and the region."""
    sample: str = ""
    """The name in a QR code or barcode."""
    colour: ColourCorrection | None = None
    """From a colour chart, or from the sheet's grey patches."""
    necks: tuple[tuple[float, float], ...] = ()
    """Points that a person placed. Each replaces the neck of the nearest panicle."""
    tips: tuple[tuple[float, float], ...] = ()
    classified: bool = False
    """The taught classes have been applied, and only objects with no label still need them."""

    def numbered(self, *, foreign: bool = False) -> Found:
        """The objects that become rows, in reading order; foreign matter only if asked for."""
        outlines = self.outlines
        if not foreign:
            outlines = outlines[outlines.kinds[:, Kind.FOREIGN] <= 0.5]
        return replace(self, outlines=outlines[reading_order(outlines)])


@dataclass(frozen=True, eq=False)
class Result:
    """The rows of one photo or video, without the `image` column."""

    summary: Summary = field(default_factory=dict)
    """The row of images.csv from `count` on."""
    tables: dict[str, Table] = field(default_factory=dict)
    """Dicts of NumPy columns, with NaN for an empty cell, by name: "seeds", "panicles", ..."""
    outlines: Outlines = field(default_factory=lambda: Outlines.certain([]))
    """`points` are (seeds, 64, 2) x and y pixels from the top left, in the table's order."""
    messages: tuple[Message, ...] = ()
    """Sentences to read, each with a `cause` for programs. Any makes the status a warning."""
    marks: tuple[Mark, ...] = ()
    failed: bool = False
    totals: dict[str, float] = field(default_factory=dict)
    """See `Totals` and `Column.over`."""
    strays: tuple[dict[str, Any], ...] = ()
    """The seeds that are least like the others, for the gallery."""

    @classmethod
    def error(cls, message: str) -> Result:
        return cls(messages=(Message(message),), failed=True)

    @property
    def status(self) -> str:
        """One of "ok", "warning" and "error"."""
        return "error" if self.failed else "warning" if self.messages else "ok"

    @property
    def row(self) -> Summary:
        """The row of images.csv from `status` on."""
        return {"status": self.status, "message": " ".join(self.messages), **self.summary}


def table_of(rows: Sequence[Summary]) -> Table:
    """Rows turned into columns. A cell that a row lacks is empty."""
    names = dict.fromkeys(name for row in rows for name in row)
    table = {}
    for name in names:
        text = any(isinstance(row.get(name), str) for row in rows)
        cells = [row.get(name, "" if text else np.nan) for row in rows]
        table[name] = np.array(cells, object if text else None)
    return table
