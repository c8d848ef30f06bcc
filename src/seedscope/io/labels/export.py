"""A run's outlines as a data set, to be corrected in a labelling tool and trained on."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from seedscope.core.label_formats import LabelFormat
from seedscope.core.outlines import Outlines, fixed_point
from seedscope.io.labels import coco, labelme, yolo
from seedscope.io.labels.folder import Folder
from seedscope.io.labels.shapes import PLAIN_LABEL, LabelledPhoto, Shape

_DRAFTS = ".drafts"
"""COCO and YOLO number their classes, so a photo's shapes wait here until all are known."""
_WITH_EDGE = 1.1
"""An outline grown by this much holds its seed's blurred edge too."""


def add_photo(
    folder: Path,
    form: LabelFormat,
    name: str,
    pixels: np.ndarray,
    outlines: Outlines,
    labels: Iterable[str],
) -> None:
    """Write one photo and its outlines. Several processes may do so at once."""
    # An upright JPEG opens in every tool, and leaves no EXIF turn for tools to disagree on.
    name = name if name.endswith(".jpg") else f"{name}.jpg"
    path = folder / "images" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95, subsampling=0)
    size = pixels.shape[1], pixels.shape[0]
    shapes = [
        Shape(label or PLAIN_LABEL, corners)
        for points, label in zip(outlines.points, labels, strict=True)
        if len(corners := _corners(points, size)) > 2
    ]
    beside = folder / ("images" if form == LabelFormat.LABELME else _DRAFTS) / name
    labelme.write_file(beside.with_suffix(".json"), LabelledPhoto(path, name, size, tuple(shapes)))


def blank_outside(pixels: np.ndarray, bounds: list[np.ndarray], outlines: Outlines) -> np.ndarray:
    """A copy with the ground's colour beyond the bounds, where seeds have no labels.

    A labelled seed that reaches over the bounds stays whole.
    """

    def filled(polygons: Iterable[np.ndarray]) -> np.ndarray:
        mask = np.zeros(pixels.shape[:2], np.uint8)
        for polygon in polygons:
            cv2.fillPoly(mask, [fixed_point(polygon)], 1, shift=4)
        return mask > 0

    centres = outlines.ellipses.centre[:, None]
    seeds = filled(centres + _WITH_EDGE * (outlines.points - centres))
    within = np.logical_and.reduce([filled([polygon]) for polygon in bounds])
    ground = pixels[::4, ::4][(within & ~seeds)[::4, ::4]]
    colour = np.median(ground, axis=0) if len(ground) else pixels[0, 0]
    return np.where((within | seeds)[..., None], pixels, colour.astype(np.uint8))


def frame_name(video: str, number: int) -> str:
    """A name for a frame, by which training knows the frames of one video.

    >>> frame_name("belt 2.mp4", 30)
    'belt_2_mp4_frame-000030.jpg'
    """
    stem = re.sub(r"\W+", "_", video)[-100:]
    return f"{stem}_frame-{number:06}.jpg"


def finish(folder: Path, form: LabelFormat) -> list[Path]:
    """Gather the photos added since the last call, and give the files that this wrote.

    A photo that the data set has labels for already keeps them, as they may have been corrected.
    """
    drafts = sorted((folder / _DRAFTS).rglob("*.json"))
    if not drafts:
        return []
    files = Folder(folder)
    photos = [labelme.read_file(files, files.read(draft)) for draft in drafts]
    written = (coco if form == LabelFormat.COCO else yolo).write(folder, photos)
    shutil.rmtree(folder / _DRAFTS)
    return written


def _corners(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Few enough corners to edit, all in the frame."""
    inside = np.clip(points, 0, size).astype(np.float32)
    tolerance_px = cv2.arcLength(inside, closed=True) / 800
    return cv2.approxPolyDP(inside, tolerance_px, closed=True)[:, 0].astype(np.float64)
