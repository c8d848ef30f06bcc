"""Write a results folder, and decide whether that may be done.

The tables are made from the photos' stored records. That lets a killed run resume, and gives the
same tables however often it was stopped. Unless asked to overwrite, nothing here removes or
replaces a finished result or a file that a person changed.
"""

from __future__ import annotations

import contextlib
import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout

from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.outputs import Export, Outputs
from seedscope.core.result import Table
from seedscope.core.settings import Settings
from seedscope.io.photos import read_photo
from seedscope.io.video import open_source
from seedscope.results.exports import check_exports, export
from seedscope.results.files import STATE, Files, MirroredTable
from seedscope.results.gallery import Gallery
from seedscope.results.identity import checksum, describe_run, differences
from seedscope.results.pooling.run import PooledRun
from seedscope.results.pooling.samples import Pooler
from seedscope.results.pooling.sums import PhotoRow
from seedscope.results.record import Record, overlay_path
from seedscope.results.report import files_for_a_paper, render_report
from seedscope.results.rows import Rows, write_table
from seedscope.results.samples import load_samples
from seedscope.results.saved import SavedRun
from seedscope.results.sections import run_sections
from seedscope.results.store import Entry, RecordStore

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
        self._pooler = Pooler(settings, self.samples)
        self.notes: list[str] = []
        self.written: dict[str, int | None] = {}
        """The photos in the tables, in their order, each with its row of the sample sheet."""
        self._photos: dict[str, tuple[PhotoRow, Rows]] = {}
        """Those photos as they pool, and as they stand in images.csv when taken alone."""
        self._revised, self._gallery = False, Gallery()
        self.logs: dict[str, Callable[[], Table]] = {}
        """By title, what gives the tables that follow the run as a whole, such as its alerts."""
        self._files, self._store = Files(folder), RecordStore(folder / STATE)
        self.earlier = self._earlier_run()
        self._tables: dict[str, MirroredTable] = {}
        self._leftovers: set[str] = set()
        """Files of the earlier run that this one has not written again."""
        self._sealed = False
        """Whether run.json holds the checksums of the tables as they are."""
        self._lock = FileLock(folder / STATE / "lock", blocking=False, thread_local=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            if self._sealed:
                for master in (self.folder / STATE).glob("*.csv"):
                    master.unlink()
            elif self._tables:
                # A run that is stopped must not leave the tables without the earlier results.
                for name, entry in list(self.entries.items()):
                    if entry.source and not entry.failed and name not in self.written:
                        self.keep(name)
                self._save_facts()
        self._lock.release(force=True)

    @property
    def entries(self) -> Mapping[str, Entry]:
        """The stored records that this run builds on, by name."""
        afresh = not self._tables and (self.overwrite or not self.earlier)
        return {} if afresh else self._store.entries

    def lacks_pictures(self, name: str) -> bool:
        """Whether a stored photo must be analysed again, for pictures that this run wants."""
        return not set(self._wanted_pictures()) <= self._pictures_present(name)

    def add(self, record: Record, source: dict[str, Any] | None = None) -> None:
        """Write a photo's pictures and rows. `source` says which state of which file it was."""
        self._begin()
        present = self._pictures_present(record.name)
        self.add_pictures({n: c for n, c in record.files.items() if _kind(n) not in present})
        files, pictures = list(record.files), self._wanted_pictures()
        if (before := self.entries.get(record.name)) and not before.failed:
            files, pictures = sorted({*files, *before.files}), sorted({*pictures, *before.pictures})
        self._store.save(record, Entry(record.name, record.row, source or {}, files, pictures))
        if record.name in self.written:
            self._start_tables()
            for name in self.written:
                self.keep(name)
        else:
            self._append(record)

    def add_rows(self, record: Record) -> None:
        """Write the seeds of a video that is still running. Its last rows come with `add`."""
        self._begin()
        self._tables["seeds"].append(record.tables["seeds"])

    def add_pictures(self, files: Mapping[str, bytes]) -> None:
        self._begin()
        for name, content in files.items():
            force = self.overwrite and not name.startswith("labels/")
            self._files.write(name, content, force=force)

    def keep(self, name: str) -> Record:
        """Add the rows of a stored photo to the tables."""
        self._begin()
        self._append(record := self._store.load(name))
        return record

    def photo_row(self, name: str) -> PhotoRow:
        """Of a photo that is in the tables."""
        return self._photos[name][0]

    def save_logs(self) -> None:
        for title in self.logs.keys() - self._tables.keys():
            self._save_table(title, self.logs[title]())

    def relocate(self, name: str, source: dict[str, Any]) -> None:
        """Note that a stored photo's file has been moved or copied."""
        self._begin()
        self._store.save(self._store.load(name), replace(self.entries[name], source=source))

    def forget(self, name: str) -> None:
        """Drop a stored record that is no result, or is made again under another name."""
        self._begin()
        for file in filter(self._files.is_ours, self._store.remove(name).files):
            self._files.remove(file)

    def back_up(self) -> Path:
        """Copy the earlier run's tables, report and exports to a folder in earlier/."""
        assert self.earlier
        for name in filter(self._files.has, [*self.earlier.facts["files"], "run.json"]):
            self._files.set_aside(name, shutil.copy2)
        return self._files.earlier

    def path(self, name: str) -> Path:
        """Where to write a further file of this run, which the next run may then replace."""
        self._begin()
        self._make_way(name)
        (self.folder / name).parent.mkdir(exist_ok=True)
        return self.folder / name

    def finish(self, notes: list[str] | None = None, *, finished: bool = True) -> SavedRun:
        """Write the summaries, the report and the exports. More photos may be added after."""
        self._begin()
        for table in self._tables.values():
            table.restore()
        photos = self._reconcile()
        unmatched = self.samples.unmatched(self.written) if self.samples else []
        self.facts["notes"] = [*(notes or []), *unmatched]
        self.facts["tables"] = {}
        self.save_logs()
        self._save_facts()
        run = PooledRun(self.folder, self.facts, self._pooler, photos)
        sections = run_sections(run, self.outputs.by, self._gallery)
        for section in sections:
            for title, rows in section.saved_tables.items():
                self._save_table(title, rows)
        for name, text in files_for_a_paper(sections):
            self.path(name).write_text(text, "utf-8", "replace")
        export(run, self.outputs, self.path, self._picture)
        if self.outputs.labels:
            self._files.gather_labels(self.outputs.labels)
        report = self.path("report.html")
        self._retire_leftovers()
        self.facts["notes"] += self.notes
        report.write_text(render_report(run, sections), "utf-8", "replace")
        self.facts["files"] = {
            name: written or checksum(self.folder / name)
            for name, written in self.facts["files"].items()
            if self._files.has(name)
        }
        self.facts["finished"] = finished
        self._save_facts()
        self._sealed = True
        return SavedRun(self.folder, self.facts)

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
            if self._files.was_edited(name, written):
                raise UsageError(
                    f"{self.folder / name} was edited after the last run. To keep it, give it "
                    "another name and run again."
                )
        return earlier

    def _begin(self) -> None:
        if self._sealed:
            self._sealed = self.facts["finished"] = False
            self.facts["files"] |= {table.shown.name: None for table in self._tables.values()}
            self._save_facts()
        if self._tables:
            return
        (self.folder / STATE).mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise UsageError(f"Another run is writing to {self.folder}. Let it end.") from None
        if self.earlier and not self.overwrite:
            self.facts["files"] = dict(self.earlier.facts["files"])
            self.facts["exported_from"] = self.earlier.facts.get("exported_from")
            self._leftovers = set(self.facts["files"])
            rows = self.earlier.facts["tables"].get("images", {}).get("rows", 0)
            if rows > len(self._store.entries):  # Its hidden folder was lost, as in a copy.
                self.notes.append(f"The earlier tables are kept in {self.back_up()}.")
        else:
            self._clear()
        self._start_tables()

    def _clear(self) -> None:
        pictures = [file for entry in self._store.entries.values() for file in entry.files]
        for saved in self._files.clear(pictures, had_run=bool(self.earlier)):
            self.notes.append(f"The earlier labels may hold corrections, and are kept in {saved}.")
        for name in list(self._store.entries):
            self._store.remove(name)
        for name in self.earlier.facts["files"] if self.earlier else ():
            self._files.remove(name)

    def _make_way(self, name: str) -> None:
        """Take a file's name for this run, and remove our last version of it."""
        files = self.facts["files"]
        if name not in files and (self.folder / name).exists() and not self.overwrite:
            raise UsageError(f"{self.folder / name} is not from this run. {WAY_OUT}")
        if name in files and self._files.was_edited(name, files[name]):
            kept = self._files.set_aside(name)
            self.notes.append(f"{name} was edited during the run. That version is now {kept}.")
        self._files.remove(name)
        self._leftovers.discard(name)
        files[name] = None
        self._save_facts()  # First, or a full disk could leave a file that seems to be the user's.

    def _retire_leftovers(self) -> None:
        """Summaries and exports that this run did not ask for stay, while they are up to date."""
        rows = checksum(self.folder / "images.csv")
        if rows != self.facts.get("exported_from"):
            for name in sorted(filter(self._files.has, self._leftovers)):
                kept = self._files.set_aside(name)
                self.notes.append(f"{name} no longer fits the tables, and is now {kept}.")
        self.facts["exported_from"] = rows

    def _start_tables(self) -> None:
        for title in _ALWAYS | self._tables:
            self._open_table(title)

    def _open_table(self, title: str) -> None:
        name = f"{title}.csv"
        make_way = partial(self._make_way, name)
        self._tables[title] = MirroredTable(self.folder / name, _ALWAYS.get(title), make_way)

    def _append(self, record: Record) -> None:
        for title, rows in record.tables.items():
            if title not in self._tables:
                self._open_table(title)
            self._tables[title].append(rows)
        self.written[record.name] = record.sample_row
        photo = PhotoRow(record.row, record.totals, record.sample_row)
        if not (photo.totals or photo.failed):
            tables = {title: rows.table() for title, rows in record.tables.items()}
            photo = replace(photo, totals=self._pooler.job.hooks.recount(tables))
        if record.name not in self._photos or self._photos[record.name][0].failed:
            self._gallery.add(record.name, photo.sample, record.strays)
        self._photos[record.name] = photo, record.tables["images"]

    def _picture(self, name: str) -> np.ndarray | None:
        """A photo's overlay, or else the photo itself or a video's first frame, if at hand."""
        source = self.entries[name].source or self.facts.get("source") or {}
        with contextlib.suppress(SeedscopeError):
            if self._files.has(overlay_path(name)):
                return read_photo(self.folder / overlay_path(name)).pixels
            if "path" in source and not self._pooler.job.video:
                return read_photo(Path(source["path"]), source.get("page") or 0).pixels
            if "path" in source:
                return next(iter(open_source(Path(source["path"])))).pixels
        return None

    def _reconcile(self) -> list[PhotoRow]:
        """Write images.csv again if the run as a whole changes what some rows should say."""
        alone = list(self._photos.values())
        photos = self._pooler.reconcile([photo for photo, _ in alone])
        changes = [
            {name: cell for name, cell in new.row.items() if cell is not old.row.get(name)}
            for new, (old, _) in zip(photos, alone, strict=True)
        ]
        if self._revised or any(changes):
            self._revised = True
            rows = map(Rows.with_cells, (own for _, own in alone), changes)
            self._open_table("images")
            for part in Rows.joined(rows):
                self._tables["images"].append(part)
        return photos

    def _save_table(self, title: str, table: Table) -> None:
        rows = write_table(self.path(f"{title}.csv"), table)
        self.facts["tables"][title] = {"rows": rows.count, "columns": rows.columns}

    def _save_facts(self) -> None:
        for title, table in self._tables.items():
            self.facts["tables"][title] = {"rows": table.count, "columns": table.columns}
        spare = self.folder / STATE / "run.part"
        spare.write_text(json.dumps(self.facts, indent=1) + "\n", "ascii")
        spare.replace(self.folder / "run.json")

    def _wanted_pictures(self) -> list[str]:
        wanted = {"overlays": self.outputs.overlays, "crops": Export.CROPS in self.outputs.exports}
        return [kind for kind, on in (wanted | {self.outputs.labels or "": True}).items() if on]

    def _pictures_present(self, name: str) -> set[str]:
        """The kinds of picture that the folder has in full for a photo."""
        if not (entry := self.entries.get(name)) or entry.failed:
            return set()
        # Hidden files are drafts of labels, which finishing a run uses up.
        gone = (file for file in entry.files if "/." not in file and not self._files.has(file))
        return set(entry.pictures) - set(map(_kind, gone))


def _kind(picture: str) -> str:
    """overlays, crops, or the format of a label file."""
    folder, below, *_ = picture.split("/")
    return below if folder == "labels" else folder
