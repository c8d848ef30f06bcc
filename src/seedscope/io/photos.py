"""Photos and scans, read as a viewer shows them."""

from __future__ import annotations

import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from seedscope.core.errors import SeedscopeError
from seedscope.io.decoding import decode, is_grey, to_bytes

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp"}
    | {".heic", ".heif", ".hif", ".avif"}
)
MAX_PIXELS = 210_000_000
"""Above A4 at 1200 dpi (139 million) and a 200-megapixel phone."""
MAX_SIDE_PX = 32_000
"""OpenCV's remap takes no image with a longer side."""

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "HEIF")
_PAST_THE_LIMIT = (
    f"is past the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE_PX:,} px a side. "
    "Scan at a lower resolution, or split it."
)
# What Pillow's decoders raise on bad data.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, struct.error)
_FILM_DIAGONAL_MM = 43.27
_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""OpenCV's flip for each EXIF orientation. Those above 4 are transposed first."""
_UNITS_PER_INCH = {2: 1, 3: 2.54}
"""By EXIF's resolution unit: inches or centimetres."""

pi_heif.register_heif_opener(thumbnails=False)
# Pillow's own limit is under an A4 scan, and it is only a warning until twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("error", category=Image.DecompressionBombWarning)


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray
    """(H, W, 3) uint8 sRGB, upright."""
    dpi: tuple[float, float] | None = None
    """The file's resolution tag, across and down."""
    grey: bool = False
    """The file holds no colour, so none is reported."""
    from_camera: bool = False
    """The file names a focal length, so its resolution tag says nothing about the seeds."""
    focal_px: float | None = None
    """The focal length, if the file gives its equivalent for 35 mm film."""

    @property
    def size_px(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def stretched(self) -> bool:
        """The resolution tag says that the pixels are not square."""
        return self.dpi is not None and max(self.dpi) > 1.01 * min(self.dpi)


def read_photo(source: str | Path | np.ndarray, page: int = 0) -> Photo:
    """Read one page of a file, or take an RGB or grey array: 8-bit, 16-bit or from 0 to 1."""
    if isinstance(source, np.ndarray):
        return _from_array(source)
    with _opened(Path(source)) as image:
        if image.format == "TIFF":
            image.seek(_pages(image)[page])
        if _too_large(*image.size):
            raise Image.DecompressionBombError
        # A TIFF's decoders turn its pixels and drop the tag; a PNG's tags may follow its pixels.
        tags = _tags(image) if image.format == "TIFF" else None
        pixels = decode(image, Path(source))
        if tags is None:
            tags = _tags(image)
            pixels = _upright(pixels, tags.orientation)
    focal_px = float(np.hypot(*pixels.shape[:2])) * tags.film_focal_mm / _FILM_DIAGONAL_MM
    return Photo(pixels, tags.dpi, is_grey(pixels), tags.from_camera, focal_px or None)


def read_size(path: Path) -> tuple[tuple[int, int], int]:
    """The width and height that `read_photo` would give, and the EXIF orientation."""
    with _opened(path) as image:
        orientation = _tags(image).orientation
        turned = orientation > 4 and image.format != "TIFF"
        return (image.height, image.width) if turned else image.size, orientation


def count_pages(path: str | Path) -> int:
    """How many photos a file holds: more than one only in a multi-page TIFF."""
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        return 1
    try:
        with _opened(Path(path)) as image:
            return len(_pages(image)) if image.format == "TIFF" else 1
    except SeedscopeError:
        return 1  # Reading that one page reports the cause.


def natural_order(name: str) -> list[str | int]:
    """A key for sorting file names, by which 2 comes before 10."""
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"([0-9]+)", name.casefold()))]


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Open the header only, and turn any failure to read into a message."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise SeedscopeError(f"{path.name} {_PAST_THE_LIMIT}") from None
    except UnidentifiedImageError:
        cause = (
            "is cut off, or is not a JPEG, PNG, HEIC, WebP, AVIF, BMP or 8- or 16-bit TIFF image"
        )
        if not path.stat().st_size:
            cause = "is an empty file"
        raise SeedscopeError(f"{path.name} {cause}. Copy or export it again.") from None
    except (*_DAMAGE, UserWarning) as error:
        if isinstance(error, OSError) and error.strerror:
            raise SeedscopeError(f"{path.name} cannot be opened: {error.strerror}.") from error
        raise SeedscopeError(
            f"{path.name} is cut off or damaged ({str(error).strip()}). Copy or export it again."
        ) from error


def _pages(tiff: Image.Image) -> list[int]:
    """The frames that are pages. Scanners also store previews and dust masks as frames."""
    preview_or_mask = 0b101
    return [
        frame.tell()
        for frame in ImageSequence.Iterator(tiff)
        if not frame.getexif().get(ExifTags.Base.NewSubfileType, 0) & preview_or_mask
    ] or [0]


class _Tags(NamedTuple):
    orientation: int
    dpi: tuple[float, float] | None
    from_camera: bool
    film_focal_mm: int


def _tags(image: Image.Image) -> _Tags:
    exif = Image.Image.getexif(image)  # A PNG's own method would decode the pixels once more.
    orientation = exif.get(ExifTags.Base.Orientation, 1)
    orientation = orientation if orientation in range(1, 9) else 1
    # PNG and BMP store whole dots per metre, which makes 300 dpi 299.9994.
    across, down = (round(float(value), 1) for value in _dpi(image, exif))
    if orientation > 4:
        across, down = down, across
    camera = exif.get_ifd(ExifTags.IFD.Exif)
    film_focal_mm = camera.get(ExifTags.Base.FocalLengthIn35mmFilm)
    return _Tags(
        orientation,
        (across, down) if across > 1 and down > 1 else None,
        ExifTags.Base.FocalLength in camera,
        film_focal_mm if isinstance(film_focal_mm, int) else 0,
    )


def _dpi(image: Image.Image, exif: Image.Exif) -> tuple[float, float]:
    """From the format's own header, or else from EXIF. Zeros where neither gives it."""
    # Where a JPEG's header has no unit, Pillow makes up a value from EXIF's horizontal one.
    made_up = image.format in ("JPEG", "MPO") and image.info.get("jfif_unit") not in (1, 2)
    if "dpi" in image.info and not made_up:
        return image.info["dpi"]
    per_inch = _UNITS_PER_INCH.get(exif.get(ExifTags.Base.ResolutionUnit, 2), 0)
    across = exif.get(ExifTags.Base.XResolution)
    down = exif.get(ExifTags.Base.YResolution, across)
    if isinstance(across, Real) and isinstance(down, Real):
        return per_inch * float(across), per_inch * float(down)
    return 0, 0


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation > 4:
        pixels = cv2.transpose(pixels)
    if orientation in _FLIP_CODES:
        cv2.flip(pixels, _FLIP_CODES[orientation], pixels)
    return pixels


def _too_large(width: int, height: int) -> bool:
    return width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX


def _from_array(array: np.ndarray) -> Photo:
    if not array.size or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise SeedscopeError(
            f"An array of shape {array.shape} is not a photo. Give (height, width, 3) RGB pixels."
        )
    if _too_large(*array.shape[:2]):
        raise SeedscopeError(f"The array {_PAST_THE_LIMIT}")
    pixels = to_bytes(array)
    if pixels.shape[2:] != (3,):
        pixels = decode(Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels))
    return Photo(np.ascontiguousarray(pixels), grey=is_grey(pixels))
