"""Embedded colour profiles."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import lru_cache
from itertools import product

import cv2
import numpy as np
from PIL import Image, ImageCms

from seedscope.core.srgb import to_linear, to_srgb

Conversion = Callable[[np.ndarray], np.ndarray]

_SRGB = ImageCms.createProfile("sRGB")
_PROBE = np.array([list(product(range(15, 256, 40), repeat=3))], np.uint8)
_RAMP = np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(1, 256, 3)
_TOLERANCE = 2
"""Levels out of 255 within which two conversions are the same."""


@lru_cache(maxsize=8)
def conversion_to_srgb(profile: bytes | None, mode: str) -> Conversion | None:
    """From uint8 pixels in mode L, RGB or CMYK to sRGB, or None if a viewer would apply none."""
    if not profile:
        return None
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, _SRGB, mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None

    def exact(pixels: np.ndarray) -> np.ndarray:
        image = Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
        return np.asarray(transform.apply(image))

    if mode != "RGB":
        return exact
    expected = exact(_PROBE)
    if cv2.absdiff(expected, _PROBE).max() <= _TOLERANCE:
        return None  # sRGB itself, under one of its many names.
    if source.profile.is_matrix_shaper:
        quick = _by_matrix(source.profile, exact)
        if cv2.absdiff(expected, quick(_PROBE)).max() <= _TOLERANCE:
            return quick
    return exact


def _by_matrix(source: ImageCms.core.CmsProfile, exact: Conversion) -> Conversion:
    """The same conversion eight times as fast, since every iPhone photo needs it."""
    top = np.iinfo(np.uint16).max
    decoding = np.rint(to_linear(exact(_RAMP)[0, :, 1]) * top).astype(np.uint16)
    encoding = np.rint(to_srgb(np.linspace(0, 1, top + 1))).astype(np.uint8)
    matrix = np.linalg.solve(_primaries(_SRGB), _primaries(source))
    return lambda pixels: cv2.LUT(cv2.transform(cv2.LUT(pixels, decoding), matrix), encoding)


def _primaries(profile: ImageCms.core.CmsProfile) -> np.ndarray:
    colorants = (profile.red_colorant, profile.green_colorant, profile.blue_colorant)
    return np.array([colorant[0] for colorant in colorants if colorant]).T
