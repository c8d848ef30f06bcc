"""The two steps of every photo job: find the objects, then describe them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from seedscope import detect
from seedscope.calibrate.disc import separate_discs
from seedscope.calibrate.rim import Rim
from seedscope.calibrate.setup import Setup, read_setup, with_disc
from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Outlines
from seedscope.core.result import Found, Mark, Result
from seedscope.core.settings import Settings, check_job, job_of
from seedscope.detect.detection import Detection, Detector
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.verdicts import apply_rules
from seedscope.measure.edges import snap
from seedscope.measure.quality import LEAST_VISIBLE, heap_messages, picture_messages
from seedscope.measure.sampling import inside
from seedscope.measure.single_object import outline_single


def analyse(
    photo: Path | str | np.ndarray | Photo, settings: Settings | None = None, *, threads: int = 0
) -> Result:
    """Analyse one photo, and write nothing.

    `photo` is a file, or (H, W, 3) RGB pixels. `threads` limits the cores that the detector uses.
    A photo that cannot be read raises SeedscopeError.
    """
    settings = settings or Settings()
    check_job(settings)
    photo = photo if isinstance(photo, Photo) else read_photo(photo)
    return describe(photo, find(photo, settings, threads=threads), settings)


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    """The rows that the settings' job makes of what was found, with the rules applied."""
    describe_as_job = job_of(settings).hooks.describe
    assert describe_as_job, "A video is described frame by frame."
    return apply_rules(describe_as_job(photo, found, settings), settings)


def find(photo: Photo, settings: Settings, *, threads: int = 0) -> Found:
    """Detect the objects, snap their outlines and find the scale."""
    setup = read_setup(photo, settings)
    if photo.stretched and settings.dpi == "file" and setup.scale:
        return _find_unstretched(photo, setup, settings, threads)
    if settings.crops:
        return _refine(photo, Detection(outline_single(photo.pixels)), setup, settings)
    detector = detect.load_detector(settings.model, settings.device, threads)
    detection = _detect(detector, photo.pixels, setup, job_of(settings).needs_stalks)
    if settings.disc_mm and setup.region is not None:
        # The coin usually lies beside the dish that the region picks out.
        discs, _ = separate_discs(
            photo.pixels, detector.detect(photo.pixels).outlines, expected=True
        )
        setup = with_disc(setup, discs, settings.disc_mm)
        settings = replace(settings, disc_mm=None)
    return _refine(photo, detection, setup, settings)


def find_in(photo: Photo, detection: Detection, settings: Settings) -> Found:
    """`find` for a detection that is already made, such as that of a video frame."""
    return _refine(photo, detection, read_setup(photo, settings), settings)


def _find_unstretched(photo: Photo, setup: Setup, settings: Settings, threads: int) -> Found:
    """Search a copy with square pixels, in which seeds and coins have their own shapes."""
    size, dpi = np.array(photo.pixels.shape[1::-1]), np.array(photo.dpi)
    square = np.ceil(size * dpi.min() / dpi).astype(int)
    pixels = cv2.resize(photo.pixels, square.tolist(), interpolation=cv2.INTER_AREA)
    region = None if setup.region is None else tuple((setup.region[::2] / size).ravel().tolist())
    settings = replace(settings, dpi=None, camera=None, region=region)
    found = find(Photo(pixels, grey=photo.grey), settings, threads=threads)
    zoom, stalks = size / square, found.stalks
    return replace(
        found,
        outlines=found.outlines.moved(zoom),
        scale=setup.scale,
        stalks=None if stalks is None else cv2.resize(stalks, None, fx=zoom[0], fy=zoom[1]),
        marks=tuple(replace(mark, points=mark.points * zoom) for mark in found.marks),
    )


def _refine(photo: Photo, detection: Detection, setup: Setup, settings: Settings) -> Found:
    outlines = detection.outlines[detection.outlines.visible >= LEAST_VISIBLE]
    discs: list[Rim] = []
    if not settings.crops:
        discs, outlines = separate_discs(photo.pixels, outlines, expected=bool(settings.disc_mm))
    if settings.disc_mm:
        setup = with_disc(setup, discs, settings.disc_mm)
    job = job_of(settings)
    if job.hooks.complete:
        outlines = job.hooks.complete(photo.pixels, outlines, [disc.points for disc in discs])
    outlines = snap(photo.pixels, _within(outlines, setup))

    messages = [Message(text, Cause.SCALE) for text in setup.scale_messages]
    messages += [Message(text, Cause.SETUP) for text in setup.other_messages]
    messages += [Message(text, Cause.DETECTOR) for text in detection.messages]
    pictured = picture_messages(photo.pixels, outlines, job.noun)
    messages += [Message(text, Cause.PICTURE) for text in pictured]
    if job.single_layer:
        cause = Cause.CROWDED if len(outlines) else Cause.NOTHING_FOUND
        heaped = heap_messages(photo.pixels, outlines, detection.outlines)
        messages += [Message(text, cause) for text in heaped]
    marks = [Mark(polygon, closed=True, bounds=True) for polygon in setup.bounds]
    if setup.disc is not None:
        marks.append(Mark(setup.disc, "scale", closed=True))
    return Found(
        outlines,
        setup.scale,
        tuple(messages),
        detection.stalks,
        tuple(marks),
        setup.sample,
        setup.white_balance,
    )


def _detect(detector: Detector, pixels: np.ndarray, setup: Setup, stalks: bool) -> Detection:
    """Show the detector only the part asked for, so that nothing else sets its working scale."""
    if not setup.bounds:
        return detector.detect(pixels, stalks=stalks)
    size = np.array(pixels.shape[1::-1])
    low, high = setup.bounds[-1].min(axis=0), setup.bounds[-1].max(axis=0)
    # Seeds that straddle the border of a region need their whole outline.
    margin = 0.08 * (high - low).max() * (setup.region is not None)
    low = np.clip(low - margin, 0, size - 1).astype(int)
    high = np.clip(high + margin, low + 1, size).astype(int)
    part = pixels[low[1] : high[1], low[0] : high[0]].copy()
    if setup.field is not None:
        _blank_outside(part, setup.field - low)
    detection = detector.detect(part, stalks=stalks)
    mask = detection.stalks
    if mask is not None:
        reduction = np.array(mask.shape[::-1]) / (high - low)
        (left, top), (right, bottom) = np.rint([low, size - high] * reduction).astype(int)
        mask = np.pad(mask, ((top, bottom), (left, right)))
    return replace(detection, outlines=detection.outlines.moved(shift=low), stalks=mask)


def _blank_outside(pixels: np.ndarray, field: np.ndarray) -> None:
    """Extend the field's colour over its printed border and all that lies beyond."""
    middle = field.mean(axis=0)
    outside = np.ones(pixels.shape[:2], np.uint8)
    cv2.fillConvexPoly(outside, np.rint(middle + 0.99 * (field - middle)).astype(np.int32), 0)
    ground = pixels[::16, ::16][outside[::16, ::16] == 0]
    if len(ground):
        fill = np.tile(np.median(ground, axis=0).astype(np.uint8), (1, pixels.shape[1], 1))
        cv2.copyTo(cv2.repeat(fill, len(pixels), 1), outside, pixels)


def _within(outlines: Outlines, setup: Setup) -> Outlines:
    keep = np.ones(len(outlines), bool)
    for polygon in setup.bounds:
        keep &= inside(polygon, outlines.ellipses.centre)
    for polygon in setup.codes:
        keep &= ~inside(polygon, outlines.ellipses.centre)
    return outlines if keep.all() else outlines[keep]
