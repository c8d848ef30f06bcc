"""Write a results folder, and decide whether that may be done.

Each photo's record is kept under .seedscope/, and the tables are made from the records. That is
what lets a killed run resume, and it gives the same tables however often a run was stopped.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from seedscope.core.errors import UsageError
from seedscope.core.outputs import Export, Outputs
from seedscope.core.result import Table
from seedscope.core.settings import Settings
from seedscope.io.labels.formats import LabelFormat
from seedscope.results.exports import check_exports, export
from seedscope.results.identity import checksum, describe_run, differences
from seedscope.results.record import Record
from seedscope.results.report import render_report, run_sections
from seedscope.results.rows import Rows, TableFile, write_table
from seedscope.results.samples import load_samples
from seedscope.results.saved import SavedRun

STATE = ".seedscope"
PICTURE_FOLDERS = ("overlays", "crops", "labels")

_ALWAYS = {
    "images": {"image": "text", "status": "text", "message": "text"}
    | {"count": "int", "mm_per_px": "float"},
    "seeds": {"image": "text", "seed": "int"},
}
"""The tables that are there even if every photo fails."""
WAY_OUT = "Choose another folder, or add --overwrite."


class ResultsFolder:
    """Nothing is changed until the first record arrives, so a wrong call loses nothing."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        outputs: Outputs,
        *,
        overwrite: bool = False,
        threads: int = 0,
    ) -> None:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file. Results need a folder.")
        check_exports(settings, outputs)
        self.folder, self.outputs, self.overwrite = folder, outputs, overwrite
        self.samples = load_samples(outputs.samples) if outputs.samples else None
        self.facts = describe_run(settings, outputs, threads)
        self._earlier = self._earlier_run()
        self._tables: dict[str, TableFile] = {}
        self._sample_rows: dict[str, int | None] = {}
        """For each photo in the tables, in their order."""
        self._expected: set[str] = set()
        self._lock = FileLock(folder / STATE / "lock", blocking=False, thread_local=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._tables and not self.facts["finished"]:
            with contextlib.suppress(OSError):
                self._save_facts()
        self._lock.release(force=True)

    def check_sources(self, sources: Mapping[str, Path]) -> None:
        """Refuse a call that would drop the results of other photos, or write over its own."""
        self._expected = set(sources)
        ours = [self.folder.absolute() / name for name in PICTURE_FOLDERS]
        for path in sources.values():
            if any(map(path.is_relative_to, ours)):
                raise UsageError(f"{path} lies where the results go. Choose another folder.")
        if self.samples:
            self.samples.check_names(sources)
        if self.overwrite:
            return
        earlier = {r["name"]: Path(r["source"]["path"]) for r in self._kept() if r["source"]}
        wanted = set(sources.values())
        left_out = [path for path in earlier.values() if path not in wanted]
        if any(path.exists() for path in left_out) or (
            left_out and len(left_out) == len(earlier) and earlier.keys().isdisjoint(sources)
        ):
            example = next((path for path in left_out if path.exists()), left_out[0])
            raise UsageError(
                f"{self.folder} holds the results of other photos, such as {example}. {WAY_OUT}"
            )

    def holds(self, name: str, source: dict[str, Any]) -> bool:
        """Whether an earlier run has done all that this one wants of the photo."""
        kept = None if self.overwrite else _read(self._record_path(name))
        return (
            kept is not None
            and kept["row"]["status"] != "error"
            and kept["source"] | {"path": ""} == source | {"path": ""}
            and set(self._pictures()) <= set(kept["pictures"])
            # Hidden files are drafts, which finishing a run uses up.
            and all("/." in file or (self.folder / file).exists() for file in kept["files"])
        )

    def add(self, record: Record, source: dict[str, Any] | None = None) -> None:
        """Write a photo's pictures and rows. `source` says which state of which file it was."""
        self._begin()
        path = self._record_path(record.name)
        self._forget(path)
        kept = asdict(record) | {"files": list(record.files), "pictures": self._pictures()}
        for name, content in record.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        # A record that a crash cuts short is no JSON, and its photo is done again.
        path.write_text(json.dumps(kept | {"source": source or {}}, default=float), "ascii")
        if record.name in self._sample_rows:
            self._start_tables()
            for name in self._sample_rows:
                self.keep(name)
        else:
            self._append(record)

    def add_rows(self, record: Record) -> None:
        """Write the seeds of a video that is still running. Its last rows come with `add`."""
        self._begin()
        self._tables["seeds"].append(record.tables["seeds"])

    def keep(self, name: str) -> Record:
        """Add the rows of a photo that the folder `holds`."""
        self._begin()
        kept = json.loads(self._record_path(name).read_bytes())
        tables = {title: Rows(**rows) for title, rows in kept["tables"].items()}
        record = Record(name, kept["row"], tables, kept["sample_row"])
        self._append(record)
        return record

    def path(self, name: str) -> Path:
        """Where to write a further file of this run, which the next run may then replace."""
        self._begin()
        if name not in self.facts["files"]:
            if (self.folder / name).exists() and not self.overwrite:
                raise UsageError(f"{self.folder / name} is not from this run. {WAY_OUT}")
            self.facts["files"][name] = None
            self._save_facts()
        return self.folder / name

    def finish(self, notes: list[str] | None = None) -> SavedRun:
        """Write the summaries, the report and the exports. More photos may be added after."""
        self._begin()
        current = {self._record_path(name) for name in {*self._sample_rows, *self._expected}}
        for path in set((self.folder / STATE).glob("*.json")) - current:
            self._forget(path)
        self.facts["notes"] = [*(notes or []), *self._unmatched()]
        self.facts["tables"] = {}
        self._save_facts()
        run = SavedRun(self.folder, self.facts)
        sections = run_sections(run, self.outputs)
        for section in sections:
            if section.save_as and section.table is not None:
                self._save_table(section.save_as, section.table)
        export(run, self.outputs, self.path)
        self.path("report.html").write_text(render_report(run, sections), "utf-8", "replace")
        self.facts["files"] = {
            name: checksum(self.folder / name)
            for name in self.facts["files"]
            if (self.folder / name).is_file()
        }
        self.facts["finished"] = True
        self._save_facts()
        return run

    def _earlier_run(self) -> SavedRun | None:
        try:
            earlier = SavedRun.open(self.folder)
        except UsageError as error:
            others = (path for path in self.folder.glob("*") if not path.name.startswith("."))
            if not self.overwrite and any(others):
                raise UsageError(f"{self.folder} is not empty. {error} {WAY_OUT}") from None
            return None
        if self.overwrite:
            return earlier
        if changed := differences(earlier.facts, self.facts):
            raise UsageError(
                f"{self.folder} holds a run with other settings ({', '.join(changed)}). {WAY_OUT}"
            )
        for name, written in earlier.facts["files"].items():
            path = self.folder / name
            if written and path.is_file() and checksum(path) != written:
                raise UsageError(f"{path} was edited after the last run. {WAY_OUT}")
        return earlier

    def _begin(self) -> None:
        if self.facts["finished"]:
            self.facts |= {"finished": False, "files": dict.fromkeys(self.facts["files"])}
            self._save_facts()
        if self._tables:
            return
        (self.folder / STATE).mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise UsageError(f"Another run is writing to {self.folder}. Let it end.") from None
        if self.overwrite or not self._earlier:
            for form in set(LabelFormat) & {kind for r in self._kept() for kind in r["pictures"]}:
                shutil.rmtree(self.folder / "labels" / form, ignore_errors=True)
            for path in list((self.folder / STATE).glob("*.json")):
                self._forget(path)
        # An export left from the last run would be out of date.
        for name in self._earlier.facts["files"] if self._earlier else ():
            self._remove(name)
        self._save_facts()  # First, or a full disk could leave tables that seem to be the user's.
        self._start_tables()

    def _start_tables(self) -> None:
        for title in _ALWAYS | self._tables:
            self._tables[title] = TableFile(self.folder / f"{title}.csv", _ALWAYS.get(title))
        self._save_facts()

    def _append(self, record: Record) -> None:
        for title, rows in record.tables.items():
            if title not in self._tables:
                self._tables[title] = TableFile(self.path(f"{title}.csv"))
            self._tables[title].append(rows)
        self._sample_rows[record.name] = record.sample_row

    def _save_table(self, title: str, table: Table) -> None:
        write_table(self.path(f"{title}.csv"), table)
        rows = Rows.of(table)
        self.facts["tables"][title] = {"rows": rows.count, "columns": rows.columns}

    def _save_facts(self) -> None:
        for title, file in self._tables.items():
            self.facts["files"].setdefault(file.path.name, None)
            self.facts["tables"][title] = {"rows": file.count, "columns": file.columns}
        spare = self.folder / STATE / "run.part"
        spare.write_text(json.dumps(self.facts, indent=1) + "\n", "ascii")
        spare.replace(self.folder / "run.json")

    def _unmatched(self) -> list[str]:
        if not self.samples:
            return []
        table, used = self.samples.table, set(self._sample_rows.values())
        rows = [row for row in range(len(table)) if row not in used]
        listed = {
            f"Rows of {table.name} that match no photo": [
                f"{self.samples.name(row)} (line {table.lines[row]})" for row in rows
            ],
            f"Photos that match no row of {table.name}": [
                name for name, row in self._sample_rows.items() if row is None
            ],
        }
        return [f"{title}: {', '.join(items)}." for title, items in listed.items() if items]

    def _pictures(self) -> list[str]:
        wanted = {"overlays": self.outputs.overlays, "crops": Export.CROPS in self.outputs.exports}
        return [kind for kind, on in (wanted | {self.outputs.labels or "": True}).items() if on]

    def _record_path(self, name: str) -> Path:
        return self.folder / STATE / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"

    def _kept(self) -> Iterator[dict[str, Any]]:
        return filter(None, map(_read, (self.folder / STATE).glob("*.json")))

    def _forget(self, record: Path) -> None:
        for name in (_read(record) or {}).get("files", ()):
            self._remove(name)
        record.unlink(missing_ok=True)

    def _remove(self, name: str) -> None:
        path = self.folder / name
        # The name comes from a file, which must not be able to point outside the folder.
        if path.is_file() and path.parent.resolve().is_relative_to(self.folder.resolve()):
            path.unlink()


def _read(record: Path) -> dict[str, Any] | None:
    try:
        return json.loads(record.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
