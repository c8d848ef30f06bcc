"""Outline every object of every frame, with the detector on as few pixels as will do.

Most of a frame shows the seeds of the last one, a little further on. Those are found again by
their colours. The detector gets what came in over a border, what changed, and what is in doubt.
A frame in which every seed has only moved on at its speed is skipped.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines, boxes_round
from seedscope.detect.decoding import centres_inside
from seedscope.detect.detection import Detector
from seedscope.detect.head import GRID
from seedscope.detect.rescoring import rescore
from seedscope.jobs.video.scales import ScaleEstimate
from seedscope.measure.quality import LEAST_VISIBLE
from seedscope.track.alignment import Templates, Thumbnail
from seedscope.track.changes import EntryStrips, area, changed, windows
from seedscope.track.motion import AffineField, in_view
from seedscope.track.tracker import TrackUpdate

WHOLE_EVERY = 20
"""However little seems to change, the detector sees the whole of one in so many outlined frames."""

MAX_SKIPPED_FRAMES = 3
MAX_SKIPPED_VIEWS = 0.1
"""The share of the view that seeds may cross during skipped frames."""

_LEAST_KNOWN_SCORE = 0.25
"""The detector's score that is enough where a track expects a seed."""
_SURE_SCORE = 0.6
_PLAINLY_VISIBLE = 0.75
_MAX_PEERS = 60
_CALL_OVERHEAD_PX = 160**2
"""A call of the detector takes as long as this many more pixels."""
_CHANGE_LEVELS = (14, 45)
"""The range of the change, out of 255, past which a pixel shows something new."""
_OUTWARDS = np.array([-1, -1, 1, 1])


class IncrementalDetector:
    def __init__(self, detector: Detector, view: np.ndarray) -> None:
        self.detected_frames = 0.0
        """The area that the detector has seen, in frames."""
        self.messages: tuple[str, ...] = ()
        self._detector, self._view = detector, view
        self._scale, self._entry_strips = ScaleEstimate(), EntryStrips(view)
        self._last: tuple[Thumbnail, Templates] | None = None
        self._levels = _CHANGE_LEVELS[0]
        self._waited = self._skipped = 0

    def thumbnail(self, pixels: np.ndarray) -> Thumbnail:
        return Thumbnail.of(pixels, self._scale.width_px or max(self._view) / 100)

    def can_skip_frame(self, now: Thumbnail, step: TrackUpdate, frames: float) -> bool:
        """Whether the last outlines, moved on at their speeds, account for all of this frame.

        What came in over a border can wait. The arguments are those of `outlines`.
        """
        self._skipped += 1
        if not self._last or self._skipped > MAX_SKIPPED_FRAMES:
            return False
        (before, last), shift = self._last, step.flow * frames
        if (
            before.factor != now.factor
            or (abs(shift(self._view / 2)) > MAX_SKIPPED_VIEWS * self._view).any()
        ):
            return False
        if last.misfits(now, step.velocity * frames).sum() > 0.05 * len(last):
            return False
        corners = changed(before, now, shift, self._levels).reshape(-1, 2)
        return not in_view(corners - shift(corners), self._view).reshape(-1, 2).all(axis=1).any()

    def outlines(
        self, pixels: np.ndarray, thumbnail: Thumbnail, step: TrackUpdate | None, frames: float
    ) -> Outlines:
        """All the frame's objects. `step` is the tracker's last update, so many `frames` ago."""
        scale, whole = self._scale, np.array([0, 0, *self._view])
        if self._last and step and self._last[0].factor == thumbnail.factor:
            kept, boxes, lost = self._align(*self._last, thumbnail, step, frames)
        else:
            kept, boxes = Templates.of(Outlines.certain([]), thumbnail), whole[None]
            lost = np.empty((0, 2))
        self._waited += 1
        if self._waited >= WHOLE_EVERY:
            boxes = whole[None]
        parts, fresh = [], Outlines.certain([])
        if scale.is_due(len(self._last[1]) if self._last else 0) and len(boxes):
            search = self._detector.detect(pixels)
            scale.learn(search)
            self.messages = search.messages or self.messages
            parts, fresh = [whole], search.outlines
        if scale.scales:
            parts = self._windows(boxes, whole)
            fresh = Outlines.join([self._detect(pixels, part) for part in parts])
            fresh = _plausible(pixels, fresh, kept.outlines, lost, self._detector.least_score)
        seen = sum(area(part) for part in parts) / area(whole)
        self.detected_frames += seen
        self._waited = self._waited if seen < 1 else 0
        templates = kept + Templates.of(fresh[fresh.visible >= LEAST_VISIBLE], thumbnail)
        templates = _without_duplicates(templates, len(kept))
        self._last, self._skipped = (thumbnail, templates), 0
        if len(templates):
            self._levels = int(np.clip(0.5 * np.median(templates.contrast), *_CHANGE_LEVELS))
        return templates.outlines

    def _align(
        self, before: Thumbnail, last: Templates, now: Thumbnail, step: TrackUpdate, frames: float
    ) -> tuple[Templates, np.ndarray, np.ndarray]:
        """The objects found again, boxes round what needs the detector, and lost seeds' places."""
        width, length = self._scale.width_px, self._scale.length_px
        guess = step.velocity * frames
        aligned, found = last.aligned(now, guess)
        found &= (step.identity > 0) | (last.outlines.score > _SURE_SCORE)
        found &= self._scale.suits(last.outlines.ellipses.width)
        start = last.middle
        moved = np.where(found[:, None], aligned.middle - start, guess)
        shift = step.flow * frames
        if found.sum() >= 3:
            shift = AffineField.of_majority(
                start[found], moved[found], np.ones(found.sum()), self._view
            )

        shape = last.outlines.points[:, ::4] - start[:, None]
        astray = np.hypot(*(moved - shift(start)).T) > 0.1 * width
        known = [place[astray, None] + 1.3 * shape[astray] for place in (start, start + moved)]
        known.append((start + shift(start))[astray, None] + 1.3 * shape[astray])
        unsure = ~found & in_view(start + moved, self._view)
        missed = step.missed[:, :2] + frames * step.missed[:, 2:]
        missed = missed[in_view(missed, self._view)]
        boxes = [
            changed(before, now, shift, self._levels, np.concatenate(known))
            + _OUTWARDS * length / 3,
            self._entry_strips.strips(shift, max(0.6 * width, 1)),
            boxes_round((start + moved)[unsure, None] + shape[unsure]),
            np.tile(missed, 2) + _OUTWARDS * length / 2,
        ]
        lost = np.vstack([missed, (start + moved)[unsure & (step.identity > 0)]])
        return aligned[found], np.concatenate(boxes) + _OUTWARDS * width, lost

    def _windows(self, boxes: np.ndarray, whole: np.ndarray) -> list[np.ndarray]:
        """Boxes of whole pixels that become whole blocks of the network's input."""
        if not len(boxes):
            return []
        scale = self._scale.scales[0]
        block, overhead = GRID / scale, _CALL_OVERHEAD_PX / scale**2
        parts = []
        for box in windows(np.clip(boxes, 0, whole[[2, 3, 2, 3]]), overhead):
            size = np.minimum(np.ceil((box[2:] - box[:2] + 1) / block) * block, self._view)
            low = np.clip((box[:2] + box[2:] - size) / 2, 0, self._view - size)
            parts.append(np.rint([*low, *(low + size)]).astype(int))
        cost = sum(area(part) + overhead for part in parts)
        return parts if cost < area(whole) + overhead else [whole]

    def _detect(self, pixels: np.ndarray, window: np.ndarray) -> Outlines:
        """The objects of a window, but not those that it cuts."""
        left, top, right, bottom = window
        part, scales = pixels[top:bottom, left:right], self._scale.scales
        detection = self._detector.detect(part, scales=scales, least_score=_LEAST_KNOWN_SCORE)
        outlines = detection.outlines.moved(shift=window[:2])
        room = (window - boxes_round(outlines.points)) * _OUTWARDS
        at_border = window == (0, 0, *self._view)
        return outlines[((room > 0.25 * self._scale.width_px) | at_border).all(axis=1)]


