"""Find a video's scale, and check it and the picture's quality as the video runs."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from seedscope import detect
from seedscope.calibrate.known import with_listed_scale
from seedscope.calibrate.scale import Scale
from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.detect.detection import Detection
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import find_in

SCALE_TOLERANCE = 0.02
_LONGEST_WAIT = 60
"""Outlined frames between checks."""
_WAIT_FOR_SCALE = 5
_MAX_MESSAGES = 200
_SURVEY_PX = 224


class CalibrationMonitor:
    """Now and then it treats a frame as a photo, with all of a photo's checks."""

    def __init__(self, settings: Settings, threads: int = 0) -> None:
        self._detector = detect.load_detector(settings.model, settings.device, threads)
        # In a video the region says where seeds count. They are followed everywhere.
        self._settings = replace(settings, region=None)
        self._scale_in_view = bool(
            settings.disc_mm or settings.ruler or settings.card_mm or settings.sheet
        )
        self.found = Found(Outlines.certain([]))
        """The scale, colour correction and sample name that now hold. It has no outlines."""
        self._waited = self._wait = self._checks_with_seeds = 0
        self._message_counts: Counter[Message] = Counter()
        self._last_messages: tuple[Message, ...] = ()
        self._differed = False
        self._change = ""

    def check(self, photo: Photo, outlines: Outlines, time_s: float) -> Outlines | None:
        """If a check is due: the objects of this frame that are no reference and no code."""
        self._waited += 1
        if self._waited < self._wait:
            return None
        # A disc is too large to be seen at the seeds' scale.
        survey = _SURVEY_PX / max(photo.pixels.shape)
        large = self._detector.detect(photo.pixels, scales=(survey,)).outlines
        outlines = Outlines.join([outlines, large[large.kind == Kind.DISC]])
        found = find_in(photo, Detection(outlines), self._settings)
        found = with_listed_scale(photo, found, self._settings)
        self._take_scale(found, time_s)
        sample, colour = self.found.sample or found.sample, self.found.colour or found.colour
        self.found = replace(self.found, sample=sample, colour=colour)
        # A disc that has gone by on the belt is not missing.
        if len(found.outlines) and (found.scale or not self.found.scale):
            self._checks_with_seeds += 1
            self._message_counts.update(found.messages)
            if len(self._message_counts) > _MAX_MESSAGES:
                self._message_counts = Counter(
                    dict(self._message_counts.most_common(_MAX_MESSAGES // 2))
                )
        self._last_messages = found.messages
        unsettled = self._differed or self.lacks_scale
        self._waited = 0
        self._wait = min(4 * self._wait + 4, _WAIT_FOR_SCALE if unsettled else _LONGEST_WAIT)
        return found.outlines

    @property
    def lacks_scale(self) -> bool:
        """Whether a reference is still awaited."""
        return self._scale_in_view and not self.found.scale

    @property
    def messages(self) -> list[Message]:
        """The messages that most checks gave, and any change of scale."""
        usual = [
            text for text, n in self._message_counts.items() if n > self._checks_with_seeds / 2
        ]
        if not self._checks_with_seeds:
            usual = [text for text in self._last_messages if text.cause != Cause.NOTHING_FOUND]
        return [*usual, Message(self._change, Cause.SCALE)] if self._change else usual

    def _take_scale(self, found: Found, time_s: float) -> None:
        old, new = self.found.scale, found.scale
        if new is None:
            return
        if old is None:
            self._message_counts.clear()
            self._checks_with_seeds = 0
        else:
            # One odd reading is a blurred frame, or a seed against the disc.
            again, self._differed = self._differed, _differs(old, new)
            if not (again and self._differed):
                return
            self._differed = False
            self._change = self._change or (
                f"The scale changed by {abs(new.mm_per_px / old.mm_per_px - 1):.0%} before "
                f"{time_s:.1f} s, and sizes from around then are less exact. Fix the camera in "
                "place and lock its zoom."
            )
        self.found = replace(self.found, scale=new, colour=found.colour or self.found.colour)


def _differs(old: Scale, new: Scale) -> bool:
    noise = 2 * np.hypot(old.relative_error, new.relative_error)
    return bool(abs(new.mm_per_px / old.mm_per_px - 1) > max(SCALE_TOLERANCE, noise))
