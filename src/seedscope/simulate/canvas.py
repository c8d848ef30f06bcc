"""A surface on which objects are laid one over another, and which knows where each one shows."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.outlines import Kind, Outlines, fixed_point
from seedscope.simulate.blanks import Sprite
from seedscope.simulate.random import rotation

GROUND, STALK, HAIR = -1, -2, -3
"""Owners of the pixels where no object's body shows."""


@dataclass(frozen=True)
class Light:
    direction: tuple[float, float] = (-0.3, -0.4)
    """Towards the lamp, for each unit of height."""
    shading: float = 0.5
    shadow: float = 0.3
    softness: float = 0.5
    """The shadows' blur, as a share of the objects' height."""
    occlusion: float = 0.3
    """How dark the gaps between objects are."""
    sharpness: float = 30.0
    """The larger, the smaller the highlights."""
    gain: float = 1.0
    """Brightness of the objects. On a light box it is near 0."""
    second_lamp: tuple[float, float] | None = None
    """Towards a lamp that adds a second highlight."""
    bounce: float = 0.0
    """How much of the ground's colour the objects' flanks take on."""


class Canvas:
    def __init__(self, ground: np.ndarray) -> None:
        """`ground` is (H, W, 3) RGB from 0 to 1."""
        self.ground = np.asarray(ground, np.float32)
        self.shape: tuple[int, int] = (ground.shape[0], ground.shape[1])
        self.owner = np.full(self.shape, GROUND, np.int32)
        """The number of the object that shows at each pixel, or GROUND, STALK or HAIR."""
        self._paint = np.zeros((*self.shape, 4), np.float32)
        self._relief = np.zeros((*self.shape, 4), np.float32)
        self._outlines: list[np.ndarray] = []
        self._kinds: list[Kind] = []

    def __len__(self) -> int:
        return len(self._kinds)

    def place(
        self,
        sprite: Sprite,
        centre: ArrayLike,
        angle: float = 0.0,
        scale: ArrayLike = 1.0,
        tint: ArrayLike = 1.0,
        lift_px: float = 0.0,
    ) -> int:
        """Lay a sprite on top and return its row in `truth`, also if it falls outside.

        `angle` is in radians, clockwise. `scale` is one factor, or one along and one across the
        sprite; a negative one mirrors it. `tint` multiplies its colour, and `lift_px` raises it,
        so that it shades what lies below.
        """
        linear = rotation(angle) * np.asarray(scale, np.float32)
        centre = np.asarray(centre, np.float32)
        self._outlines.append((sprite.outline @ linear.T + centre)[:: _handedness(linear)])
        self._kinds.append(sprite.kind)
        half = np.array(sprite.paint.shape[1::-1]) / 2
        reach = np.abs(linear) @ half
        if window := self._window(centre - reach, centre + reach):
            rows, columns = window
            shift = centre - (columns.start, rows.start) - 0.5 - linear @ (half - 0.5)
            matrix = np.column_stack([linear, shift])
            size = (columns.stop - columns.start, rows.stop - rows.start)
            paint = cv2.warpAffine(sprite.paint, matrix, size)
            relief = cv2.warpAffine(sprite.relief, matrix, size)
            turn = np.eye(4, dtype=np.float32)
            turn[:2, :2] = linear / np.hypot(*linear)
            relief = cv2.transform(relief, turn)
            if lift_px:
                relief[..., 2] = relief[..., 2] + paint[..., 3] * lift_px
            gain = np.full(4, sprite.opacity, np.float32)
            gain[:3] *= np.asarray(tint, np.float32)
            claim = paint[..., 3]
            if sprite.body is not None:
                self.owner[window][claim > 0.6] = HAIR
                claim = cv2.warpAffine(sprite.body, matrix, size)
            self._cover(window, paint * gain, relief, claim, len(self) - 1)
        return len(self) - 1

    def stalk(
        self, path: ArrayLike, width_px: float, colour: ArrayLike, owner: int = STALK
    ) -> None:
        """Draw a stalk through (N, 2) points. With `owner=GROUND` it is an awn or a thread."""
        path, width_px = np.asarray(path, np.float32), float(width_px)
        window = self._window(path.min(axis=0) - width_px - 1, path.max(axis=0) + width_px + 1)
        if not window:
            return
        rows, columns = window
        size = (columns.stop - columns.start, rows.stop - rows.start)
        fine = 3 if width_px < 6 else 2
        mask = np.zeros((size[1] * fine, size[0] * fine), np.uint8)
        corners = fixed_point((path - (columns.start, rows.start)) * fine)
        cv2.polylines(mask, [corners], False, 255, max(1, round(width_px * fine - 0.7)), shift=4)
        coverage = cv2.resize(mask, size, interpolation=cv2.INTER_AREA) / np.float32(255)
        height = cv2.GaussianBlur(coverage, (0, 0), max(0.5, width_px / 4)) * (width_px / 2)
        slopes = [cv2.Sobel(height, -1, dx, 1 - dx, scale=-1 / 10) for dx in (1, 0)]
        relief = cv2.merge([*slopes, height, coverage * 0.1]) * coverage[..., None]
        paint = coverage[..., None] * np.array([*np.asarray(colour), 1], np.float32)
        # Even a stalk thinner than a pixel is an unbroken line in the truth.
        self._cover(window, paint, relief, coverage * 2, owner)

    def truth(self) -> Outlines:
        """Every object in the order of placing, the hidden ones too."""
        outlines = Outlines.certain(self._outlines, self._kinds)
        shown = np.bincount(self.owner[self.owner >= 0], minlength=len(self))
        outlines.visible[:] = np.minimum(shown / np.maximum(outlines.ellipses.area, 1), 1)
        return outlines

    def render(self, light: Light | None = None) -> np.ndarray:
        """(H, W, 3) RGB from 0 to 1, before any camera has seen it."""
        light = light or Light()
        normal_x, normal_y, height, gloss = cv2.split(self._relief)
        *colour, coverage = cv2.split(self._paint)
        normal_z = np.sqrt(np.maximum(1 - normal_x**2 - normal_y**2, 0))
        towards_lamp = normal_x * light.direction[0] + normal_y * light.direction[1]
        diffuse = 1 + light.shading * (np.maximum(towards_lamp + normal_z, 0) - 0.9)
        highlight = np.zeros_like(gloss)
        for x, y in filter(None, (light.direction, light.second_lamp)):
            lamp = float(np.hypot(1, np.hypot(x, y)))
            halfway = normal_x * x + normal_y * y + normal_z * (1 + lamp)
            halfway /= (2 * lamp * (1 + lamp)) ** 0.5
            highlight += gloss * np.exp(np.maximum((halfway - 1) * light.sharpness, -20))
        lit = self._unshadowed(height, coverage, light)
        on_objects = diffuse * lit * light.gain
        on_ground = (1 - coverage) * lit
        if light.bounce:
            flank = light.bounce * (1 - normal_z)
            on_objects, on_ground = on_objects * (1 - flank), on_ground + flank * coverage * lit
        highlight *= lit * light.gain
        planes = zip(colour, cv2.split(self.ground), strict=True)
        return cv2.merge([top * on_objects + highlight + low * on_ground for top, low in planes])

    def _unshadowed(self, height: np.ndarray, coverage: np.ndarray, light: Light) -> np.ndarray:
        tall = max(float(height.sum() / max(coverage.sum(), 1)), 0.5)
        shift = np.array(light.direction) * tall * -1.6
        matrix = np.column_stack([np.eye(2), shift])
        caster = cv2.warpAffine(height, matrix, self.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        cast = np.clip((caster - height) / tall * 1.5 - 0.45 * coverage, 0, 1)
        cast = _soften(cast, tall * light.softness) * (1 - 0.55 * coverage)
        hollow = np.clip((_soften(height, tall) - height) / tall * 1.5, 0, 1)
        return (1 - light.shadow * cast) * (1 - light.occlusion * hollow)

    def _window(self, low: np.ndarray, high: np.ndarray) -> tuple[slice, slice] | None:
        left, top = max(int(low[0]), 0), max(int(low[1]), 0)
        right, bottom = min(int(high[0]) + 1, self.shape[1]), min(int(high[1]) + 1, self.shape[0])
        return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None

    def _cover(
        self,
        window: tuple[slice, slice],
        paint: np.ndarray,
        relief: np.ndarray,
        claim: np.ndarray,
        owner: int,
    ) -> None:
        kept = cv2.merge([1 - paint[..., 3]] * 4)
        self._paint[window] = self._paint[window] * kept + paint
        self._relief[window] = self._relief[window] * kept + relief
        self.owner[window][claim > 0.5] = owner


def _handedness(linear: np.ndarray) -> int:
    return 1 if linear[0, 0] * linear[1, 1] > linear[0, 1] * linear[1, 0] else -1


def _soften(image: np.ndarray, sigma_px: float) -> np.ndarray:
    side = 2 * round(sigma_px * 1.1) + 1
    return cv2.blur(cv2.blur(image, (side, side)), (side, side))
