"""A lab's limits on traits, classes and rates, and the grades and alerts that they give."""

from __future__ import annotations

import difflib
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.errors import UsageError
from seedscope.core.result import Summary, Table
from seedscope.io.tables import fold

OFF_GRADE = "off-grade"
MAX_BYTES = 100_000

_FORMS = '{ min = 5.5 }, { max = 4 }, ["whole"] or { not = ["stone"] }'


@dataclass(frozen=True)
class Limit:
    """A range that includes its ends, or the words that a text cell must or must not hold."""

    column: str
    low: float = -math.inf
    high: float = math.inf
    words: tuple[str, ...] = ()
    forbidden: bool = False

    def check(self, values: np.ndarray) -> np.ndarray:
        """1 where the limit is kept, 0 where it is not, and NaN where an empty cell cannot tell."""
        if not self.words:
            return np.where(np.isnan(values), np.nan, (values >= self.low) & (values <= self.high))
        wanted = {fold(word) for word in self.words}
        holds = {cell: bool(wanted & {*map(fold, cell.split(";"))}) for cell in set(values)}
        empty = float(self.forbidden) if self.forbidden or self.column == "flags" else np.nan
        return np.array(
            [holds[cell] != self.forbidden if cell else empty for cell in values], float
        )

    def excess(self, value: float | str) -> float:
        """How far a value lies outside the range. A word or an empty cell has no distance."""
        if isinstance(value, str) or math.isnan(value):
            return 0
        return max(self.low - value, value - self.high)

    def complaint(self, value: float | str) -> str:
        if value == "" or value != value:
            return f"{self.column} has no value, so its limit was not checked."
        if isinstance(value, str):
            return f"{self.column} is {value}."
        side, end = ("under", self.low) if value < self.low else ("over", self.high)
        return f"{self.column} is {value:.4g}, {side} the limit of {end:g}."


_Grades = tuple[tuple[str, tuple[Limit, ...]], ...]


@dataclass(frozen=True)
class Rules:
    source: str
    seed_grades: _Grades
    sample_grades: _Grades
    alerts: tuple[Limit, ...]
    window_grains: int | None = None
    """How many of the latest grains an alert in time looks at, if the file says."""

    @property
    def seed_grade_names(self) -> list[str]:
        return list(dict.fromkeys([*(name for name, _ in self.seed_grades), OFF_GRADE]))

    @property
    def sample_columns(self) -> set[str]:
        graded = (limit for _, limits in self.sample_grades for limit in limits)
        return {limit.column for limit in (*graded, *self.alerts)}

    def grade_seeds(self, table: Table) -> np.ndarray:
        """For each row, the first grade whose limits it keeps; empty where a value is missing."""
        return self._grade(self.seed_grades, table)

    def judge_sample(self, summary: Summary) -> Summary:
        """The sample's `grade` and `alerts`. A limit that cannot be checked is an alert too."""
        row = {
            column: np.array([value], object if isinstance(value, str) else float)
            for column, value in summary.items()
        }
        broken = [limit for limit in self.alerts if self._check(limit, row) != 1]
        judged: Summary = {"alerts": " ".join(b.complaint(summary[b.column]) for b in broken)}
        if not self.sample_grades:
            return judged
        if grade := self._grade(self.sample_grades, row)[0]:
            return {"grade": grade} | judged
        return without_grade(judged, "a value that the rules need is missing")

    def _grade(self, grades: _Grades, table: Table) -> np.ndarray:
        names = np.full(len(next(iter(table.values()))), OFF_GRADE if grades else "", object)
        for name, limits in reversed(grades):
            checks = np.array([np.ones(len(names)), *(self._check(one, table) for one in limits)])
            open_to = ~(checks == 0).any(axis=0)
            names[open_to] = ""
            names[(checks == 1).all(axis=0)] = name
        return names

    def _check(self, limit: Limit, table: Table) -> np.ndarray:
        if limit.column not in table:
            near = difflib.get_close_matches(limit.column, table, 3)
            advice = f" Did you mean {' or '.join(near)}?" if near else ""
            raise UsageError(f"{self.source}: this run has no column '{limit.column}'.{advice}")
        values = table[limit.column]
        if (values.dtype == object) != bool(limit.words):
            needs = "words in quotes" if values.dtype == object else "min or max"
            raise UsageError(f"{self.source}: the limit on '{limit.column}' needs {needs}.")
        return limit.check(values)


def without_grade(judged: Summary, reason: str) -> Summary:
    """A sample's verdict with an empty grade, and an alert that says why."""
    return {"grade": "", "alerts": f"{judged['alerts']} No grade: {reason}.".strip()}


def load_rules(path: Path) -> Rules:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path.name} is over the {MAX_BYTES // 1000} kB limit for rules.")
        parts = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if unknown := parts.keys() - {"seed", "sample", "alerts", "window"}:
            raise ValueError(f"'{min(unknown)}' is not [[seed]], [[sample]], [alerts] or [window]")
        window = _window(parts.pop("window", None))
        if not any(parts.values()):
            raise ValueError("it holds no [[seed]], [[sample]] or [alerts]")
        if not isinstance(alerts := parts.get("alerts", {}), dict):
            raise ValueError("write [alerts] once, in single brackets")
        seed_grades, sample_grades = _grades(parts, "seed"), _grades(parts, "sample")
        return Rules(path.name, seed_grades, sample_grades, _limits(alerts), window)
    except OSError as error:
        raise UsageError(f"Cannot read {path.name}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, OverflowError, RecursionError) as error:
        raise UsageError(f"{path.name} is not a valid rules file: {error}.") from error


def _window(entry: Any) -> int | None:
    match entry:
        case None:
            return None
        case {"grains": int(grains), **rest} if not rest and 10 <= grains <= 10_000:
            return grains
    raise ValueError("[window] holds only a number from 10 to 10000, such as grains = 200")


def _grades(parts: Mapping[str, Any], part: str) -> _Grades:
    match entries := parts.get(part, []):
        case list() if all(
            isinstance(e, dict) and isinstance(e.get("grade"), str | int) and e["grade"] != ""
            for e in entries
        ):
            return tuple((str(entry.pop("grade")), _limits(entry)) for entry in entries)
    raise ValueError(f'each grade starts with [[{part}]] and a name, such as grade = "A"')


def _limits(entry: Mapping[str, Any]) -> tuple[Limit, ...]:
    return tuple(_limit(column, value) for column, value in entry.items())


def _limit(column: str, value: Any) -> Limit:
    forbidden = isinstance(value, dict) and value.keys() == {"not"}
    words = value["not"] if forbidden else value
    words = [words] if isinstance(words, str) else words
    if isinstance(words, list) and words and all(isinstance(word, str) for word in words):
        return Limit(column, words=tuple(words), forbidden=forbidden)
    is_range = isinstance(value, dict) and value and value.keys() <= {"min", "max"}
    if not is_range or not all(type(end) in (int, float) for end in value.values()):
        raise ValueError(f"the limit on '{column}' must look like {_FORMS}")
    limit = Limit(column, float(value.get("min", -math.inf)), float(value.get("max", math.inf)))
    if not limit.low <= limit.high:
        raise ValueError(f"min is above max for '{column}'")
    return limit
