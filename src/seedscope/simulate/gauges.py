"""Flat shapes of exactly known size, on a plain ground or on the printed sheet."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import project
from seedscope.calibrate.sheet.layout import DICTIONARY, FRAME, MARKERS, PATCHES
from seedscope.core.outlines import Outlines, unit_circle
from seedscope.measure.sampling import sample
from seedscope.simulate.random import rotation

_FINE = 8


def draw_ellipses(
    scene: np.ndarray,
    centres: np.ndarray,
    axes_px: ArrayLike,
    angles: np.ndarray,
    colour: ArrayLike,
) -> Outlines:
    """Paint ellipses of this full length and width on float pixels, and return their outlines."""
    half = np.asarray(axes_px) / 2
    reach = int(half.max()) + 2
    fine = (np.arange(2 * reach * _FINE) + 0.5) / _FINE - reach
    polygons = []
    for centre, angle in zip(centres, angles, strict=True):
        x, y = centre.astype(int)
        shape = rotation(angle) * half
        (a, b), (c, d) = np.linalg.inv(shape)
        across, down = fine + x - centre[0], (fine + y - centre[1])[:, None]
        covered = (a * across + b * down) ** 2 + (c * across + d * down) ** 2 < 1
        share = cv2.resize(
            covered.astype(np.float32), (2 * reach,) * 2, interpolation=cv2.INTER_AREA
        )
        window = scene[y - reach : y + reach, x - reach : x + reach]
        window += share[..., None] * (np.asarray(colour, np.float32) - window)
        polygons.append(unit_circle() @ shape.T + centre)
    return Outlines.certain(polygons)


def gauge_grid(
    axes_px: tuple[float, float], colour: ArrayLike, ground: ArrayLike, side: int = 4, seed: int = 0
) -> tuple[np.ndarray, Outlines]:
    """Float pixels of `side` x `side` equal ellipses, turned through half a circle."""
    pitch = int(1.4 * axes_px[0]) + 8
    scene = np.full(((side + 1) * pitch,) * 2 + (3,), ground, np.float32)
    places = np.mgrid[:side, :side].T.reshape(-1, 2) + 1
    centres = places * pitch + np.random.default_rng(seed).random(places.shape)
    angles = np.linspace(0, np.pi, len(centres), endpoint=False)
    return scene, draw_ellipses(scene, centres, axes_px, angles, colour)


def blank_page(px_per_mm: int, margin_mm: int = 15) -> np.ndarray:
    """Float pixels of the light sheet's markers and patches."""
    page = np.ones((int(FRAME.height) * px_per_mm, int(FRAME.width) * px_per_mm), np.float32)
    markers = [
        (box, DICTIONARY.generateImageMarker(n, 6 * 2 * px_per_mm)) for n, box in enumerate(MARKERS)
    ]
    for box, levels in [*markers, *PATCHES]:
        (left, top), _, (right, bottom), _ = (box.corners * px_per_mm).astype(int)
        page[top:bottom, left:right] = np.asarray(levels) / 255
    return cv2.cvtColor(np.pad(page, margin_mm * px_per_mm, constant_values=1), cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True)
class PhoneCamera:
    """A phone held over the middle of a page, at a distance of 1.3 page heights."""

    size_px: tuple[int, int] = (3000, 4000)
    tilt_deg: float = 0.0
    tilt_towards_deg: float = 0.0
    turn_deg: float = 0.0
    fill: float = 0.85
    """The share of the photo's long side that the page's height takes."""
    k1: float = 0.0

    def capture(self, page: np.ndarray) -> np.ndarray:
        """The page's float pixels as this camera sees them, on a brown table."""
        width, height = self.size_px
        grid = np.stack(np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5), axis=2)
        if self.k1:
            grid = Lens(self.k1, 0, width, height).undistort(grid)
        on_page = project(grid, np.linalg.inv(self.homography(page))) + 2
        table = cv2.copyMakeBorder(page, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(0.4, 0.28, 0.2))
        return sample(table, on_page[..., 0], on_page[..., 1])

    def homography(self, page: np.ndarray) -> np.ndarray:
        """From the page's pixels to the photo's, through a perfect lens."""
        page_height, page_width = page.shape[:2]
        towards = np.radians(self.tilt_towards_deg)
        tilt, _ = cv2.Rodrigues(
            np.radians(self.tilt_deg) * np.array([np.cos(towards), np.sin(towards), 0])
        )
        turn, _ = cv2.Rodrigues(np.array([0, 0, np.radians(self.turn_deg)]))
        pose = np.column_stack([(turn @ tilt)[:, :2], [0, 0, 1.3 * page_height]])
        focal = 1.3 * self.fill * max(self.size_px)
        camera = np.array(
            [[focal, 0, self.size_px[0] / 2], [0, focal, self.size_px[1] / 2], [0, 0, 1]]
        )
        return (
            camera @ pose @ np.array([[1, 0, -page_width / 2], [0, 1, -page_height / 2], [0, 0, 1]])
        )
