"""One value for each plot and trait, in the forms that Breedbase and BrAPI servers take."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from seedscope.core.job import Job
from seedscope.core.result import Table
from seedscope.io.tables import fold, read_table
from seedscope.results.groups import summarise_by
from seedscope.results.saved import SavedRun


@dataclass(frozen=True)
class Trait:
    column: str
    """Of images.csv or panicles.csv."""
    id: str
    name: str
    factor: float = 1.0
    """From our unit to the database's."""


_NO_TRAIT = "The export for breeding databases holds no trait. Sizes need a scale."
_SIMULATED = (
    "The exported spikelets per panicle are estimates from a line fitted on simulated panicles. "
    "Fit your own with 'seedscope fit-panicles'."
)
_WEIGHT = Trait("tsw_g", "TO:0000382", "thousand-grain weight in g")
_ANY_SEED = [
    Trait("mean_length_mm", "TO:0000146", "seed length in mm"),
    Trait("mean_width_mm", "TO:0000149", "seed width in mm"),
    Trait("mean_aspect_ratio", "TO:0000411", "length to width ratio"),
    _WEIGHT,
]
_RICE = [
    Trait("mean_length_mm", "CO_320:0000736", "grain length in mm"),
    Trait("mean_width_mm", "CO_320:0000743", "grain width in mm"),
    Trait("mean_aspect_ratio", "CO_320:0001509", "grain length to width ratio"),
    _WEIGHT,
    Trait("panicle_length_mm", "CO_320:0000826", "panicle length in cm", 0.1),
    Trait("grains_estimated", "TO:0000456", "spikelets per panicle"),
    Trait("primary_branches", "TO:0000547", "primary branches"),
]


def traits(job: Job, trait_ids: Path | None) -> list[Trait]:
    """Those of the user's table, or rice's for the word "rice" and for panicles."""
    if trait_ids is None or trait_ids == Path("rice"):
        return _RICE if trait_ids or job.rice else _ANY_SEED
    table = read_table(
        trait_ids,
        {"column": [], "id": ["variable", "observationVariableDbId"]},
        {"name": ["observationVariableName"], "factor": []},
    )
    columns, ids = table.text("column"), table.text("id")
    names = table.columns.get("name", columns)
    factors = table.numbers("factor") if "factor" in table.columns else [np.nan] * len(table)
    for row, cells in enumerate(zip(columns, ids, strict=True)):
        if not all(cells):
            raise table.error(row, "give both a column and an id.")
    return [
        Trait(column.lower(), id, name or column, 1.0 if np.isnan(factor) else factor)
        for column, id, name, factor in zip(columns, ids, names, factors, strict=True)
    ]


def breedbase_sheet(run: SavedRun, trait_ids: Path | None) -> Table:
    units, values = _observations(run, trait_ids)
    return {
        "observationunit_name": np.array(list(units), object),
        **{f"{trait.name}|{trait.id}": column for trait, column in values.items()},
    }


def brapi_json(run: SavedRun, trait_ids: Path | None) -> str:
    units, values = _observations(run, trait_ids)
    observations = [
        {
            "observationUnitDbId": unit_id,
            "observationUnitName": unit,
            "observationVariableDbId": trait.id,
            "observationVariableName": trait.name,
            "observationTimeStamp": run.facts["started"],
            "value": f"{column[row]:.6g}",
        }
        for row, (unit, unit_id) in enumerate(units.items())
        for trait, column in values.items()
        if np.isfinite(column[row])
    ]
    return json.dumps(observations, indent=1, ensure_ascii=False) + "\n"


def _observations(
    run: SavedRun, trait_ids: Path | None
) -> tuple[dict[str, str], dict[Trait, np.ndarray]]:
    """Each observation unit's id by its name, and the traits that have a value for any."""
    images = run.table("images")
    text = {fold(name): values for name, values in images.items() if values.dtype == object}

    def first_filled(row: int, *columns: str) -> str:
        return next((text[c][row] for c in columns if c in text and text[c][row]), "")

    unit_of, units = {}, {}
    for row in np.flatnonzero(images["status"] != "error").tolist():
        image = images["image"][row]
        file = image if "#" in image else str(PurePosixPath(image).with_suffix(""))
        unit = unit_of[image] = first_filled(row, "observationunitname", "sample") or file
        units[unit] = first_filled(row, "observationunitdbid") or unit

    means: dict[str, dict[str, float]] = {}
    for table in filter(None, (images, run.table("panicles"))):
        names = np.array([unit_of.get(image, "") for image in table["image"]], object)
        if table is not images:  # a detached branch is no panicle
            names[table["part"] == "branch"] = ""
        summary = summarise_by(table, "image", names)
        means |= {n: dict(zip(summary["image"], v, strict=True)) for n, v in summary.items()}

    values = {}
    for trait in traits(run.job, trait_ids):
        by_unit = means.get(trait.column) or means.get(f"mean_{trait.column}", {})
        column = np.array([by_unit.get(unit, np.nan) for unit in units], float) * trait.factor
        if np.isfinite(column).any():
            values[trait] = column
    simulated = any("simulation" in basis for basis in text.get(fold("estimate_basis"), ()))
    estimated = any(trait.column == "grains_estimated" for trait in values)
    if simulated and estimated and _SIMULATED not in run.notes:
        run.notes.append(_SIMULATED)
    if not values and _NO_TRAIT not in run.notes:
        run.notes.append(_NO_TRAIT)
    return units, values
