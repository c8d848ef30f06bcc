"""LabelMe labels: a JSON file of shapes for each photo."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.outlines import unit_circle
from seedscope.io.labels.folder import Folder, LabelFile
from seedscope.io.labels.shapes import LabelledPhoto, Shape


def read(folder: Folder) -> list[LabelledPhoto]:
    files = map(folder.read, folder.ending(".json"))
    return [read_file(folder, file) for file in files if '"shapes"' in file.text]


def read_file(folder: Folder, file: LabelFile) -> LabelledPhoto:
    content, drawn = file.json(), []
    with file.blamed():
        for index, entry in enumerate(content["shapes"]):
            line = partial(file.line_of, r'"label"\s*:', index)
            with file.blamed(line):
                drawn.append((_shape(entry), line))
        size = float(content.get("imageWidth") or 0), float(content.get("imageHeight") or 0)
        photo = folder.photo_for(
            file, "" if folder.has_namesake(file.path) else content["imagePath"]
        )
    return folder.labelled(file, photo, drawn, size)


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
