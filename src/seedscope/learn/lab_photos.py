"""A lab's labelled photos as training scenes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from seedscope.detect.boxes import boxes_of, outlines_in_boxes, same_boxes
from seedscope.detect.detection import Detector
from seedscope.detect.detector import LEAST_SCORE
from seedscope.detect.search import WORKING_WIDTH_PX
from seedscope.images import read_photo
from seedscope.kinds import kind_of
from seedscope.labels.shapes import Form, LabelledPhoto
from seedscope.measure.disc import separate_discs
from seedscope.measure.edges import snap
from seedscope.outlines import Kind, Outlines, resample
from seedscope.simulate.canvas import GROUND, STALK
from seedscope.simulate.scenes import SCENE_PX, Scene

_SAME_BOX = 0.5
"""A detection whose box overlaps a label's by this much is of the same object."""
_FAINTEST = 0.1
"""Where a label vouches for it, even a detection of this score gives a good outline."""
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
    """
    discs, sure = separate_discs(pixels, detected[detected.score >= LEAST_SCORE], expected=False)
    rows, columns = same_boxes(photo.boxes, boxes_of(detected.points), _SAME_BOX)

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
    labelled = replace(Outlines.certain(points, kind, visible), label=photo.labels)

    # People label their seeds and pass over the coin and the chaff, which must still be found.
    coins = Outlines.certain([resample(disc.points) for disc in discs], Kind.DISC)
    chaff = sure[(sure.kind == Kind.FOREIGN) & (Kind.FOREIGN not in named)]
    others = Outlines.join([coins, replace(chaff, label=np.full(len(chaff), "", object))])
    apart = np.ones(len(others), bool)
    apart[same_boxes(photo.boxes, boxes_of(others.points), _SAME_BOX / 2)[1]] = False
    return Outlines.join([labelled, others[apart]])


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
        pixels = read_photo(photo.path).pixels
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

    def window(self, rng: np.random.Generator) -> Scene:
        """A part of the photo, at any angle and near the scale that the detector would choose."""
        pixels = np.load(self.pixels_file, mmap_mode="r")
        size = np.array(pixels.shape[1::-1])
        centre, scale = self._aim(size, rng)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
        mirror = rng.choice([-1, 1])
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        linear = scale * turn * (1, mirror)
        shift = SCENE_PX / 2 - centre @ linear

        points = (self.outlines.points[:, ::mirror] @ linear + shift).astype(np.float32)
        in_view = ((points >= 0) & (points < SCENE_PX)).all(axis=2).mean(axis=1, dtype=np.float32)
        outlines = replace(
            self.outlines,
            points=points,
            visible=self.outlines.visible * in_view,
            # The part that the window cuts off may be what tells the class.
            label=np.where(in_view > 0.85, self.outlines.label, ""),
        )[in_view > 0]
        owner = _owner(outlines, self.stalks @ linear + shift)
        return Scene(_relit(_warped(pixels, linear, shift, scale), rng), outlines, owner)

    def _aim(self, size: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        centre, scale = rng.uniform(0, size), rng.uniform(0.3, 1)
        if len(self.outlines):
            ellipses, row = self.outlines.ellipses, rng.integers(len(self.outlines))
            width = ellipses.width[row] if rng.random() < 0.25 else np.median(ellipses.width)
            # The search for the working scale sees the photo at other sizes first.
            spread = 0.7 if rng.random() < 0.2 else 0.18
            scale = WORKING_WIDTH_PX / max(width, 4) * np.exp(rng.normal(0, spread))
            if rng.random() < 0.8:
                centre = ellipses.centre[row] + rng.uniform(-0.35, 0.35, 2) * SCENE_PX / scale
        margin = np.minimum(0.45 * SCENE_PX / scale, size / 2)
        return np.clip(centre, margin, size - margin), scale


def _warped(pixels: np.ndarray, linear: np.ndarray, shift: np.ndarray, scale: float) -> np.ndarray:
    # Sampled finer and then averaged, as shrinking in one step would alias.
    finer = min(math.ceil(0.6 / scale), 4)
    matrix = np.column_stack([linear.T, shift + 0.5 * linear.sum(axis=0)]) * finer
    matrix[:, 2] -= 0.5
    side = SCENE_PX * finer
    window = cv2.warpAffine(pixels, matrix, (side, side), borderValue=_BEYOND_THE_FRAME)
    return cv2.resize(window, (SCENE_PX, SCENE_PX), interpolation=cv2.INTER_AREA)


def _relit(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Only a little, because colour may be what the lab's classes differ in."""
    gain = np.exp(rng.normal(0, 0.1) + rng.normal(0, 0.025, 3))
    curve = np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.normal(0, 0.12)) * gain
    return cv2.LUT(pixels, (curve.clip(0, 1) * 255).round().astype(np.uint8))


def _owner(outlines: Outlines, stalks: np.ndarray) -> np.ndarray:
    owner = np.full((SCENE_PX, SCENE_PX), GROUND, np.int16)
    x, y = stalks[((stalks >= 0) & (stalks < SCENE_PX)).all(axis=1)].astype(int).T
    owner[y, x] = STALK
    sixteenths = np.rint((outlines.points - 0.5) * 16).astype(np.int32)
    for row in outlines.visible.argsort():
        cv2.fillPoly(owner, [sixteenths[row]], int(row), shift=4)
    return owner
