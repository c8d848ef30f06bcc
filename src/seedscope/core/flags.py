"""Why a seed's size does not count. The `flags` column holds their names, joined by `;`."""

from enum import IntFlag, auto

import numpy as np

from seedscope.core.result import Table


class Flag(IntFlag):
    CUT = auto()
    """By the edge of the photo."""
    HIDDEN = auto()
    """In part, by a neighbour."""
    BROKEN = auto()
    UNSURE = auto()
    """The detector's score is low."""


PARTLY_IN_VIEW = Flag.CUT | Flag.HIDDEN

_CELLS = np.array(
    [";".join(str(flag.name).lower() for flag in Flag(bits)) for bits in range(2 ** len(Flag))],
    object,
)
_BITS = {cell: bits for bits, cell in enumerate(_CELLS)}


def has_flag(table: Table, flags: Flag) -> np.ndarray:
    """Mask of the rows that have any of the flags."""
    return _bits(table) & flags > 0


def set_flag(table: Table, flag: Flag, rows: np.ndarray) -> None:
    """Give the flag to the rows in the mask, and take it from the others."""
    table["flags"] = _CELLS[np.where(rows, _bits(table) | flag, _bits(table) & ~flag)]


def measurable(table: Table) -> np.ndarray:
    """Mask of the seeds whose size counts: those without a flag."""
    return _bits(table) == 0


def _bits(table: Table) -> np.ndarray:
    return np.array([_BITS[cell] for cell in table["flags"].tolist()], int)
