"""Pictures of a result: outlines and numbers on the photo, and each seed by itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import simplejpeg

from seedscope.core.flags import measurable
from seedscope.core.outlines import fixed_point, unit_circle
from seedscope.core.result import Mark, Result

Colour = tuple[int, int, int]

_PLAIN, _LEFT_OUT, _MARK = (60, 255, 110), (255, 176, 0), (0, 225, 255)
_MINOR_MARK = (255, 70, 220)
_DOUBT = (255, 40, 40)
_NAMED = {
    "": _PLAIN,
    "whole": _PLAIN,
    "broken": _LEFT_OUT,
    "impurity": (255, 50, 60),
    "unknown": (255, 255, 255),
}
_PALETTE = [
    *(_PLAIN, (255, 70, 220), (70, 160, 255), (255, 240, 40)),
    *((255, 110, 50), (0, 245, 220), (175, 120, 255), (255, 170, 180)),
]
_LONG_SIDE_PX, _SEED_WIDTH_PX = 1400, 12
"""A photo is halved for as long as it and its seeds stay this large."""
_LARGEST_PX = 16_000
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_overlay(pixels: np.ndarray, result: Result) -> np.ndarray:
    """An RGB copy of the photo, perhaps resized, with outlines, seed numbers and marks."""
    outlines, seeds = result.outlines, result.tables.get("seeds", {})
    width_px = float(np.median(outlines.ellipses.width)) if len(outlines) else np.inf
    picture, scale = _resized(pixels, width_px)
    points = outlines.points * scale
    line = int(np.clip(min(width_px * scale / 16, max(picture.shape) / 500), 1, 4))

    labels = seeds.get("label", outlines.label)
    colours = label_colours(labels)
    groups = [(labels == label, colour) for label, colour in colours.items()]
    if "flags" in seeds:
        groups.append(((labels == "") & ~measurable(seeds), _LEFT_OUT))
    shade = _shade(picture, points)
    numbers = seeds.get("seed", np.arange(1, len(outlines) + 1))
    _draw_numbers(picture, numbers, outlines.ellipses.centre * scale, width_px * scale)
    for rows, colour in groups:
        draw_lines(picture, list(points[rows]), True, np.multiply(colour, shade).tolist(), line)

    size = max(0.5, max(picture.shape) / 2200)
    for mark in result.marks:
        _draw_mark(picture, mark, scale, size)
    for row, label in enumerate(label for label in colours if label):
        caption(picture, label, (12 * size, (row + 0.8) * 36 * size), size, colours[label], 0)
    return picture


def label_colours(labels: Sequence[str] | np.ndarray) -> dict[str, Colour]:
    present = sorted(set(labels))
    others = [label for label in present if label not in _NAMED]
    return {
        label: _NAMED.get(label) or _PALETTE[others.index(label) % len(_PALETTE)]
        for label in present
    }


def seed_crops(pixels: np.ndarray, result: Result) -> Iterator[np.ndarray]:
    """Each seed's box in the full-size photo, with a margin, in the order of the table."""
    outlines = result.outlines
    margin = 2 + outlines.ellipses.width[:, None] / 8
    size = pixels.shape[1::-1]
    low = np.clip(outlines.points.min(axis=1) - margin, 0, np.subtract(size, 1)).astype(int)
    high = np.clip(np.ceil(outlines.points.max(axis=1) + margin), low + 1, size).astype(int)
    for (left, top), (right, bottom) in zip(low, high, strict=True):
        yield pixels[top:bottom, left:right]


def encode(pixels: np.ndarray, suffix: str = ".jpg") -> bytes:
    if suffix == ".jpg":
        return simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 85, "RGB", "420", fastdct=True)
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def _resized(pixels: np.ndarray, seed_width_px: float) -> tuple[np.ndarray, float]:
    if seed_width_px < _SEED_WIDTH_PX and max(pixels.shape) <= 2 * _LONG_SIDE_PX:
        return cv2.resize(pixels, None, fx=2, fy=2), 2.0  # Or the numbers would hide the seeds.
    picture, scale = pixels, 1.0
    while min(picture.shape[:2]) > 1 and (
        max(picture.shape) > _LARGEST_PX
        or (max(picture.shape) >= 2 * _LONG_SIDE_PX and seed_width_px * scale >= 2 * _SEED_WIDTH_PX)
    ):
        height, width = picture.shape[0] // 2, picture.shape[1] // 2
        # An exact half is the one reduction for which OpenCV has a fast path.
        even = picture[: 2 * height, : 2 * width]
        picture, scale = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), scale / 2
    return (pixels.copy() if picture is pixels else picture), scale


