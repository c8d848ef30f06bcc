"""The variables of a breeding database, and which of our columns fills each."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from pathlib import Path

from seedscope.core.job import Job
from seedscope.io.tables import read_table

WEIGHT_COLUMNS = ("tsw_g", "tsw_standard_g")


@dataclass(frozen=True)
class Variable:
    column: str
    """Of images.csv or panicles.csv."""
    id: str
    name: str
    factor: float = 1.0
    """From our unit to the database's."""
    moisture: float | None = None
    """For a thousand-seed weight: the moisture, in percent, at which it is defined."""


# From the Crop Ontology for rice. Terms of the Plant Trait Ontology (TO:) are not variables.
_MILLED_RICE = [
    Variable("chalky_percent_count", "CO_320:0001511", "chalky grains in percent"),
    Variable("chalkiness_percent_area", "CO_320:0001510", "degree of chalkiness in percent"),
    Variable("head_rice_80_percent_mass", "CO_320:0000988", "head rice in percent"),
]
_RICE = [
    Variable("mean_length_mm", "CO_320:0000736", "grain length in mm"),
    Variable("mean_width_mm", "CO_320:0000743", "grain width in mm"),
    Variable("mean_aspect_ratio", "CO_320:0001509", "grain length to width ratio"),
    Variable("tsw_g", "CO_320:0001486", "oven-dry thousand-grain weight in g", moisture=0),
    Variable("panicle_length_mm", "CO_320:0000826", "panicle length in cm", 0.1),
    Variable("grains_estimated", "CO_320:0001478", "spikelets per panicle"),
    *_MILLED_RICE,
]
_DEFINED_MOISTURE = {"TO:0000382": 13.0} | {each.id: each.moisture for each in _RICE}


def variables(job: Job, trait_ids: Path | None, *, breedbase: bool = False) -> list[Variable]:
    """Those of the lab's table, or of rice for the word "rice" and for a job that is about rice.

    Else only those that milled rice alone has. With `breedbase`, ids that it refuses are an error.
    """
    if trait_ids is None or trait_ids == Path("rice"):
        return _RICE if trait_ids or job.rice else _MILLED_RICE
    table = read_table(
        trait_ids,
        {"column": [], "id": ["variable", "observationVariableDbId"]},
        {"name": ["observationVariableName"], "factor": [], "moisture": ["moisture_percent"]},
    )
    columns, ids = table.text("column"), table.text("id")
    names = table.columns.get("name", columns)
    factors, moistures = (
        table.numbers(name, unit) if name in table.columns else [math.nan] * len(table)
        for name, unit in (("factor", ""), ("moisture", "%"))
    )
    found = []
    for row, (column, id) in enumerate(zip(map(str.lower, columns), ids, strict=True)):
        if not (column and id):
            raise table.error(row, "give both a column and an id.")
        if breedbase and not re.fullmatch(r"(?!TO:)[^:|\s]+:[^:|\s]+", id):
            raise table.error(
                row,
                f"Breedbase would refuse '{id}'. It needs a variable's id in its ontology, such as "
                "CO_320:0000736. Plant Trait Ontology terms (TO:) are not variables.",
            )
        moisture = _DEFINED_MOISTURE.get(id) if column in WEIGHT_COLUMNS else None
        if not math.isnan(moistures[row]):
            moisture = moistures[row]
            if column not in WEIGHT_COLUMNS or not 0 <= moisture < 100:
                raise table.error(row, "a moisture is from 0 to under 100, and only for tsw_g.")
        factor = 1.0 if math.isnan(factors[row]) else factors[row]
        found.append(Variable(column, id, names[row] or column, factor, moisture))
    return found
