"""A lab's labelled photos as training scenes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from seedscope.calibrate.disc.locate import separate_discs
from seedscope.core.kinds import kind_of
from seedscope.core.outlines import Kind, Outlines, boxes_round, fixed_point, resample
from seedscope.detect.boxes import outlines_in_boxes, same_boxes
from seedscope.detect.decoding import centres_inside
from seedscope.detect.detection import Detector
from seedscope.detect.search import WORKING_WIDTH_PX
from seedscope.io.labels.shapes import Form, LabelledPhoto
from seedscope.measure.edges import snap
from seedscope.simulate.canvas import GROUND, STALK
from seedscope.simulate.scenes import SCENE_PX, Scene

_SAME_BOX = 0.5
"""A detection whose box overlaps a label's by this much is of the same object."""
_FAINTEST = 0.1
"""Where a label vouches for it, even a detection of this score gives a good outline."""
_LIKELY = 0.45
"""An unlabelled object with this score may be the coin."""
_CLEAR = 0.55
"""An unlabelled object with this score is foreign matter. A fainter one is background."""
_KEPT_WIDTH_PX = 22
"""Photos are kept at the size that makes their narrow objects this wide."""
_BEYOND_THE_FRAME = (128,) * 3
"""The grey that the network pads a picture with."""


def targets_for(
    photo: LabelledPhoto, pixels: np.ndarray, detected: Outlines, classes: Sequence[str]
) -> Outlines:
    """Every object that the network should find, with its whole outline.

    A box says that an object is there and what it is, but not its shape. Its outline is the one
    already `detected` there, so that training on boxes teaches no worse outlines than before.
    Its score is that of the detection, so the low ones are where there is most to learn.
    """
    discs, sure = separate_discs(pixels, detected[detected.score >= _LIKELY], expected=False)
    rows, columns = same_boxes(photo.boxes, boxes_round(detected.points), _SAME_BOX)

    form = np.array([shape.form for shape in photo.shapes], int)
    points, visible = photo.outlines.points.copy(), np.ones(len(form), np.float32)
    points[form == Form.BOX] = outlines_in_boxes(pixels, photo.boxes[form == Form.BOX])
    boxed = form[rows] != Form.OUTLINE
    points[rows[boxed]] = snap(pixels, detected[columns[boxed]]).points
    visible[rows] = detected.visible[columns]

    named = {kind_of(name) for name in classes}
    kind = np.array([kind_of(label) for label in photo.labels], int)
    if Kind.BROKEN not in named:
        broken = rows[(detected.kind[columns] == Kind.BROKEN) & (kind[rows] == Kind.SEED)]
        kind[broken] = Kind.BROKEN
    score = np.zeros(len(form), np.float32)
    score[rows] = detected.score[columns] * (detected.kind[columns] == kind[rows])
    labelled = replace(Outlines.certain(points, kind, visible), score=score)

    # People label their seeds, and pass over the coin and the chaff, which must still be found.
    coins = Outlines.certain([resample(disc.rim.points) for disc in discs], Kind.DISC)
    sure = sure[(sure.score > _CLEAR) & (Kind.FOREIGN not in named)]
    chaff = Outlines.certain(sure.points, Kind.FOREIGN, sure.visible)
    others = Outlines.join([coins, replace(chaff, score=sure.kinds[:, Kind.FOREIGN])])
    every = Outlines.join([labelled, others])
    first, second, _ = centres_inside(every.ellipses, 1.0)
    keep = np.ones(len(every), bool)
    keep[np.maximum(first, second)[np.minimum(first, second) < len(labelled)]] = False
    keep[: len(labelled)] = True
    return every[keep]


