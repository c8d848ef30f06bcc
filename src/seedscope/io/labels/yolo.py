"""YOLO labels: a text file for each photo, with boxes, oriented boxes or polygons."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from seedscope.core.errors import SeedscopeError
from seedscope.io.labels.folder import Folder
from seedscope.io.labels.shapes import LabelledPhoto, Shape
from seedscope.io.photos import read_size

_NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels", "classes.names")


def read(folder: Folder) -> list[LabelledPhoto]:
    files = [folder.read(path) for path in folder.ending(".txt") if folder.has_photo_named(path)]
    names = class_names(folder) if files else {}
    photos = []
    for file in files:
        photo = folder.photo_for(file)
        size, drawn = read_size(photo)[0], []
        for number, text in enumerate(file.text.split("\n"), 1):
            if text.strip():
                line = partial(int, number)
                with file.errors_at(line):
                    drawn.append((_shape(text, names, size), line))
        photos.append(folder.labelled(file, photo, drawn))
    return photos


def _shape(text: str, names: dict[int, str], size: tuple[int, int]) -> Shape:
    try:
        index, *values = map(float, text.split())
    except ValueError:
        raise ValueError("a line must hold only numbers, with spaces between them") from None
    if not index.is_integer() or index < 0 or (names and index not in names):
        raise ValueError(f"class {index:g} is not in the data set's list of classes")
    label = names.get(int(index), f"class {index:.0f}")
    if len(values) == 5 or (len(values) > 5 and len(values) % 2):
        # Predictions are saved with their score last.
        values = values[:-1]
    if len(values) < 4:
        raise ValueError("a class must be followed by a box's 4 numbers, or a polygon's corners")
    if max(map(abs, values)) > 1.5:
        raise ValueError("coordinates must be shares of the photo's size, from 0 to 1")
    pairs = np.reshape(values, (-1, 2)) * size
    if len(pairs) > 2:
        return Shape.of_polygon(label, pairs)
    centre, sides = pairs
    return Shape.of_box(label, *(centre - sides / 2), *(centre + sides / 2))


def class_names(folder: Folder) -> dict[int, str]:
    """From a YAML file or a plain list, which for one part such as valid/ lies a level up."""
    above = folder.root.resolve().parent / "data.yaml"
    for path in [*folder.ending(".yaml", ".yml"), *folder.named(*_NAME_LISTS), above]:
        if not path.is_file():
            continue
        file = folder.read(path)
        if path.name in _NAME_LISTS:
            return dict(enumerate(file.text.rstrip().splitlines()))
        try:
            # As plain text, or classes named "no" and "007" would become False and 7.
            content = yaml.load(file.text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise file.error("not valid YAML", mark and mark.line + 1) from error
        except RecursionError as error:
            raise file.error("nested too deeply") from error
        if isinstance(content, dict) and (names := content.get("names")):
            listed = names.values() if isinstance(names, dict) else names
            if isinstance(names, str) or not all(isinstance(name, str) for name in listed):
                raise SeedscopeError(
                    f"{file.name}: 'names' must be a list, such as [whole, broken]."
                )
            with file.errors_at(partial(file.line_of, "names", 0)):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(index): name for index, name in pairs}
    return {}


def write(root: Path, photos: Sequence[LabelledPhoto]) -> list[Path]:
    """Add the polygons of those photos in root/images that have none. Gives the files written."""
    paths = {
        p: root / "labels" / p.path.relative_to(root / "images").with_suffix(".txt") for p in photos
    }
    new = {photo: path for photo, path in paths.items() if not path.exists()}
    written, listing = list(new.values()), root / "data.yaml"
    # Classes keep the numbers that they have.
    names = class_names(Folder(root)) if listing.exists() else {}
    added = sorted({shape.label for photo in new for shape in photo.shapes} - {*names.values()})
    names |= enumerate(added, max(names, default=-1) + 1)
    if added or not listing.exists():
        settings = {"train": "images", "val": "images"}
        settings |= yaml.safe_load(listing.read_bytes()) or {} if listing.exists() else {}
        content = settings | {"names": names} | ({"nc": len(names)} if "nc" in settings else {})
        listing.write_text(yaml.safe_dump(content, allow_unicode=True), "utf-8")
        written.append(listing)
    numbers = {name: number for number, name in names.items()}
    for photo, path in new.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            for shape in photo.shapes:
                shares = np.clip(shape.corners / photo.size, 0, 1).ravel()
                print(numbers[shape.label], *(f"{share:.6f}" for share in shares), file=file)
    return written
