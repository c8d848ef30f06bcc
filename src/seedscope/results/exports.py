"""The tables again, as XLSX and Parquet, for breeding databases, and as certificates."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.errors import missing_extra
from seedscope.core.outputs import Export, Outputs
from seedscope.core.settings import Settings, job_of
from seedscope.results.breeding import observe
from seedscope.results.methods import engine_name
from seedscope.results.pooling.run import PooledRun
from seedscope.results.rows import write_table
from seedscope.results.saved import SavedRun
from seedscope.results.variables import variables

Pictures = Callable[[str], np.ndarray | None]
"""From a photo's name, a picture of it if there is one."""

_SHEET_ROWS = 1_048_575
"""What Excel holds below a header. Longer tables go on in another sheet."""


def check_exports(settings: Settings, outputs: Outputs) -> None:
    """Fail before the run, not after it."""
    variables(job_of(settings), outputs.trait_ids, breedbase=Export.BREEDBASE in outputs.exports)
    if Export.PARQUET in outputs.exports:
        try:
            import_module("pyarrow.parquet")
        except ModuleNotFoundError as error:
            raise missing_extra(error) from error


def export(
    run: PooledRun, outputs: Outputs, path: Callable[[str], Path], picture: Pictures
) -> None:
    if Export.CERTIFICATES in outputs.exports:
        _write_certificates(run, path, picture)
    if Export.XLSX in outputs.exports:
        _write_workbook(run, path("results.xlsx"))
    if Export.PARQUET in outputs.exports:
        for name in run.tables:
            _write_parquet(run, name, path(f"{name}.parquet"))
    if {Export.BREEDBASE, Export.BRAPI} & set(outputs.exports):
        observed = observe(run, outputs.trait_ids)
        run.notes.extend(observed.notes)
        if observed.values and Export.BREEDBASE in outputs.exports:
            write_table(path("breedbase.csv"), observed.breedbase_sheet())
        if observed.values and Export.BRAPI in outputs.exports:
            path("brapi.json").write_text(observed.brapi_json(run.facts["started"]), "utf-8")


def _write_certificates(run: PooledRun, path: Callable[[str], Path], picture: Pictures) -> None:
    from seedscope.results.certificate import certificate, file_name, pictured

    engine = engine_name(run.facts["version"], run.facts["checksums"]["model"])
    taken: set[str] = set()
    for sample in (sample for sample in run.samples if sample.status != "error"):
        names = (file_name(sample) + (f"~{n}" if n > 1 else "") for n in count(1))
        taken.add((name := next(n for n in names if n.casefold() not in taken)).casefold())
        content = certificate(run.pooler, sample, engine, date.today(), picture(pictured(sample)))
        path(f"certificates/{name}.pdf").write_bytes(content)


def _write_workbook(run: SavedRun, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)

    def cell(sheet: Any, value: Any) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" or value != value else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # Or else text that starts with = is stored as a formula.
        return text

    def new_sheet(name: str) -> Any:
        sheet = book.create_sheet(name[:28])
        sheet.freeze_panes = "B2"
        sheet.append([cell(sheet, column) for column in run.facts["tables"][name]["columns"]])
        return sheet

    for name in run.tables:
        sheet = new_sheet(name)
        chunks = ([column.tolist() for column in chunk.values()] for chunk in run.chunks(name))
        for number, row in enumerate(row for chunk in chunks for row in zip(*chunk, strict=True)):
            if number and number % _SHEET_ROWS == 0:
                sheet = new_sheet(name)
            sheet.append([cell(sheet, value) for value in row])
    book.save(path)


def _write_parquet(run: SavedRun, name: str, path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {"int": pa.int64(), "float": pa.float64(), "text": pa.string()}
    schema = pa.schema({c: types[t] for c, t in run.facts["tables"][name]["columns"].items()})
    with ParquetWriter(path, schema) as file:
        for chunk in run.chunks(name):
            # from_pandas turns NaN into null, and does not need pandas.
            columns = [pa.array(chunk[f.name], f.type, from_pandas=True) for f in schema]
            file.write_table(pa.Table.from_arrays(columns, schema=schema))
