"""Match a run's photos with the results that its folder already holds.

A photo is known by its contents, not by its name: cameras use names again, and people move,
rename and copy files. Results stay when their photos have gone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from seedscope.batch.discovery import PhotoFile
from seedscope.core.errors import UsageError
from seedscope.core.label_formats import LabelFormat
from seedscope.results.files import PICTURE_FOLDERS
from seedscope.results.folder import WAY_OUT, ResultsFolder
from seedscope.results.samples import file_name
from seedscope.results.store import Entry


def check_photos(folder: ResultsFolder, photos: Sequence[PhotoFile]) -> None:
    """Refuse a call that would mix two sets of photos, or write over its own."""
    ours = [folder.folder.absolute() / name for name in PICTURE_FOLDERS]
    for photo in photos:
        if any(map(photo.path.is_relative_to, ours)):
            raise UsageError(f"{photo.path} lies where the results go. Choose another folder.")
    if folder.samples:
        folder.samples.check_names(photo.name for photo in photos)
    earlier = {Path(entry.source["path"]) for entry in folder.entries.values() if entry.source}
    if others := sorted(filter(Path.exists, earlier - {photo.path for photo in photos})):
        raise UsageError(
            f"{folder.folder} holds the results of other photos, such as {others[0]}. {WAY_OUT}"
        )


def match(
    folder: ResultsFolder, photos: Sequence[PhotoFile], watching: bool
) -> dict[PhotoFile, Entry | None]:
    """Each photo, under the name of its row, with its finished result if the folder has one.

    The result of a renamed photo is dropped, so that it is made again under the new name.
    """
    finished = {name: entry for name, entry in folder.entries.items() if not entry.failed}
    by_name, by_stamp = defaultdict(list), defaultdict(list)
    for entry in finished.values():
        by_name[file_name(entry.name)].append(entry)
        by_stamp[entry.source["size"], entry.source["modified_ns"]].append(entry)
    found = {p: next((e for e in by_name[p.name] if _is_of(e, p)), None) for p in photos}

    claimed, renamed = {entry.name for entry in found.values() if entry}, []
    for photo in [photo for photo in photos if not found[photo]]:
        for entry in by_stamp[photo.size, photo.modified_ns]:
            if entry.name not in claimed and _was_moved(entry, photo):
                claimed.add(entry.name)
                # A log's rows stay as they are, and labels are tied to their photo's name.
                if watching or "time" in entry.row or set(entry.pictures) & set(LabelFormat):
                    found[photo] = entry
                else:
                    renamed.append(finished.pop(entry.name).name)
                break

    matched, reused = {}, []
    for photo, known in found.items():
        names = (f"{photo.name}~{n}" if n > 1 else photo.name for n in count(1))
        name = known.name if known else next(name for name in names if name not in finished)
        matched[replace(photo, name=name)] = known
        reused += [name] if not known and name != photo.name and not watching else []
    if reused and folder.samples:
        raise UsageError(
            f"{folder.folder} holds the result of another photo named {file_name(reused[0])}, so "
            "the sample sheet could mean either. Rename the new photo to keep both. " + WAY_OUT
        )
    if reused:
        folder.notes.append(
            "New photos have the names of earlier ones, which keep their rows. The new rows are "
            f"{', '.join(reused)}. If they are retakes, --overwrite leaves the earlier ones out."
        )
    for name in renamed:
        folder.forget(name)
    for photo, known in matched.items():
        if known and known.source != (source := known.source | photo.state):
            folder.relocate(known.name, source)
    return matched


def _is_of(entry: Entry, photo: PhotoFile) -> bool:
    """Whether a result is of this photo, which has its name. Copying changes only a file's time."""
    source = entry.source
    return source["size"] == photo.size and (
        source["modified_ns"] == photo.modified_ns or source.get("checksum") == photo.checksum()
    )


def _was_moved(entry: Entry, photo: PhotoFile) -> bool:
    """Whether a result is of this photo, which has its file's size and time but another name."""
    if entry.source.get("page") != photo.page:
        return False
    if (path := Path(entry.source["path"])) == photo.path:
        return True
    still_there = path.exists() and path.stat().st_mtime_ns == photo.modified_ns
    return not still_there and entry.source["checksum"] == photo.checksum()