def _draw_numbers(
    picture: np.ndarray, numbers: np.ndarray, centres: np.ndarray, seed_width_px: float
) -> None:
    """Bare digits that hide little: black on a light seed, and white on a dark one."""
    size = float(np.clip(seed_width_px / 70, 0.28, max(picture.shape) / 1600 + 0.3))
    (digit_px, height), _ = cv2.getTextSize("0", _FONT, size, 1)
    x, y = np.clip(centres, 0, np.subtract(picture.shape[1::-1], 1)).astype(int).T
    light = picture[y, x] @ (0.3, 0.6, 0.1) > 110
    for text, middle, row, dark_ink in zip(map(str, numbers), x, y, light, strict=True):
        origin = (round(middle - len(text) * digit_px / 2), round(row + 0.4 * height))
        cv2.putText(
            picture, text, origin, _FONT, size, (0 if dark_ink else 255,) * 3, 1, cv2.LINE_AA
        )


def _shade(picture: np.ndarray, points: np.ndarray) -> float:
    """The factor on the outlines' colours: bright lines would fade into a light ground."""
    if not len(points):
        return 1.0
    some = points[:: 1 + len(points) // 100, ::8]
    middle = some.mean(axis=1, keepdims=True)
    beside = np.clip(middle + 1.5 * (some - middle), 0, np.subtract(picture.shape[1::-1], 1))
    x, y = beside.reshape(-1, 2).astype(int).T
    return 0.65 if np.median(picture[y, x, 1]) > 140 else 1.0


def draw_lines(
    picture: np.ndarray, paths: list[np.ndarray], closed: bool, colour: Colour, width: int
) -> None:
    fixed = [fixed_point(path) for path in paths]
    cv2.polylines(picture, fixed, closed, colour, width, cv2.LINE_AA, 4)


def _draw_mark(picture: np.ndarray, mark: Mark, scale: float, size: float) -> None:
    points = np.asarray(mark.points, float).reshape(-1, 2) * scale
    width = round(3 * size)
    if mark.doubt:
        centre, radius = cv2.minEnclosingCircle(points.astype(np.float32))
        # A small place is ringed, so that what is in doubt stays in view.
        ring = unit_circle() * (radius + 5 * size) + centre if radius < 40 * size else points
        draw_lines(picture, [ring], True, _DOUBT, max(width // 2, 2))
        caption(picture, mark.text, ring[ring[:, 1].argmin()] - (0, 10 * size), size, _DOUBT)
        return
    if len(points) == 1:
        colour, dot = (_MINOR_MARK, 3 * width) if mark.minor else (_MARK, 5 * width)
        draw_lines(picture, [points[[0, 0]]], False, colour, dot)
    elif mark.minor:
        draw_lines(picture, [points], mark.closed, _MINOR_MARK, max(width // 2, 1))
    else:
        draw_lines(picture, [points], mark.closed, _MARK, width)
    if mark.text:
        x, y = points[points[:, 1].argmin()] if mark.closed else points[len(points) // 2]
        caption(picture, mark.text, (x, max(y - 26 * size, 18 * size)), size, _MARK)


def caption(
    picture: np.ndarray,
    text: str,
    place: Sequence[float] | np.ndarray,
    size: float,
    colour: Colour,
    anchor: float = 0.5,
) -> None:
    """Text on a darkened box, which reads on any ground. `anchor` 0 starts it at the place."""
    (width, height), _ = cv2.getTextSize(text, _FONT, size, 1)
    left = max(min(round(place[0] - anchor * width), picture.shape[1] - width - 1), 1)
    bottom, pad = round(place[1] + 0.4 * height), 1 + height // 10
    picture[max(bottom - height, 0) : max(bottom + pad + 1, 0), left - 1 : left + width + 1] //= 3
    cv2.putText(picture, text, (left, bottom), _FONT, size, colour, 1, cv2.LINE_AA)
