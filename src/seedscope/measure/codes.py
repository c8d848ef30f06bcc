"""QR codes and barcodes that name the sample."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

from seedscope.measure.sampling import shrink

# Formats without a check digit or a start pattern of some length turn up in rows of seeds.
_FORMATS = zxingcpp.barcode_formats_from_str("QRCode,DataMatrix,Code128,Code39,Code93,EAN13")
_PREVIEW_PX = 640  # The longest side at which the photo is searched for likely places.
_CELL = 8  # In pixels of that preview.
_PLACES = 6
_PATCH_PX = 128  # The side at which a place is checked for print.
_MIN_STRIPES = 3
_MIN_SQUARENESS = 0.25  # 1 if all edges are parallel or at right angles, and 0 if at random.
_PLACE_PX = 900  # The longest side at which a place is decoded,
_WHOLE_PX = 6000  # and the whole photo.


@dataclass(frozen=True, eq=False)
class Code:
    text: str
    corners: np.ndarray
    """(4, 2) pixels."""


def read_codes(pixels: np.ndarray, *, thorough: bool = False) -> list[Code]:
    """The codes in view, from the top down.

    Decoding a whole photo takes longer than finding its seeds, so unless `thorough` only the
    few places that look like print are decoded.
    """
    codes = []
    for low, high in _busy_places(pixels):
        angle = _angle_of_code(pixels[low[1] : high[1], low[0] : high[0]])
        if angle is not None:
            side = 1.3 * np.hypot(*(high - low)) + 0.03 * max(pixels.shape)
            # Barcodes are read along rows and columns only, so the place is turned upright.
            codes += _decode(pixels, (low + high) / 2, np.array([side, side]), angle, _PLACE_PX)
    if thorough:
        size = np.array(pixels.shape[1::-1])
        codes += _decode(pixels, size / 2, size, 0.0, _WHOLE_PX)
    distinct = {code.text: code for code in codes if code.text}
    return sorted(distinct.values(), key=lambda code: code.corners[:, 1].min())


def _decode(
    pixels: np.ndarray, centre: np.ndarray, size: np.ndarray, angle: float, longest_px: int
) -> list[Code]:
    """The codes in a rectangle that is turned by `angle` radians."""
    factor = max(1, size.max() / longest_px)
    to_photo = factor * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    corner = centre - to_photo @ size / (2 * factor)
    part = cv2.warpAffine(
        pixels,
        np.column_stack([to_photo, corner]),
        np.ceil(size / factor).astype(int).tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    grey, codes = cv2.cvtColor(part, cv2.COLOR_RGB2GRAY), []
    for code in zxingcpp.read_barcodes(grey, _FORMATS, text_mode=zxingcpp.TextMode.Plain):
        at = code.position
        corners = [(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)]
        codes.append(Code(code.text.strip(), corners @ to_photo.T + corner))
    return codes


def _angle_of_code(place: np.ndarray) -> float | None:
    """The direction of a code's edges in radians, or None if the place does not look like one.

    A code is about half ink, in many stripes, and its edges meet at right angles only.
    """
    side = int(np.clip(0.55 * min(place.shape[:2]), 0.7 * _PATCH_PX, 3 * _PATCH_PX))
    top, left = (max(0, (extent - side) // 2) for extent in place.shape[:2])
    middle = place[top : top + side, left : left + side]
    grey = shrink(cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY), _PATCH_PX)[0]
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1]
    stripes = max(np.count_nonzero(np.diff(lines)) / len(lines) for lines in (ink, ink.T))
    if stripes < _MIN_STRIPES or not 0.2 < ink.mean() < 0.72:
        return None
    slope = cv2.merge([cv2.Scharr(grey, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0)])
    doubled = np.square(slope.view(np.complex64))
    weight = np.abs(doubled) + 1
    mean = complex((np.square(doubled) * (1 / weight)).sum() / weight.sum())
    return float(np.angle(mean)) / 4 if abs(mean) > _MIN_SQUARENESS else None


def _busy_places(pixels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Top left and bottom right of the largest patches where dark and light alternate."""
    stride = -(-max(pixels.shape[:2]) // _PREVIEW_PX)
    if min(pixels.shape[:2]) < 3 * _CELL * stride:
        return []
    preview = cv2.resize(
        pixels, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_NEAREST
    )
    brightest = cv2.max(cv2.extractChannel(preview, 0), cv2.extractChannel(preview, 2))
    swing = cv2.morphologyEx(brightest, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    busy = cv2.resize(
        cv2.threshold(swing, 70, 255, cv2.THRESH_BINARY)[1],
        None,
        fx=1 / _CELL,
        fy=1 / _CELL,
        interpolation=cv2.INTER_AREA,
    )
    dense = (cv2.blur(busy, (3, 3)) > 85).astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(dense)[2][1:]
    boxes = stats[np.argsort(-stats[:, 4])[:_PLACES], :4] * _CELL * stride
    return [(box[:2], box[:2] + box[2:]) for box in boxes]
