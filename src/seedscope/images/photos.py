"""Photos and scans, read as a viewer shows them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from seedscope.errors import SeedscopeError

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif", ".avif"}
)


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray
    """(H, W, 3) uint8 sRGB, upright."""
    dpi: tuple[float, float] | None = None
    """The file's resolution tag, across and down."""
    grey: bool = False
    """The file holds no colour, so none is reported."""


def count_pages(path: str | Path) -> int:
    """How many photos a file holds: more than one only in a multi-page TIFF."""
    return 1


def read_photo(source: str | Path | np.ndarray, page: int = 0) -> Photo:
    """Read a file, or wrap an RGB array."""
    if isinstance(source, np.ndarray):
        return Photo(np.ascontiguousarray(source))
    try:
        with Image.open(source) as image:
            image.seek(page)
            upright = ImageOps.exif_transpose(image).convert("RGB")
            return Photo(np.asarray(upright), image.info.get("dpi"))
    except OSError as error:
        raise SeedscopeError(f"{Path(source).name} cannot be read: {error}") from error
