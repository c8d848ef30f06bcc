"""LabelMe labels: a JSON file of shapes for each photo."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.outlines import unit_circle
from seedscope.io.labels.folder import Folder, LabelFile
from seedscope.io.labels.shapes import IGNORED, Form, LabelledPhoto, Shape


def read(folder: Folder) -> list[LabelledPhoto]:
    files = map(folder.read, folder.ending(".json"))
    return [read_file(folder, file) for file in files if '"shapes"' in file.text]


def read_file(folder: Folder, file: LabelFile) -> LabelledPhoto:
    content = file.json()
    objects: dict[object, list[Any]] = {}
    with file.errors_at():
        for index, entry in enumerate(content["shapes"]):
            line = partial(file.line_of, r'"label"\s*:', index)
            with file.errors_at(line):
                # Shapes with one label and group id are parts of one object.
                group = entry.get("group_id")
                key = (
                    index if group is None or entry["label"] == IGNORED else (entry["label"], group)
                )
                objects.setdefault(key, []).append((_shape(entry), line))
        drawn = [
            (_joined([shape for shape, _ in parts]), parts[0][1]) for parts in objects.values()
        ]
        size = float(content.get("imageWidth") or 0), float(content.get("imageHeight") or 0)
        photo = folder.photo_for(
            file, "" if folder.has_photo_named(file.path) else content["imagePath"]
        )
    return folder.labelled(file, photo, drawn, size)


def _joined(parts: list[Shape]) -> Shape:
    whole = Shape.of_parts(parts[0].label, [part.corners for part in parts])
    if len(parts) > 1 and all(part.form == Form.BOX for part in parts):
        return Shape.of_box(whole.label, *whole.box)
    return whole


def _shape(entry: dict[str, Any]) -> Shape:
    label, points = entry["label"], np.asarray(entry["points"], float).reshape(-1, 2)
    match entry.get("shape_type") or "polygon":
        case "polygon" | "rotation" | "oriented_rectangle":
            return Shape.of_polygon(label, points)
        case "rectangle" | "mask":
            return Shape.of_box(label, *points.min(axis=0), *points.max(axis=0))
        case "circle":
            radius = np.linalg.norm(points[1] - points[0])
            return Shape.of_polygon(label, points[0] + radius * unit_circle())
        case other:
            raise ValueError(f"a {other} gives no size: draw a polygon, rectangle or circle")


def write_file(path: Path, photo: LabelledPhoto) -> None:
    shapes = [
        {
            "label": shape.label,
            "points": shape.corners.round(2).tolist(),
            "group_id": None,
            "shape_type": "polygon",
            "flags": {},
        }
        for shape in photo.shapes
    ]
    content: dict[str, Any] = {
        "version": "5.0.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": photo.path.name,
        "imageData": None,
        "imageWidth": photo.size[0],
        "imageHeight": photo.size[1],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), "utf-8")
