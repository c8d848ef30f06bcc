"""Rulers, millimetre paper, cards and colour charts, photographed beside seeds of known size."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from seedscope.calibrate.scale import MM_PER_INCH, Box, project
from seedscope.core.outlines import Outlines
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import PhoneCamera, draw_ellipses
from seedscope.simulate.random import Rng, any_colour, clouds

PX_PER_MM = 10
"""Of everything that is drawn here."""
SEED_MM = (7.0, 3.0)
SEED_COLOUR = (0.7, 0.5, 0.25)
BANK_CARD_MM = (85.6, 54.0)

GRADUATIONS = {
    "mm": (1.0, {1: 3.0, 5: 4.5, 10: 6.0}, 10),
    "mm, numbered only": (1.0, {1: 3.0, 5: 5.0}, 10),
    "half mm": (0.5, {1: 1.8, 2: 3.0, 10: 4.5, 20: 6.0}, 20),
    "2 mm": (2.0, {1: 3.5, 5: 5.5}, 5),
    "1/16 inch": (MM_PER_INCH / 16, {1: 2.5, 2: 3.5, 4: 4.5, 8: 5.5, 16: 7.0}, 16),
    "1/32 inch": (MM_PER_INCH / 32, {1: 1.8, 2: 2.8, 4: 3.8, 8: 4.8, 16: 6, 32: 7}, 32),
    "1/10 inch": (MM_PER_INCH / 10, {1: 3.0, 5: 4.5, 10: 6.0}, 10),
}
"""The pitch in mm, the length in mm of every n-th tick, and the ticks from numeral to numeral."""


@dataclass(frozen=True, eq=False)
class ReferencePhoto:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB."""
    seeds: Outlines
    """Flat ellipses of SEED_MM."""
    corners: np.ndarray
    """(4, 2) pixels of the reference."""
    homography: np.ndarray
    """(3, 3) from pixels to true millimetres."""
    focal_px: float


