"""Scales that a person or a file states, and what the photo has to say against them."""

from __future__ import annotations

from dataclasses import replace

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import IN_PIXELS, Scale, ScaleReading, Source
from seedscope.core.messages import Cause, Message
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo

_MIN_SCAN_DPI = 100
"""Below this, the tag is the 72 or 96 that programs write when they know nothing."""
_DPI_TOLERANCE = 0.02
_REFERENCE_TOLERANCE = 0.08
"""A tall cap or a tilt puts a reference this far from the scale at the seeds."""


def stated_dpi(photo: Photo, dpi: float) -> ScaleReading:
    """The resolution that a person gave, in doubt if the scanner wrote another into the file."""
    reading = ScaleReading(Scale.from_dpi(dpi, dpi, Source.DPI))
    tagged = file_dpi(photo).scale
    if tagged is None or photo.dpi is None or photo.stretched:
        return reading
    if abs(dpi / photo.dpi[0] - 1) <= _DPI_TOLERANCE:
        return reading
    return reading.doubted(
        f"The file is tagged {photo.dpi[0]:g} DPI, not {dpi:g}. If the tag is right, true sizes "
        f"are {dpi / photo.dpi[0]:.3g} times these: use --dpi file. If it is wrong, give "
        f"--mm-per-px {Scale.from_dpi(dpi, dpi).mm_per_px:.6g} instead."
    )


def file_dpi(photo: Photo) -> ScaleReading:
    """The resolution in the file's tag, unless that is a default or a camera's."""
    if photo.dpi is None:
        return ScaleReading.missing(f"The file has no DPI tag, {IN_PIXELS}. Give --dpi a number.")
    if min(photo.dpi) < _MIN_SCAN_DPI:
        return ScaleReading.missing(
            f"The file's {min(photo.dpi):g} DPI is a default and not a scanner's setting, "
            f"{IN_PIXELS}. Give --dpi a number, or lay a coin beside the seeds."
        )
    if photo.from_camera:
        return ScaleReading.missing(
            f"The file comes from a camera, whose DPI tag ignores the distance, {IN_PIXELS}. "
            "Lay a coin beside the seeds, or give --dpi a number."
        )
    return ScaleReading(Scale.from_dpi(*photo.dpi, Source.FILE_DPI))


def with_listed_scale(photo: Photo, found: Found, settings: Settings) -> Found:
    """What was found, with the scale that the sample sheet lists for this photo, if it does.

    That replaces the run's scale, but not one that a person drew on the photo.
    """
    listed, own = settings.listed_mm_per_px, found.scale
    if not listed or (own and own.source == Source.DRAWN):
        return found
    lens = Lens.load(settings.camera).for_photo(*photo.size_px) if settings.camera else None
    messages = [message for message in found.messages if message.cause != Cause.SCALE]
    in_view = own and own.source in (Source.DISC, Source.RULER, Source.CARD, Source.SHEET)
    if own and in_view and abs(own.mm_per_px / listed - 1) > _REFERENCE_TOLERANCE:
        text = (
            f"Sizes use the sample sheet's {listed:.4g} mm per px, but the {own.source} in the "
            f"photo gives {own.mm_per_px:.4g}. Correct or clear that cell."
        )
        messages.append(Message(text, Cause.SCALE))
    return replace(
        found,
        scale=replace(Scale.uniform(listed, source=Source.SAMPLE_SHEET), lens=lens),
        messages=tuple(messages),
    )
