"""Snap predicted outlines to the edges in the full-size photo.

A short ray crosses the outline at each of its points. Along it, the edge is where the colour
changes fastest from the seed's to the ground's. Rays with a clear edge pull the outline and
the others follow them, so a stretch under a neighbour or an awn keeps its predicted course.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from seedscope.core.outlines import POINTS, Outlines
from seedscope.measure import closed_curves
from seedscope.measure.sampling import sample

_BATCH = 192  # Seeds whose rays fit in the processor's cache.
_REACH = 0.2  # How far from the predicted outline to look, in seed widths.
_TIP_REACH = 0.12  # Further at the tips, as a share of what the length exceeds the width by.
_MIN_REACH_PX = 3.0
_COARSE_PASSES = 2
_FAR = 0.5  # An outline gets the second coarse pass if it moved by this share of the reach,
_CLEAR = 0.4  # and its edges have this mean trust.
_FINE_STEP = 0.022  # Between the samples of a fine ray, in seed widths.
_MIN_STEP_PX = 0.45
_MIN_SMOOTHING_PX = 0.9
_INERTIA = 0.12  # The weight of the predicted outline, where a clear edge has 1.
_SMOOTHING_BY_FLATNESS = ((0.42, 0.62), (0, 8))  # In points, by a ray's end slopes over its middle.
_SMOOTHING_BY_TRUST = ((0.45, 0.62), (3.5, 0))  # In points, from the mean trust.
_FAINT_SLOPE = 3.6  # In levels a step. Below this, a seed's edges are no more than noise.
_SLOPE_FILTER_VARIANCE = 0.8  # The blur that taking slopes adds, in squared steps.
_STEP_BITS = 31  # The low bits of a float32 merit, which are overwritten by its step's index.


@dataclass(frozen=True)
class _Pass:
    steps: int
    """Samples on each side of the outline."""
    hue_gain: float
    """How much more a change of hue counts than one of brightness, which a shadow makes too."""
    rounds: tuple[tuple[float, float], ...]
    """For each round, the leeway in steps and the smoothing in points. Both shrink, so that the
    outline first moves as a whole and cannot be caught by a stripe or a neighbour on the way."""


_COARSE = _Pass(steps=8, hue_gain=3.5, rounds=((4.8, 6.0), (3.0, 2.0), (2.2, 0.9)))
_FINE = _Pass(steps=4, hue_gain=2.0, rounds=((2.8, 2.0), (2.8, 0.8)))


def snap(pixels: np.ndarray, outlines: Outlines) -> Outlines:
    """The same objects in the same order, with their outlines on the photo's edges."""
    points = np.array(outlines.points, np.float32, order="C").view(np.complex64)[..., 0]
    width = np.maximum(outlines.ellipses.width[:, None], 1).astype(np.float32)
    shape = outlines.ellipses.shape.astype(np.float32)
    moving, predicted = np.arange(len(points)), points.copy()
    for _ in range(_COARSE_PASSES):
        far = np.zeros(len(points), bool)
        for rows in _batches(moving):
            points[rows], far[rows] = _coarse_pass(pixels, points[rows], shape[rows], width[rows])
        moving = np.flatnonzero(far)
    for rows in _batches(np.arange(len(points))):
        points[rows] = _fine_pass(pixels, points[rows], predicted[rows], width[rows])
    return replace(outlines, points=points[..., None].view(np.float32))


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]


