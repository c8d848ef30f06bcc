"""Follow seeds from frame to frame, and count each once.

This is DeepSORT's scheme (Kalman prediction, a gated cascade, Hungarian assignment, tentative
and confirmed tracks) with the seeds' common motion taken out first.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines
from seedscope.track import kalman
from seedscope.track.gates import Gate
from seedscope.track.matching import (
    MAHALANOBIS_GATE,
    assign,
    match,
    may_be_parts,
    nearest_pairs,
    pair_strays,
)
from seedscope.track.motion import Field, common_jolt, in_view
from seedscope.track.returning import realign_returning
from seedscope.track.sightings import Sightings, unlikeness
from seedscope.track.tracks import Tracks

CONFIRMING_FRAMES = 3
CONFIRMING_FRAMES_AT_REST = 8
"""A glint or a shadow lasts a few frames too, but it does not travel."""
HIDDEN_FRAMES = 70
REMEMBERED_VIEWS = 3.0
"""Seeds that left are known again on their return, until they are this many views away."""
REMEMBERED_SEEDS = 20_000
_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Step:
    """What one frame changed. Tracks are named by their serial."""

    serial: np.ndarray
    """(N,) the track of each of the frame's objects."""
    identity: np.ndarray
    """(N,) its number among confirmed tracks, or 0."""
    confirmed: dict[int, int]
    """The identity of each track that was confirmed, or known again, just now."""
    counted: list[int]
    """Tracks that were counted just now. That happens to a track once."""
    left: list[int]
    """Tracks that have just gone out of view, and may yet return."""
    ended: list[int]
    """Tracks that will not be seen again."""
    velocity: np.ndarray
    """(N, 2) of each object, in pixels a frame."""
    flow: Field
    """The velocity that they share."""
    missed: np.ndarray
    """(M, 4) place and velocity of the tracks that have only just gone unseen."""


