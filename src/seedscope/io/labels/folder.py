"""What the readers of all formats share: the folder's files, photos' frames, and errors."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

import numpy as np

from seedscope.core.errors import SeedscopeError
from seedscope.io.labels.shapes import BACKGROUND, IGNORED, LabelledPhoto, Shape
from seedscope.io.photos import PHOTO_SUFFIXES, read_size

MAX_LABEL_BYTES = 1_000_000_000
_LAYOUT_FOLDERS = {"images", "jpegimages", "labels", "annotations"}


@dataclass(frozen=True)
class LabelFile:
    path: Path
    name: str
    text: str

    def error(self, problem: str, line: int | None = None) -> SeedscopeError:
        place = f"{self.name}, line {line}" if line else self.name
        return SeedscopeError(f"{place}: {problem}. Correct it or remove it.")

    def line_of(self, pattern: str, index: int) -> int | None:
        """The line of a pattern's nth match. JSON and XML parsers do not keep line numbers."""
        starts = [match.start() for match in re.finditer(pattern, self.text)]
        return self.text.count("\n", 0, starts[index]) + 1 if index < len(starts) else None

    @contextmanager
    def errors_at(self, line: Callable[[], int | None] = lambda: None) -> Iterator[None]:
        """Turn a fault in a label's values into an error that names this file and the `line`."""
        try:
            yield
        except KeyError as error:
            raise self.error(f"{error} is missing", line()) from error
        except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
            raise self.error(str(error), line()) from error

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            raise self.error(f"not valid JSON ({error.msg})", error.lineno) from error
        except (RecursionError, ValueError) as error:
            raise self.error("nested too deeply, or with an endless number") from error


class Folder:
    """A data set's files. A label can only name a photo that lies in the folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        found = (path for path in sorted(root.rglob("*")) if path.is_file())
        self.files = [
            path
            for path in found
            if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
        ]
        self.photos = self.ending(*PHOTO_SUFFIXES)
        self._by_stem = defaultdict(list)
        for path in self.photos:
            self._by_stem[path.stem.lower()].append(path)

    def ending(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def named(self, *names: str) -> list[Path]:
        return [path for path in self.files if path.name in names]

    def has_photo_named(self, path: Path) -> bool:
        """Whether a photo has this file's name, apart from the suffix."""
        return path.stem.lower() in self._by_stem

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if self.root in path.parents else path.name

    def read(self, path: Path) -> LabelFile:
        name = self.name(path)
        try:
            if path.stat().st_size > MAX_LABEL_BYTES:
                raise SeedscopeError(f"{name} is over the limit of 1 GB for a label file.")
            return LabelFile(path, name, path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            raise SeedscopeError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
        except OSError as error:
            raise SeedscopeError(f"Cannot read {name}: {error.strerror}.") from error

    def photo_for(self, file: LabelFile, stated: str = "") -> Path:
        """The photo at the `stated` path, or with none stated the one named like the label file.

        Tools store paths of the machine that they ran on, so only the name must match. Among
        photos of one name, the one whose folders are most like the label's wins.
        """
        wanted = PureWindowsPath(stated or file.path.name)
        here, there = _folders_of(Path(file.name)), _folders_of(wanted)

        def closeness(path: Path) -> tuple[bool, bool, int, bool]:
            own = _folders_of(Path(self.name(path)))
            shared = 2 * len({*own} & {*here, *there}) - len(own)
            return own == here + there, own in (here, there), shared, path.name == wanted.name

        ranked = sorted(self._by_stem.get(wanted.stem.lower(), []), key=closeness, reverse=True)
        if len(ranked) > 1 and closeness(ranked[0]) == closeness(ranked[1]):
            both = " and ".join(self.name(path) for path in ranked[:2])
            raise SeedscopeError(f"{file.name} fits both {both}. Rename one, with its labels.")
        if not ranked:
            raise SeedscopeError(
                f"{file.name} labels the photo {wanted.stem}, which is not in the data set. Give "
                "the folder that holds both the photos and the labels."
            )
        return ranked[0]

    def labelled(
        self,
        file: LabelFile,
        photo: Path,
        drawn: Sequence[tuple[Shape, Callable[[], int | None]]],
        size: tuple[float, float] = (0, 0),
    ) -> LabelledPhoto:
        """The photo with its shapes, which were drawn on a frame of `size`, turned upright.

        Each shape comes with a function that finds its line in the file, for messages.
        Some tools ignore a photo's EXIF turn. That shows as a size with its sides swapped.
        """
        (width, height), orientation = read_size(photo)
        frame = size if all(size) else (width, height)
        for shape, line in drawn:
            if (shape.box[:2] >= frame).any() or (shape.box[2:] <= 0).any():
                raise file.error("the shape lies outside its photo", line())
        shapes = [shape for shape, _ in drawn]
        if frame == (height, width) != (width, height) and orientation >= 5:
            mirrored = np.array([orientation in (6, 7), orientation in (7, 8)])
            swapped = (shape.corners[:, ::-1] for shape in shapes)
            shapes = [
                replace(shape, corners=np.where(mirrored, (width, height) - corners, corners))
                for shape, corners in zip(shapes, swapped, strict=True)
            ]
        elif frame != (width, height):
            raise SeedscopeError(
                f"{file.name} was drawn on a photo of {frame[0]:g} x {frame[1]:g} px, but "
                f"{self.name(photo)} has {width} x {height}. Use the photo that was labelled."
            )
        objects = tuple(shape for shape in shapes if shape.label not in (IGNORED, BACKGROUND))
        ignored = tuple(shape for shape in shapes if shape.label == IGNORED)
        return LabelledPhoto(photo, self.name(photo), (width, height), objects, ignored)


def _folders_of(path: PurePath) -> list[str]:
    """A file's folders, without those that only keep photos and labels apart."""
    return [
        part for part in path.parts[:-1] if part.lower() not in _LAYOUT_FOLDERS and part[0] != "."
    ]
