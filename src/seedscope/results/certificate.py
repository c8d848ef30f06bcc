"""A sample's certificate: one page of PDF."""

from __future__ import annotations

import io
import re
import unicodedata
from datetime import date
from functools import cache
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Frame, Image, KeepInFrame, Paragraph, Spacer, Table

from seedscope.io.tables import fold
from seedscope.measure.sampling import shrink
from seedscope.results.methods import methods
from seedscope.results.overlay import encode
from seedscope.results.pooling.samples import Pooler, SampleResult
from seedscope.results.wording import counted

_PARTIES = {
    "Lot": ("lot", "lot_id", "lot_number", "lot_no", "seed_lot"),
    "Customer": ("customer", "client", "applicant"),
    "Analyst": ("analyst", "technician", "operator"),
}
"""With the sheet's columns that fill each. Without one, there is room to write by hand."""
_FACTS = {
    "Laboratory": ("laboratory", "lab"),
    "Species": ("species", "crop"),
    "Variety": ("variety", "cultivar", "genotype"),
}
_LIMITS = (
    "These results concern only the sample as it was photographed. Intervals cover the chance of "
    "sampling, not errors of the scale, the weighing or the outlines. This certificate claims no "
    "accreditation, and no conformity to the rules of ISTA, AOSA or any standard."
)
_FALLBACKS = {"STSong-Light": "gbk", "HeiseiMin-W3": "shift_jis", "HYSMyeongJo-Medium": "euc_kr"}
"""Fonts that PDF viewers supply, each with an encoding that holds the same letters."""
_UNPRINTABLE = "\u25ca"
_MOST_LETTERS, _PICTURE_PX = 200, 1000
_MARGIN, _FOOT, _PICTURE_HEIGHT = 18 * mm, 46 * mm, 62 * mm
_WIDTH = A4[0] - 2 * _MARGIN
_INK, _SOFT, _RULE, _ACCENT = map(colors.HexColor, ("#1d2a24", "#5a6860", "#cfd3cb", "#22704e"))
_BODY = ParagraphStyle("body", fontName="Roboto", fontSize=9.5, leading=12.5, textColor=_INK)
_NUMBER = _BODY.clone("number", alignment=2)
_SMALL = _BODY.clone("small", fontSize=8, leading=10.5, textColor=_SOFT)
_SMALL_RIGHT = _SMALL.clone("small right", alignment=2)
_TITLE = _BODY.clone("title", fontSize=22, leading=28, spaceAfter=3 * mm)
_HEADING = _TITLE.clone(
    "heading", fontSize=12, leading=14, textColor=_ACCENT, spaceBefore=4.5 * mm, spaceAfter=1 * mm
)
_GRID = [
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("LEFTPADDING", (0, 0), (-1, -1), 0),
    ("TOPPADDING", (0, 0), (-1, -1), 2),
    ("BOTTOMPADDING", (0, 0), (-1, -1), 2),
]
_RULED = [*_GRID, ("LINEBELOW", (0, 0), (-1, -1), 0.4, _RULE)]


def certificate(
    pooler: Pooler, sample: SampleResult, engine: str, day: date, picture: np.ndarray | None
) -> bytes:
    """`engine` names the version and the detector, and `picture` is of its `pictured` photo."""
    _register_fonts()
    facts = _facts(pooler, sample, day)
    story: list[Flowable] = [
        _text("Certificate of analysis", _TITLE),
        _side_by_side(facts, sample, picture),
        _text("Results", _HEADING),
        _results(pooler, sample),
    ]
    remarks = [*sample.messages, str(sample.figures.get("alerts", ""))]
    remarks += [
        f"Left out o{text[1:]}" if text.startswith("Of ") else text for text in sample.left_out
    ]
    if any(_font_of(letter) is None for letter in _tidy(" ".join(facts.values()))):
        remarks.append(f"{_UNPRINTABLE} stands for a letter that this certificate cannot print.")
    if any(remarks):
        story += [_text("Remarks", _HEADING), *(_text(each) for each in remarks if each)]
    story += [_text("Method", _HEADING), _text(methods(pooler, sample, engine), _SMALL)]

    page = Canvas(file := io.BytesIO(), A4, invariant=True, initialFontName="Roboto")
    page.setTitle(f"Certificate of analysis: {sample.name}")
    page.setCreator(engine)
    _fill(page, story, _FOOT, A4[1] - _FOOT - _MARGIN)
    _fill(page, [_signatures(), Spacer(0, 3 * mm), _text(_LIMITS, _SMALL)], 12 * mm, 22 * mm)
    page.save()
    return file.getvalue()


def pictured(sample: SampleResult) -> str:
    """The photo that a certificate shows: the one with the most seeds."""
    return max(sample.photos, key=lambda photo: float(photo.row.get("count", -1))).name


