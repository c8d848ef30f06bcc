"""The two steps of every photo job: find the objects, then describe them."""

from __future__ import annotations

from importlib import import_module

from seedscope import detect
from seedscope.analyses import JOBS
from seedscope.images import Photo
from seedscope.measure.edges import snap
from seedscope.measure.scale import Scale
from seedscope.outlines import Kind
from seedscope.result import Found, Result
from seedscope.settings import Settings


def analyse(photo: Photo, settings: Settings, *, threads: int = 0) -> Result:
    return describe(photo, find(photo, settings, threads=threads), settings)


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    """The result of the job that the settings name."""
    return import_module(JOBS[settings.job].module).describe(photo, found, settings)


def find(photo: Photo, settings: Settings, *, threads: int = 0) -> Found:
    """Detect the objects, snap their outlines and find the scale."""
    detector = detect.load_detector(settings.model, settings.device, threads)
    detection = detector.detect(photo.pixels, stalks=JOBS[settings.job].stalks)
    outlines = detection.outlines[detection.outlines.kind != Kind.DISC]
    scale = Scale.uniform(settings.mm_per_px) if settings.mm_per_px else None
    return Found(snap(photo.pixels, outlines), scale, stalks=detection.stalks)
