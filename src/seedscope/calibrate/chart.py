"""Find a 24-patch colour chart, and the correction that gives its patches their true colours."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.calibrate.scale import Box, project
from seedscope.core.outlines import resample
from seedscope.core.srgb import ColourCorrection, to_linear
from seedscope.measure.colour import to_lab
from seedscope.measure.sampling import sample, shrink

_GLANCE_PX = 240
_HUE_SECTORS = 12
_MIN_HUES = 7
"""A chart fills 11 of the sectors in daylight, and 8 under a lamp."""
_MIN_SATURATION = 80
_MIN_VALUE = 45
_SEARCH_PX = 500
_GROUND_STEP = 4
"""Levels from one pixel of the reduced photo to the next. More is the edge of another surface."""
_PATCH_LEVELS = 15
_BLOWN = 253
_MIN_USABLE = 16
_EXPONENTS = np.linspace(0.5, 1.3, 17)
_PATCHES = np.mgrid[0.5:4, 0.5:6][::-1].reshape(2, -1).T
"""The middle of each patch, counted in patches from the chart's corner."""
_BODY = Box(-0.75, -0.6, 7.5, 5.2)
"""The patches with the frame round them, which often bears a name and a rule."""


@dataclass(frozen=True, eq=False)
class Chart:
    outline: np.ndarray
    """(4, 2) pixels."""
    correction: ColourCorrection | None
    """None if too many patches are overexposed."""
    misfit: float
    """The median CIELAB distance of the corrected patches from their true colours."""

    def correction_at(self, pixels: np.ndarray, points: np.ndarray) -> ColourCorrection | None:
        """The correction for seeds at (N, 2) points, where the light may be stronger or weaker.

        Charts tend to lie in a dim corner. The ground shows by how much, if it runs unbroken
        from the chart to the seeds.
        """
        if self.correction is None or not len(points):
            return self.correction
        stride = max(pixels.shape) // _GLANCE_PX + 1
        small = cv2.medianBlur(np.ascontiguousarray(pixels[::stride, ::stride]), 3)
        around = resample(self.outline)
        x, y = _cells(around / stride, small).T
        start = np.abs(small[y, x] - np.median(small[y, x], axis=0)).sum(axis=1).argmin()
        ground = np.zeros(np.add(small.shape[:2], 2), np.uint8)
        step, flags = (_GROUND_STEP,) * 3, 4 | cv2.FLOODFILL_MASK_ONLY
        cv2.floodFill(small, ground, (int(x[start]), int(y[start])), (0,), step, step, flags)
        weight = ground[1:-1, 1:-1].astype(np.float32)
        total, share = (
            cv2.blur(v, (21, 21)) for v in (to_linear(small).mean(axis=2) * weight, weight)
        )
        light = []
        for x, y in (_cells(where / stride, small).T for where in (around, points)):
            seen = share[y, x] > 0.2
            if seen.mean() < 0.5:
                return self.correction
            light.append(np.median(total[y, x][seen] / share[y, x][seen]))
        # A black ground reflects too little to measure the light by.
        gain = (light[0] / light[1]) ** self.correction.exponent if min(light) > 0.02 else 1.0
        return replace(self.correction, matrix=self.correction.matrix * gain)


def true_colours() -> np.ndarray:
    """(24, 3) sRGB of the patches in reading order, from dark skin to black."""
    return cv2.mcc.CCheckerDetector.create().getRefColors().reshape(24, 3)[:, ::-1].astype(float)


def locate_chart(pixels: np.ndarray) -> Chart | None:
    """The chart in (H, W, 3) RGB pixels, or None. Only a colourful photo is searched."""
    if (window := _many_hues(pixels)) is None:
        return None
    left, top, right, bottom = window
    part, factor = shrink(pixels[top:bottom, left:right], _SEARCH_PX)
    detector = cv2.mcc.CCheckerDetector.create()
    if not detector.process(cv2.cvtColor(part, cv2.COLOR_RGB2BGR)):
        return None
    found = detector.getBestColorChecker()
    middles = np.reshape(found.getColorCharts(), (24, 4, 2)).mean(axis=1) + 0.5
    to_px, _ = cv2.findHomography(_PATCHES, middles * factor + (left, top))
    spots = project(_PATCHES[:, None] + np.mgrid[-4:5, -4:5].reshape(2, -1).T / 20, to_px)
    colours = sample(pixels, spots[..., 0], spots[..., 1])
    seen = np.median(colours, axis=1)
    # OpenCV extends a few patches to a whole grid. On a chart, each is plain and unlike the next.
    plain = np.quantile(np.abs(colours - seen[:, None]).max(axis=2), 0.8, axis=1) < _PATCH_LEVELS
    distinct = np.abs(np.diff(seen.reshape(4, 6, 3), axis=1)).max(axis=2) > _PATCH_LEVELS
    if min(plain.mean(), distinct.mean()) < 0.75:
        return None
    return Chart(project(_BODY.corners, to_px), *_fit_correction(seen, true_colours()))


def _cells(points: np.ndarray, image: np.ndarray) -> np.ndarray:
    return points.astype(int).clip(0, np.subtract(image.shape[1::-1], 1))


def _many_hues(pixels: np.ndarray) -> list[int] | None:
    """Left, top, right and bottom round the place where many hues lie close together."""
    stride = max(pixels.shape) // _GLANCE_PX + 1
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels[::stride, ::stride], cv2.COLOR_RGB2HSV))
    sector = (hue.astype(int) * _HUE_SECTORS + 90) // 180 % _HUE_SECTORS
    vivid = (saturation > _MIN_SATURATION) & (value > _MIN_VALUE)
    # Noise and colour fringes are single pixels, and a patch is more.
    masks = [
        cv2.erode((vivid & (sector == k)).view(np.uint8), np.ones((2, 2)))
        for k in range(_HUE_SECTORS)
    ]
    if sum(mask.any() for mask in masks) < _MIN_HUES:
        return None
    for reach in (15, 30, 60):
        near = sum(cv2.dilate(mask, np.ones((2 * reach + 1,) * 2, np.uint8)) for mask in masks)
        if (together := np.argwhere(near >= _MIN_HUES)[:, ::-1]).size:
            corners = [together.min(axis=0) - 2 * reach, together.max(axis=0) + 2 * reach]
            return (np.maximum(corners, 0).ravel() * stride).tolist()
    return None


def _fit_correction(seen: np.ndarray, true: np.ndarray) -> tuple[ColourCorrection | None, float]:
    usable = seen.max(axis=1) < _BLOWN
    if usable.sum() < _MIN_USABLE:
        return None, np.inf
    seen, true = seen[usable], true[usable]
    # The eye's steps are finer in the dark, by about this power of the light.
    weight = (to_linear(true).mean(axis=1, keepdims=True) + 0.05) ** (-2 / 3)
    fits = []
    for exponent in _EXPONENTS.tolist():
        matrix = np.linalg.lstsq(to_linear(seen) ** exponent * weight, to_linear(true) * weight)[0]
        correction = ColourCorrection(matrix, exponent)
        fits.append((correction, np.linalg.norm(to_lab(correction(seen)) - to_lab(true), axis=1)))
    correction, misses = min(fits, key=lambda fit: fit[1].mean())
    return correction, float(np.median(misses))