def _plausible(
    pixels: np.ndarray, fresh: Outlines, kept: Outlines, lost: np.ndarray, least_score: float
) -> Outlines:
    """The `fresh` objects that a photo's checks would keep, and any where a seed was `lost`."""
    if not len(fresh):
        return fresh
    expected = KDTree(lost).query(fresh.ellipses.centre)[0] < fresh.ellipses.width
    unexpected = fresh[~expected & (fresh.score >= least_score)]
    if not len(unexpected):
        return fresh[expected]
    peers = Outlines.join([fresh[expected], kept])
    peers = peers[:: len(peers) // _MAX_PEERS + 1]
    judged = rescore(pixels, Outlines.join([unexpected, peers]), least_score)
    # Judging leaves the points as they are, so these tell which objects are the unexpected ones.
    own = (judged.points[:, None, 0] == unexpected.points[:, 0]).all(axis=2).any(axis=1)
    return Outlines.join([fresh[expected], judged[own]])


def _without_duplicates(templates: Templates, aligned: int) -> Templates:
    """Of two outlines of one object, the newer or else the surer. The `aligned` ones come first."""
    outlines = templates.outlines
    first, second, radii = centres_inside(outlines.ellipses, 0.95)
    is_fresh = np.arange(len(templates)) >= aligned
    # Two seeds may lie across each other, but then they are not both in plain view.
    double = np.minimum(outlines.visible[first], outlines.visible[second]) > _PLAINLY_VISIBLE
    double |= (is_fresh[first] != is_fresh[second]) | (radii < 0.2)
    if not double.any():
        return templates
    rank, keep = is_fresh + outlines.score, np.ones(len(templates), bool)
    place = rank.argsort().argsort()
    keep[np.where(place[first] < place[second], first, second)[double]] = False
    return templates[keep]