def draw_ruler(
    top: str = "mm",
    bottom: str | None = None,
    *,
    size_mm: tuple[float, float] = (130, 26),
    ground: ArrayLike = (0.92, 0.9, 0.85),
    ink: ArrayLike = 0.08,
) -> np.ndarray:
    """Float RGBA pixels of a ruler, with one of GRADUATIONS along either long edge."""
    width, height = (round(side * PX_PER_MM) for side in size_mm)
    printed = np.zeros((height, width), np.float32)
    for name in (bottom, top):
        printed = np.ascontiguousarray(printed[::-1, ::-1])
        if name is None:
            continue
        pitch_mm, lengths_mm, numbered = GRADUATIONS[name]
        numerals = np.zeros(printed.shape, np.uint8)
        for tick, x in enumerate(np.arange(5, size_mm[0] - 4.9, pitch_mm) * PX_PER_MM):
            length = PX_PER_MM * max(mm for every, mm in lengths_mm.items() if tick % every == 0)
            printed[: round(length)] += _line(width, x, 0.2 * PX_PER_MM)
            if tick % numbered == 0:
                text = str(tick // numbered)
                at = (round(x) - 11 * len(text), round(length) + 36)
                cv2.putText(numerals, text, at, cv2.FONT_HERSHEY_SIMPLEX, 1.3, 255, 3)
        printed = np.maximum(printed, numerals / np.float32(255))
    return _opaque(_inked(printed, ground, ink))


def draw_millimetre_paper(size_mm: tuple[float, float] = (120, 40)) -> np.ndarray:
    """Float RGBA pixels of orange millimetre paper."""
    down, across = (
        sum(
            _line(count, x, (2.6 if n % 10 == 0 else 1.8 if n % 5 == 0 else 1.0))
            for n, x in enumerate(range(3, count, PX_PER_MM))
        )
        for count in (round(side * PX_PER_MM) for side in size_mm[::-1])
    )
    return _opaque(_inked(np.maximum.outer(down, across), 0.95, (0.92, 0.5, 0.25)))


def draw_card(rng: Rng, size_mm: tuple[float, float] = BANK_CARD_MM) -> np.ndarray:
    """Float RGBA pixels of a card with round corners, a picture, a chip or a stripe, and digits."""
    width, height = (round(side * PX_PER_MM) for side in size_mm)
    picture = np.clip(clouds(rng, (height, width), width / 2) * rng.uniform(0, 1.5), 0, 1)
    face = cv2.convertScaleAbs(_inked(picture, any_colour(rng), any_colour(rng)), alpha=255)
    if rng.random() < 0.3:
        face[height // 10 : height // 3] = 20
    else:
        face[height // 3 : height // 2, width // 9 : width // 4] = (200, 170, 80)
    ink = [255 * int(face.mean() < 140)] * 3
    cv2.putText(face, "4012 7730 1058", (width // 10, 2 * height // 3), 0, width / 450, ink, 4)
    radius = 3 * PX_PER_MM
    x, y = (
        np.maximum(np.abs(np.arange(n) + 0.5 - n / 2) - n / 2 + radius, 0) for n in (width, height)
    )
    alpha = np.clip(radius + 0.5 - np.hypot(x, y[:, None]), 0, 1)
    return np.dstack([face / 255, alpha]).astype(np.float32)


def draw_chart(colours: np.ndarray, patch_mm: float = 9) -> np.ndarray:
    """Float RGBA pixels of a chart of (24, 3) sRGB colours from 0 to 255, in four rows."""
    patch, gap = round(patch_mm * PX_PER_MM), round(0.15 * patch_mm * PX_PER_MM)
    cells = np.broadcast_to(colours.reshape(4, 1, 6, 1, 3) / 255, (4, patch, 6, patch, 3))
    cells = np.pad(cells, ((0, 0), (gap, 0), (0, 0), (gap, 0), (0, 0)), constant_values=0.08)
    face = cells.reshape(4 * (patch + gap), 6 * (patch + gap), 3)
    return _opaque(np.pad(face, ((gap, 2 * gap), (gap, 2 * gap), (0, 0)), constant_values=0.08))


def photograph_reference(
    reference: np.ndarray,
    rng: Rng,
    *,
    tilt_deg: float = 0.0,
    ground: ArrayLike = (0.16, 0.2, 0.3),
    seeds_on_it: bool = False,
    light: ArrayLike = 1.0,
    size_px: tuple[int, int] = (1200, 1200),
) -> ReferencePhoto:
    """Lay an RGBA reference beside twelve seeds, and photograph them from any side.

    The table is 200 mm square. `light` multiplies sRGB.
    """
    side = 200 * PX_PER_MM
    table = np.full((side, side, 3), ground, np.float32)
    height, width = reference.shape[:2]
    left, top = (side - width) // 2, (side - height) // 2 if seeds_on_it else 480 - height // 4
    for shift, colour, opacity in ((4, 0.0, 0.35), (0, reference[..., :3], 1.0)):
        window = table[top + shift : top + shift + height, left + shift : left + shift + width]
        window += opacity * reference[..., 3:] * (colour - window)
    centres = np.mgrid[-1.5:2, -1:2].reshape(2, -1).T * (220, 180) + rng.uniform(-30, 30, (12, 2))
    centres += (side / 2, side / 2 if seeds_on_it else 1300)
    angles, axes = rng.uniform(0, np.pi, 12), np.multiply(SEED_MM, PX_PER_MM)
    seeds = draw_ellipses(table, centres, axes, angles, SEED_COLOUR)
    view = PhoneCamera(size_px, tilt_deg, rng.uniform(0, 360), rng.uniform(0, 360), fill=1.0)
    # The camera samples the table at points, which would turn thin ticks into moire.
    cv2.GaussianBlur(table, (0, 0), 0.4 * side / max(size_px), dst=table)
    to_photo = view.homography(table)
    corners = Box(left, top, width, height).corners
    return ReferencePhoto(
        photograph(view.capture(table) * np.asarray(light, np.float32), rng, 0.5, 0.01, 88),
        Outlines.certain(project(seeds.points, to_photo)),
        project(corners, to_photo),
        np.diag([1 / PX_PER_MM, 1 / PX_PER_MM, 1]) @ np.linalg.inv(to_photo),
        1.3 * max(size_px),
    )


def _line(count: int, middle: float, width: float) -> np.ndarray:
    """(count,) the share of each pixel that a line covers."""
    return np.clip(width / 2 + 0.5 - np.abs(np.arange(count) + 0.5 - middle), 0, min(width, 1))


def _inked(share: np.ndarray, ground: ArrayLike, ink: ArrayLike) -> np.ndarray:
    return np.ones(3) * np.asarray(ground) + share[..., None] * np.subtract(ink, ground)


def _opaque(rgb: np.ndarray) -> np.ndarray:
    return np.dstack([rgb, np.ones(rgb.shape[:2])]).astype(np.float32)
