"""From an opened image in any mode, depth and colour space to 8-bit sRGB pixels."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageStat
from PIL.PngImagePlugin import PngImageFile

from seedscope.core.errors import SeedscopeError
from seedscope.io.profiles import conversion_to_srgb

_STRIP_PIXELS = 1 << 18
"""Converting in strips keeps the work in the cache, and a large scan at one copy in memory."""
_HIGH_BYTE_OF_14_BITS = 64
_WHITE_IS_ZERO = 0
_SEPARATE_PLANES = 2
_LOST_JPEG_DATA = ("premature end", "bad huffman code", "instead of rst")


def decode(image: Image.Image, path: Path | None = None) -> np.ndarray:
    """(H, W, 3) uint8 sRGB. With the image's `path`, a better decoder may take over."""
    profile = image.info.get("icc_profile")
    pixels = _decode_directly(image, path) if path else None
    if pixels is None and image.mode.startswith(("I", "F")):
        pixels = to_bytes(np.asarray(image))
        if _tiff_tag(image, ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
            pixels = ~pixels
    if pixels is None:
        return _convert(image, profile)
    if pixels.shape[2:] != (3,):
        return _convert(Image.fromarray(pixels), profile)
    if to_srgb := conversion_to_srgb(profile, "RGB"):
        for rows in _strips(*pixels.shape[1::-1]):
            pixels[rows] = to_srgb(pixels[rows])
    return pixels


def to_bytes(values: np.ndarray) -> np.ndarray:
    """Values of any depth as uint8. The depth in use is the least that holds the brightest.

    Cameras store 10, 12 or 14 bits in 16, and nothing in the file says so.
    """
    if values.dtype == np.uint8:
        return values
    if values.dtype != np.uint16:
        values = np.nan_to_num(values.astype(np.float32), copy=False).clip(min=0)
    peak = float((values[..., :3] if values.ndim == 3 else values).max())
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if peak < 2**bits), peak)
    return cv2.convertScaleAbs(values, alpha=255 / white)


def is_grey(pixels: np.ndarray) -> bool:
    """Whether red, green and blue are equal throughout."""
    # A coarse grid settles nearly every colour photo at once.
    return all(
        (row[:, 0] == row[:, 1]).all() and (row[:, 1] == row[:, 2]).all()
        for grid in (pixels[::61, ::61], pixels[::3, ::3])
        for row in grid
    )


def _decode_directly(image: Image.Image, path: Path) -> np.ndarray | None:
    """The pixels of the two kinds of file for which Pillow is not enough, else None."""
    if image.format in ("JPEG", "MPO") and image.mode == "RGB":
        # Straight into an array, which takes a third of the time.
        try:
            return simplejpeg.decode_jpeg(path.read_bytes())
        except ValueError as error:
            if any(sign in str(error).lower() for sign in _LOST_JPEG_DATA):
                raise
            return None  # A harmless departure from the standard, which Pillow reads.
    if image.mode in ("RGB", "RGBA") and _is_16_bit(image):
        if _tiff_tag(image, ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
            raise SeedscopeError(
                f"{path.name} holds 16-bit colour in separate planes, which cannot be read. "
                "Save it with interleaved pixels."
            )
        # Pillow keeps the high byte alone. That suits a scan and takes a third of the memory,
        # but leaves 16 levels of a 12-bit photo.
        if np.max(image.getextrema()[:3]) >= _HIGH_BYTE_OF_14_BITS:
            return None
        pages = (image.tell(), image.tell() + 1)
        read, frames = cv2.imdecodemulti(
            np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED, range=pages
        )
        if not read:
            raise ValueError("its pixels cannot be decoded")
        pixels = to_bytes(frames[0])
        order = cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        return cv2.cvtColor(pixels, order, pixels)
    return None


def _is_16_bit(image: Image.Image) -> bool:
    if isinstance(image, PngImageFile):
        return ";16" in str(image.tile[0].args)
    return 16 in np.atleast_1d(_tiff_tag(image, ExifTags.Base.BitsPerSample))


def _tiff_tag(image: Image.Image, tag: int) -> Any:
    return image.getexif().get(tag) if image.format == "TIFF" else None


def _convert(image: Image.Image, profile: bytes | None) -> np.ndarray:
    image.load()
    backdrop = _backdrop(image) if image.has_transparency_data else None
    mode = "CMYK" if image.mode == "CMYK" else "L" if image.mode in ("L", "LA") else "RGB"
    to_srgb = conversion_to_srgb(profile, mode)
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for rows in _strips(*image.size):
        strip = image.crop((0, rows.start, image.width, rows.stop))
        if backdrop:
            strip = Image.alpha_composite(
                Image.new("RGBA", strip.size, backdrop), strip.convert("RGBA")
            )
        values = np.asarray(strip.convert(mode if to_srgb else "RGB"))
        pixels[rows] = to_srgb(values) if to_srgb else values
    return pixels


def _backdrop(image: Image.Image) -> str:
    """Black or white, whichever sets off what is opaque in the image."""
    small = image.resize((256, 256), Image.Resampling.NEAREST).convert("RGBA")
    opaque = ImageStat.Stat(small.convert("L"), small.getchannel("A"))
    return "black" if opaque.sum[0] > 110 * opaque.count[0] else "white"


def _strips(width: int, height: int) -> list[slice]:
    step = max(1, _STRIP_PIXELS // width)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]