def _coarse_pass(
    pixels: np.ndarray, points: np.ndarray, shape: np.ndarray, width: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points near the edge, and a mask of the seeds whose edge may lie further still."""
    # True normals would cross each other just inside a slender seed's tip. These do not.
    normal = closed_curves.normals(points)
    columns = shape[:, 0] + 1j * shape[:, 1]
    direction = closed_curves.unit(columns[:, :1] * normal.real + columns[:, 1:] * normal.imag)
    excess = 2 * np.abs(points - points.mean(axis=1, keepdims=True)) - width
    reach = np.maximum(_REACH * width + _TIP_REACH * excess, _MIN_REACH_PX)
    step = direction * (reach / _COARSE.steps)
    # Every second ray is enough to come near.
    slopes = _slopes(pixels, points[:, ::2], step[:, ::2], _COARSE)
    shift, trust, _ = _shifts_to_edge(pixels, points[:, ::2], slopes, width, _COARSE)
    far = np.abs(shift).max(axis=1) > _FAR * _COARSE.steps
    return points + shift @ closed_curves.doubling() * step, far & (trust.mean(axis=1) > _CLEAR)


def _fine_pass(
    pixels: np.ndarray, points: np.ndarray, predicted: np.ndarray, width: np.ndarray
) -> np.ndarray:
    """Place an outline that is nearly right to a fraction of a pixel."""
    normal = closed_curves.normals(points)
    step_px = np.maximum(_FINE_STEP * width, _MIN_STEP_PX)
    slopes = _slopes(pixels, points, normal * step_px, _FINE)
    shift, trust, sharpness = _shifts_to_edge(pixels, points, slopes, width, _FINE)
    points = points + shift * step_px * normal

    # Rays find a blurred or patchy edge here and there, which would scallop the outline. Such an
    # outline keeps its predicted shape, and takes only the broad part of the move.
    profile = slopes.mean(axis=2)
    flatness = (profile[0] + profile[-1]) / (2 * profile[_FINE.steps])
    blurred = np.interp(flatness, *_SMOOTHING_BY_FLATNESS) * (step_px[:, 0] > _MIN_STEP_PX)
    smoothing = np.maximum(blurred, np.interp(trust.mean(axis=1), *_SMOOTHING_BY_TRUST))
    rows = np.flatnonzero(smoothing)
    move, variance = points[rows] - predicted[rows], smoothing[rows, None] ** 2
    x, y = (
        closed_curves.weighted_mean(part, trust[rows] + 0.3, variance, 0)
        for part in (move.real, move.imag)
    )
    points[rows] = predicted[rows] + x + 1j * y

    # Blur draws a curved edge towards its centre by variance x curvature / 2. On a slender
    # seed's tips that is the largest error left.
    mean_sharpness = (trust * sharpness).sum(axis=1) / (trust.sum(axis=1) + 1e-6)
    variance = 1 / np.maximum(mean_sharpness[:, None], 0.08) - _SLOPE_FILTER_VARIANCE
    variance = np.maximum(variance, 0) * step_px**2
    limit = 0.5 * np.sqrt(variance)
    lost = np.minimum(np.maximum(variance * closed_curves.curvature(points) / 2, -limit), limit)
    return points + normal * (lost * np.minimum(2 * trust @ closed_curves.blurring(POINTS, 1.0), 1))


def _shifts_to_edge(
    pixels: np.ndarray, points: np.ndarray, slopes: np.ndarray, width: np.ndarray, plan: _Pass
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point: how many steps to move, the trust in its edge, and that edge's sharpness."""
    rows, columns = pixels.shape[:2]
    in_frame = np.abs(points.real - columns / 2) < columns / 2 - 1
    in_frame &= np.abs(points.imag - rows / 2) < rows / 2 - 1
    shift = np.zeros(points.shape, np.float32)
    for leeway, smoothing in plan.rounds:
        steps, merit = _best_steps(slopes, shift, leeway)
        place, sharpness = _peaks(slopes, steps)
        typical = np.sort(merit, axis=1)[:, 3 * points.shape[1] // 4, None]
        trust = np.square(np.minimum(merit / typical, 1))
        trust *= in_frame / (1 + (_FAINT_SLOPE / typical) ** 4)
        # The points of a small seed are under a pixel apart, and would follow its noise.
        variance = smoothing**2 + (_MIN_SMOOTHING_PX * POINTS / np.pi / width) ** 2
        shift += closed_curves.weighted_mean(place - shift, trust, variance, _INERTIA)
    return shift, trust, sharpness


def _slopes(pixels: np.ndarray, points: np.ndarray, step: np.ndarray, plan: _Pass) -> np.ndarray:
    """(2 steps + 1, seeds, rays) how fast the colour turns from the seed's to the ground's.

    The near side of a neighbour turns the other way, so it does not count.
    """
    rays, contrasts, falls = _along_rays(plan.steps)
    x, y = (rays @ np.reshape([part(points), part(step)], (2, -1)) for part in (np.real, np.imag))
    planes = np.array(cv2.split(sample(pixels, x, y)), np.float32)
    contrast = (contrasts @ planes).reshape(3, *points.shape)
    contrast = contrast @ (1 / points.shape[1] + 0.5 * closed_curves.blurring(points.shape[1], 1.5))
    grey = contrast.sum(axis=0) / 3
    axis = grey + plan.hue_gain**2 * (contrast - grey)
    axis /= np.sqrt(np.abs((axis * contrast).sum(axis=0))) + 1e-3
    fall = falls @ np.einsum("ckr,cr->kr", planes, axis.reshape(3, -1))
    return np.maximum(fall, 0.01, out=fall).reshape(-1, *points.shape)


@cache
def _along_rays(steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Matrices for a ray's samples: their places, inside minus outside, and their slopes."""
    along = np.arange(-steps - 2, steps + 3)
    contrasts = np.zeros(len(along))
    contrasts[1:4], contrasts[-4:-1] = 1, -1
    weights = enumerate((0.1, 0.3, 0, -0.3, -0.1))
    falls = np.sum([w * np.eye(2 * steps + 1, len(along), k) for k, w in weights], axis=0)
    places = np.column_stack([np.ones(len(along)), along])
    return places.astype(np.float32), contrasts.astype(np.float32), falls.astype(np.float32)


def _best_steps(
    slopes: np.ndarray, shift: np.ndarray, leeway: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's step with the most slope for its distance from `shift`, and that merit."""
    numbers = np.arange(len(slopes), dtype=np.int32)[:, None, None]
    merit = (numbers - len(slopes) // 2).astype(np.float32) / leeway - shift / leeway
    merit *= merit
    merit += 1
    # Positive floats sort as their bits do, and a maximum is five times as fast as an argmax.
    bits = np.divide(slopes, merit, out=merit).view(np.int32)
    bits &= ~_STEP_BITS
    bits |= numbers
    best = bits.max(axis=0)
    return np.minimum(np.maximum(best & _STEP_BITS, 1), len(slopes) - 2), best.view(np.float32)


def _peaks(slopes: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place and 1 / variance of a Gaussian through the slopes round each ray's step."""
    index = steps * steps.size + np.arange(steps.size).reshape(steps.shape)
    before, peak, after = (np.log(slopes.take(index + k * steps.size)) for k in (-1, 0, 1))
    sharpness = 2 * peak - before - after
    between = ((after - before) / (2 * np.maximum(sharpness, 0.02))).clip(-1, 1)
    place = (steps - len(slopes) // 2).astype(np.float32) + between
    return place, sharpness.clip(0, 1 / _SLOPE_FILTER_VARIANCE)