def file_name(sample: SampleResult) -> str:
    """Without its suffix, and safe on every system."""
    name = re.sub(r"[^\w-]+", "_", sample.name).strip("_")[:60]
    return f"sample_{name}" if re.fullmatch(r"(?i)|con|prn|aux|nul|(com|lpt)\d", name) else name


def _fill(page: Canvas, story: list[Flowable], bottom: float, height: float) -> None:
    """What is too long is set smaller, so that nothing is cut off or runs onto a second page."""
    frame = Frame(_MARGIN, bottom, _WIDTH, height, 0, 0, 0, 0)
    frame.addFromList([KeepInFrame(_WIDTH, height, story, mode="shrink")], page)


def _facts(pooler: Pooler, sample: SampleResult, day: date) -> dict[str, str]:
    cells = {fold(name): cell for name, cell in sample.cells.items()}
    facts = {"Sample": sample.name}
    for title, names in (_PARTIES | _FACTS).items():
        cell = next(filter(None, (cells.get(fold(name)) for name in names)), "")
        if cell or title in _PARTIES:
            facts[title] = cell
    amounts = [
        counted(sample.number("count"), "seed"),
        counted(sample.number("photos"), pooler.job.noun),
    ]
    weight = f", {sample.number('weight_g'):g} g" if sample.number("weight_g") > 0 else ""
    facts |= {"Analysed": " in ".join(amounts) + weight, "Issued": day.isoformat()}
    return {title: text[:_MOST_LETTERS] for title, text in facts.items()}


def _side_by_side(facts: dict[str, str], sample: SampleResult, picture: np.ndarray | None) -> Table:
    rows = [
        [_text(title, _SMALL.clone("fact", leading=12.5)), _text(text or " ")]
        for title, text in facts.items()
    ]
    left = Table(rows, [20 * mm, _WIDTH / 2 - 24 * mm], style=_RULED, hAlign="LEFT")
    right: list[Flowable] = []
    if picture is not None:
        height, width = picture.shape[:2]
        zoom = min(_WIDTH / 2 / width, _PICTURE_HEIGHT / height)
        jpeg = io.BytesIO(encode(shrink(picture, _PICTURE_PX)[0]))
        right = [Image(jpeg, zoom * width, zoom * height, hAlign="RIGHT")]
        right.append(_text(pictured(sample)[-_MOST_LETTERS:], _SMALL_RIGHT))
    style = [*_GRID, ("RIGHTPADDING", (0, 0), (-1, -1), 0), ("ALIGN", (1, 0), (1, 0), "RIGHT")]
    return Table([[left, right]], [_WIDTH / 2] * 2, style=style)


def _results(pooler: Pooler, sample: SampleResult) -> Table:
    rows = [["", *(_text(title, _SMALL_RIGHT) for title in ("Result", "95% interval", "n"))]]
    for title, *cells in pooler.lines(sample):
        rows.append([_text(title), *(_text(cell, _NUMBER) for cell in cells)])
    return Table(rows, [share * _WIDTH for share in (0.44, 0.2, 0.24, 0.12)], style=_RULED)


def _signatures() -> Table:
    row = [_text("Place and date", _SMALL), "", _text("Signature of the analyst", _SMALL)]
    lines = [("LINEABOVE", (at, 0), (at, 0), 0.6, _INK) for at in (0, 2)]
    return Table([row], [share * _WIDTH for share in (0.4, 0.1, 0.5)], style=[*_GRID, *lines])


def _text(text: str, style: ParagraphStyle = _BODY) -> Paragraph:
    """Plain text, with each letter in a font that has it."""
    parts = []
    for font, letters in groupby(_tidy(text), _font_of):
        run = "".join(letters)
        run = _UNPRINTABLE * len(run) if font is None else escape(run)
        parts.append(f'<font name="{font}">{run}</font>' if font else run)
    return Paragraph("".join(parts) or "&nbsp;", style)


def _tidy(text: str) -> str:
    spaced = re.sub(r"[\x00-\x20]+", " ", text.replace("\u202f", "\xa0"))
    return unicodedata.normalize("NFC", spaced).strip()


@cache
def _font_of(letter: str) -> str | None:
    """Empty for the page's own font, and None if no font has the letter."""
    if ord(letter) in pdfmetrics.getFont("Roboto").face.charToGlyph:
        return ""
    return next((font for font, code in _FALLBACKS.items() if letter.encode(code, "ignore")), None)


@cache
def _register_fonts() -> None:
    pdfmetrics.registerFont(TTFont("Roboto", Path(__file__).parent / "fonts/Roboto-Regular.ttf"))
    for name in _FALLBACKS:
        pdfmetrics.registerFont(UnicodeCIDFont(name))
