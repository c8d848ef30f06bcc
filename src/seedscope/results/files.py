"""The files that a run writes, kept apart from those that a person made or changed."""

from __future__ import annotations

import filecmp
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from seedscope.core.label_formats import LabelFormat
from seedscope.results.identity import checksum
from seedscope.results.rows import Columns, Rows, TableFile

STATE = ".seedscope"
EARLIER = "earlier"
"""Where files go that must make way, but that nobody asked to have removed."""
PICTURE_FOLDERS = ("overlays", "crops", "labels", EARLIER)


class Files:
    """A results folder's files, by their paths in it.

    Pictures and labels are logged with their checksums, so that any later change shows.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.earlier = folder / EARLIER / datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
        self._log = folder / STATE / "pictures.log"
        self._checksums: dict[str, str] = {}
        for line in self._log.read_text("ascii").splitlines() if self._log.exists() else ():
            if line.endswith('"]'):  # A crash may have cut a line short.
                self._checksums.update([json.loads(line)])

    def is_ours(self, name: str) -> bool:
        """Whether this picture or label file is absent, or just as we wrote it."""
        path = self.folder / name
        return not path.is_file() or checksum(path) == self._checksums.get(name)

    def write(self, name: str, content: bytes, *, force: bool = False) -> None:
        """Write a picture or label file, unless a person's version stands there."""
        if force or self.is_ours(name):
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            # Half a file would pass for an edited one.
            (spare := path.with_name(f".{path.name[-100:]}.part")).write_bytes(content)
            self._note(name, hashlib.sha256(content).hexdigest())
            spare.replace(path)

    def gather_labels(self, form: LabelFormat) -> None:
        """Join the new photos' labels into the data set."""
        from seedscope.io.labels.export import finish

        root = self.folder / "labels" / form
        corrected = {path for path in root.glob("*") if not self.is_ours(self._name(path))}
        for path in set(finish(root, form)) - corrected:
            self._note(self._name(path), checksum(path))

    def clear(self, pictures: Iterable[str], had_run: bool) -> list[str]:
        """Remove these pictures and all logged ones. Gives the label sets that were saved first."""
        saved, names = [], set(filter(self.has, {*pictures, *self._checksums}))
        for root in (f"labels/{form}" for form in LabelFormat):
            labels = {name for name in names if name.startswith(f"{root}/")}
            # The first release kept no log, so its files cannot be told from a person's.
            unknown = labels - self._checksums.keys() or (had_run and not self._log.exists())
            if unknown and (self.folder / root).is_dir():
                saved.append(self.set_aside(root))
            elif not all(map(self.is_ours, labels)):
                saved.append(self.set_aside(root, shutil.copytree))
        for name in names:
            self.remove(name)
        self._checksums = {}
        self._log.write_text("")
        return saved

    def remove(self, name: str) -> None:
        if self.has(name):
            (self.folder / name).unlink()

    def has(self, name: str) -> bool:
        path = self.folder / name
        # The name comes from a file, which must not be able to point outside the folder.
        return path.is_file() and path.parent.resolve().is_relative_to(self.folder.resolve())

    def set_aside(self, name: str, how: Callable[[Path, Path], object] = shutil.move) -> str:
        """Move or copy a file or folder to earlier/, and give its new name."""
        while (target := self.earlier / name).exists():
            self.earlier = self.earlier.with_name(f"{self.earlier.name}+")
        target.parent.mkdir(parents=True, exist_ok=True)
        how(self.folder / name, target)
        return self._name(target)

    def was_edited(self, name: str, written: str | None) -> bool:
        """Whether a table, report or export differs from what we wrote, whose checksum is given."""
        path, master = self.folder / name, self.folder / STATE / name
        if not self.has(name):
            return False
        if not master.is_file():
            return bool(written) and checksum(path) != written
        # A crash may have left a growing table a little short of its master copy.
        with path.open("rb") as shown, master.open("rb") as ours:
            blocks = iter(lambda: shown.read(1 << 20), b"")
            return any(block != ours.read(len(block)) for block in blocks)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _note(self, name: str, digest: str) -> None:
        self._checksums[name] = digest
        with self._log.open("a", encoding="ascii") as log:
            log.write("\n" + json.dumps([name, digest]))


class MirroredTable(TableFile):
    """A growing table, written to a master copy first and then to where people open it.

    Comparing the two shows an edit however the run ended. `make_way` is called before the shown
    copy is replaced.
    """

    def __init__(self, shown: Path, columns: Columns | None, make_way: Callable[[], None]) -> None:
        self.shown, self._make_way = shown, make_way
        make_way()
        super().__init__(shown.parent / STATE / shown.name, columns)
        shutil.copyfile(self.path, shown)

    def append(self, rows: Rows) -> None:
        start = self.path.stat().st_size
        if not (self.shown.exists() and rows.columns.keys() <= self.columns.keys()):
            self._make_way()
            start = 0
        super().append(rows)
        with self.path.open("rb") as master, self.shown.open("ab") as shown:
            master.seek(start)
            shutil.copyfileobj(master, shown)

    def restore(self) -> None:
        """Make the shown copy ours again, if a person saved over it during the run."""
        filecmp.clear_cache()
        if not (self.shown.exists() and filecmp.cmp(self.path, self.shown, shallow=False)):
            self._make_way()
            shutil.copyfile(self.path, self.shown)
