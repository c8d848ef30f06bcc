"""Fit an ellipse to the rim of a disc or coin."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.core.outlines import Ellipses, unit_circle
from seedscope.measure.sampling import sample

_RAYS = 128
_STEPS = 20
"""Samples on each side of the ellipse."""
_STRESS_HUE = 3 * np.eye(3) - 2 / 3
"""Bevels and shadows change only the brightness, so a change of hue counts three times."""
_CIRCLE = unit_circle(_RAYS)
_ANGLE = np.arange(_RAYS) * (2 * np.pi / _RAYS)
# To first order, a shifted or stretched ellipse differs from another by these five waves.
_WAVES = np.stack([np.ones(_RAYS), *_CIRCLE.T, np.cos(2 * _ANGLE), np.sin(2 * _ANGLE)], axis=1)
# Sets of five rays, spread over the whole rim or over a little more than half of it.
_TRIALS = np.array(
    [(start + gap * np.arange(5)) % _RAYS for gap in (25, 21, 16) for start in range(0, _RAYS, 3)]
)
_TRIAL_FITS = _WAVES @ np.linalg.inv(_WAVES[_TRIALS])


@dataclass(frozen=True, eq=False)
class Rim:
    centre: np.ndarray
    shape: np.ndarray
    """(2, 2), which maps the unit circle onto the ellipse."""
    support: float = 0.0
    """Share of the ellipse along which the photo has an edge within a tight tolerance."""

    @property
    def points(self) -> np.ndarray:
        return self.centre + _CIRCLE @ self.shape

    @property
    def radius(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.shape))))

    @property
    def circularity(self) -> float:
        """The short axis over the long one."""
        short, long = np.linalg.eigvalsh(self.shape)
        return float(short / long)


def fit_rim(pixels: np.ndarray, centre: np.ndarray, shape: np.ndarray) -> Rim:
    """The outermost sharp ellipse within a fifth of the radius of a rough one."""
    rim = Rim(centre, shape)
    rim = _fit(pixels, rim, step_px=max(0.22 * rim.radius / _STEPS, 0.4), leeway=3.0)
    rim = _outermost_ring(pixels, rim)
    for step in (0.004, 0.002):
        rim = _fit(pixels, rim, step_px=max(step * rim.radius, 0.4), leeway=0.2)
    return rim


def _edges(pixels: np.ndarray, rim: Rim, step_px: float) -> np.ndarray:
    """(rays, 2 * steps + 1) change of colour, at equal steps from inside the ellipse to outside."""
    radii = 1 + np.arange(-_STEPS, _STEPS + 1) * (step_px / rim.radius)
    # Several rays to each one kept, so that a black disc stands out from the weave of dark cloth.
    spokes = unit_circle(3 * _RAYS) @ rim.shape
    x, y = (rim.centre[axis] + np.roll(spokes[:, axis], 1)[:, None] * radii for axis in (0, 1))
    colours = cv2.resize(
        sample(pixels, x, y).astype(np.float32), (len(radii), _RAYS), interpolation=cv2.INTER_AREA
    )
    change = cv2.sepFilter2D(
        colours, -1, np.array([-1.0, -2, 0, 2, 1]), np.ones(1), borderType=cv2.BORDER_REPLICATE
    )
    return np.sqrt(np.square(cv2.transform(change, _STRESS_HUE)) @ np.ones(3, np.float32))


def _fit(pixels: np.ndarray, rim: Rim, step_px: float, leeway: float) -> Rim:
    """The ellipse that most rays agree on. `leeway` is how far to look, as a share of a ray."""
    edges = _edges(pixels, rim, step_px)
    along = np.arange(-_STEPS, _STEPS + 1)
    best = (edges / (1 + (along / (leeway * _STEPS)) ** 2))[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = (edges[np.arange(_RAYS), best + k] for k in (-1, 0, 1))
    between = (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6)
    offset_px = (along[best] + between.clip(-0.5, 0.5)) * step_px
    clear = peak > np.maximum(2 * np.median(edges, axis=1), 4)

    tolerance_px = max(0.35 + 0.004 * rim.radius, step_px)
    fits = (_TRIAL_FITS @ offset_px[_TRIALS][..., None])[..., 0]
    agree = clear & (np.abs(fits - offset_px) < tolerance_px)
    agreeing = agree[agree.sum(axis=1).argmax()]
    for _ in range(2):
        if agreeing.sum() < _RAYS // 4:
            return replace(rim, support=0.0)
        fit = _WAVES @ np.linalg.lstsq(_WAVES[agreeing], offset_px[agreeing])[0]
        agreeing = clear & (np.abs(fit - offset_px) < tolerance_px)
    points = rim.centre + (rim.points - rim.centre) * (1 + fit / rim.radius)[:, None]
    ellipse = Ellipses.of(points[None])
    # The polygon lies just inside the curve that it stands for.
    polygon_share = np.sqrt(np.sinc(2 / _RAYS))
    return Rim(ellipse.centre[0], ellipse.shape[0] / polygon_share, float(agreeing.mean()))


def _outermost_ring(pixels: np.ndarray, rim: Rim) -> Rim:
    """A coin's raised border can be a stronger edge than its true rim, which lies outside it."""
    step_px = max(0.17 * rim.radius / _STEPS, 0.4)
    # A shadow falls to one side, so it leaves no ring in the median.
    ring = np.median(_edges(pixels, rim, step_px), axis=0)
    floor = ring[_STEPS:].min()
    peaks = (ring[1:-1] >= ring[:-2]) & (ring[1:-1] > ring[2:])
    strong = np.flatnonzero(peaks & (ring[1:-1] - floor > 0.33 * (ring.max() - floor)))
    if not len(strong):
        return rim
    return replace(rim, shape=rim.shape * (1 + (strong[-1] + 1 - _STEPS) * step_px / rim.radius))
