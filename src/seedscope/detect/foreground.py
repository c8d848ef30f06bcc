"""What stands out from the ground, judged by colour alone and not by the network.

The outlines only say where to read the ground's colour, and how large and how clear a seed is.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from seedscope.core.outlines import Outlines, fixed_point
from seedscope.detect.appearance import Appearance, distance

_SEED_PX = 6.0
"""The photo is shrunk until a typical seed is this wide."""
_LEAST_SIDE_PX = 320
"""But no further than to this long side, since a few large seeds are cheap to see well."""
_MOST_PIXELS = 16e6
"""Tiny seeds in a huge scan are seen less well than that, so that memory stays small."""
_CONTRAST_SHARE = 0.4
"""A pixel stands out if it differs from the ground by this share of what the seeds do."""
_LEAST_CONTRAST = 9
"""Levels out of 255. Less is noise."""
_GROUND_WINDOW = 9
"""The ground's colour is the median over this many cells each way, of half a seed's length."""
_MOST_GROUND_CELLS = 48
_PALETTE_SEEDS = 12
_DEEPEST_SHADOW = 0.25


@dataclass(frozen=True, eq=False)
class Foreground:
    pixels: np.ndarray
    """(H, W, 3) the shrunk photo. All lengths here are in its pixels."""
    zoom: np.ndarray
    """Factors on x and y, from the photo to `pixels`."""
    owner: np.ndarray
    """(H, W) the row of the outline at each pixel, or -1."""
    ground: np.ndarray
    """(H, W, 3) the colour that each pixel would have with nothing on it."""
    stands_out: np.ndarray
    """(H, W) uint8, 1 or 0."""
    palette: np.ndarray
    """(K, 3) colours of the seeds."""
    surface: np.ndarray
    """(K, 3) colours of the ground under those seeds."""
    seed_width: float
    seed_area: float

    @classmethod
    def of(cls, photo: np.ndarray, outlines: Outlines, seeds: np.ndarray) -> Foreground:
        """`seeds` is a mask, not empty, of the outlines that stand for the sample."""
        size = np.array(photo.shape[1::-1])
        width, length = np.median(outlines.ellipses.axes[seeds], axis=0)
        scale = min(max(_SEED_PX / max(width, 1), _LEAST_SIDE_PX / size.max()), 1)
        scale = min(scale, np.sqrt(_MOST_PIXELS / size.prod(dtype=float)))
        pixels = _shrunk(photo, np.maximum(np.rint(size * scale), 1).astype(int))
        zoom = pixels.shape[1::-1] / size
        owner = np.full(pixels.shape[:2], -1, np.int32)
        corners = fixed_point(outlines.points[:, ::2] * zoom)
        for row in outlines.visible.argsort().tolist():
            cv2.fillPoly(owner, [corners[row]], row, shift=4)

        rows = np.flatnonzero(seeds)
        some = outlines[rows[:: len(rows) // (4 * _PALETTE_SEEDS) + 1]].moved(zoom)
        appearance = Appearance.of(pixels, some)
        faint, contrast = np.quantile(distance(appearance.colour, appearance.ground), (0.1, 0.5))
        by_lightness = appearance.colour.sum(axis=1).argsort()[:: len(some) // _PALETTE_SEEDS + 1]
        palette = appearance.colour[by_lightness]
        ground = _ground(pixels, owner, appearance, contrast, length * scale)
        difference = cv2.absdiff(pixels, ground)
        difference = cv2.transform(difference, np.full((1, 3), 1 / 3, np.float32))
        level = max(min(_CONTRAST_SHARE * contrast, 0.6 * faint), _LEAST_CONTRAST)
        x, y = np.clip(some.ellipses.centre, 0, np.subtract(pixels.shape[1::-1], 1)).astype(int).T
        return cls(
            pixels,
            zoom,
            owner,
            ground,
            (difference > level).view(np.uint8),
            palette,
            ground[y, x].astype(np.float32),
            float(width * scale),
            float(np.median(outlines.ellipses.area[seeds]) * zoom.prod()),
        )

    @cached_property
    def outlined(self) -> np.ndarray:
        """(H, W) uint8, 1 within an outline."""
        return (self.owner >= 0).view(np.uint8)

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns here of (N, 2) points of the photo."""
        x, y = np.clip(points * self.zoom, 0, np.subtract(self.owner.shape[::-1], 1)).astype(int).T
        return y, x

    def seed_coloured(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Mask of the pixels that are much nearer to some seed's colour than to the ground's."""
        colours = self.pixels[rows, columns].astype(np.float32)
        nearest = distance(colours[:, None], self.palette).min(axis=1)
        ground = self.ground[rows, columns].astype(np.float32)
        return nearest < 0.6 * distance(colours, _shaded(ground, colours, self._deepest_shadow))

    @cached_property
    def _deepest_shadow(self) -> float:
        """The share of the ground's light down to which a shadow can be told from the seeds."""
        surface = np.median(self.surface, axis=0)
        apart = distance(self.palette, _shaded(surface, self.palette, _DEEPEST_SHADOW))
        return _DEEPEST_SHADOW if np.median(apart) > _LEAST_CONTRAST else 1.0

    def opened(self, mask: np.ndarray, seed_widths: float) -> np.ndarray:
        """A uint8 mask without its parts that are narrower than this."""
        return cv2.morphologyEx(mask, cv2.MORPH_OPEN, self._disc(seed_widths))

    def closed(self, mask: np.ndarray, seed_widths: float) -> np.ndarray:
        """A uint8 mask without its gaps that are narrower than this."""
        return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, self._disc(seed_widths))

    def widened(self, mask: np.ndarray, seed_widths: float) -> np.ndarray:
        """A uint8 mask that reaches this much further on every side."""
        return cv2.dilate(mask, self._disc(2 * seed_widths))

    @cached_property
    def edges(self) -> np.ndarray:
        """(H, W) how much the lightness varies within half a seed's width."""
        grey = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)
        return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, self._disc(1))

    @cached_property
    def seed_edges(self) -> float:
        """The mean of `edges` within the outlines."""
        return max(cv2.mean(self.edges, self.outlined)[0], 1)

    def _disc(self, seed_widths: float) -> np.ndarray:
        side = max(2 * round(seed_widths * self.seed_width / 2 - 0.5) + 1, 3)
        return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


