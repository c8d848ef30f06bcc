"""Pool the tables of a finished run again, with no photo and no detector at work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from seedscope.batch.task import weigh_by_sheet
from seedscope.core.errors import UsageError
from seedscope.core.messages import Message
from seedscope.core.outputs import Export, Outputs
from seedscope.core.result import Result, Table
from seedscope.results.folder import ResultsFolder
from seedscope.results.record import make_record, overlay_path
from seedscope.results.saved import SavedRun

_OF_THE_ANALYSIS = ("version", "started", "provider")


def repool(results: Path, out: Path, outputs: Outputs, *, overwrite: bool = False) -> SavedRun:
    """Write the results to another folder, with their samples, groups and exports."""
    old = SavedRun.open(results)
    if out.resolve() == results.resolve():
        raise UsageError(f"{results} stays as it is. Give -o another folder.")
    if outputs.labels or Export.CROPS in outputs.exports:
        raise UsageError("Labels and crops need the photos. Analyse those again.")
    if "samples" in old.facts["checksums"] and not outputs.samples:
        raise UsageError(f"{results} was made with a sample sheet. Give it with --samples.")
    with ResultsFolder(out, old.settings, outputs, overwrite=overwrite) as folder:
        if folder.entries:
            raise UsageError(f"{out} holds results. Choose another folder, or add --overwrite.")
        taught = (facts["checksums"].get("classes") for facts in (old.facts, folder.facts))
        if len(set(taught)) > 1:
            raise UsageError(f"{old.settings.classes} is not the model that labelled {results}.")
        folder.facts |= {name: old.facts[name] for name in _OF_THE_ANALYSIS}
        folder.facts["checksums"]["model"] = old.facts["checksums"]["model"]
        if folder.samples:
            folder.samples.check_names(old.table("images", ["image"])["image"])
        for name, result in _results(old):
            if not result.failed:
                result = weigh_by_sheet(result, old.settings, outputs.samples, name)
            record = make_record(name, None, result, outputs)
            overlay = results / (path := overlay_path(name))
            if outputs.overlays and ".." not in Path(path).parts and overlay.is_file():
                record = replace(record, files={path: overlay.read_bytes()})
            folder.add(record)
        return folder.finish()


def _results(run: SavedRun) -> Iterator[tuple[str, Result]]:
    """Each photo's result as far as the tables hold it, without the sample sheet's columns."""
    job, parts = run.job, defaultdict[str, dict[str, Table]](dict)

    def own(title: str) -> Table:
        names = run.facts["tables"][title]["columns"]
        return run.table(title, [name for name in names if job.column(title, name)])

    for title in (set(run.tables) & set(job.hooks.columns)) - {"images"}:
        table, rows = own(title), defaultdict(list)
        for row, image in enumerate(run.table(title, ["image"])["image"]):
            rows[image].append(row)
        for image in run.table("images", ["image"])["image"]:
            if rows[image] or title == "seeds":
                parts[image][title] = {name: cells[rows[image]] for name, cells in table.items()}
    figures, types = own("images"), run.facts["tables"]["images"]["columns"]
    heads = run.table("images", ["image", "status", "message"]).values()
    for row, (image, status, message) in enumerate(zip(*heads, strict=True)):
        if status == "error":
            yield image, Result.error(message)
            continue
        cells = ((name, column.item(row)) for name, column in figures.items())
        summary = {n: int(c) if types[n] == "int" and c == c else c for n, c in cells}
        messages = (Message(message),) if message else ()
        totals = job.hooks.recount(parts[image])
        yield image, Result(summary, parts[image], messages=messages, totals=totals)
