"""Snap predicted outlines to the edges in the full-size photo.

A short ray crosses the outline at each of its points. Along it, the edge is where the colour
changes fastest from the seed's to the ground's. Rays with a clear edge pull the outline and
the others follow them, so a stretch under a neighbour or an awn keeps its predicted course.

Points are complex numbers here, in (seeds, POINTS) arrays: a quarter turn is then a product.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from seedscope.measure.sampling import sample
from seedscope.outlines import POINTS, Outlines

_BATCH = 128
"""Seeds whose rays fit in the processor's cache."""

_REACH = 0.2
"""How far from the predicted outline to look, in seed widths."""
_TIP_REACH = 0.08
"""Further at the tips, as a share of what the length exceeds the width by."""
_MIN_REACH_PX = 3.0
_APPROACHES = 3
_FAR = 0.5
_CLEAR = 0.4
"""An outline is moved again if it moved by _FAR of the reach, with this mean trust in its edges."""
_FINE_STEP = 0.015
_MIN_STEP_PX = 0.6
_MIN_SMOOTHING_PX = 1.2
_INERTIA = 0.15
"""The pull of the outline's own course, beside a pull of 1 from a clear edge."""
_FAINT_SLOPE = 3.0
"""Levels a step, below which a seed's edges are no more than noise."""

_SLOPE_FILTER_VARIANCE = 0.8


@dataclass(frozen=True)
class _Pass:
    steps: int
    """Samples on each side of the outline."""
    hue_gain: float
    """How much more a change of hue counts than one of brightness, which a shadow makes too."""
    rounds: tuple[tuple[float, float], ...]
    """For each round, the leeway in steps and the smoothing in points. Both shrink, so that the
    outline first moves as a whole and cannot be caught by a stripe or a neighbour on the way."""


_COARSE = _Pass(steps=8, hue_gain=3.5, rounds=((4.8, 6.0), (2.4, 2.5), (1.6, 1.2)))
_FINE = _Pass(steps=4, hue_gain=2.0, rounds=((2.8, 2.0), (2.8, 0.8)))


def snap(pixels: np.ndarray, outlines: Outlines) -> Outlines:
    """The same objects in the same order, with their outlines on the photo's edges."""
    points = np.array(outlines.points, np.float32, order="C").view(np.complex64)[..., 0]
    ellipses = outlines.ellipses
    for start in range(0, len(points), _BATCH):
        rows = slice(start, start + _BATCH)
        width = np.maximum(ellipses.width[rows, None], 1).astype(np.float32)
        near, shape = points[rows], ellipses.shape[rows].astype(np.float32)
        moving = np.arange(len(near))
        for _ in range(_APPROACHES):
            near[moving], far = _approach(pixels, near[moving], shape[moving], width[moving])
            moving = moving[far]
            if not len(moving):
                break
        points[rows] = _settle(pixels, near, width)
    return replace(outlines, points=points[..., None].view(np.float32))


