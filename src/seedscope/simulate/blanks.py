"""One object as a small picture with relief, ready to be laid on a canvas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.outlines import Kind, fixed_point, resample


@dataclass(frozen=True, eq=False)
class Sprite:
    """An object that lies along x. Both pictures are (H, W, 4), multiplied by the coverage."""

    paint: np.ndarray
    """Red, green, blue and the coverage itself."""
    relief: np.ndarray
    """The surface normal's x and y, the height in pixels, and the gloss."""
    outline: np.ndarray
    """(POINTS, 2), measured from the middle of the pictures. It leaves out hairs and awns."""
    kind: Kind = Kind.SEED
    opacity: float = 1.0
    body: np.ndarray | None = None
    """(H, W) coverage without the hairs and awns, if it has any."""

    @property
    def mean_colour(self) -> np.ndarray:
        paint = self.paint.sum(axis=(0, 1))
        return paint[:3] / paint[3]


@dataclass(frozen=True, eq=False)
class Strand:
    """A hair, a bristle, a spine or an awn."""

    path: np.ndarray
    """(N, 2) from its root to its end."""
    root_px: float
    """Its width at the root. It narrows to the end."""
    shade: float = 1.0


class Blank:
    """The silhouette of a polygon that lies round (0, 0), for a maker to colour and emboss."""

    def __init__(self, polygon: np.ndarray, strands: Sequence[Strand] = ()) -> None:
        self.polygon, self._strands = polygon, strands
        reach = np.abs(np.vstack([polygon, *(strand.path for strand in strands)])).max(axis=0)
        self._half = half = np.ceil(reach).astype(int) + 1
        self.shape = (2 * int(half[1]), 2 * int(half[0]))
        self.x = (np.arange(-half[0], half[0], dtype=np.float32) + 0.5)[None]
        self.y = (np.arange(-half[1], half[1], dtype=np.float32) + 0.5)[:, None]
        self._fine = fine = int(np.clip(160 // half.min(), 2, 8))
        mask = np.zeros((self.shape[0] * fine, self.shape[1] * fine), np.uint8)
        corners = fixed_point((polygon + half) * fine)
        cv2.fillPoly(mask, [corners], 255, shift=4)
        # fillPoly takes in every pixel that the edge touches; half of those lie outside.
        cv2.polylines(mask, [corners], True, 128, shift=4)
        mask = self._shrink(mask)
        depth = cv2.distanceTransform(mask // 128, cv2.DIST_L2, 5)
        self.radius = max(float(depth.max()), 1.0)
        self.depth = depth / self.radius
        """0 at the edge, 1 deepest inside."""
        self.coverage = mask.astype(np.float32) / 255

    def dome(self, plumpness: float) -> np.ndarray:
        height = np.sqrt(self.depth * (2 - self.depth)) * (self.radius * plumpness)
        return smoothed(height, max(0.5, self.radius * 0.2))

    def finish(
        self,
        colour: np.ndarray,
        height: np.ndarray,
        gloss: float,
        kind: Kind,
        opacity: float = 1,
        strand_colour: Sequence[float] = (1, 1, 1),
    ) -> Sprite:
        height = height.astype(np.float32)
        slope_x = cv2.Sobel(height, -1, 1, 0, scale=-1 / 8)
        slope_y = cv2.Sobel(height, -1, 0, 1, scale=-1 / 8)
        norm = np.sqrt(1 + slope_x**2 + slope_y**2)
        paint: np.ndarray = np.ones((*self.shape, 4), np.float32)
        paint[..., :3] = np.clip(colour, 0, 1)
        relief = np.dstack([slope_x / norm, slope_y / norm, height, np.full_like(height, gloss)])
        paint, relief = paint * self.coverage[..., None], relief * self.coverage[..., None]
        if not self._strands:
            return Sprite(paint, relief, resample(self.polygon), kind, opacity)
        shade, cover = cv2.split(self._drawn_strands())
        hair = cv2.merge([*(shade * np.float32(part) for part in strand_colour), cover])
        paint = hair + paint * (1 - cover[..., None])
        relief[..., 2] += cover * (1 - self.coverage) * (0.25 * self.radius)
        return Sprite(paint, relief, resample(self.polygon), kind, opacity, self.coverage)

    def _drawn_strands(self) -> np.ndarray:
        """(H, W, 2) their shade times their coverage, and their coverage."""
        picture = np.zeros((self.shape[0] * self._fine, self.shape[1] * self._fine, 2), np.uint8)
        for strand in self._strands:
            path = fixed_point((strand.path + self._half) * self._fine)
            for end, share in ((len(path), 0.4), (len(path) // 2 + 1, 1)):
                width = strand.root_px * self._fine * share
                # A strand that is finer than a line is drawn fainter.
                ink = (255 * min(strand.shade, 1) * min(width, 1), 255 * min(width, 1))
                cv2.polylines(picture, [path[:end]], False, ink, max(1, round(width)), shift=4)
        return self._shrink(picture).astype(np.float32) / 255

    def _shrink(self, picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, self.shape[::-1], interpolation=cv2.INTER_AREA)


def smoothed(image: np.ndarray, sigma_px: float) -> np.ndarray:
    """A Gaussian blur or, where that would be slow, two box blurs of the same reach."""
    if sigma_px < 8:
        return cv2.GaussianBlur(image, (0, 0), sigma_px)
    side = 2 * round(sigma_px * 1.22) + 1
    return cv2.blur(cv2.blur(image, (side, side)), (side, side))
