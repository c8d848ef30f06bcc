"""The table in which a user gives each species' thousand-seed weight and target share."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from seedscope.core.errors import UsageError
from seedscope.io.tables import UserTable, fold, read_table

_SPECIES = {"species": ["class", "crop", "name", "label"]}
_NUMBERS = {
    "tsw_g": [
        "tsw",
        "tkw",
        "tkw_g",
        "tgw",
        "tgw_g",
        "thousand_seed_weight",
        "thousand_seed_weight_g",
    ],
    "target_percent": ["target", "target_percent_mass", "percent_mass", "percent", "share"],
    "target_percent_count": ["percent_count"],
}


@dataclass(frozen=True)
class Recipe:
    """Values by species. Either mapping may be empty."""

    tsw_g: dict[str, float] = field(default_factory=dict)
    target_percent: dict[str, float] = field(default_factory=dict)
    by_mass: bool = True


def load_recipe(path: Path, classes: Collection[str] = (), *, closed: bool = False) -> Recipe:
    """Species take the spelling of the `classes` that they match. If `closed`, all must match."""
    table = read_table(path, _SPECIES, _NUMBERS)
    rows = [
        row for row, name in enumerate(table.text("species")) if fold(name) not in ("total", "sum")
    ]
    spelling = {fold(name): name for name in classes}
    names: dict[str, int] = {}
    for row in rows:
        typed = table.text("species")[row]
        if not typed:
            raise table.error(row, "the species has no name.")
        if closed and fold(typed) not in spelling:
            raise table.error(row, f"'{typed}' is not a taught class: {', '.join(classes)}.")
        if (name := spelling.setdefault(fold(typed), typed)) in names:
            raise table.error(row, f"'{typed}' is listed twice.")
        names[name] = row
    tsw_g, by_mass, by_count = (_amounts(table, column, names) for column in _NUMBERS)
    targets = by_mass or by_count
    if not (tsw_g or targets):
        raise UsageError(f"{path.name} needs a column 'tsw_g' or 'target_percent_count'.")
    if by_mass and by_count:
        raise UsageError(f"{path.name} has targets by mass and by count. Keep one of the two.")
    if by_mass and not tsw_g:
        raise UsageError(
            f"{path.name}: a target by mass needs a column 'tsw_g'. For a target by count, name "
            "its column 'target_percent_count'."
        )
    if targets and abs((total := sum(targets.values())) - 100) > 1.01:
        raise UsageError(f"{path.name}: the targets add up to {total:g}, not to 100.")
    return Recipe(tsw_g, targets, not by_count)


def _amounts(table: UserTable, column: str, rows: dict[str, int]) -> dict[str, float]:
    if column not in table.columns:
        return {}
    is_weight = column == "tsw_g"
    values = table.numbers(column, "g" if is_weight else "%")
    if all(math.isnan(values[row]) for row in rows.values()):
        return {}
    for name, row in rows.items():
        if not (values[row] > 0 or (values[row] == 0 and not is_weight)):
            raise table.error(row, f"'{name}' needs a number above 0 in column '{column}'.")
    return {name: values[row] for name, row in rows.items()}
