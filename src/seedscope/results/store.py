"""Each photo's record, kept under .seedscope/ so that tables can be made again from them."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from seedscope.core.result import Summary
from seedscope.results.record import Record
from seedscope.results.rows import Rows


@dataclass(frozen=True)
class Entry:
    """What a rerun must know of a stored record."""

    name: str
    row: Summary
    source: dict[str, Any]
    """The path, size, time and checksum of the photo's file. Empty for a video."""
    files: list[str]
    pictures: list[str]
    """The kinds of `files` that were asked for: overlays, crops or a label format."""

    @property
    def failed(self) -> bool:
        return self.row["status"] == "error"


class RecordStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.entries: dict[str, Entry] = {}
        for path in folder.glob("*.json"):
            try:
                stored = json.loads(path.read_bytes())
            except (FileNotFoundError, ValueError):
                continue  # Cut short by a power cut, so its photo is done again.
            self.entries[stored["name"]] = Entry(*(stored[each.name] for each in fields(Entry)))

    def save(self, record: Record, entry: Entry) -> None:
        stored = asdict(replace(record, files={})) | asdict(entry)
        (spare := self._folder / "record.part").write_text(
            json.dumps(stored, default=float), "ascii"
        )
        spare.replace(self._path(entry.name))
        self.entries[entry.name] = entry

    def load(self, name: str) -> Record:
        """The record, without its pictures."""
        stored = json.loads(self._path(name).read_bytes())
        stored["tables"] = {title: Rows(**rows) for title, rows in stored["tables"].items()}
        stored["files"] = {}
        return Record(**{f.name: stored[f.name] for f in fields(Record) if f.name in stored})

    def remove(self, name: str) -> Entry:
        self._path(name).unlink(missing_ok=True)
        return self.entries.pop(name)

    def _path(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"