def _shaded(ground: np.ndarray, colours: np.ndarray, deepest: float) -> np.ndarray:
    """The ground's colour in whatever shadow brings it nearest to each of (N, 3) colours."""
    light = (colours * ground).sum(axis=-1) / ((ground**2).sum(axis=-1) + 1)
    return np.clip(light, deepest, 1)[:, None] * ground


def _shrunk(photo: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Averaging every pixel of a large photo would cost more than the whole check."""
    if 2 * size[0] >= photo.shape[1]:
        return cv2.resize(photo, size.tolist())
    twice = cv2.resize(photo, (2 * size).tolist(), interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.resize(twice, size.tolist(), interpolation=cv2.INTER_AREA)


def _ground(
    pixels: np.ndarray, owner: np.ndarray, seeds: Appearance, contrast: float, length_px: float
) -> np.ndarray:
    """A median over the bare places, which follows a lamp's fall-off and keeps a sheet's edge."""
    size = np.array(pixels.shape[1::-1])
    cell_px = max(length_px / 2, size.max() / _MOST_GROUND_CELLS)
    cells = np.maximum(np.rint(size / cell_px), 1).astype(int).tolist()
    fine = [4 * count for count in cells]
    colours = cv2.resize(pixels, fine, interpolation=cv2.INTER_NEAREST_EXACT).astype(np.float32)
    bare = cv2.resize(owner, fine, interpolation=cv2.INTER_NEAREST_EXACT) < 0
    bare &= distance(colours, np.median(seeds.colour, axis=0)) > contrast / 2
    weighted: np.ndarray = (
        cv2.merge([*cv2.split(colours), np.ones(bare.shape, np.float32)]) * bare[..., None]
    )
    weighted = cv2.resize(weighted, cells, interpolation=cv2.INTER_AREA).astype(np.float32)
    # Where no ground shows, that from round about stands in, and failing that the usual colour.
    weighted += 0.2 * cv2.blur(weighted, (_GROUND_WINDOW,) * 2)
    weighted += 0.002 * np.append(np.median(seeds.ground, axis=0), 1)
    coarse = (weighted[..., :3] / weighted[..., 3:]).astype(np.uint8)
    return cv2.resize(cv2.medianBlur(coarse, _GROUND_WINDOW), size.tolist())
