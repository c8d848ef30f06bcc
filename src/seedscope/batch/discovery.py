"""From the files and folders that a user names to a list of photos, each with a name."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from seedscope.core.errors import UsageError
from seedscope.io.photos import PHOTO_SUFFIXES, count_pages, natural_order
from seedscope.results.files import PICTURE_FOLDERS, STATE
from seedscope.results.identity import checksum

_JUNK = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"}
_UNREAD_PICTURES = {
    *(".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"),
    *(".avi", ".gif", ".jxl", ".mov", ".mp4", ".pdf", ".psd"),
}
"""Files that a user may expect to be analysed, so that passing over them is worth a note."""


@dataclass(frozen=True)
class PhotoFile:
    name: str
    """The `image` column."""
    path: Path
    page: int
    size: int
    modified_ns: int

    @property
    def state(self) -> dict[str, Any]:
        """What a later run compares, to notice a changed photo."""
        stamp = {"size": self.size, "modified_ns": self.modified_ns}
        return {"path": str(self.path), "page": self.page, **stamp}

    @property
    def time(self) -> str:
        """When the file was last written, in local time."""
        return datetime.fromtimestamp(self.modified_ns / 1e9).astimezone().isoformat(" ", "seconds")

    def checksum(self) -> str:
        """Of the whole file, or empty if it cannot be read."""
        try:
            return _checksum(self.path, self.size, self.modified_ns)
        except UsageError:
            return ""


@lru_cache(maxsize=16)
def _checksum(path: Path, _size: int, _modified_ns: int) -> str:
    """Cached for the pages of one TIFF file."""
    return checksum(path)


def discover(arguments: Sequence[Path]) -> tuple[list[PhotoFile], list[str]]:
    """The photos in the order of their names (2 before 10), and notes on what was passed over."""
    given = [Path(os.path.abspath(path)) for path in arguments]  # noqa: PTH100 - links keep their names
    for argument, path in zip(arguments, given, strict=True):
        if not path.exists():
            raise UsageError(f"{argument} does not exist.")
    try:
        root = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in given]))
    except ValueError as error:
        raise UsageError("Give at least one photo or folder, all on one drive.") from error

    files: set[Path] = set()
    passed_over: Counter[str] = Counter()
    notes: list[str] = []
    for path in given:
        # A shell's * brings junk along.
        if len(given) > 1 and _is_junk(path.name):
            continue
        if not path.is_dir():
            files.add(path)
            continue
        for file in _walk(path, notes):
            if file.suffix.lower() in PHOTO_SUFFIXES:
                files.add(file)
            elif file.suffix.lower() in _UNREAD_PICTURES:
                passed_over[file.suffix.lower()] += 1
    if passed_over:
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in sorted(passed_over.items()))
        notes.append(f"Passed over {kinds}: save photos as JPEG, PNG or TIFF.")
    sources = [source for file in files for source in _pages(file, root)]
    return sorted(sources, key=lambda source: (natural_order(source.name), source.name)), notes


def _walk(top: Path, notes: list[str]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        notes.append(f"Cannot look into {error.filename}: {error.strerror}.")

    seen = set()
    for parent, folders, files in os.walk(top, onerror=unreadable, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        ours = PICTURE_FOLDERS if STATE in folders else ()
        folders[:] = sorted(name for name in folders if not _is_junk(name) and name not in ours)
        yield from (Path(parent, name) for name in files if not _is_junk(name))


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name.lower() in _JUNK


def _pages(path: Path, root: Path) -> list[PhotoFile]:
    name = os.fsencode(path.relative_to(root).as_posix()).decode("utf-8", "backslashreplace")
    try:
        status = path.stat()
    except OSError:
        return [PhotoFile(name, path, 0, 0, 0)]  # Its error row will say why.
    pages = count_pages(path)
    names = [f"{name}#{page + 1}" for page in range(pages)] if pages > 1 else [name]
    return [PhotoFile(n, path, i, status.st_size, status.st_mtime_ns) for i, n in enumerate(names)]
