"""Measure each tracked object when it shows best, and make its row when it has gone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from seedscope.calibrate.disc.locate import separate_discs
from seedscope.calibrate.scale import Scale
from seedscope.classify.labelling import is_taught_seed, local_scales
from seedscope.core.outlines import POINTS, Kind, Outlines, boxes_round
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.frames import Frame
from seedscope.io.photos import Photo
from seedscope.jobs.grade.surface import measure_surface
from seedscope.jobs.video.seed import WHOLE_QUALITY, SeedView, TrackedSeed
from seedscope.measure.edges import snap
from seedscope.measure.quality import HIDDEN_BELOW, cut_by_frame
from seedscope.measure.sharpness import edge_blur
from seedscope.measure.traits import seed_table
from seedscope.track.tracker import TrackUpdate

_COMPARE_EVERY = 3
"""A seed that has its views is checked for a sharper one in one of so many frames."""
_MAX_REMEASURED = 16
"""At most this many seeds of a frame are measured though they were seen whole before."""


class TrackMeasurements:
    def __init__(self, settings: Settings) -> None:
        self.closed: list[TrackedSeed] = []
        """Seeds that are counted and gone. Whoever makes their rows empties this."""
        self.detections = self.unconfirmed = 0
        """All detections, and those that no confirmed track took up."""
        self._seeds: dict[int, TrackedSeed] = {}
        self._grading = settings.grading
        self._classes = None
        if settings.classes:
            from seedscope.classify import load_classes

            self._classes = load_classes(settings.classes)
        self._frames = 0
        self._last: tuple[Sequence[TrackedSeed], Frame, Outlines] | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return self._classes.labels if self._classes else ()

    @property
    def waiting(self) -> int:
        """Counted seeds that have no row yet."""
        counted = [s for s in self._seeds.values() if s.counted_s is not None and not s.closed]
        return sum(
            not self._is_foreign(seed) for seed in counted + self.closed if seed.rejections <= 0
        )

    def gets_row(self, seed: TrackedSeed) -> bool:
        return seed.rejections <= 0 and (self._grading or not self._is_foreign(seed))

    def observe(self, step: TrackUpdate, outlines: Outlines, time_s: float) -> list[TrackedSeed]:
        """Add a frame's objects to their tracks' records, and return those."""
        votes = outlines.kinds * outlines.visible[:, None] ** 4
        seeds = []
        foreign_margin = (2 * votes[:, Kind.FOREIGN] - votes.sum(axis=1)).tolist()
        for serial, vote, foreign in zip(step.serial.tolist(), votes, foreign_margin, strict=True):
            seed = self._seeds.get(serial) or self._seeds.setdefault(
                serial, TrackedSeed(time_s, time_s)
            )
            if not seed.closed:
                seed.last_seen_s = time_s
                seed.frames_seen += 1
                seed.kinds += vote
                seed.foreign_margin += foreign
            seeds.append(seed)
        return seeds

    def check_genuine(
        self, seeds: Sequence[TrackedSeed], outlines: Outlines, genuine: Outlines
    ) -> None:
        """Count a rejection against each object that is not among the `genuine` ones."""
        distance = KDTree(genuine.ellipses.centre).query(outlines.ellipses.centre)[0]
        for seed, kept in zip(seeds, distance < outlines.ellipses.width / 3, strict=True):
            seed.rejections += -1 if kept else 1

    def measure_best(
        self, seeds: Sequence[TrackedSeed], frame: Frame, outlines: Outlines, setup: Found
    ) -> None:
        """Measure and classify the objects that show better now than they did before."""
        self.measure_exiting(seeds, setup)
        self._last = seeds, frame, outlines
        self._frames += 1
        due = self._frames % _COMPARE_EVERY == 0
        rows = [i for i, seed in enumerate(seeds) if not seed.closed and (due or seed.lacks_views)]
        if not rows:
            return
        quality = _quality(frame.pixels, outlines[rows], setup.scale).tolist()
        wanted = {row: q for row, q in zip(rows, quality, strict=True) if seeds[row].wants(q)}
        extra = [row for row in wanted if seeds[row].seen_whole]
        extra.sort(
            key=lambda row: seeds[row].views[0].quality - wanted[row] + len(seeds[row].views)
        )
        for row in extra[_MAX_REMEASURED:]:
            del wanted[row]
        self._measure(seeds, frame, outlines, setup, wanted)

    def measure_exiting(self, staying: Sequence[TrackedSeed], setup: Found) -> None:
        """Measure, in the last frame, the objects that go without ever having shown well."""
        if self._last:
            seeds, frame, outlines = self._last
            stay = set(staying)
            rows = [i for i, seed in enumerate(seeds) if not seed.views and seed not in stay]
            self._measure(seeds, frame, outlines, setup, dict.fromkeys(rows, 0.0))

    def apply_update(self, step: TrackUpdate, time_s: float) -> None:
        """Take in which tracks were confirmed, counted and lost."""
        for serial, identity in step.confirmed.items():
            if serial in self._seeds:
                self._seeds[serial].track = identity
        for serial in step.counted:
            self._seeds[serial].counted_s = time_s
        # One that only grazed the view stays open, as it may yet return and show itself whole.
        exited = [self._seeds[serial] for serial in step.left if serial in self._seeds]
        ended = [self._seeds.pop(serial) for serial in step.ended if serial in self._seeds]
        self.detections += len(step.serial)
        self.unconfirmed += sum(seed.frames_seen for seed in ended if not seed.track)
        for seed in [seed for seed in exited if seed.seen_whole] + ended:
            if seed.counted_s is not None and not seed.closed:
                seed.closed = True
                if self.gets_row(seed):
                    self.closed.append(replace(seed))
                seed.views = seed.views[:1]

    def _is_foreign(self, seed: TrackedSeed) -> bool:
        """As in a photo, what matches a taught class is a seed after all."""
        return seed.foreign_margin > 0 and not (
            self._classes and is_taught_seed(seed.label, seed.confidence)
        )

    def _measure(
        self,
        seeds: Sequence[TrackedSeed],
        frame: Frame,
        outlines: Outlines,
        setup: Found,
        quality: dict[int, float],
    ) -> None:
        """Measure the seeds in the rows that are keys of `quality`."""
        if not quality:
            return
        photo, chosen = Photo(frame.pixels), outlines[list(quality)]
        if (chosen.kinds[:, Kind.DISC] > 0.5).any():
            self.check_genuine(
                seeds, outlines, separate_discs(photo.pixels, outlines, expected=False)[1]
            )
        chosen = snap(photo.pixels, chosen)
        table = seed_table(photo, found := replace(setup, outlines=chosen))
        surface = measure_surface(photo.pixels, chosen) if self._grading else None
        table["frame"] = np.full(len(chosen), frame.number)
        rows = zip(*(column.tolist() for column in table.values()), strict=True)
        votes = self._votes(photo, found)
        for i, (row, values) in enumerate(zip(quality, rows, strict=True)):
            cells = dict(zip(table, values, strict=True))
            points, visible = chosen.points[i].copy(), float(chosen.visible[i])
            view = SeedView(quality[row], cells, points, visible, surface and surface[[i]])
            seeds[row].keep(view)
            seeds[row].vote(votes[i], whole=quality[row] > 1)

    def _votes(self, photo: Photo, found: Found) -> list[dict[str, float]]:
        chosen = found.outlines
        if self._classes is None:
            labels = zip(chosen.label, chosen.confidence.tolist(), strict=True)
            return [{label: confidence} if label else {} for label, confidence in labels]
        probabilities = self._classes.probabilities(photo.pixels, chosen, local_scales(found))
        return [dict(zip(self._classes.labels, row, strict=True)) for row in probabilities.tolist()]


def _quality(pixels: np.ndarray, outlines: Outlines, scale: Scale | None) -> np.ndarray:
    """A whole view beats a partial one, one with a scale one without, and then the sharper."""
    quality = outlines.visible / 2.0
    whole = (outlines.visible >= HIDDEN_BELOW) & ~cut_by_frame(pixels, outlines)
    if whole.any():
        around = np.tile(np.arange(0, POINTS, POINTS // 8), (whole.sum(), 1))
        blur_px, contrast = edge_blur(pixels, outlines[whole], around)
        # Where a neighbour touches there is little contrast, and no edge to judge.
        blur_px = np.average(blur_px, axis=1, weights=contrast**2).clip(0.3, 30)
        quality[whole] = WHOLE_QUALITY * (2 if scale else 1) - np.log(blur_px)
        # The part of a seed that has come into view may pass for a whole, short seed.
        boxes = boxes_round(outlines.points)
        room = np.minimum(boxes[:, :2], pixels.shape[1::-1] - boxes[:, 2:]).min(axis=1)
        quality[whole & (room < outlines.ellipses.width / 2)] -= WHOLE_QUALITY * 0.6
    return quality
