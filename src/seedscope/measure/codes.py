"""QR codes and barcodes that name the sample."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

# Formats without a check digit or a start pattern of some length turn up in rows of seeds.
_FORMATS = zxingcpp.barcode_formats_from_str("QRCode,DataMatrix,Code128,Code39,Code93,EAN13")
_GLANCE_PX = 640
_CELL = 8
_PLACES = 3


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
    height, width = pixels.shape[:2]
    boxes = [(0, 0, width, height)] if thorough else _printed_places(pixels)
    codes = {}
    for left, top, right, bottom in boxes:
        part = pixels[top:bottom, left:right]
        factor = max(1, max(part.shape) / (6000 if thorough else 700))
        part = cv2.resize(part, np.ceil(np.divide(part.shape[1::-1], factor)).astype(int).tolist())
        for code in zxingcpp.read_barcodes(
            cv2.cvtColor(part, cv2.COLOR_RGB2GRAY),
            _FORMATS,
            try_invert=thorough,
            text_mode=zxingcpp.TextMode.Plain,
        ):
            at = code.position
            corners = [
                (p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
            ]
            codes[code.text] = Code(
                code.text.strip(), np.multiply(corners, factor) + np.array([left, top])
            )
    return sorted(codes.values(), key=lambda code: code.corners[:, 1].min())


def _printed_places(pixels: np.ndarray) -> list[tuple[int, int, int, int]]:
    """Boxes round the patches where dark and light alternate most."""
    stride = -(-max(pixels.shape[:2]) // _GLANCE_PX)
    if min(pixels.shape[:2]) < 3 * _CELL * stride:
        return []
    glance = cv2.resize(pixels, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_NEAREST)
    brightest = cv2.max(cv2.extractChannel(glance, 0), cv2.extractChannel(glance, 2))
    swing = cv2.morphologyEx(brightest, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    busy = cv2.resize(
        cv2.threshold(swing, 70, 255, cv2.THRESH_BINARY)[1],
        None,
        fx=1 / _CELL,
        fy=1 / _CELL,
        interpolation=cv2.INTER_AREA,
    )
    dense = (cv2.blur(busy, (3, 3)) > 85).astype(np.uint8)
    _, _, stats, _ = cv2.connectedComponentsWithStats(dense)
    cell_px = _CELL * stride
    boxes = []
    for x, y, across, down, _ in sorted(stats[1:].tolist(), key=lambda row: -row[4])[:_PLACES]:
        margin = 3 + max(across, down) // 4
        box = np.array([x - margin, y - margin, x + across + margin, y + down + margin])
        boxes.append(tuple((box.clip(min=0) * cell_px).tolist()))
    return boxes
