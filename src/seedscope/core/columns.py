"""A column of a result table, declared once. Titles, pooling and the manual derive from it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Self


class Unit(Enum):
    """How a column's name may end, and the symbol that its title shows."""

    NONE = "", ""
    TEXT = "", "text"
    PX = "_px", "px"
    PX2 = "_px", "px²"
    MM = "_mm", "mm"
    MM2 = "_mm2", "mm²"
    PERCENT = "_percent", "%"
    DEGREE = "_deg", "°"
    GRAM = "_g", "g"
    SECOND = "_s", "s"

    def __init__(self, ending: str, symbol: str) -> None:
        self.ending, self.symbol = ending, symbol

    @property
    def in_pixels(self) -> bool:
        """Such values compare only among photos of one resolution."""
        return self in (Unit.PX, Unit.PX2)


class Pool(Enum):
    """How the values of several rows become the value of their sample."""

    NONE = auto()
    """It describes its own row only."""
    SUM = auto()
    MEAN = auto()
    """A mean over seeds: each row weighs as much as its `over`, or 1 without."""
    SD = auto()
    """The standard deviation of the `over` seeds whose mean is in the column `of`."""
    RATIO = auto()
    """A ratio of sums: each row weighs as much as its denominator, `over`."""
    DERIVED = auto()
    """It follows from other columns, and is worked out again once those are pooled."""


@dataclass(frozen=True)
class Column:
    name: str
    """Where there is a column for each class or grade, `{}` stands for its name."""
    meaning: str
    unit: Unit = Unit.NONE
    pool: Pool = Pool.NONE
    over: str = ""
    """A column of the same row, or a key of `Result.totals`. A total `n_NAME` overrules it."""
    of: str = ""
    """For MEAN its trait, for SD the mean's column, and for RATIO its numerator, if a total."""
    caption: str = ""
    """Its title, where the name makes a poor one."""
    sparse: bool = False
    """Only some photos of a run have it."""
    depends_on: str = ""
    """An option whose default shapes it, and so belongs in the methods even where not given."""
    needs_whole_outline: bool = False
    """It is a guess for a seed that is partly out of view, so no rule grades such a seed by it."""

    @classmethod
    def sizes(cls, name: str, meaning: str, **details: Any) -> tuple[Self, Self]:
        """A length in pixels, and in millimetres."""
        in_px = cls(f"{name}_px", meaning, Unit.PX, **details)
        return in_px, cls(f"{name}_mm", meaning, Unit.MM, **details)

    @property
    def words(self) -> str:
        """Its title without the unit."""
        plain = self.name.removesuffix(self.unit.ending).replace("_", " ")
        return self.caption or plain.capitalize()

    def matches(self, name: str) -> re.Match[str] | None:
        """If this declares the column of that name. Any group is the class's or grade's name."""
        return re.fullmatch(self.name.replace("{}", "(.+)"), name)

    def title(self, name: str = "") -> str:
        """As people read it. Give the column's `name` where the declaration has `{}`.

        >>> Column("mean_length_mm", "", Unit.MM).title()
        'Mean length, mm'
        >>> Column("percent_{}", "", Unit.PERCENT, caption="{}").title("percent_rye")
        'rye, %'
        """
        words = self.words.format(*match.groups()) if (match := self.matches(name)) else self.words
        return f"{words}, {self.unit.symbol}" if self.unit.ending else words
