"""A lab's data set, in whichever format it comes."""

from __future__ import annotations

import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.io.labels import coco, labelme, voc, yolo
from seedscope.io.labels.folder import Folder
from seedscope.io.labels.shapes import LabelledPhoto

READERS = {"COCO": coco.read, "LabelMe": labelme.read, "Pascal VOC": voc.read, "YOLO": yolo.read}
MAX_UNPACKED_BYTES = 20_000_000_000


class NoLabelsError(UsageError):
    """A folder holds no label file of a known format."""


@dataclass(frozen=True)
class Dataset:
    photos: tuple[LabelledPhoto, ...]
    notes: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        return sorted({shape.label for photo in self.photos for shape in photo.shapes})


@contextmanager
def open_dataset(path: Path) -> Iterator[Dataset]:
    """Read a folder, a zip file, or the folder round a file such as data.yaml."""
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    if path.suffix.lower() != ".zip" or path.is_dir():
        yield read_dataset(path if path.is_dir() else path.parent)
        return
    with TemporaryDirectory() as scratch:
        root = Path(scratch) / path.name
        try:
            with zipfile.ZipFile(path) as archive:
                room = min(MAX_UNPACKED_BYTES, shutil.disk_usage(scratch).free)
                if sum(entry.file_size for entry in archive.infolist()) > room:
                    raise UsageError(
                        f"{path.name} unpacks to over {room / 1e9:.0f} GB. Unpack it yourself, "
                        "and give the folder."
                    )
                archive.extractall(root)
        except (zipfile.BadZipFile, RuntimeError, OSError) as error:
            raise UsageError(f"{path.name} cannot be unpacked: {error}.") from error
        yield read_dataset(root)


def read_dataset(root: Path) -> Dataset:
    folder = Folder(root)
    found = {name: photos for name, read in READERS.items() if (photos := read(folder))}
    if not found:
        raise NoLabelsError(
            f"{root.resolve().name} holds no photos with YOLO, Pascal VOC, COCO or LabelMe labels. "
            "Give the folder that holds both the photos and the labels."
        )
    photos = sorted((p for part in found.values() for p in part), key=lambda photo: photo.name)
    if twice := [name for name, n in Counter(photo.name for photo in photos).items() if n > 1]:
        raise SeedscopeError(
            f"{twice[0]} is labelled twice ({' and '.join(found)}). Move all but one set of "
            "labels out of the folder."
        )
    labelled = {photo.path for photo in photos}
    unlabelled = [folder.name(path) for path in folder.photos if path not in labelled]
    orphans = [
        folder.name(path)
        for path in folder.ending(".txt")
        if "labels" in Path(folder.name(path)).parts
        and path.name != "classes.txt"
        and not folder.has_photo_named(path)
    ]
    notes = [
        *_left_out("Photos with no labels", unlabelled),
        *_left_out("Labels with no photo", orphans),
    ]
    return Dataset(tuple(photos), tuple(notes))


def _left_out(what: str, names: Sequence[str]) -> list[str]:
    return [f"{what} are left out: {len(names)}, such as {names[0]}."] if names else []
