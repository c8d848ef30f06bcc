"""COCO labels: one JSON file for many photos, with boxes, polygons or run-length masks."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from seedscope.io.labels.folder import Folder, LabelFile
from seedscope.io.labels.shapes import LabelledPhoto, Shape
from seedscope.io.photos import read_size


def read(folder: Folder) -> list[LabelledPhoto]:
    files = map(folder.read, folder.ending(".json"))
    ours = (file for file in files if '"annotations"' in file.text and '"images"' in file.text)
    return [photo for file in ours for photo in _photos(folder, file)]


def _photos(folder: Folder, file: LabelFile) -> list[LabelledPhoto]:
    content = file.json()
    with file.errors_at():
        names = {category["id"]: category["name"] for category in content["categories"]}
        photos = {i["id"]: folder.photo_for(file, i["file_name"]) for i in content["images"]}
        if len(photos) < len(content["images"]):
            raise ValueError("two images have the same id")
        sizes = {
            image["id"]: (float(image.get("width") or 0), float(image.get("height") or 0))
            for image in content["images"]
        }
        stretches = {}
        if '"Label Studio"' in json.dumps(content.get("info")):
            # It shows photos upright, and its boxes are in that frame. But it states the size as
            # stored, before the EXIF turn, and scales polygons to that size.
            for key, stated in sizes.items():
                upright, orientation = read_size(photos[key])
                if orientation > 4 and stated == upright[::-1]:
                    sizes[key], stretches[key] = upright, np.divide(upright, stated)
        drawn: dict[Any, list[Any]] = {key: [] for key in photos}
        for index, entry in enumerate(content["annotations"]):
            line = partial(file.line_of, r'"image_id"\s*:', index)
            with file.errors_at(line):
                if (key := entry["image_id"]) not in drawn or entry["category_id"] not in names:
                    raise ValueError(f"annotation {entry.get('id')} has an unlisted image or class")
                shape = _shape(entry, names[entry["category_id"]])
                if key in stretches and entry.get("segmentation"):
                    shape = Shape(shape.label, shape.corners * stretches[key])
                drawn[key].append((shape, line))
        return [folder.labelled(file, photos[key], drawn[key], sizes[key]) for key in photos]


def _shape(entry: dict[str, Any], label: str) -> Shape:
    # CVAT marks every mask as a crowd, so "iscrowd" does not tell that it holds several objects.
    parts = entry.get("segmentation")
    if parts and isinstance(parts, dict):
        parts = _contours(parts)
    if parts:
        return Shape.of_parts(label, parts)
    left, top, width, height = map(float, entry["bbox"])
    if turn := (entry.get("attributes") or {}).get("rotation"):
        centre = left + width / 2, top + height / 2
        return Shape.of_polygon(label, cv2.boxPoints((centre, (width, height), float(turn))))
    return Shape.of_box(label, left, top, left + width, top + height)


def _contours(runs: dict[str, Any]) -> list[np.ndarray]:
    from faster_coco_eval.core import mask as masks

    if isinstance(runs["counts"], list):
        runs = masks.frPyObjects(runs, *runs["size"])
    mask = np.ascontiguousarray(masks.decode(runs))
    left, top, width, height = cv2.boundingRect(mask)
    # Contours run through pixel centres, so a finer grid brings them out to the mask's edge.
    fine = mask[top : top + height, left : left + width].repeat(4, 0).repeat(4, 1)
    contours, _ = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [(contour[:, 0] + 0.5) / 4 + (left, top) for contour in contours]


def write(root: Path, photos: Sequence[LabelledPhoto]) -> list[Path]:
    """Add those photos in root/images that root/annotations.json lacks. Gives the file written."""
    path = root / "annotations.json"
    content: dict[str, list[Any]] = {"images": [], "annotations": [], "categories": []}
    if path.exists():
        content = Folder(root).read(path).json()

    def add(section: str, **entry: Any) -> int:
        number = content[section][-1]["id"] + 1 if content[section] else 1
        content[section].append({"id": number, **entry})
        return number

    new = {photo.path.relative_to(root / "images").as_posix(): photo for photo in photos}
    for image in content["images"]:
        new.pop(image["file_name"], None)
    if not new:
        return []
    for section in ("images", "annotations", "categories"):
        content[section].sort(key=lambda entry: entry["id"])
    classes = {category["name"]: category["id"] for category in content["categories"]}
    for name, photo in new.items():
        image = add("images", file_name=name, width=photo.size[0], height=photo.size[1])
        for shape in photo.shapes:
            if shape.label not in classes:
                classes[shape.label] = add("categories", name=shape.label)
            add(
                "annotations",
                image_id=image,
                category_id=classes[shape.label],
                bbox=np.concatenate([shape.box[:2], shape.box[2:] - shape.box[:2]])
                .round(2)
                .tolist(),
                area=round(cv2.contourArea(shape.corners.astype(np.float32)), 2),
                segmentation=[shape.corners.round(2).ravel().tolist()],
                iscrowd=0,
            )
    unfinished = path.with_name(".annotations.part")
    unfinished.write_text(json.dumps(content), "utf-8")
    unfinished.replace(path)
    return [path]
