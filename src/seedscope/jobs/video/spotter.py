"""Outline every object of every frame, with the detector on as few pixels as will do.

Most of a frame shows the seeds of the last one, a little further on. Those are carried over by
their colours. The detector gets what came in over a border, what changed, and what is in doubt.
A frame in which everything has merely glided on needs not even that.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines, boxes_round
from seedscope.detect.decoding import centres_inside
from seedscope.detect.detection import Detector
from seedscope.detect.detector import LEAST_SCORE
from seedscope.detect.head import GRID
from seedscope.detect.rescoring import rescore
from seedscope.jobs.video.zoom import Zoom
from seedscope.measure.quality import LEAST_VISIBLE
from seedscope.track.carrying import Marked, Thumbnail
from seedscope.track.changes import Borders, area, changed, windows
from seedscope.track.motion import Field, in_view
from seedscope.track.tracker import Step

WHOLE_EVERY = 20
"""However little seems to change, the detector sees the whole of one in so many outlined frames."""

MOST_GLIDES, GLIDE_VIEWS = 3, 0.1
"""Frames in a row that may pass as glided, and the share of the view that seeds may cross so."""

_LEAST_KNOWN_SCORE = 0.25
"""This is enough where a seed is known to be."""
_SURE = 0.6
_PLAIN_VIEW = 0.75
_PEERS = 60
_CALL_PX = 160**2
"""A call of the detector takes as long as this many more pixels."""
_CHANGE_LEVELS = (14, 45)
_OUTWARDS = np.array([-1, -1, 1, 1])


class Spotter:
    def __init__(self, detector: Detector, view: np.ndarray) -> None:
        self.detected_frames = 0.0
        """The area that the detector has seen, in frames."""
        self.messages: tuple[str, ...] = ()
        self._detector, self._view = detector, view
        self._zoom, self._borders = Zoom(), Borders(view)
        self._last: tuple[Thumbnail, Marked] | None = None
        self._levels = _CHANGE_LEVELS[0]
        self._waited = self._glides = 0

    def thumbnail(self, pixels: np.ndarray) -> Thumbnail:
        return Thumbnail.of(pixels, self._zoom.width_px or max(self._view) / 100)

    def has_glided(self, now: Thumbnail, step: Step, frames: float) -> bool:
        """Whether the last outlines, moved on at their speeds, account for all of this frame.

        What came in over a border can wait. The arguments are those of `outlines`.
        """
        self._glides += 1
        if not self._last or self._glides > MOST_GLIDES:
            return False
        (before, last), shift = self._last, step.flow * frames
        if (
            before.factor != now.factor
            or (abs(shift(self._view / 2)) > GLIDE_VIEWS * self._view).any()
        ):
            return False
        if last.strayed(now, step.velocity * frames).sum() > 0.05 * len(last):
            return False
        corners = changed(before, now, shift, self._levels).reshape(-1, 2)
        return not in_view(corners - shift(corners), self._view).reshape(-1, 2).all(axis=1).any()

    def outlines(
        self, pixels: np.ndarray, thumbnail: Thumbnail, step: Step | None, frames: float
    ) -> Outlines:
        """`step` is what the tracker made of the last outlines, so many `frames` ago."""
        zoom, whole = self._zoom, np.array([0, 0, *self._view])
        if self._last and step and self._last[0].factor == thumbnail.factor:
            kept, doubts, lost = self._carry(*self._last, thumbnail, step, frames)
        else:
            kept, doubts = Marked.of(Outlines.certain([]), thumbnail), whole[None]
            lost = np.empty((0, 2))
        self._waited += 1
        if self._waited >= WHOLE_EVERY:
            doubts = whole[None]
        parts, fresh = [], Outlines.certain([])
        if zoom.is_due(len(self._last[1]) if self._last else 0) and len(doubts):
            search = self._detector.detect(pixels)
            zoom.learn(search)
            self.messages = search.messages or self.messages
            parts, fresh = [whole], search.outlines
        if zoom.scales:
            parts = self._windows(doubts, whole)
            fresh = Outlines.join([self._detect(pixels, part) for part in parts])
            fresh = _plausible(pixels, fresh, kept.outlines, lost)
        seen = sum(area(part) for part in parts) / area(whole)
        self.detected_frames += seen
        self._waited = self._waited if seen < 1 else 0
        marked = kept + Marked.of(fresh[fresh.visible >= LEAST_VISIBLE], thumbnail)
        marked = _each_once(marked, len(kept))
        self._last, self._glides = (thumbnail, marked), 0
        if len(marked):
            self._levels = int(np.clip(0.5 * np.median(marked.contrast), *_CHANGE_LEVELS))
        return marked.outlines

    def _carry(
        self, before: Thumbnail, last: Marked, now: Thumbnail, step: Step, frames: float
    ) -> tuple[Marked, np.ndarray, np.ndarray]:
        """The objects found again, boxes round what needs the detector, and lost seeds' places."""
        width, length = self._zoom.width_px, self._zoom.length_px
        guess = step.velocity * frames
        carried, found = last.carried(now, guess)
        found &= (step.identity > 0) | (last.outlines.score > _SURE)
        found &= self._zoom.suits(last.outlines.ellipses.width)
        start = last.middle
        moved = np.where(found[:, None], carried.middle - start, guess)
        shift = step.flow * frames
        if found.sum() >= 3:
            shift = Field.of_majority(start[found], moved[found], np.ones(found.sum()), self._view)

        shape = last.outlines.points[:, ::4] - start[:, None]
        astray = np.hypot(*(moved - shift(start)).T) > 0.1 * width
        known = [place[astray, None] + 1.3 * shape[astray] for place in (start, start + moved)]
        known.append((start + shift(start))[astray, None] + 1.3 * shape[astray])
        unsure = ~found & in_view(start + moved, self._view)
        missed = step.missed[:, :2] + frames * step.missed[:, 2:]
        missed = missed[in_view(missed, self._view)]
        doubts = [
            changed(before, now, shift, self._levels, np.concatenate(known))
            + _OUTWARDS * length / 3,
            self._borders.strips(shift, max(0.6 * width, 1)),
            boxes_round((start + moved)[unsure, None] + shape[unsure]),
            np.tile(missed, 2) + _OUTWARDS * length / 2,
        ]
        lost = np.vstack([missed, (start + moved)[unsure & (step.identity > 0)]])
        return carried[found], np.concatenate(doubts) + _OUTWARDS * width, lost

    def _windows(self, doubts: np.ndarray, whole: np.ndarray) -> list[np.ndarray]:
        """Boxes of whole pixels that become whole blocks of the network's input."""
        if not len(doubts):
            return []
        scale = self._zoom.scales[0]
        block, overhead = GRID / scale, _CALL_PX / scale**2
        parts = []
        for box in windows(np.clip(doubts, 0, whole[[2, 3, 2, 3]]), overhead):
            size = np.minimum(np.ceil((box[2:] - box[:2] + 1) / block) * block, self._view)
            low = np.clip((box[:2] + box[2:] - size) / 2, 0, self._view - size)
            parts.append(np.rint([*low, *(low + size)]).astype(int))
        cost = sum(area(part) + overhead for part in parts)
        return parts if cost < area(whole) + overhead else [whole]

    def _detect(self, pixels: np.ndarray, window: np.ndarray) -> Outlines:
        """The objects of a window, but not those that it cuts."""
        left, top, right, bottom = window
        part, scales = pixels[top:bottom, left:right], self._zoom.scales
        detection = self._detector.detect(part, scales=scales, least_score=_LEAST_KNOWN_SCORE)
        outlines = detection.outlines.moved(shift=window[:2])
        room = (window - boxes_round(outlines.points)) * _OUTWARDS
        at_border = window == (0, 0, *self._view)
        return outlines[((room > 0.25 * self._zoom.width_px) | at_border).all(axis=1)]