@dataclass(frozen=True, eq=False)
class LabPhoto:
    pixels_file: Path
    """On disk, since a data set need not fit in memory."""
    outlines: Outlines
    stalks: np.ndarray
    """(N, 2) points on stalks. No label format has them, so they too are the old model's."""

    @classmethod
    def prepare(
        cls, photo: LabelledPhoto, detector: Detector, classes: Sequence[str], file: Path
    ) -> LabPhoto:
        pixels = photo.read().pixels
        detection = detector.detect(pixels, least_score=_FAINTEST)
        outlines = targets_for(photo, pixels, detection.outlines, classes)
        scale = 1500 / max(photo.size)
        if photo.shapes:
            scale = _KEPT_WIDTH_PX / np.quantile(outlines.ellipses.width, 0.1)
        size = np.maximum(np.rint(np.multiply(photo.size, min(scale, 1))), 1).astype(int)
        np.save(file, cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA))
        mask = detector.detect(pixels, scales=detection.scales, stalks=True).stalks
        assert mask is not None
        stalks = (np.argwhere(mask > 127)[:, ::-1] + 0.5) * size / mask.shape[::-1]
        return cls(file, outlines.moved(size / photo.size), stalks.astype(np.float32))

    @property
    def needs(self) -> np.ndarray:
        """How often to look at each object: the more, the worse the old model did."""
        return 1.1 - self.outlines.score.astype(float)

    def window(self, rng: np.random.Generator, side: int = SCENE_PX) -> Scene:
        """A part of the photo, at any angle and near the scale that the detector would choose."""
        pixels = np.load(self.pixels_file, mmap_mode="r")
        size = np.array(pixels.shape[1::-1])
        centre, scale = self._aim(size, side, rng)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
        mirror = rng.choice([-1, 1])
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        linear = scale * turn * (1, mirror)
        shift = side / 2 - centre @ linear

        points = (self.outlines.points[:, ::mirror] @ linear + shift).astype(np.float32)
        in_view = ((points >= 0) & (points < side)).all(axis=2).mean(axis=1, dtype=np.float32)
        outlines = replace(self.outlines, points=points, visible=self.outlines.visible * in_view)[
            in_view > 0
        ]
        owner = _owner(outlines, self.stalks @ linear + shift, side)
        return Scene(_relit(_warped(pixels, linear, shift, scale, side), rng), outlines, owner)

    def _aim(
        self, size: np.ndarray, side: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        centre, scale = rng.uniform(0, size), rng.uniform(0.3, 1)
        if len(self.outlines):
            ellipses = self.outlines.ellipses
            row = rng.choice(len(self.outlines), p=self.needs / self.needs.sum())
            width = ellipses.width[row] if rng.random() < 0.25 else np.median(ellipses.width)
            # The search for the working scale sees the photo at other sizes first.
            spread = 0.7 if rng.random() < 0.2 else 0.18
            scale = WORKING_WIDTH_PX / max(width, 4) * np.exp(rng.normal(0, spread))
            if rng.random() < 0.8:
                centre = ellipses.centre[row] + rng.uniform(-0.35, 0.35, 2) * side / scale
        margin = np.minimum(0.45 * side / scale, size / 2)
        return np.clip(centre, margin, size - margin), scale


def _warped(
    pixels: np.ndarray, linear: np.ndarray, shift: np.ndarray, scale: float, side: int
) -> np.ndarray:
    # Sampled finer and then averaged, as shrinking in one step would alias.
    finer = min(math.ceil(0.6 / scale), 4)
    matrix = np.column_stack([linear.T, shift + 0.5 * linear.sum(axis=0)]) * finer
    matrix[:, 2] -= 0.5
    window = cv2.warpAffine(pixels, matrix, (side * finer,) * 2, borderValue=_BEYOND_THE_FRAME)
    return cv2.resize(window, (side, side), interpolation=cv2.INTER_AREA)


def _relit(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Only a little, because colour may be what tells a seed from its rig."""
    gain = np.exp(rng.normal(0, 0.1) + rng.normal(0, 0.025, 3))
    curve = np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.normal(0, 0.12)) * gain
    return cv2.LUT(pixels, (curve.clip(0, 1) * 255).round().astype(np.uint8))


def _owner(outlines: Outlines, stalks: np.ndarray, side: int) -> np.ndarray:
    owner = np.full((side, side), GROUND, np.int16)
    x, y = stalks[((stalks >= 0) & (stalks < side)).all(axis=1)].astype(int).T
    owner[y, x] = STALK
    sixteenths = fixed_point(outlines.points)
    for row in outlines.visible.argsort():
        cv2.fillPoly(owner, [sixteenths[row]], int(row), shift=4)
    return owner
