"""Pascal VOC labels, as LabelImg saves them: an XML file of boxes for each photo."""

from __future__ import annotations

import re
from functools import partial
from xml.etree import ElementTree

from seedscope.io.labels.folder import Folder, LabelFile
from seedscope.io.labels.shapes import LabelledPhoto, Shape


def read(folder: Folder) -> list[LabelledPhoto]:
    files = map(folder.read, folder.ending(".xml"))
    return [_photo(folder, file) for file in files if re.search(r"<annotation\b", file.text)]


def _photo(folder: Folder, file: LabelFile) -> LabelledPhoto:
    try:
        root = ElementTree.fromstring(file.text)
    except ElementTree.ParseError as error:
        raise file.error("not valid XML", error.position[0]) from error
    drawn = []
    for index, element in enumerate(root.findall("object")):
        line = partial(file.line_of, r"<object\b", index)
        with file.errors_at(line):
            sides = (_number(element, f"bndbox/{s}") for s in ("xmin", "ymin", "xmax", "ymax"))
            drawn.append((Shape.of_box(element.findtext("name"), *sides), line))
    with file.errors_at(partial(file.line_of, r"<size\b", 0)):
        width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    # Renaming a photo together with its labels leaves the old name inside the file.
    stated = "" if folder.has_photo_named(file.path) else root.findtext("filename", "").strip()
    return folder.labelled(file, folder.photo_for(file, stated), drawn, (width, height))


def _number(element: ElementTree.Element, path: str) -> float:
    text = element.findtext(path)
    if text is None:
        raise KeyError(path)
    return float(text)