def _plausible(pixels: np.ndarray, fresh: Outlines, kept: Outlines, lost: np.ndarray) -> Outlines:
    """Judge objects as in a photo of the whole frame, but for those at a `lost` seed's place."""
    if not len(fresh):
        return fresh
    familiar = KDTree(lost).query(fresh.ellipses.centre)[0] < fresh.ellipses.width
    strangers = fresh[~familiar & (fresh.score >= LEAST_SCORE)]
    if not len(strangers):
        return fresh[familiar]
    peers = Outlines.join([fresh[familiar], kept])
    peers = peers[:: len(peers) // _PEERS + 1]
    judged = rescore(pixels, Outlines.join([strangers, peers]), LEAST_SCORE)
    # Judging leaves the points as they are, so these tell which objects are the strangers.
    own = (judged.points[:, None, 0] == strangers.points[:, 0]).all(axis=2).any(axis=1)
    return Outlines.join([fresh[familiar], judged[own]])


def _each_once(marked: Marked, carried: int) -> Marked:
    """Of two outlines of one object, the newer or else the surer. The `carried` ones come first."""
    outlines = marked.outlines
    first, second, radii = centres_inside(outlines.ellipses, 0.95)
    is_fresh = np.arange(len(marked)) >= carried
    # Two seeds may lie across each other, but then they are not both in plain view.
    double = np.minimum(outlines.visible[first], outlines.visible[second]) > _PLAIN_VIEW
    double |= (is_fresh[first] != is_fresh[second]) | (radii < 0.2)
    if not double.any():
        return marked
    rank, keep = is_fresh + outlines.score, np.ones(len(marked), bool)
    place = rank.argsort().argsort()
    keep[np.where(place[first] < place[second], first, second)[double]] = False
    return marked[keep]
