"""Chalk, discolouring and husks in milled rice, on scales that do not depend on the lot.

Clear endosperm lets a dark ground show, but scatters light at the kernel's rim. So the rims tell
how much light there is, whatever the exposure, and chalk is what is whiter than they are.
Colours are logarithms, as in `Surface`.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines, boxes_round
from seedscope.core.result import Mark
from seedscope.jobs.grade.surface import BLACK, Surface
from seedscope.measure.quality import MIN_WIDTH_PX

_OVER_RIM = np.log(1.16)  # Clear cores of real rice have 0.7 to 0.95 of their rim's level.
_CLEAR_RIMS = 0.25  # The quantile of the rims nearby that counts, as chalk brightens its own.
_WHITE = np.log(215 + BLACK)  # Whiter than this is chalk, however bright the rims.
_UNREAD = 0.28  # The share of a kernel's area that lies outside the sampled points.
_DARK_GROUND = np.log(0.6)  # Against the rims. Through a paler one, clear rice is white too.
_DIMMEST, _BRIGHTEST = np.log(40 + BLACK), np.log(245 + BLACK)  # Of the rims.
_NEIGHBOURS = 15  # The kernels nearby, which lie in the same light.
_CHALKY_PERCENT = 50
_DRAWN_FROM_PERCENT = 5

_SOUND_TINT = np.array([0.05, 0.15])  # How red and yellow sound rice may be, under white light.
_STAIN = np.array([0.15, 0.2])  # So much redder or yellower than that is discoloured.
_NEUTRAL = np.array([0.15, 0.3])  # A ground with less tint is grey, and shows the light's colour.
_DARKER = 0.6  # Than the kernels nearby.
_SPOT = 0.7  # How much darker than the rest of its kernel.
_HUSK_YELLOW, _HUSK_LENGTH = 0.25, 1.13  # Against the lot's kernels.


@dataclass(frozen=True, eq=False)
class Defects:
    worst: np.ndarray
    """(N,) the cells of `defect`."""
    chalk_percent: np.ndarray
    chalk_level: np.ndarray
    """(N,) the whiteness from which each kernel is chalk."""
    no_chalk: str
    """Why chalk could not be judged, if so."""
    no_colour: str


def find_defects(
    outlines: Outlines, surface: Surface, length_ratio: np.ndarray, rice: np.ndarray, bed: bool
) -> Defects:
    """Of the rows in the mask `rice`, of which there is at least one.

    `length_ratio` is NaN for those that are partly hidden.
    """
    centres, count = outlines.ellipses.centre, min(_NEIGHBOURS, int(rice.sum()))
    near = np.flatnonzero(rice)[KDTree(centres[rice]).query(centres, range(1, count + 1))[1]]
    tint, ground = np.median(surface.tint[rice], axis=0), np.median(surface.ground[rice], axis=0)
    unhulled = is_unhulled(surface.tint[:, 1] - tint[1], length_ratio)

    rims = np.quantile(surface.rim[near], _CLEAR_RIMS, axis=1)
    width_px = np.median(outlines.ellipses.width[rice])
    no_chalk = _why_no_chalk(float(np.median(rims[rice])), ground, width_px, bed)
    chalk_level = np.minimum(rims + _OVER_RIM, _WHITE)
    inner = surface.whiter_than(chalk_level)
    # The rim is not read. Chalk reaches it last.
    chalk = 100 * ((1 - _UNREAD) * inner + _UNREAD * inner**3)
    chalk[~rice | unhulled | bool(no_chalk)] = np.nan

    sound, no_colour = _sound_tint(tint, ground, bed)
    stained = (surface.tint - sound > _STAIN).any(axis=1)
    stained |= surface.level < np.median(surface.level[near], axis=1) - _DARKER
    stained |= np.isfinite(length_ratio) & (
        surface.whiteness[:, 1] < surface.whiteness[:, 8] - _SPOT
    )
    cases = {
        "": ~rice,
        "unhulled": unhulled,
        "discoloured": stained & (not no_colour),
        "chalky": chalk >= _CHALKY_PERCENT,
    }
    worst = np.select(list(cases.values()), list(cases), "none").astype(object)
    return Defects(worst, chalk, chalk_level, no_chalk, no_colour)


def is_unhulled(yellower: np.ndarray, length_ratio: np.ndarray) -> np.ndarray:
    """Mask of the paddy in milled rice. A husk is yellow, and adds length."""
    return (yellower > _HUSK_YELLOW) & (length_ratio > _HUSK_LENGTH)


def _why_no_chalk(rim: float, ground: np.ndarray, width_px: float, bed: bool) -> str:
    reasons = {
        "in a bed, clear kernels look as white as chalk": bed,
        "the ground is not dark enough": ground.max() - rim > _DARK_GROUND,
        "the kernels are overexposed": rim > _BRIGHTEST,
        "the kernels are underexposed": rim < _DIMMEST,
        "the kernels are too small in the picture": width_px < MIN_WIDTH_PX,
    }
    return next((f"Chalk: {reason}" for reason, holds in reasons.items() if holds), "")


def _sound_tint(tint: np.ndarray, ground: np.ndarray, bed: bool) -> tuple[np.ndarray, str]:
    """That of sound rice in this light, from the lot's own and the ground's, or why not."""
    red, green, blue = ground
    cast = np.array([red - green, (red + green) / 2 - blue])
    if not bed and (abs(cast) < _NEUTRAL).all():
        return np.minimum(tint, _SOUND_TINT + cast.clip(0)), ""
    if (tint - _SOUND_TINT < _STAIN).all():
        return tint, ""
    return tint, "Discolouring: with no grey ground, yellow light cannot be told from yellow rice"


def chalk_marks(pixels: np.ndarray, outlines: Outlines, defects: Defects) -> list[Mark]:
    """A line round each patch of chalk."""
    marks = []
    rows = defects.chalk_percent >= _DRAWN_FROM_PERCENT
    boxes = boxes_round(outlines.points[rows]).clip(0).astype(int).tolist()
    levels = np.exp(defects.chalk_level[rows]) - BLACK
    for points, box, level in zip(outlines.points[rows], boxes, levels, strict=True):
        left, top, right, bottom = box
        if not (crop := pixels[top : bottom + 1, left : right + 1]).size:
            continue
        kernel = np.zeros(crop.shape[:2], np.uint8)
        cv2.fillPoly(kernel, [(points - (left, top)).astype(np.int32)], 1)
        chalk = kernel & (cv2.blur(crop, (3, 3)).min(axis=2) > level)
        for ring in cv2.findContours(chalk, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if 100 * cv2.contourArea(ring) > _DRAWN_FROM_PERCENT / 2 * kernel.sum():
                corners = cv2.approxPolyDP(ring, 0.5, True)[:, 0] + (left + 0.5, top + 0.5)
                marks.append(Mark(corners, closed=True, minor=True))
    return marks
