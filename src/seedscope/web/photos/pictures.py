"""A photo's pixels, and the JPEGs that pages show of it."""

from __future__ import annotations

import secrets
from functools import lru_cache
from pathlib import Path

import numpy as np

from seedscope.io import photos as images
from seedscope.measure.sampling import shrink
from seedscope.results.overlay import encode
from seedscope.web.models import Photo, State

_VIEW_PX = 6000
"""The longer side of the picture under review."""
_THUMBNAIL_PX = 560

_read_cached = lru_cache(maxsize=2)(images.read_photo)


def read(photo: Photo) -> images.Photo:
    return images.read_photo(photo.original, photo.page)


def read_cached(photo: Photo) -> images.Photo:
    """For review, where one photo gets many edits in a row."""
    return _read_cached(photo.original, photo.page)


def write_view(photo: Photo) -> None:
    """An upright sRGB JPEG, as browsers open neither TIFF nor HEIC."""
    path = photo.folder / "view.jpg"
    if photo.state == State.DONE and not photo.batch.definition.video and not path.exists():
        _write_once(path, read_cached(photo).pixels, _VIEW_PX)


def write_thumbnail(photo: Photo, pixels: np.ndarray) -> None:
    _write_once(photo.folder / "thumb.jpg", pixels, _THUMBNAIL_PX)


def _write_once(path: Path, pixels: np.ndarray, longest_px: int) -> None:
    if not path.exists():
        draft = path.with_name(f"draft-{secrets.token_hex(4)}")
        draft.write_bytes(encode(shrink(pixels, longest_px)[0]))
        draft.replace(path)
