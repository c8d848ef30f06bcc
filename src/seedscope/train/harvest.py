"""Cut seeds and surfaces out of unlabelled photos, with a detector that has seen none."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines, fixed_point
from seedscope.detect.decoding import centres_inside
from seedscope.detect.detection import Detector
from seedscope.io.photos import PHOTO_SUFFIXES, read_photo
from seedscope.measure.edges import snap
from seedscope.measure.single_object import outline_single
from seedscope.simulate.cutouts import Cutout, Cutouts

_MOST_A_SORT = 120
_GROUND_PX = 1400


def harvest(detector: Detector, photos: Sequence[Path], crops: Sequence[Path]) -> Cutouts:
    """Each photo in the `photos` folders is one sort of seed, and so is each `crops` folder."""
    sorts, grounds = [], []
    for path in (path for folder in photos for path in _images(folder)):
        pixels = read_photo(path).pixels
        outlines = detector.detect(pixels, least_score=0.35).outlines
        clean = snap(pixels, outlines[_clean(outlines)][:_MOST_A_SORT])
        sorts.append([Cutout.of(pixels, points) for points in clean.points])
        # Crumbs stay, and are learnt as no seed.
        grounds.append(_painted_out(pixels, outlines[_relative_size(outlines) > -0.8]))
    for folder in crops:
        sorts.append([])
        for path in _images(folder)[:_MOST_A_SORT]:
            pixels = read_photo(path).pixels
            single = snap(pixels, outline_single(pixels))
            sorts[-1] += [Cutout.of(pixels, points) for points in single.points]
    return Cutouts([sort for sort in sorts if len(sort) >= 4], grounds)


def _images(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in PHOTO_SUFFIXES)


def _clean(outlines: Outlines) -> np.ndarray:
    """Sure, whole seeds of the usual size, with enough pixels and no close neighbour."""
    clean = (outlines.score > 0.7) & (outlines.visible > 0.9) & (outlines.kind == Kind.SEED)
    clean &= (outlines.ellipses.width > 14) & (np.abs(_relative_size(outlines)) < 0.45)
    clean[centres_inside(outlines.ellipses, 1.9)[0]] = False
    return clean


def _relative_size(outlines: Outlines) -> np.ndarray:
    size = np.log(outlines.ellipses.width)
    return size - np.median(size)


def _painted_out(pixels: np.ndarray, outlines: Outlines) -> np.ndarray:
    scale = min(1, _GROUND_PX / max(pixels.shape))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    mask = np.zeros(small.shape[:2], np.uint8)
    for points, width in zip(outlines.points * scale, outlines.ellipses.width * scale, strict=True):
        cv2.fillPoly(mask, [fixed_point(points)], 255, shift=4)
        cv2.polylines(mask, [fixed_point(points)], True, 255, int(width * 0.7) + 5, shift=4)
    return cv2.inpaint(small, mask, 3, cv2.INPAINT_TELEA)
