"""Draw the sheet."""

from __future__ import annotations

import io
from collections.abc import Sequence

import numpy as np
import zxingcpp
from reportlab.lib import pagesizes
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from seedscope.calibrate.sheet.layout import (
    CHECK_LINE,
    CODE,
    DICTIONARY,
    FIELD,
    FRAME,
    MARKERS,
    PATCHES,
    Box,
)
from seedscope.core.errors import UsageError

MAX_NAME_BYTES = 60
"""A longer name makes a code too fine to read in a photo of the whole sheet."""

_PAPERS = {"a4": pagesizes.A4, "letter": pagesizes.LETTER}


def sheet_pdf(samples: Sequence[str] = (), *, paper: str = "a4", dark: bool = False) -> bytes:
    """A page with a QR code for each sample, or one page without a code."""
    for sample in samples:
        if not 0 < len(sample.strip().encode()) <= MAX_NAME_BYTES:
            raise UsageError(f"A sample's name takes 1 to {MAX_NAME_BYTES} bytes: {sample!r}.")
    file = io.BytesIO()
    width, height = _PAPERS[paper]
    page = Canvas(file, (width, height), invariant=True)
    page.setTitle("Seedscope sheet")
    page.setViewerPreference("PrintScaling", "None")
    for sample in samples or [""]:
        # From here on, millimetres from the frame's top left, with y pointing up the page.
        page.translate((width - FRAME.width * mm) / 2, (height + FRAME.height * mm) / 2)
        page.scale(mm, mm)
        _draw_frame(page, dark)
        if sample:
            _draw_name(page, sample.strip())
        page.showPage()
    page.save()
    return file.getvalue()


def _draw_frame(page: Canvas, dark: bool) -> None:
    for number, box in enumerate(MARKERS):
        _draw_cells(page, box, DICTIONARY.generateImageMarker(number, 6))
    for box, grey in PATCHES:
        page.setFillGray(grey / 255)
        page.rect(*_rectangle(box), stroke=0, fill=1)
    page.setFillGray(0)
    page.setLineWidth(0.2)
    page.rect(*_rectangle(FIELD), fill=dark)
    left, y, right = CHECK_LINE.left, -CHECK_LINE.top, CHECK_LINE.left + CHECK_LINE.width
    page.lines([(left, y, right, y), *((x, y - 2, x, y + 2) for x in (left, right))])
    page.setFont("Helvetica", 3)
    page.drawCentredString(
        FRAME.width / 2,
        y - 7,
        f"Print at actual size: this line must measure {CHECK_LINE.width} mm.",
    )
    page.drawRightString(
        FIELD.left + FIELD.width,
        -4,
        "Seedscope. Keep the seeds in the field and all markers in view.",
    )


def _draw_name(page: Canvas, sample: str) -> None:
    # Unless a code declares UTF-8, readers guess its encoding.
    code = zxingcpp.create_barcode(sample, zxingcpp.BarcodeFormat.QRCode, eci="UTF-8")
    _draw_cells(page, CODE, np.asarray(code.to_image(add_quiet_zones=False)))
    font = "Helvetica"
    if not all(ord(letter) < 256 for letter in sample):
        # PDF viewers supply this font, which also holds Greek, Cyrillic and kana.
        font = "STSong-Light"
        pdfmetrics.registerFont(UnicodeCIDFont(font))
    left = CODE.left + CODE.width + 5
    room = FIELD.left + FIELD.width - left
    page.setFont(font, min(8, room / pdfmetrics.stringWidth(sample, font, 1)))
    page.drawString(left, -18, sample)


def _draw_cells(page: Canvas, box: Box, cells: np.ndarray) -> None:
    """The black cells of a square grid as one path, which leaves no seams between them."""
    side = box.width / len(cells)
    path = page.beginPath()
    for row, column in np.argwhere(cells == 0).tolist():
        path.rect(*_rectangle(Box(box.left + column * side, box.top + row * side, side, side)))
    page.setFillGray(0)
    page.drawPath(path, stroke=0, fill=1)


def _rectangle(box: Box) -> tuple[float, float, float, float]:
    return box.left, -box.top - box.height, box.width, box.height
