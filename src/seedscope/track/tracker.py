"""Follow seeds from frame to frame, and count each once.

This is DeepSORT's scheme (Kalman prediction, a gated cascade, Hungarian assignment, tentative
and confirmed tracks) with the seeds' common motion taken out first.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines
from seedscope.track import kalman, matching
from seedscope.track.detections import Detections, dissimilarity
from seedscope.track.gates import Gate
from seedscope.track.matching import MAHALANOBIS_GATE, assign, may_be_fragments, nearest_pairs
from seedscope.track.motion import AffineField, global_motion, in_view
from seedscope.track.revisits import realign_revisited
from seedscope.track.tracks import Tracks

CONFIRMING_FRAMES = 3
CONFIRMING_FRAMES_AT_REST = 8
"""A glint or a shadow lasts a few frames too, but it does not travel."""
HIDDEN_FRAMES = 70
REMEMBERED_VIEWS = 3.0
"""Seeds that left are re-identified on their return, until they are this many views away."""
REMEMBERED_SEEDS = 20_000
_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class TrackUpdate:
    """What one frame changed. Tracks are named by their serial."""

    serial: np.ndarray
    """(N,) the track of each of the frame's objects."""
    identity: np.ndarray
    """(N,) its number among confirmed tracks, or 0."""
    confirmed: dict[int, int]
    """The identity of each track that was confirmed, or re-identified, just now."""
    counted: list[int]
    """Tracks that were counted just now. That happens to a track once."""
    left: list[int]
    """Tracks that have just gone out of view, and may yet return."""
    ended: list[int]
    """Tracks that will not be seen again."""
    velocity: np.ndarray
    """(N, 2) of each object, in pixels a frame."""
    flow: AffineField
    """The velocity that they share."""
    missed: np.ndarray
    """(M, 4) place and velocity of the tracks that have only just gone unseen."""


