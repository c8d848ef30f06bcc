"""How a photo was set up: where the sample lies, its name, and its scale."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope.calibrate.disc import TILTED_BELOW, disc_scale
from seedscope.calibrate.lens import Lens
from seedscope.calibrate.rim import Rim
from seedscope.calibrate.scale import Scale
from seedscope.calibrate.sheet.locate import locate_sheet
from seedscope.core.errors import SeedscopeError
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.measure.codes import read_codes

_IN_PIXELS = "so sizes are in pixels only"

_MIN_SCAN_DPI = 100
"""Below this, the tag is the 72 or 96 that programs write when they know nothing."""
_MAX_SHEET_MISFIT_MM = 0.25
_MAX_UNEVEN_LIGHT = 2.0
_MIN_RIVAL_DISC = 0.3
"""Of the chosen disc's size. Anything smaller is a hole in a tag or a dot, and no second coin."""


@dataclass(frozen=True, eq=False)
class Setup:
    lens: Lens | None = None
    scale: Scale | None = None
    disc: np.ndarray | None = None
    """The rim of the disc that gave the scale."""
    region: np.ndarray | None = None
    """(4, 2) pixels."""
    field: np.ndarray | None = None
    """(4, 2) pixels: the sheet's field."""
    codes: tuple[np.ndarray, ...] = ()
    """The corners of each QR code or barcode."""
    sample: str = ""
    white_balance: tuple[float, float, float] = (1.0, 1.0, 1.0)
    scale_messages: tuple[str, ...] = ()
    other_messages: tuple[str, ...] = ()

    @property
    def bounds(self) -> list[np.ndarray]:
        """The polygons that a seed's centre must lie in."""
        return [polygon for polygon in (self.field, self.region) if polygon is not None]

    def doubting_scale(self, message: str) -> Setup:
        return replace(self, scale_messages=(*self.scale_messages, message))


def read_setup(photo: Photo, settings: Settings) -> Setup:
    setup = Setup(region=region_of(photo, settings))
    if settings.camera:
        setup = _with_lens(setup, photo, Lens.load(settings.camera))
    if settings.sheet:
        setup = _with_sheet(setup, photo)
    elif settings.dpi == "file":
        setup = _with_file_dpi(setup, photo)
    elif settings.dpi:
        setup = _with_scale(setup, Scale.from_dpi(settings.dpi, settings.dpi))
    elif settings.mm_per_px:
        setup = _with_scale(setup, Scale.uniform(settings.mm_per_px))
    if photo.stretched and settings.dpi != "file" and not settings.sheet:
        setup = setup.doubting_scale(
            "The file's DPI differs across and down, so the seeds are stretched. Use --dpi file "
            "to correct that."
        )
    if not setup.sample and (settings.codes or not settings.crops):
        setup = _with_codes(setup, photo, thorough=settings.codes)
    return setup


def with_disc(setup: Setup, discs: list[Rim], diameter_mm: float) -> Setup:
    """The setup with the scale from the first of the discs, which are found with the seeds."""
    if not discs:
        return setup.doubting_scale(
            f"No disc or coin was found, {_IN_PIXELS}. Lay it flat, wholly in view and clear of "
            "the seeds, on a surface of another colour."
        )
    disc = discs[0]
    setup = replace(setup, scale=disc_scale(disc, diameter_mm, setup.lens), disc=disc.points)
    ratios = [other.radius / disc.radius for other in discs]
    if any(abs(ratio - 1) > 0.03 and ratio > _MIN_RIVAL_DISC for ratio in ratios):
        setup = setup.doubting_scale(
            "Discs of different sizes are in view. Check on the overlay that the scale comes "
            "from the right one."
        )
    if disc.circularity < TILTED_BELOW:
        return setup.doubting_scale(
            f"The disc looks {1 - disc.circularity:.0%} narrower than long, so the camera was "
            "tilted. Sizes are corrected for that, but exact only near the disc. Hold the camera "
            "level, or use the printed sheet."
        )
    return setup


def region_of(photo: Photo, settings: Settings) -> np.ndarray | None:
    if settings.region is None:
        return None
    height, width = photo.pixels.shape[:2]
    box = np.reshape(settings.region, (2, 2)) * (
        (width, height) if max(settings.region) <= 1 else 1
    )
    (left, top), (right, bottom) = np.minimum(box, (width, height))
    if min(right - left, bottom - top) < 1:
        raise SeedscopeError(f"--region covers none of this photo of {width} x {height} px.")
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def _with_lens(setup: Setup, photo: Photo, profile: Lens) -> Setup:
    if lens := profile.for_photo(*photo.pixels.shape[1::-1]):
        return replace(setup, lens=lens)
    return setup.doubting_scale(
        "The camera profile was not used: it is for photos of other proportions "
        f"({profile.width_px} x {profile.height_px} px)."
    )


def _with_scale(setup: Setup, scale: Scale) -> Setup:
    return replace(setup, scale=replace(scale, lens=setup.lens))


def _with_file_dpi(setup: Setup, photo: Photo) -> Setup:
    if photo.dpi is None:
        return setup.doubting_scale(f"The file has no DPI tag, {_IN_PIXELS}. Give --dpi a number.")
    if min(photo.dpi) < _MIN_SCAN_DPI:
        return setup.doubting_scale(
            f"The file's {min(photo.dpi):g} DPI is a default and not a scanner's setting, "
            f"{_IN_PIXELS}. Give --dpi a number, or lay a coin beside the seeds."
        )
    if photo.from_camera:
        return setup.doubting_scale(
            f"The file comes from a camera, whose DPI tag ignores the distance, {_IN_PIXELS}. "
            "Lay a coin beside the seeds, or give --dpi a number."
        )
    return _with_scale(setup, Scale.from_dpi(*photo.dpi))


def _with_sheet(setup: Setup, photo: Photo) -> Setup:
    sheet = locate_sheet(photo.pixels, setup.lens)
    if sheet is None:
        return setup.doubting_scale(
            f"The printed sheet was not found, {_IN_PIXELS}. Keep its markers in view and sharp."
        )
    setup = replace(setup, scale=sheet.scale, field=sheet.field, sample=sheet.sample)
    if sheet.misfit_mm > _MAX_SHEET_MISFIT_MM:
        setup = setup.doubting_scale(
            f"The sheet's markers are {sheet.misfit_mm:.1f} mm out of place, so sizes are less "
            "exact. Lay the sheet flat, or correct the lens with --camera."
        )
    if sheet.white_balance is None:
        message = "The sheet's grey patches cannot be read, so colour is not corrected."
        return replace(setup, other_messages=(message,))
    if sheet.unevenness > _MAX_UNEVEN_LIGHT:
        message = "Part of the sheet lies in shadow, so colours are less exact. Light it evenly."
        setup = replace(setup, other_messages=(message,))
    return replace(setup, white_balance=sheet.white_balance)


def _with_codes(setup: Setup, photo: Photo, *, thorough: bool) -> Setup:
    codes = read_codes(photo.pixels, thorough=thorough)
    if not codes:
        return setup
    setup = replace(setup, sample=codes[0].text, codes=tuple(code.corners for code in codes))
    if len(codes) > 1:
        message = f"{len(codes)} codes are in view, and the top one names the sample."
        return replace(setup, other_messages=(*setup.other_messages, message))
    return setup
