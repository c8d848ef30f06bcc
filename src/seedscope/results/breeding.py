"""One value for each plot and trait, in the forms that Breedbase and BrAPI servers take."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedscope.core.result import Table
from seedscope.io.tables import fold
from seedscope.measure.sowing import at_moisture
from seedscope.results.pooling.run import PooledRun
from seedscope.results.pooling.sums import split
from seedscope.results.variables import Variable, variables

_UNIT_NAMES = ("observationunitname", "plantname", "subplotname", "plotname")
"""Columns of a sheet that hold a database's own name for a unit, the finest first."""
_NO_IDS = (
    "No file was written for Breedbase or BrAPI, as each database has its own variables. Give "
    "yours with --trait-ids: a table with the columns 'column' and 'id', or the word 'rice'."
)
_NO_VALUES = (
    "No file was written for Breedbase or BrAPI, as no plot has a value for any variable. Sizes "
    "need a scale."
)
_NO_MOISTURE = (
    "Thousand-seed weights are exported only with their seeds' moisture, as the database defines "
    "them at {:g}%. Give --moisture, or a moisture column in the sample sheet."
)
_SIMULATED = (
    "The exported spikelets per panicle are estimates from a line fitted on simulated panicles. "
    "Fit your own with 'seedscope fit-panicles'."
)


@dataclass(frozen=True)
class Observations:
    units: dict[str, str]
    """Each observation unit's id, by its name."""
    values: dict[Variable, np.ndarray]
    """For each variable that any unit has, a value a unit."""
    notes: list[str]

    def breedbase_sheet(self) -> Table:
        return {
            "observationunit_name": np.array(list(self.units), object),
            **{f"{each.name}|{each.id}": column for each, column in self.values.items()},
        }

    def brapi_json(self, time: str) -> str:
        observations = [
            {
                "observationUnitDbId": unit_id,
                "observationUnitName": unit,
                "observationVariableDbId": variable.id,
                "observationVariableName": variable.name,
                "observationTimeStamp": time,
                "value": f"{column[row]:.6g}",
            }
            for row, (unit, unit_id) in enumerate(self.units.items())
            for variable, column in self.values.items()
            if np.isfinite(column[row])
        ]
        return json.dumps(observations, indent=1, ensure_ascii=False) + "\n"


def observe(run: PooledRun, trait_ids: Path | None) -> Observations:
    """A run's value for each observation unit, and each variable that `trait_ids` stands for."""
    images = run.table("images")
    unit_of, units = _units(images, has_sheet="samples" in run.facts["checksums"])
    photos = split(run.photos, lambda photo: unit_of.get(photo.name))
    pooled = run.pooler.results([(unit, photos[unit]) for unit in units])

    def by_unit(column: str) -> np.ndarray:
        """Grains are exported by the panicle, and a seed's trait stands for its mean."""
        name = mean if run.pooler.column(mean := f"mean_{column}") else column
        return np.array([unit.number(name) for unit in pooled], float)

    values, notes = {}, []
    for variable in variables(run.job, trait_ids):
        column = by_unit(variable.column)
        if variable.moisture is not None:
            standard = run.settings.standard_moisture
            column = at_moisture(1, standard, variable.moisture) * by_unit("tsw_standard_g")
            if (np.isnan(column) & np.isfinite(by_unit("tsw_g"))).any():
                notes.append(_NO_MOISTURE.format(variable.moisture))
        if np.isfinite(column).any():
            values[variable] = column * variable.factor
    simulated = any("simulation" in basis for basis in images.get("estimate_basis", ()))
    if simulated and any(variable.column == "grains_estimated" for variable in values):
        notes.append(_SIMULATED)
    if not values:
        notes.append(_NO_VALUES if trait_ids or run.job.rice else _NO_IDS)
    return Observations(units, values, notes)


def _units(images: Table, has_sheet: bool) -> tuple[dict[str, str], dict[str, str]]:
    """The name of each photo's unit, and each unit's id.

    A photo that joined no row of the sheet has none, since one unknown name fails a whole upload.
    """
    text = {fold(name): cells for name, cells in images.items() if cells.dtype == object}
    name_columns = [column for column in _UNIT_NAMES if column in text] or ["sample"]
    unit_of, units = {}, {}
    for row in np.flatnonzero(images["status"] != "error").tolist():
        image, cells = images["image"][row], {name: text[name][row] for name in text}
        column = next((column for column in name_columns if cells.get(column)), "")
        if column or not has_sheet:
            unit = unit_of[image] = cells.get(column) or re.sub(r"\.\w+$", "", image)
            # Breedbase's own layouts give plot_id beside plot_name, and so on.
            own_id = cells.get(column.removesuffix("name") + "id")
            units[unit] = cells.get("observationunitdbid") or own_id or unit
    return unit_of, units
