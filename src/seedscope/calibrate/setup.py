"""How a photo was set up: where the sample lies, its name, its scale and its colour."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from seedscope.calibrate.card import card_scale
from seedscope.calibrate.chart import Chart, locate_chart
from seedscope.calibrate.known import file_dpi, stated_dpi
from seedscope.calibrate.lens import Lens
from seedscope.calibrate.plane import Camera
from seedscope.calibrate.ruler.locate import ruler_scale
from seedscope.calibrate.scale import IN_PIXELS, Box, Scale, ScaleReading, Source, Surface
from seedscope.calibrate.sheet.locate import locate_sheet
from seedscope.core.errors import SeedscopeError
from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Outlines
from seedscope.core.result import Mark
from seedscope.core.settings import Settings
from seedscope.core.srgb import ColourCorrection
from seedscope.io.photos import Photo
from seedscope.measure.codes import read_codes
from seedscope.measure.sampling import inside

_MAX_SHEET_MISFIT_MM = 0.25
_MAX_UNEVEN_LIGHT = 2.0
_MAX_CHART_MISFIT = 10
"""In CIELAB. Phones and copies of the chart leave 4 to 7."""


@dataclass(frozen=True, eq=False)
class Setup:
    lens: Lens | None = None
    reading: ScaleReading = field(default_factory=ScaleReading)
    region: np.ndarray | None = None
    """(4, 2) pixels, like the next."""
    sheet_field: np.ndarray | None = None
    chart: Chart | None = None
    codes: tuple[np.ndarray, ...] = ()
    """The corners of each QR code or barcode."""
    sample: str = ""
    white_balance: ColourCorrection | None = None
    """From the sheet's grey patches."""
    notes: tuple[Message, ...] = ()
    """Warnings besides those of the `reading`."""

    @property
    def scale(self) -> Scale | None:
        return self.reading.scale and replace(self.reading.scale, lens=self.lens)

    @property
    def bounds(self) -> list[np.ndarray]:
        """The polygons that a seed's centre must lie in."""
        return [polygon for polygon in (self.sheet_field, self.region) if polygon is not None]

    @property
    def chart_outline(self) -> np.ndarray | None:
        return self.chart.outline if self.chart else None

    @property
    def covered(self) -> list[np.ndarray]:
        """The outlines of the references that lie on the ground, and are no part of it."""
        lies_on_it = self.reading.surface in (Surface.PRINTED, Surface.CARD)
        outlines = (self.chart_outline, self.reading.outline if lies_on_it else None)
        return [outline for outline in outlines if outline is not None]

    @property
    def marks(self) -> tuple[Mark, ...]:
        marks = [Mark(polygon, closed=True, bounds=True) for polygon in self.bounds]
        if self.chart is not None:
            marks.append(Mark(self.chart.outline, "colour chart", closed=True))
        if (outline := self.reading.outline) is not None:
            # A closed mark holds no seeds, so paper that may is ringed by a line instead.
            closed = self.reading.surface is Surface.PRINTED
            marks.append(Mark(outline if closed else outline[[0, 1, 2, 3, 0]], "scale", closed))
        return tuple(marks)

    def messages(self, seeds: Outlines | None = None) -> list[Message]:
        """All warnings. Some hold only for seeds that lie far from the reference."""
        doubts = self.reading.doubts_at(seeds.points if seeds else np.zeros((0, 1, 2)))
        return [*(Message(text, Cause.SCALE) for text in doubts), *self.notes]

    def colour(self, pixels: np.ndarray, seeds: Outlines) -> ColourCorrection | None:
        """The correction for these seeds: a chart's, or else the sheet's."""
        charted = self.chart.correction_at(pixels, seeds.ellipses.centre) if self.chart else None
        return charted or self.white_balance

    def within(self, outlines: Outlines) -> Outlines:
        """The objects that are centred within the bounds, and on no code or chart."""
        keep = self.holds(outlines.ellipses.centre)
        return outlines if keep.all() else outlines[keep]

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Mask of the (N, 2) points that lie within the bounds, and on no code or chart."""
        keep = np.ones(len(points), bool)
        for polygon in self.bounds:
            keep &= inside(polygon, points)
        for polygon in (*self.codes, *([] if self.chart is None else [self.chart.outline])):
            keep &= ~inside(polygon, points)
        return keep

    def noting(self, text: str, cause: Cause = Cause.SETUP) -> Setup:
        return replace(self, notes=(*self.notes, Message(text, cause)))


def read_setup(photo: Photo, settings: Settings) -> Setup:
    """All that can be read before the seeds are found. A disc is found together with them."""
    setup = Setup(region=region_of(photo, settings))
    if settings.camera:
        setup = _with_lens(setup, photo, Lens.load(settings.camera))
    if settings.sheet:
        setup = _with_sheet(setup, photo)
    if not (photo.grey or settings.crops):
        setup = _with_chart(setup, photo)
    if not settings.sheet:
        setup = replace(setup, reading=_read_scale(photo, settings, setup))
    if photo.stretched and settings.dpi != "file" and not settings.sheet:
        setup = setup.noting(
            "The file's DPI differs across and down, so the seeds are stretched. Use --dpi file "
            "to correct that.",
            Cause.SCALE,
        )
    if not setup.sample and (settings.codes or not settings.crops):
        setup = _with_codes(setup, photo, thorough=settings.codes)
    return setup


def region_of(photo: Photo, settings: Settings) -> np.ndarray | None:
    """(4, 2) pixels of `--region`, cut to the photo."""
    if settings.region is None:
        return None
    box = np.reshape(settings.region, (2, 2)) * (photo.size_px if max(settings.region) <= 1 else 1)
    low, high = np.minimum(box, photo.size_px).astype(float)
    if (high - low).min() < 1:
        width, height = photo.size_px
        raise SeedscopeError(f"--region covers none of this photo of {width} x {height} px.")
    return Box(*low, *(high - low)).corners


def _read_scale(photo: Photo, settings: Settings, setup: Setup) -> ScaleReading:
    camera = Camera(photo.size_px, photo.focal_px, setup.lens)
    if settings.ruler:
        return ruler_scale(photo.pixels, camera)
    if settings.card_mm:
        return card_scale(photo.pixels, settings.card_mm, camera, setup.chart_outline)
    if settings.dpi:
        return file_dpi(photo) if settings.dpi == "file" else stated_dpi(photo, settings.dpi)
    if settings.mm_per_px:
        return ScaleReading(Scale.uniform(settings.mm_per_px, source=Source.MM_PER_PX))
    return ScaleReading()


def _with_lens(setup: Setup, photo: Photo, profile: Lens) -> Setup:
    if lens := profile.for_photo(*photo.size_px):
        return replace(setup, lens=lens)
    return setup.noting(
        "The camera profile was not used: it is for photos of other proportions "
        f"({profile.width_px} x {profile.height_px} px).",
        Cause.SCALE,
    )


def _with_sheet(setup: Setup, photo: Photo) -> Setup:
    sheet = locate_sheet(photo.pixels, setup.lens)
    if sheet is None:
        text = f"The printed sheet was not found, {IN_PIXELS}. Keep its markers in view and sharp."
        return replace(setup, reading=ScaleReading.missing(text))
    reading = ScaleReading(sheet.scale)
    if sheet.misfit_mm > _MAX_SHEET_MISFIT_MM:
        reading = reading.doubted(
            f"The sheet's markers are {sheet.misfit_mm:.1f} mm out of place, so sizes are less "
            "exact. Lay the sheet flat, or correct the lens with --camera."
        )
    setup = replace(setup, reading=reading, sheet_field=sheet.field, sample=sheet.sample)
    if sheet.white_balance is None:
        return setup.noting("The sheet's grey patches cannot be read, so colour is not corrected.")
    if sheet.unevenness > _MAX_UNEVEN_LIGHT:
        setup = setup.noting(
            "Part of the sheet lies in shadow, so colours are less exact. Light it evenly."
        )
    return replace(setup, white_balance=ColourCorrection.from_gains(sheet.white_balance))


def _with_chart(setup: Setup, photo: Photo) -> Setup:
    if (chart := locate_chart(photo.pixels)) is None:
        return setup
    if chart.misfit > _MAX_CHART_MISFIT:
        return replace(setup, chart=replace(chart, correction=None)).noting(
            "The colour chart is overexposed, unevenly lit or not of the classic 24 colours, so "
            "it does not correct the colour. Light it as evenly as the seeds."
        )
    return replace(setup, chart=chart)


def _with_codes(setup: Setup, photo: Photo, *, thorough: bool) -> Setup:
    codes = read_codes(photo.pixels, thorough=thorough)
    if not codes:
        return setup
    setup = replace(setup, sample=codes[0].text, codes=tuple(code.corners for code in codes))
    if len(codes) > 1:
        return setup.noting(f"{len(codes)} codes are in view, and the top one names the sample.")
    return setup