class Tracker:
    """Give `update` each frame's objects in turn, then call `finish`."""

    def __init__(self, width_px: int, height_px: int, gate: Gate | None = None) -> None:
        self.count = 0
        self.flow = Field()
        """The seeds' common velocity, in pixels a frame."""
        self._view = np.array([width_px, height_px], float)
        self._gate = gate
        self._tracks = Tracks.born(Sightings.of(Outlines.certain([])), np.arange(0), 0)
        self._updates = self._serials = self._identities = 0
        self._unrest = 0.1
        """How far seeds usually lie from their predictions, in widths."""

    @property
    def views_a_frame(self) -> float:
        """The share of the view that seeds cross in one frame."""
        return float(np.abs(self.flow(self._view / 2) / self._view).max())

    def update(
        self, outlines: Outlines, pixels: np.ndarray | None = None, frames: float = 1.0
    ) -> Step:
        """Take the objects of a frame that comes `frames` usual intervals after the last."""
        sightings = Sightings.of(outlines, pixels)
        nearby = KDTree(sightings.centre)
        self._updates += 1
        self._predict(frames)
        self._follow_jolt(sightings, nearby, frames)
        tracks = self._tracks
        realign_returning(tracks, sightings, self._view)
        margin = tracks.length[:, None]
        near_view = in_view(tracks.place + margin, self._view + 2 * margin)
        rows, found = match(tracks, np.flatnonzero(near_view), sightings, nearby)
        self._correct(rows, sightings, found)
        self._learn_flow(rows)

        row_of = np.full(len(sightings), -1)
        row_of[found] = rows
        new = np.flatnonzero(row_of < 0)
        row_of[new] = len(tracks) + np.arange(len(new))
        if len(new):
            born = self._newborn(sightings, new, frames)
            self._tracks += born
            self._add_guesses(sightings, new[~born.entered & ~born.splinter], frames)
        return self._settle(row_of, self._proven(), self._lost())

    def finish(self) -> Step:
        """End every track. Seeds that came too late to be confirmed get the benefit of that."""
        tracks = self._tracks
        brief = (tracks.entered | tracks.travelled) & (tracks.misses == 0)
        proven = brief | (tracks.hits - tracks.misses >= CONFIRMING_FRAMES)
        return self._settle(np.arange(0), proven, np.ones(len(tracks), bool))

    def _predict(self, frames: float) -> None:
        tracks = self._tracks
        riding = tracks.riding & (tracks.unseen > 0)
        tracks.velocity[riding] = self.flow(tracks.place[riding])
        # Doubt about a lost seed stops growing before it takes in all of its neighbours.
        doubt = tracks.covariance[:, 0, 0] + tracks.covariance[:, 1, 1]
        vague = (tracks.unseen > 0) & (doubt > np.where(riding, 0.1, 1.0) * tracks.width**2)
        acceleration = max(0.03, 0.6 * self._unrest) * tracks.width
        tracks.state, grown = kalman.predict(tracks.state, tracks.covariance, frames, acceleration)
        tracks.covariance = np.where(vague[:, None, None], tracks.covariance, grown)
        tracks.age += frames

    def _follow_jolt(self, sightings: Sightings, nearby: KDTree, frames: float) -> None:
        tracks = self._tracks
        flow = np.hypot(*self.flow(tracks.place).T)
        stuck = (flow > 0.2 * tracks.width) & (np.hypot(*tracks.velocity.T) < 0.2 * flow)
        stuck &= tracks.confirmed & ~tracks.riding
        guides = in_view(tracks.place, self._view) & ~stuck
        guides &= tracks.confirmed | ((tracks.unseen == 0) & ~tracks.guessed)
        jolt = common_jolt(
            tracks.place[guides],
            tracks.look[guides],
            sightings,
            nearby,
            self._view,
            fresh=not tracks.unseen[guides].any(),
        )
        shift = jolt(tracks.place) * ~stuck[:, None]
        # After a blind spell, the jolt has built up over all of it.
        blind = tracks.unseen[guides].min() if guides.any() else 0
        tracks.state += np.hstack([shift, shift / (frames + blind)])

    def _correct(self, rows: np.ndarray, sightings: Sightings, found: np.ndarray) -> None:
        tracks = self._tracks
        centre, visible = sightings.centre[found], sightings.visible[found]
        offset = centre - tracks.place[rows]
        steady = (tracks.hits[rows] > 1) & (tracks.unseen[rows] == 0)
        if steady.any():
            unrest = np.median(np.hypot(*offset.T)[steady] / tracks.width[rows[steady]])
            self._unrest += 0.2 * (float(unrest) - self._unrest)
        # Two touching seeds taken for one have another size, and a centre between the two.
        resized = (sightings.look[found, 0] - tracks.look[rows, 0]) ** 2
        noise = sightings.noise[found] * (1 + np.minimum(resized, 20))[:, None, None]
        covariance = tracks.covariance[rows]
        surprised = kalman.mahalanobis(offset, covariance[:, :2, :2] + noise)[0] > MAHALANOBIS_GATE
        # What came from beyond the gate has changed its speed.
        change = np.hstack([offset, offset / (1 + tracks.unseen[rows, None])])[surprised]
        covariance[surprised] += change[:, :, None] * change[:, None, :]
        tracks.state[rows], tracks.covariance[rows] = kalman.correct(
            tracks.state[rows], covariance, centre, noise
        )

        rate = np.where(visible > tracks.most_visible[rows] + 0.1, 1.0, 0.4 * visible**2)
        tracks.look[rows] += rate[:, None] * (sightings.look[found] - tracks.look[rows])
        tracks.shape[rows] += rate[:, None, None] * (sightings.shape[found] - tracks.shape[rows])
        tracks.width[rows] += rate * (sightings.width[found] - tracks.width[rows])
        tracks.length[rows] += rate * (sightings.length[found] - tracks.length[rows])
        tracks.most_visible[rows] = np.maximum(tracks.most_visible[rows], visible)

        missed = np.ones(len(tracks), bool)
        missed[rows] = False
        tracks.guessed &= missed
        tracks.hits += ~missed
        tracks.misses += missed
        tracks.unseen = (tracks.unseen + 1) * missed
        tracks.hidden = (tracks.hidden + in_view(tracks.place, self._view)) * missed
        if self._gate:
            # A fast seed may cross a line near the edge on its way out, unseen.
            moved = ~missed | ((tracks.unseen == 1) & (tracks.hidden == 0))
            tracks.passed[moved] |= self._gate.passed(tracks.last_place[moved], tracks.place[moved])
        tracks.last_place[rows] = tracks.place[rows]

    def _learn_flow(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        tracks = self._tracks
        place, velocity = tracks.place[rows], tracks.velocity[rows]
        doubt = tracks.covariance[rows, 2, 2] + tracks.covariance[rows, 3, 3]
        self.flow = Field.of_majority(place, velocity, 1 / doubt, self._view)
        own_speed = np.hypot(*(velocity - self.flow(place)).T)
        # A seed half out of view seems to slow down, which must not decide where it is looked for.
        whole = in_view(
            place - tracks.length[rows, None] / 2, self._view - tracks.length[rows, None]
        )
        riding = own_speed < 0.12 * tracks.width[rows]
        tracks.riding[rows] = np.where(whole, riding, riding | (own_speed**2 < 4 * doubt))

    def _newborn(self, sightings: Sightings, new: np.ndarray, frames: float) -> Tracks:
        """New tracks, which start with the velocity of the seeds around them."""
        born = Tracks.born(sightings, new, self._serials)
        self._serials += len(born)
        born.velocity[:] = self.flow(born.place)
        speed = np.hypot(*born.velocity.T)
        seen = np.flatnonzero((self._tracks.hits >= CONFIRMING_FRAMES) & (self._tracks.unseen == 0))
        doubt = (
            (0.15 * born.width) ** 2 + (0.2 * speed) ** 2 if len(seen) else (0.3 * born.length) ** 2
        )
        if len(seen) >= _NEIGHBOURS:
            place = self._tracks.place[seen]
            own = self._tracks.velocity[seen] - self.flow(place)
            around = own[KDTree(place).query(born.place, _NEIGHBOURS)[1]]
            usual = np.sort(around, axis=1)[:, _NEIGHBOURS // 2]
            born.velocity[:] += usual
            # The second largest, since one neighbour may be astray.
            spread = np.sort(((around - usual[:, None]) ** 2).sum(axis=2), axis=1)[:, -2]
            doubt = spread + (0.1 * born.width) ** 2 + (0.03 * speed) ** 2
        born.covariance[:, 2, 2] = born.covariance[:, 3, 3] = doubt
        before = born.place - frames * born.velocity
        born.entered = ~in_view(before, self._view) | (self._updates == 1)
        born.splinter = ~born.entered & may_be_parts(born, self._tracks)
        if self._gate:
            start = np.where(born.entered[:, None] & (self._updates > 1), before, born.place)
            born.passed = self._gate.passed(start, born.place)
        return born

    def _add_guesses(self, sightings: Sightings, new: np.ndarray, frames: float) -> None:
        """Try out that a seed seen once does not move like the others, and is seen again here.

        Its track and the sighting's own stay as they are, so a wrong guess does no harm.
        """
        tracks = self._tracks
        rows, found = pair_strays(tracks, sightings, new, frames)
        if not len(rows):
            return
        guesses = Tracks.born(sightings, found, self._serials)
        self._serials += len(guesses)
        guesses.velocity[:] = tracks.velocity[rows] + (guesses.place - tracks.place[rows]) / frames
        guesses.covariance[:, 2:, 2:] = (
            guesses.covariance[:, :2, :2] + tracks.covariance[rows, :2, :2] / 2
        )
        guesses.first_place = tracks.first_place[rows]
        guesses.hits += 1
        guesses.guessed[:] = True
        guesses.entered = ~in_view(guesses.first_place - frames * guesses.velocity, self._view)
        if self._gate:
            guesses.passed = self._gate.passed(guesses.first_place, guesses.place)
        self._tracks += guesses

    def _proven(self) -> np.ndarray:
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
        away = np.abs(tracks.place - self._view / 2).max(axis=1) / self._view.max() - 0.5
        lost = np.where(tracks.riding, tracks.hidden, tracks.unseen) > HIDDEN_FRAMES
        lost |= away > np.where(tracks.riding, REMEMBERED_VIEWS, 0.5)
        lost |= ~tracks.confirmed & (tracks.misses > tracks.hits)
        lost |= tracks.guessed & (tracks.unseen > 0)
        gone = np.flatnonzero(tracks.unseen > 0)
        if len(gone) > REMEMBERED_SEEDS:
            lost[gone[np.argsort(tracks.unseen[gone])[REMEMBERED_SEEDS:]]] = True
        return lost

    def _settle(self, row_of: np.ndarray, proven: np.ndarray, ended: np.ndarray) -> Step:
        """Confirm, count and end tracks. `row_of` gives the track of each sighting."""
        tracks = self._tracks
        rising = np.flatnonzero(proven & ~tracks.confirmed & ~tracks.guessed)
        young, old = self._known_again(rising)
        for column in (tracks.state, tracks.covariance, tracks.look, tracks.last_place):
            column[old] = column[young]
        tracks.unseen[old] = tracks.hidden[old] = 0
        tracks.passed[old] |= tracks.passed[young]
        ended[old] &= ended.all()
        ended[young] = True
        heir = np.arange(len(tracks))
        heir[young] = old

        rising = np.setdiff1d(rising, self._still_parts(rising[heir[rising] == rising]))
        first = rising[heir[rising] == rising]
        tracks.identity[first] = self._identities + 1 + np.arange(len(first))
        self._identities += len(first)
        due = tracks.confirmed & ~tracks.counted & (tracks.passed | (self._gate is None))
        tracks.counted |= due
        self.count += int(due.sum())
        if ended.any():
            self._tracks = tracks[np.flatnonzero(~ended)]
        rows = heir[row_of]
        return Step(
            serial=tracks.serial[rows],
            identity=tracks.identity[rows],
            confirmed={int(tracks.serial[row]): int(tracks.identity[heir[row]]) for row in rising},
            counted=tracks.serial[due].tolist(),
            left=tracks.serial[tracks.unseen - tracks.hidden == CONFIRMING_FRAMES].tolist(),
            ended=tracks.serial[ended].tolist(),
            velocity=tracks.velocity[rows],
            flow=self.flow,
            missed=tracks.state[(tracks.unseen > 0) & (tracks.unseen < CONFIRMING_FRAMES) & ~ended],
        )

    def _still_parts(self, rows: np.ndarray) -> np.ndarray:
        """Those of the rows that must first come clear of another seed, or last longer."""
        tracks = self._tracks
        rows = rows[
            (tracks.splinter & (tracks.hits - tracks.misses < CONFIRMING_FRAMES_AT_REST))[rows]
        ]
        return rows[may_be_parts(tracks[rows], tracks)] if len(rows) else rows

    def _known_again(self, rising: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a track about to be confirmed and the lost one that it continues.

        Seeds do not spring up in mid-view: one that seems to has bounced, or strayed while hidden.
        """
        tracks = self._tracks
        lost = np.flatnonzero(tracks.confirmed & (tracks.unseen > 0))
        if not len(rising) or not len(lost):
            return rising[:0], rising[:0]
        young, old = nearest_pairs(tracks.place[rising], KDTree(tracks.place[lost]))
        young, old = rising[young], lost[old]
        now = tracks.place[young] - tracks.place[old]
        at_birth = now - (tracks.velocity[young] - tracks.velocity[old]) * tracks.age[young, None]
        distance = np.minimum(np.hypot(*now.T), np.hypot(*at_birth.T))
        reach = np.where(tracks.entered[young], tracks.width[old], 2 * tracks.length[old])
        cost = (distance / reach) ** 2 + unlikeness(tracks.look[young], tracks.look[old]) / 25 - 1
        seen_together = tracks.unseen[old] < tracks.hits[young] + tracks.misses[young] - 1
        pairs = assign(young, old, np.where(seen_together & ~tracks.splinter[young], 0, cost))
        return young[pairs], old[pairs]
