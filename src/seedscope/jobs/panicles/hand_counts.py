"""A lab's table of hand counts and judged stages, matched with the panicles of a run."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np

from seedscope.core.errors import UsageError
from seedscope.core.result import Table
from seedscope.io.tables import UserTable, fold, read_table
from seedscope.jobs.panicles.fitting import (
    MIN_PANICLES,
    FitError,
    refit_maturity,
    refit_totals,
)
from seedscope.jobs.panicles.maturity import STAGES
from seedscope.jobs.panicles.profile import BRANCH, Profile
from seedscope.results.samples import FILE_COLUMNS, file_names, name_key
from seedscope.results.saved import SavedRun

_OPTIONAL_COLUMNS = {
    "grains": ["hand_count", "count", "total", "total_grains", "grains_total", "spikelets"],
    "maturity": ["stage", "maturity_stage"],
    "panicle": [],
}


def fit_profile(
    run: SavedRun, path: Path, profile: Profile
) -> tuple[Profile, list[FitError], list[str]]:
    """The profile refitted to a table, its errors, and notes on the rows left out."""
    panicles = run.table("panicles")
    if not panicles:
        raise UsageError(f"{run.folder} holds no panicles. Run 'seedscope panicles' first.")
    table = read_table(path, {"image": FILE_COLUMNS}, _OPTIONAL_COLUMNS)
    if not {"grains", "maturity"} & table.columns.keys():
        raise UsageError(f"{table.name} needs a column named 'grains', 'maturity', or both.")
    rows, notes = _match(table, panicles)
    measured = {name: column[rows] for name, column in panicles.items()}
    fit_errors: list[FitError] = []

    if "grains" in table.columns:
        total, visible = np.array(table.numbers("grains")), measured["grains_visible"]
        used = (rows >= 0) & np.isfinite(total)
        for row in np.flatnonzero(used):
            if total[row] % 1 or not visible[row] / 2 <= total[row] <= visible[row] * 6:
                problem = f"{total[row]:g} cannot be the total where {visible[row]:g} grains show."
                raise table.error(int(row), problem)
        line = np.where(measured["part"] == BRANCH, BRANCH, measured["density"])
        factor = measured.get("overlap_factor", np.nan * visible)  # The first release had none.
        columns = (column[used] for column in (line, visible, factor, total))
        profile, fit_errors = refit_totals(profile, *columns)
    if "maturity" in table.columns:
        stages, colour = _stages(table), measured["yellowness"]
        if (used := (rows >= 0) & (stages >= 0) & np.isfinite(colour)).any():
            green = measured["green_percent"][used]
            profile, fit_error = refit_maturity(profile, colour[used], green, stages[used])
            fit_errors.append(fit_error)

    if all(fit_error.panicles < MIN_PANICLES for fit_error in fit_errors):
        found = ", ".join(f"{c.panicles} for {c.name}" for c in fit_errors) or "none"
        raise UsageError(
            f"A fit needs {MIN_PANICLES} panicles of one density, or with a stage; "
            f"{table.name} has {found}. {' '.join(notes[:3])}".strip()
        )
    return profile, fit_errors, notes


def _match(table: UserTable, panicles: Table) -> tuple[np.ndarray, list[str]]:
    """For each row of the table its row in panicles.csv, or -1 and a note."""
    by_name = defaultdict(list)
    for row, image in enumerate(panicles["image"]):
        for name in set(file_names(image)):
            by_name[name].append(row)
    numbers = table.numbers("panicle") if "panicle" in table.columns else [np.nan] * len(table)
    rows: list[int] = []
    notes = []
    for row, (image, number) in enumerate(zip(table.text("image"), numbers, strict=True)):
        named = by_name[name_key(image)]
        matches = [r for r in named if np.isnan(number) or panicles["panicle"][r] == number]
        if len(matches) > 1:
            raise table.error(
                row,
                f"'{image}' stands for {len(matches)} panicles. Give the photo's folder too, or "
                "the panicle's number in a column named 'panicle'.",
            )
        if not matches:
            notes.append(f"Line {table.lines[row]}: the run has no such panicle in '{image}'.")
        elif matches[0] in rows:
            earlier = table.lines[rows.index(matches[0])]
            raise table.error(row, f"the panicle in '{image}' is also on line {earlier}.")
        rows.append(matches[0] if matches else -1)
    return np.array(rows), notes


def _stages(table: UserTable) -> np.ndarray:
    """Each row's place in STAGES, or -1 where the cell is empty."""
    places = {"": -1, "na": -1} | {fold(name): place for place, name in enumerate(STAGES)}
    for row, cell in enumerate(table.text("maturity")):
        if fold(cell) not in places:
            raise table.error(row, f"'{cell}' is not one of the stages {', '.join(STAGES)}.")
    return np.array([places[fold(cell)] for cell in table.text("maturity")])