class Tracker:
    """Give `update` each frame's objects in turn, then call `finish`."""

    def __init__(self, width_px: int, height_px: int, gate: Gate | None = None) -> None:
        self.count = 0
        self.flow = AffineField()
        """The seeds' common velocity, in pixels a frame."""
        self._view = np.array([width_px, height_px], float)
        self._gate = gate
        self._tracks = Tracks.create(Detections.of(Outlines.certain([])), np.arange(0), 0)
        self._updates = self._serials = self._identities = 0
        self._residual = 0.1
        """How far seeds usually lie from their predictions, in widths."""

    @property
    def views_per_frame(self) -> float:
        """The share of the view that seeds cross in one frame."""
        return float(np.abs(self.flow(self._view / 2) / self._view).max())

    def update(
        self, outlines: Outlines, pixels: np.ndarray | None = None, frames: float = 1.0
    ) -> TrackUpdate:
        """Take the objects of a frame that comes `frames` usual intervals after the last."""
        detections = Detections.of(outlines, pixels)
        tree = KDTree(detections.centre)
        self._updates += 1
        self._predict(frames)
        self._compensate_motion(detections, tree, frames)
        tracks = self._tracks
        realign_revisited(tracks, detections, self._view)
        margin = tracks.length[:, None]
        near_view = in_view(tracks.centre + margin, self._view + 2 * margin)
        rows, found = matching.match(tracks, np.flatnonzero(near_view), detections, tree)
        self._correct(rows, detections, found)
        self._update_flow(rows)

        row_of = np.full(len(detections), -1)
        row_of[found] = rows
        new = np.flatnonzero(row_of < 0)
        row_of[new] = len(tracks) + np.arange(len(new))
        if len(new):
            young = self._new_tracks(detections, new, frames)
            self._tracks += young
            self._add_hypotheses(detections, new[~young.entered & ~young.fragment], frames)
        return self._finish_frame(row_of, self._confirmable(), self._lost())

    def finish(self) -> TrackUpdate:
        """End every track. Seeds that came into view too late to be confirmed still count."""
        tracks = self._tracks
        brief = (tracks.entered | tracks.travelled) & (tracks.misses == 0)
        ready = brief | (tracks.hits - tracks.misses >= CONFIRMING_FRAMES)
        return self._finish_frame(np.arange(0), ready, np.ones(len(tracks), bool))

    def _predict(self, frames: float) -> None:
        tracks = self._tracks
        with_flow = tracks.with_flow & (tracks.unseen > 0)
        tracks.velocity[with_flow] = self.flow(tracks.centre[with_flow])
        # A lost seed's covariance stops growing, or its gate would take in all its neighbours.
        variance = tracks.covariance[:, 0, 0] + tracks.covariance[:, 1, 1]
        vague = (tracks.unseen > 0) & (variance > np.where(with_flow, 0.1, 1.0) * tracks.width**2)
        acceleration = max(0.03, 0.6 * self._residual) * tracks.width
        tracks.state, grown = kalman.predict(tracks.state, tracks.covariance, frames, acceleration)
        tracks.covariance = np.where(vague[:, None, None], tracks.covariance, grown)
        tracks.age += frames

    def _compensate_motion(self, detections: Detections, tree: KDTree, frames: float) -> None:
        tracks = self._tracks
        flow = np.hypot(*self.flow(tracks.centre).T)
        stuck = (flow > 0.2 * tracks.width) & (np.hypot(*tracks.velocity.T) < 0.2 * flow)
        stuck &= tracks.confirmed & ~tracks.with_flow
        anchors = in_view(tracks.centre, self._view) & ~stuck
        anchors &= tracks.confirmed | ((tracks.unseen == 0) & ~tracks.hypothetical)
        motion = global_motion(
            tracks.centre[anchors],
            tracks.appearance[anchors],
            detections,
            tree,
            self._view,
            fresh=not tracks.unseen[anchors].any(),
        )
        shift = motion(tracks.centre) * ~stuck[:, None]
        # After frames with no detections, the shift has built up over all of them.
        blind = tracks.unseen[anchors].min() if anchors.any() else 0
        tracks.state += np.hstack([shift, shift / (frames + blind)])

    def _correct(self, rows: np.ndarray, detections: Detections, found: np.ndarray) -> None:
        tracks = self._tracks
        centre, visible = detections.centre[found], detections.visible[found]
        offset = centre - tracks.centre[rows]
        steady = (tracks.hits[rows] > 1) & (tracks.unseen[rows] == 0)
        if steady.any():
            residual = np.median(np.hypot(*offset.T)[steady] / tracks.width[rows[steady]])
            self._residual += 0.2 * (float(residual) - self._residual)
        # Two touching seeds taken for one have another size, and a centre between the two.
        resized = (detections.appearance[found, 0] - tracks.appearance[rows, 0]) ** 2
        noise = detections.noise[found] * (1 + np.minimum(resized, 20))[:, None, None]
        covariance = tracks.covariance[rows]
        surprised = kalman.mahalanobis(offset, covariance[:, :2, :2] + noise)[0] > MAHALANOBIS_GATE
        # A match outside the Mahalanobis gate has changed its speed, so its covariance widens.
        change = np.hstack([offset, offset / (1 + tracks.unseen[rows, None])])[surprised]
        covariance[surprised] += change[:, :, None] * change[:, None, :]
        tracks.state[rows], tracks.covariance[rows] = kalman.correct(
            tracks.state[rows], covariance, centre, noise
        )

        rate = np.where(visible > tracks.most_visible[rows] + 0.1, 1.0, 0.4 * visible**2)
        drift = detections.appearance[found] - tracks.appearance[rows]
        tracks.appearance[rows] += rate[:, None] * drift
        tracks.shape[rows] += rate[:, None, None] * (detections.shape[found] - tracks.shape[rows])
        tracks.width[rows] += rate * (detections.width[found] - tracks.width[rows])
        tracks.length[rows] += rate * (detections.length[found] - tracks.length[rows])
        tracks.most_visible[rows] = np.maximum(tracks.most_visible[rows], visible)

        missed = np.ones(len(tracks), bool)
        missed[rows] = False
        tracks.hypothetical &= missed
        tracks.hits += ~missed
        tracks.misses += missed
        tracks.unseen = (tracks.unseen + 1) * missed
        tracks.hidden = (tracks.hidden + in_view(tracks.centre, self._view)) * missed
        if self._gate:
            # A fast seed may cross a line near the edge on its way out, unseen.
            moved = ~missed | ((tracks.unseen == 1) & (tracks.hidden == 0))
            passed = self._gate.passed(tracks.last_centre[moved], tracks.centre[moved])
            tracks.passed[moved] |= passed
        tracks.last_centre[rows] = tracks.centre[rows]

    def _update_flow(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        tracks = self._tracks
        centre, velocity = tracks.centre[rows], tracks.velocity[rows]
        variance = tracks.covariance[rows, 2, 2] + tracks.covariance[rows, 3, 3]
        self.flow = AffineField.of_majority(centre, velocity, 1 / variance, self._view)
        own_speed = np.hypot(*(velocity - self.flow(centre)).T)
        # A seed half out of view seems to slow down, which must not decide where it is looked for.
        whole = in_view(
            centre - tracks.length[rows, None] / 2, self._view - tracks.length[rows, None]
        )
        with_flow = own_speed < 0.12 * tracks.width[rows]
        tracks.with_flow[rows] = np.where(
            whole, with_flow, with_flow | (own_speed**2 < 4 * variance)
        )

    def _new_tracks(self, detections: Detections, new: np.ndarray, frames: float) -> Tracks:
        """New tracks, which start with the velocity of the seeds around them."""
        young = Tracks.create(detections, new, self._serials)
        self._serials += len(young)
        young.velocity[:] = self.flow(young.centre)
        speed = np.hypot(*young.velocity.T)
        seen = np.flatnonzero((self._tracks.hits >= CONFIRMING_FRAMES) & (self._tracks.unseen == 0))
        variance = (0.3 * young.length) ** 2
        if len(seen):
            variance = (0.15 * young.width) ** 2 + (0.2 * speed) ** 2
        if len(seen) >= _NEIGHBOURS:
            centre = self._tracks.centre[seen]
            own = self._tracks.velocity[seen] - self.flow(centre)
            around = own[KDTree(centre).query(young.centre, _NEIGHBOURS)[1]]
            usual = np.sort(around, axis=1)[:, _NEIGHBOURS // 2]
            young.velocity[:] += usual
            # The second largest, since one neighbour may be astray.
            spread = np.sort(((around - usual[:, None]) ** 2).sum(axis=2), axis=1)[:, -2]
            variance = spread + (0.1 * young.width) ** 2 + (0.03 * speed) ** 2
        young.covariance[:, 2, 2] = young.covariance[:, 3, 3] = variance
        before = young.centre - frames * young.velocity
        young.entered = ~in_view(before, self._view) | (self._updates == 1)
        young.fragment = ~young.entered & may_be_fragments(young, self._tracks)
        if self._gate:
            start = np.where(young.entered[:, None] & (self._updates > 1), before, young.centre)
            young.passed = self._gate.passed(start, young.centre)
        return young

    def _add_hypotheses(self, detections: Detections, new: np.ndarray, frames: float) -> None:
        """Add tracks for the case that a seed seen once moves on its own, to a `new` detection.

        Its track and the detection's own stay as they are, so a wrong hypothesis does no harm.
        """
        tracks = self._tracks
        rows, found = matching.pair_single_hits(tracks, detections, new, frames)
        if not len(rows):
            return
        extra = Tracks.create(detections, found, self._serials)
        self._serials += len(extra)
        extra.velocity[:] = tracks.velocity[rows] + (extra.centre - tracks.centre[rows]) / frames
        extra.covariance[:, 2:, 2:] = (
            extra.covariance[:, :2, :2] + tracks.covariance[rows, :2, :2] / 2
        )
        extra.first_centre = tracks.first_centre[rows]
        extra.hits += 1
        extra.hypothetical[:] = True
        extra.entered = ~in_view(extra.first_centre - frames * extra.velocity, self._view)
        if self._gate:
            extra.passed = self._gate.passed(extra.first_centre, extra.centre)
        self._tracks += extra

    def _confirmable(self) -> np.ndarray:
        tracks = self._tracks
        needed = np.where(tracks.travelled, CONFIRMING_FRAMES, CONFIRMING_FRAMES_AT_REST)
        just_left = (tracks.unseen == 1) & (tracks.hidden == 0) & (tracks.misses == 1)
        # These were seen for as long as they could be.
        from_start = tracks.hits + 1 == self._updates
        seen_well = (tracks.hits > 1) & (tracks.most_visible > 0.5)
        brief = from_start | (seen_well & (tracks.entered | tracks.travelled))
        return (tracks.hits - tracks.misses >= needed) | (just_left & brief)

    def _lost(self) -> np.ndarray:
        tracks = self._tracks
        away = np.abs(tracks.centre - self._view / 2).max(axis=1) / self._view.max() - 0.5
        lost = np.where(tracks.with_flow, tracks.hidden, tracks.unseen) > HIDDEN_FRAMES
        lost |= away > np.where(tracks.with_flow, REMEMBERED_VIEWS, 0.5)
        lost |= ~tracks.confirmed & (tracks.misses > tracks.hits)
        lost |= tracks.hypothetical & (tracks.unseen > 0)
        gone = np.flatnonzero(tracks.unseen > 0)
        if len(gone) > REMEMBERED_SEEDS:
            lost[gone[np.argsort(tracks.unseen[gone])[REMEMBERED_SEEDS:]]] = True
        return lost

    def _finish_frame(
        self, row_of: np.ndarray, ready: np.ndarray, ended: np.ndarray
    ) -> TrackUpdate:
        """Confirm, count and end tracks. `row_of` gives the track of each detection."""
        tracks = self._tracks
        pending = np.flatnonzero(ready & ~tracks.confirmed & ~tracks.hypothetical)
        young, old = self._reidentify(pending)
        for column in (tracks.state, tracks.covariance, tracks.appearance, tracks.last_centre):
            column[old] = column[young]
        tracks.unseen[old] = tracks.hidden[old] = 0
        tracks.passed[old] |= tracks.passed[young]
        ended[old] &= ended.all()
        ended[young] = True
        target = np.arange(len(tracks))
        target[young] = old

        pending = np.setdiff1d(pending, self._still_fragments(pending[target[pending] == pending]))
        first = pending[target[pending] == pending]
        tracks.identity[first] = self._identities + 1 + np.arange(len(first))
        self._identities += len(first)
        due = tracks.confirmed & ~tracks.counted & (tracks.passed | (self._gate is None))
        tracks.counted |= due
        self.count += int(due.sum())
        if ended.any():
            self._tracks = tracks[np.flatnonzero(~ended)]
        rows = target[row_of]
        return TrackUpdate(
            serial=tracks.serial[rows],
            identity=tracks.identity[rows],
            confirmed={
                int(tracks.serial[row]): int(tracks.identity[target[row]]) for row in pending
            },
            counted=tracks.serial[due].tolist(),
            left=tracks.serial[tracks.unseen - tracks.hidden == CONFIRMING_FRAMES].tolist(),
            ended=tracks.serial[ended].tolist(),
            velocity=tracks.velocity[rows],
            flow=self.flow,
            missed=tracks.state[(tracks.unseen > 0) & (tracks.unseen < CONFIRMING_FRAMES) & ~ended],
        )

    def _still_fragments(self, rows: np.ndarray) -> np.ndarray:
        """Those of the rows that must first come clear of another seed, or last longer."""
        tracks = self._tracks
        rows = rows[tracks.fragment[rows]]
        rows = rows[(tracks.hits - tracks.misses)[rows] < CONFIRMING_FRAMES_AT_REST]
        return rows[may_be_fragments(tracks[rows], tracks)] if len(rows) else rows

    def _reidentify(self, pending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a track about to be confirmed and the lost one that it continues.

        Seeds do not spring up in mid-view: one that seems to has bounced, or strayed while hidden.
        """
        tracks = self._tracks
        lost = np.flatnonzero(tracks.confirmed & (tracks.unseen > 0))
        if not len(pending) or not len(lost):
            return pending[:0], pending[:0]
        young, old = nearest_pairs(tracks.centre[pending], KDTree(tracks.centre[lost]))
        young, old = pending[young], lost[old]
        now = tracks.centre[young] - tracks.centre[old]
        at_start = now - (tracks.velocity[young] - tracks.velocity[old]) * tracks.age[young, None]
        distance = np.minimum(np.hypot(*now.T), np.hypot(*at_start.T))
        reach = np.where(tracks.entered[young], tracks.width[old], 2 * tracks.length[old])
        mismatch = dissimilarity(tracks.appearance[young], tracks.appearance[old])
        cost = (distance / reach) ** 2 + mismatch / 25 - 1
        seen_together = tracks.unseen[old] < tracks.hits[young] + tracks.misses[young] - 1
        pairs = assign(young, old, np.where(seen_together & ~tracks.fragment[young], 0, cost))
        return young[pairs], old[pairs]