def _approach(
    pixels: np.ndarray, points: np.ndarray, shape: np.ndarray, width: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points near the edge, and a mask of the seeds whose edge may lie further still."""
    # True normals would cross each other just inside a slender seed's tip. These do not.
    normal = _normals(points)
    columns = shape[:, 0] + 1j * shape[:, 1]
    direction = _unit(columns[:, :1] * normal.real + columns[:, 1:] * normal.imag)
    excess = 2 * np.abs(points - points.mean(axis=1, keepdims=True)) - width
    step = direction * np.maximum(_REACH * width + _TIP_REACH * excess, _MIN_REACH_PX)
    step /= _COARSE.steps
    shift, trust, _ = _pull(pixels, points, step, width, _COARSE)
    far = np.abs(shift).max(axis=1) > _FAR * _COARSE.steps
    return points + shift * step, far & (trust.mean(axis=1) > _CLEAR)


def _settle(pixels: np.ndarray, points: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Place an outline that is nearly right to a fraction of a pixel."""
    normal = _normals(points)
    step_px = np.maximum(_FINE_STEP * width, _MIN_STEP_PX)
    shift, trust, sharpness = _pull(pixels, points, normal * step_px, width, _FINE)
    points = points + shift * step_px * normal

    # Blur draws a curved edge towards its centre by variance x curvature / 2. On a slender
    # seed's tips that is the largest error left.
    mean_sharpness = (trust * sharpness).sum(axis=1) / (trust.sum(axis=1) + 1e-6)
    variance = 1 / np.maximum(mean_sharpness[:, None], 0.08) - _SLOPE_FILTER_VARIANCE
    variance = np.maximum(variance, 0) * step_px**2
    limit = 0.5 * np.sqrt(variance)
    lost = np.clip(variance * _curvature(points) / 2, -limit, limit)
    return points + normal * lost * np.minimum(2 * _blur(trust, 1.0), 1)


def _pull(
    pixels: np.ndarray, points: np.ndarray, step: np.ndarray, width: np.ndarray, plan: _Pass
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point: how many steps to move, the trust in its edge, and that edge's sharpness."""
    slopes = _slopes(pixels, points, step, plan)
    along = np.arange(-plan.steps, plan.steps + 1, dtype=np.float32)[:, None, None]
    rows, columns = pixels.shape[:2]
    in_frame = np.abs(points.real - columns / 2) < columns / 2 - 1
    in_frame &= np.abs(points.imag - rows / 2) < rows / 2 - 1
    shift = np.zeros(points.shape, np.float32)
    for leeway, smoothing in plan.rounds:
        merit = slopes / (1 + np.square((along - shift) * (1 / leeway)))
        place, sharpness = _peaks(slopes, merit)
        best = merit.max(axis=0)
        typical = np.sort(best, axis=1)[:, 3 * POINTS // 4, None]
        trust = np.minimum(best / typical, 1) ** 2 / (1 + (_FAINT_SLOPE / typical) ** 4) * in_frame
        shift += _spread(place - shift, trust, smoothing, width)
    return shift, trust, sharpness


def _slopes(pixels: np.ndarray, points: np.ndarray, step: np.ndarray, plan: _Pass) -> np.ndarray:
    """(2 steps + 1, seeds, POINTS) how fast the colour turns from the seed's to the ground's.

    The near side of a neighbour turns the other way, so it does not count.
    """
    along = np.arange(-plan.steps - 2, plan.steps + 3, dtype=np.float32)[:, None, None]
    colours = sample(pixels, points.real + along * step.real, points.imag + along * step.imag)
    planes = np.moveaxis(colours, -1, 0).astype(np.float32, order="C")
    contrast = planes[:, 1:4].sum(axis=1) - planes[:, -4:-1].sum(axis=1)
    contrast = contrast.mean(axis=2, keepdims=True) + 0.5 * _blur(contrast, 1.5)
    grey = contrast.mean(axis=0)
    axis = grey + plan.hue_gain**2 * (contrast - grey)
    axis /= np.sqrt(np.abs((axis * contrast).sum(axis=0))) + 1e-3
    profile = np.einsum("cknr,cnr->knr", planes, axis)
    fall = 0.3 * (profile[1:-3] - profile[3:-1]) + 0.1 * (profile[:-4] - profile[4:])
    return np.maximum(fall, 0.01)


def _peaks(slopes: np.ndarray, merit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place and 1 / variance of a Gaussian through the slopes at each ray's best step."""
    count, rays = len(slopes), slopes[0].size
    best = cv2.reduceArgMax(merit.reshape(count, rays)[1:-1], 0).reshape(slopes.shape[1:]) + 1
    index = best * rays + np.arange(rays).reshape(best.shape)
    before, peak, after = (np.log(slopes.take(index + k * rays)) for k in (-1, 0, 1))
    sharpness = 2 * peak - before - after
    between = np.clip((after - before) / (2 * np.maximum(sharpness, 0.02)), -1, 1)
    place = (best - count // 2).astype(np.float32) + between
    return place, np.clip(sharpness, 0, 1 / _SLOPE_FILTER_VARIANCE)


def _spread(
    wanted: np.ndarray, trust: np.ndarray, smoothing: float, width: np.ndarray
) -> np.ndarray:
    """A trust-weighted mean along each outline, which fades to 0 where nothing is trusted."""
    # The points of a small seed are under a pixel apart, and would follow its noise.
    variance = smoothing**2 + (_MIN_SMOOTHING_PX * POINTS / (np.pi * width)) ** 2
    waves, frequency = _waves()
    gain = np.exp(np.maximum(-0.5 * variance * frequency**2, -20))
    pull, support = (np.stack([trust * wanted, trust]) @ waves * gain) @ waves.T
    return pull / (support + _INERTIA)


def _normals(points: np.ndarray) -> np.ndarray:
    return _unit(_blur(np.roll(points, -1, axis=1) - np.roll(points, 1, axis=1), 1.0)) * -1j


def _curvature(points: np.ndarray) -> np.ndarray:
    ahead = _blur(np.roll(points, -1, axis=1) - points, 1.0)
    behind = np.roll(ahead, 1, axis=1)
    return 2 * np.angle(ahead * behind.conj()) / (np.abs(ahead) + np.abs(behind) + 1e-6)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.abs(vectors) + 1e-9)


def _blur(values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur round each outline, with sigma in points."""
    waves, frequency = _waves()
    return values @ (waves * np.exp(-0.5 * (sigma * frequency) ** 2) @ waves.T)


@cache
def _waves() -> tuple[np.ndarray, np.ndarray]:
    """The Hartley basis and its frequencies. At this size a matrix product beats the FFT."""
    frequency = 2 * np.pi * np.fft.fftfreq(POINTS)
    phase = np.arange(POINTS)[:, None] * frequency
    waves = (np.cos(phase) + np.sin(phase)) / np.sqrt(POINTS)
    return waves.astype(np.float32), frequency.astype(np.float32)
