"""Keep what lies beside the sample from the detector, and from the count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np

from seedscope.calibrate.likeness import are_solid, like_the_sample
from seedscope.calibrate.scale import Surface
from seedscope.calibrate.setup import Setup
from seedscope.core.outlines import Outlines
from seedscope.detect.detection import Detection, Detector
from seedscope.detect.doubts import Doubt
from seedscope.measure.sampling import inside

_REGION_MARGIN = 0.08
"""Of the region's size. Seeds that straddle its border need their whole outline."""
_CARD_MAJORITY = 5
"""A small card is the ground only if it holds this many times the objects that lie beside it."""


def detect_sample(
    detector: Detector, pixels: np.ndarray, setup: Setup, *, stalks: bool
) -> Detection:
    """Detect in the part asked for, so that nothing else sets the detector's working scale."""
    hidden = [] if setup.chart is None else [setup.chart.outline]
    detection = _detect_part(detector, pixels, setup, hidden, stalks)
    printed = _on_reference(pixels, detection.outlines, setup)
    if not printed.any() or setup.reading.outline is None:
        return detection
    clear = _detect_part(detector, pixels, setup, [*hidden, setup.reading.outline], stalks)
    # Seeds that have rolled onto the reference show only in the first detection.
    beside = clear.outlines[~inside(setup.reading.outline, clear.outlines.ellipses.centre)]
    return replace(clear, outlines=Outlines.join([beside, detection.outlines[printed]]))


def without_print(pixels: np.ndarray, outlines: Outlines, setup: Setup) -> Outlines:
    """The objects that are neither the ruler or card, nor the numerals and pictures on it."""
    on = _on_reference(pixels, outlines, setup)
    if on.any():
        on[on] = ~like_the_sample(pixels, outlines[on], outlines[~on])
    return outlines[~on] if on.any() else outlines


def in_the_sample(doubts: Sequence[Doubt], setup: Setup, taken: list[np.ndarray]) -> list[Doubt]:
    """The doubts within the bounds, and on none of the `taken` polygons of the references."""
    middles = np.reshape([doubt.points.mean(axis=0) for doubt in doubts], (-1, 2))
    keep = setup.holds(middles)
    for polygon in taken:
        keep &= ~inside(polygon, middles)
    return list(compress(doubts, keep))


def _on_reference(pixels: np.ndarray, outlines: Outlines, setup: Setup) -> np.ndarray:
    """Mask of the objects on the ruler or card. It is empty if the sample was poured on that."""
    outline, surface = setup.reading.outline, setup.reading.surface
    if outline is None or surface is Surface.GROUND:
        return np.zeros(len(outlines), bool)
    on = inside(outline, outlines.ellipses.centre)
    itself = on & (outlines.ellipses.area > cv2.contourArea(outline.astype(np.float32)) / 4)
    held, beside = on & ~itself, int((~on).sum())
    if surface is Surface.PAGE and held.sum() > beside:
        return itself
    if (
        surface is Surface.CARD
        and are_solid(pixels, outlines[held]).sum() > _CARD_MAJORITY * beside
    ):
        return itself
    return on


def _detect_part(
    detector: Detector, pixels: np.ndarray, setup: Setup, hidden: list[np.ndarray], stalks: bool
) -> Detection:
    if not (setup.bounds or hidden):
        return detector.detect(pixels, stalks=stalks)
    size = np.array(pixels.shape[1::-1])
    low, high = np.zeros(2, int), size
    if setup.bounds:
        low, high = setup.bounds[-1].min(axis=0), setup.bounds[-1].max(axis=0)
        margin = _REGION_MARGIN * (high - low).max() * (setup.region is not None)
        low = np.clip(low - margin, 0, size - 1).astype(int)
        high = np.clip(high + margin, low + 1, size).astype(int)
    part = pixels[low[1] : high[1], low[0] : high[0]].copy()
    if setup.sheet_field is not None:
        _blank_outside(part, setup.sheet_field - low)
    for polygon in hidden:
        _paint_over(part, polygon - low)
    detection = detector.detect(part, stalks=stalks)
    mask = detection.stalks
    if mask is not None:
        reduction = np.array(mask.shape[::-1]) / (high - low)
        (left, top), (right, bottom) = np.rint([low, size - high] * reduction).astype(int)
        mask = np.pad(mask, ((top, bottom), (left, right)))
    return replace(detection.shifted(low), stalks=mask)


def _blank_outside(pixels: np.ndarray, field: np.ndarray) -> None:
    """Extend the field's colour over its printed border and all that lies beyond."""
    middle = field.mean(axis=0)
    outside = np.ones(pixels.shape[:2], np.uint8)
    cv2.fillConvexPoly(outside, np.rint(middle + 0.99 * (field - middle)).astype(np.int32), 0)
    ground = pixels[::16, ::16][outside[::16, ::16] == 0]
    if len(ground):
        fill = np.tile(np.median(ground, axis=0).astype(np.uint8), (1, pixels.shape[1], 1))
        cv2.copyTo(cv2.repeat(fill, len(pixels), 1), outside, pixels)


def _paint_over(pixels: np.ndarray, polygon: np.ndarray) -> None:
    """Cover a convex polygon, and the line of its edge, with the colour of the ground round it."""
    corners, rim_px = np.rint(polygon).astype(np.int32), max(pixels.shape) // 200 + 2
    stride = 2 * rim_px
    ring = np.zeros(pixels[::stride, ::stride].shape[:2], np.uint8)
    cv2.polylines(ring, [corners // stride], True, 1, 7)
    cv2.fillConvexPoly(ring, corners // stride, 0)
    if ring.any():
        colour = np.median(pixels[::stride, ::stride][ring > 0], axis=0).tolist()
        cv2.fillConvexPoly(pixels, corners, colour)
        cv2.polylines(pixels, [corners], True, colour, rim_px)
