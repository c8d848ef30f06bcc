"""The one place where files become pixels."""

from seedscope.images.photos import PHOTO_SUFFIXES, Photo, count_pages, read_photo, read_size

__all__ = ["PHOTO_SUFFIXES", "Photo", "count_pages", "read_photo", "read_size"]
