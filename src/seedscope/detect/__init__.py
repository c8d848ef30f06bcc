"""Finding the objects in a photo, as outlines."""

from seedscope.detect.loading import load_detector

__all__ = ["load_detector"]
