"""What the face of a round thing shows: whether it was made in a factory, and what lies on it."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.calibrate.disc.rim import Rim
from seedscope.calibrate.likeness import COLOUR_TOLERANCE, are_solid, shade_free_lab
from seedscope.core.outlines import Outlines, unit_circle
from seedscope.measure.colour import mean_colours, to_lab
from seedscope.measure.sampling import sample

_RINGS = 32
_SPOKES = 64
_INNER = slice(8, 28)
"""The rings that make up most of the face, short of a skirt or a raised border."""
_SEED_HUES_DEG = (5, 135)
"""In CIELAB: from red through brown and yellow to the green of a pea."""
_MAP_PX = 160
_SAME_COLOUR = 8
_PLAIN_FLOOR = 4
"""A third of a dish's floor is this near its median colour. Less of a coin's relief is."""
_FEW_SEEDS = 3


def manufactured(pixels: np.ndarray, rim: Rim) -> float:
    """From 0 to 1: how clearly the face is flat, dyed, printed or stamped, as no seed is.

    Each limit lies between what real coins, caps and stickers show, and what lentils, soybeans,
    sorghum and brassica seeds do.
    """
    radii = (np.arange(3 * _RINGS) + 0.5) / (3 * _RINGS)
    points = rim.centre + radii[:, None, None] * (unit_circle(3 * _SPOKES) @ rim.shape)
    colours = sample(pixels, points[..., 0], points[..., 1]).astype(np.float32)
    lab = to_lab(cv2.resize(colours, (_SPOKES, _RINGS), interpolation=cv2.INTER_AREA))
    usual = np.median(lab[_INNER], axis=(0, 1))
    # Differences are shares of the lightness, so exposure drops out. L* + 16 is 0 in the dark.
    level = usual[0] + 16
    difference = np.linalg.norm(lab[_INNER] - usual, axis=2) / level
    unevenness = float(np.median(difference))
    light = lab[..., 0] / level
    relief = float(np.median(np.abs(light - cv2.blur(light, (3, 5)))[_INNER]))
    rings = np.median(light, axis=1)[_INNER.stop - 8 : -1]
    border = float((np.maximum.accumulate(rings[::-1])[::-1] - rings).max())
    chroma, seed_hue = _chroma_and_hue(usual)

    flat = _ramp(unevenness, 0.04, 0.02) * (0.6 if _is_seed_colour(usual) else 1)
    dyed = _ramp(chroma, 55, 70) if seed_hue else _ramp(chroma, 20, 35)
    printed = _ramp((difference > 0.45).mean(), 0.03, 0.08) * _ramp(unevenness, 0.08, 0.05)
    metal = max(_ramp(border, 0.04, 0.08), _ramp(chroma, 18, 10)) * _ramp(usual[0], 25, 40)
    # A wrinkled seed has relief too, but on a dome that is lit unevenly.
    stamped = metal * _ramp(relief, 0.012, 0.019) * _ramp(unevenness, 0.16, 0.12)
    return max(flat, dyed, printed, stamped)


def shows_seeds(pixels: np.ndarray, rim: Rim, sample_seeds: Outlines) -> bool:
    """Whether seeds lie on the face. A detector that takes a dish for one object misses them.

    They are patches as thick as the sample's seeds and of their colour. With hardly any seeds
    to compare, they are small solid patches of the tan or brown that print seldom has.
    """
    axis = (np.arange(_MAP_PX) + 0.5) * 2 / _MAP_PX - 1
    points = rim.centre + np.stack(np.meshgrid(axis, axis), axis=2) @ rim.shape
    lab = shade_free_lab(sample(pixels, points[..., 0], points[..., 1]))
    on_face = np.hypot(axis, axis[:, None]) < 0.88
    face = np.median(lab[on_face], axis=0)
    difference = np.linalg.norm(lab - face, axis=2) * on_face

    if np.quantile(difference[on_face], 0.35) > _PLAIN_FLOOR:
        return False

    def patches(colour: np.ndarray) -> np.ndarray:
        apart = np.linalg.norm(colour - face)
        near = np.linalg.norm(lab - colour, axis=2) < min(0.55 * apart, 2.5 * COLOUR_TOLERANCE)
        return (near & on_face & (apart > COLOUR_TOLERANCE)).view(np.uint8)

    if len(sample_seeds):
        colour = shade_free_lab(np.median(mean_colours(pixels, sample_seeds), axis=0))
        mask = patches(colour)
        half_width = np.median(sample_seeds.ellipses.width) / rim.radius * _MAP_PX / 4
        thick = cv2.distanceTransform(mask, cv2.DIST_L2, 3).max() > 0.6 * half_width
        if thick and np.linalg.norm(lab[mask > 0].mean(axis=0) - colour) < _SAME_COLOUR:
            return True
    if len(sample_seeds) >= _FEW_SEEDS:
        return False
    marks = difference > max(0.6 * difference.max(), 1.5 * COLOUR_TOLERANCE)
    if not marks.any() or not _is_seed_colour(colour := np.median(lab[marks], axis=0)):
        return False
    contours, _ = cv2.findContours(patches(colour), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    blobs = Outlines.from_polygons([points[c[:, 0, 1], c[:, 0, 0]] for c in contours if len(c) > 8])
    seeds = are_solid(pixels, blobs) & (blobs.ellipses.width < 0.6 * rim.radius)
    return bool(blobs.ellipses.area[seeds].sum() > blobs.ellipses.area.sum() / 3)


def _chroma_and_hue(lab: np.ndarray) -> tuple[float, bool]:
    """The chroma of a CIELAB colour, and whether seeds have its hue."""
    hue_deg = np.degrees(np.arctan2(lab[2], lab[1]))
    return float(np.hypot(*lab[1:])), bool(_SEED_HUES_DEG[0] < hue_deg < _SEED_HUES_DEG[1])


def _is_seed_colour(lab: np.ndarray) -> bool:
    chroma, seed_hue = _chroma_and_hue(lab)
    return seed_hue and 10 < chroma < 60


def _ramp(value: float, none: float, full: float) -> float:
    return float(np.clip((value - none) / (full - none), 0, 1))
