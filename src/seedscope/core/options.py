"""An option, declared once as a dataclass field. Every front builds its input from that."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

from seedscope.core.errors import UsageError

SCALE = "Scale (one at most)"
"""The panel of the options that each give millimetres."""
FINDING = "Finding"


class Value(Enum):
    """What an option takes."""

    NUMBER = auto()
    NUMBERS = auto()
    FILE = auto()
    TEXT = auto()
    SWITCH = auto()
    YES_NO = auto()
    """True, False, or None to let the photo decide."""


class OptionError(UsageError):
    """A wrong value. `problem` does not name the flag, so a form can show it beside its field."""

    def __init__(self, option: Option, problem: str) -> None:
        super().__init__(f"{option.flag} {problem}")
        self.option, self.problem = option, problem

    def __reduce__(self) -> tuple[Any, ...]:
        return UsageError, self.args  # An option's checks cannot be sent back from a worker.


@dataclass(frozen=True)
class Option:
    value: Value
    title: str
    """Its label on a form."""
    help: str
    default: Any = None
    name: str = ""
    """The field of Settings."""
    panel: str | None = None
    """The heading that it stands under."""
    metavar: str | None = None
    switch: str = ""
    """Its flag on the command line, where that is not its name."""
    valid: Callable[..., bool] = lambda *numbers: min(numbers) > 0
    """Takes the number, or each of the numbers."""
    expected: str = "a number above 0"
    """What `valid` accepts, in words."""
    word: str = ""
    """A word that may stand in place of the number."""
    example: str = ""
    """For NUMBERS: a valid value, which also says how many there are."""
    separator: str = ","
    excludes: str = ""
    """The name of an option that cannot go with this one."""
    reader: str = ""
    """For FILE: the dotted name of the function that reads it, so a form can check it early."""

    @property
    def flag(self) -> str:
        return self.switch or "--" + self.name.replace("_", "-")

    def parse(self, text: str) -> Any:
        """The checked value of a NUMBER or NUMBERS that a person typed."""
        if self.word and text == self.word:
            return text
        try:
            numbers = tuple(float(part) for part in text.lower().split(self.separator))
        except ValueError:
            raise OptionError(self, f"must be {self.expected}, not '{text}'.") from None
        return self.check(numbers[0] if len(numbers) == 1 else numbers)

    def check(self, value: Any) -> Any:
        """The value as Settings holds it: a file as a Path, and several numbers as a tuple."""
        if value is None:
            return self.default
        if self.value is Value.FILE:
            return Path(value)
        if self.value not in (Value.NUMBER, Value.NUMBERS) or (self.word and value == self.word):
            return value
        several = self.value is Value.NUMBERS
        try:
            numbers = tuple(value) if several else (value,)
            complete = len(numbers) == len(self.example.split(self.separator))
            if complete and all(map(math.isfinite, numbers)) and self.valid(*numbers):
                return numbers if several else value
        except TypeError:
            pass
        raise OptionError(self, f"must be {self.expected}, not {value}.")


def option(value: Value, title: str, help: str, **details: Any) -> Any:
    """A dataclass field that is an option. The `details` are the other fields of `Option`."""
    default = details.setdefault("default", False if value is Value.SWITCH else None)
    return field(default=default, metadata={Option: Option(value, title, help, **details)})


def options_in(group: Any) -> dict[str, Option]:
    """The options that a dataclass declares, by name."""
    declared = (each for each in fields(group) if Option in each.metadata)
    return {each.name: replace(each.metadata[Option], name=each.name) for each in declared}
