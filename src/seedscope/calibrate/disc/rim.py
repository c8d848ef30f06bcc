"""Fit an ellipse to the rim of a coin, a cap or a sticker."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from seedscope.calibrate.edges import colour_change, strongest_edges
from seedscope.core.outlines import Ellipses, unit_circle
from seedscope.measure.sampling import sample

_RAYS = 128
_STEPS = 20
"""Samples on each side of the ellipse."""
_MIN_STEP_PX = 0.4
_FINE_STEP = 0.002
"""As a share of the radius."""
_GOOD_SUPPORT = 0.7
_SKIRT_REACH = 0.25
"""As a share of the radius."""
_MIN_SKIRT_HUE = 0.12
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
    waviness: float = 1.0
    """The median distance of the smoothed edge from the ellipse, as a share of the radius."""
    contrast: float = 0.0
    """The median change of colour across the edge."""

    @property
    def points(self) -> np.ndarray:
        return self.centre + _CIRCLE @ self.shape

    @cached_property
    def radius(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.shape))))

    @property
    def circularity(self) -> float:
        """The short axis over the long one."""
        short, long = np.linalg.eigvalsh(self.shape)
        return float(short / long)

    def radii_to(self, points: np.ndarray) -> np.ndarray:
        """(N,) how far (N, 2) points lie from the centre. It is 1 on the rim."""
        return np.hypot(*np.linalg.solve(self.shape, (points - self.centre).T))


def fit_rim(pixels: np.ndarray, centre: np.ndarray, shape: np.ndarray) -> Rim:
    """The outermost sharp ellipse within a fifth of the radius of a rough one."""
    coarse = _fit(pixels, Rim(centre, shape), 0.22 / _STEPS, leeway=3.0)
    if not coarse.support:
        return coarse
    ring = _outermost_ring(pixels, coarse)
    sharp = _fit(pixels, ring, 2 * _FINE_STEP, leeway=0.2)
    sharper = _fit(pixels, sharp, _FINE_STEP, leeway=0.2)
    if sharper.support >= _GOOD_SUPPORT:
        return sharper
    # A cap's rounded shoulder, or a blurred rim, shows only in wider steps.
    soft = _fit(pixels, ring, 4 * _FINE_STEP, leeway=0.2)
    return sharp if sharp.support >= min(soft.support, _GOOD_SUPPORT) else soft


def with_skirt(pixels: np.ndarray, rim: Rim) -> Rim:
    """The rim of a coloured cap, widened from its bright top to where its colour ends.

    A cap off the camera's axis shows its side towards the photo's middle. Its outline is then
    longer in that direction, so its diameter is the least width.
    """
    step = _SKIRT_REACH / _STEPS
    colours = _colours(pixels, rim, step * rim.radius)
    # Shade leaves the shares of red, green and blue alone.
    shares = colours / (colours.sum(axis=2, keepdims=True) + 20)
    shares -= shares.mean(axis=2, keepdims=True)
    own, ground = np.median(shares[:, [_STEPS - 3, -1]], axis=0)
    if np.linalg.norm(own - ground) < _MIN_SKIRT_HUE:
        return rim
    coloured = (shares[:, _STEPS:] - ground) @ (own - ground) > 0.5 * np.square(own - ground).sum()
    reach = (np.logical_and.accumulate(coloured, axis=1).sum(axis=1) - 0.5) * step
    # Blur spreads a bright colour over a dark ground too, but only by a few pixels.
    if np.quantile(reach, 0.85) < 0.04 + 3 / rim.radius:
        return rim
    growth = np.quantile(reach + np.roll(reach, _RAYS // 2), 0.3) / 2
    return replace(rim, shape=rim.shape * (1 + max(growth, 0)))


def _colours(pixels: np.ndarray, rim: Rim, step_px: float) -> np.ndarray:
    """(rays, 2 * steps + 1, 3) at equal steps from inside the ellipse to outside."""
    radii = 1 + np.arange(-_STEPS, _STEPS + 1) * (step_px / rim.radius)
    # Several rays to each one kept, so that a black disc stands out from the weave of dark cloth.
    spokes = unit_circle(3 * _RAYS) @ rim.shape
    x, y = (rim.centre[axis] + np.roll(spokes[:, axis], 1)[:, None] * radii for axis in (0, 1))
    colours = sample(pixels, x, y).astype(np.float32)
    return cv2.resize(colours, (len(radii), _RAYS), interpolation=cv2.INTER_AREA)


def _fit(pixels: np.ndarray, rim: Rim, step: float, leeway: float) -> Rim:
    """The ellipse that most rays agree on. `leeway` is how far to look, as a share of a ray."""
    step_px = max(step * rim.radius, _MIN_STEP_PX)
    edges = colour_change(_colours(pixels, rim, step_px))
    offset, clear = strongest_edges(edges, leeway)
    offset_px = offset * step_px

    tolerance_px = max(0.35 + 0.004 * rim.radius, step_px, min(1.5 * step, 0.011) * rim.radius)
    fits = (_TRIAL_FITS @ offset_px[_TRIALS][..., None])[..., 0]
    agree = clear & (np.abs(fits - offset_px) < tolerance_px)
    agreeing = agree[agree.sum(axis=1).argmax()]
    for _ in range(2):
        if agreeing.sum() < _RAYS // 4:
            return Rim(rim.centre, rim.shape)
        fit = _WAVES @ np.linalg.lstsq(_WAVES[agreeing], offset_px[agreeing])[0]
        agreeing = clear & (np.abs(fit - offset_px) < tolerance_px)
    points = rim.centre + (rim.points - rim.centre) * (1 + fit / rim.radius)[:, None]
    ellipse = Ellipses.of(points[None])
    # The polygon lies just inside the curve that it stands for.
    polygon_share = np.sqrt(np.sinc(2 / _RAYS))
    miss = (offset_px - fit).clip(-3 * tolerance_px, 3 * tolerance_px) / rim.radius
    return Rim(
        ellipse.centre[0],
        ellipse.shape[0] / polygon_share,
        float(agreeing.mean()),
        float(np.median(np.abs(gaussian_filter1d(miss, 2.5, mode="wrap")))),
        float(np.median(edges[np.arange(_RAYS), np.rint(offset).astype(int) + _STEPS])),
    )


def _outermost_ring(pixels: np.ndarray, rim: Rim) -> Rim:
    """A coin's raised border can be a stronger edge than its true rim, which lies outside it."""
    step_px = max(0.17 * rim.radius / _STEPS, _MIN_STEP_PX)
    # A shadow falls to one side, so it leaves no ring in the median.
    ring = np.median(colour_change(_colours(pixels, rim, step_px)), axis=0)
    floor = ring[_STEPS:].min()
    peaks = (ring[1:-1] >= ring[:-2]) & (ring[1:-1] > ring[2:])
    strong = np.flatnonzero(peaks & (ring[1:-1] - floor > 0.33 * (ring.max() - floor)))
    growth = (strong[-1] + 1 - _STEPS) * step_px / rim.radius if len(strong) else 0.0
    return Rim(rim.centre, rim.shape * (1 + growth))
