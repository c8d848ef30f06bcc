"""The two steps of every photo job: find the objects, then describe them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from seedscope import detect
from seedscope.calibrate.disc.evidence import RoundThing
from seedscope.calibrate.disc.locate import disc_scale, separate_discs
from seedscope.calibrate.known import with_listed_scale
from seedscope.calibrate.setup import Setup, read_setup
from seedscope.core.messages import Cause, Message
from seedscope.core.result import Found, Mark, Result
from seedscope.core.settings import Settings, check_job, job_of
from seedscope.detect.checking import check
from seedscope.detect.detection import Detection
from seedscope.detect.doubts import Reason, doubt_messages, unexplained
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.masking import detect_sample, in_the_sample, without_print
from seedscope.measure.edges import snap
from seedscope.measure.quality import LEAST_VISIBLE, heap_messages, picture_messages
from seedscope.measure.single_object import outline_single
from seedscope.results.verdicts import apply_rules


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
    found = with_listed_scale(photo, found, settings)
    result = apply_rules(describe_as_job(photo, found, settings), settings)
    return replace(result, totals=result.totals | {"photo_px": photo.pixels[..., 0].size})


def find(photo: Photo, settings: Settings, *, threads: int = 0) -> Found:
    """Detect the objects, snap their outlines and find the scale."""
    setup = read_setup(photo, settings)
    if photo.stretched and settings.dpi == "file" and setup.scale:
        return _find_unstretched(photo, setup, settings, threads)
    if settings.crops:
        return _refine(photo, Detection(outline_single(photo.pixels)), setup, settings)
    detector = detect.load_detector(settings.model, settings.device, threads)
    detection = detect_sample(detector, photo.pixels, setup, stalks=job_of(settings).needs_stalks)
    detection = check(photo.pixels, detection)
    if settings.disc_mm and setup.region is not None:
        # The coin usually lies beside the dish that the region picks out.
        discs, _ = separate_discs(
            photo.pixels, detector.detect(photo.pixels).outlines, expected=True
        )
        setup = replace(setup, reading=disc_scale(discs, settings.disc_mm, setup.lens))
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
    outlines = without_print(photo.pixels, outlines, setup)
    discs: list[RoundThing] = []
    if not settings.crops:
        discs, outlines = separate_discs(photo.pixels, outlines, expected=bool(settings.disc_mm))
    if settings.disc_mm:
        setup = replace(setup, reading=disc_scale(discs, settings.disc_mm, setup.lens))
    job = job_of(settings)
    taken = [*(disc.rim.points for disc in discs if disc.gives_scale), *setup.covered]
    doubts = in_the_sample(detection.doubts, setup, taken)
    if job.hooks.complete:
        outlines = job.hooks.complete(photo.pixels, outlines, taken)
        doubts = unexplained(doubts, outlines)
    outlines = snap(photo.pixels, setup.within(outlines))

    messages = setup.messages(outlines)
    messages += [Message(text, Cause.DETECTOR) for text in detection.messages]
    pictured = picture_messages(photo.pixels, outlines, job.noun)
    messages += [Message(text, Cause.PICTURE) for text in pictured]
    if job.single_layer:
        cause = Cause.CROWDED if len(outlines) else Cause.NOTHING_FOUND
        heaped = heap_messages(photo.pixels, outlines)
        messages += [Message(text, cause) for text in heaped]
    else:  # some grains of a bed are always half hidden
        doubts = [doubt for doubt in doubts if doubt.reason != Reason.UNSURE]
    messages += doubt_messages(doubts, len(outlines))
    return Found(
        outlines,
        setup.scale,
        tuple(messages),
        detection.stalks,
        (*setup.marks, *(Mark(d.points, "?", closed=True, doubt=True) for d in doubts)),
        setup.sample,
        setup.colour(photo.pixels, outlines),
    )
