"""The colour and texture of objects: all that grading needs of the pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import cv2
import numpy as np

from seedscope.core.outlines import Outlines, fixed_point
from seedscope.measure.colour import inner_points
from seedscope.measure.sampling import sample

BLACK = 6.0  # Added to levels out of 255, so that noise in the dark cannot make a large ratio.
_QUANTILES = np.linspace(0.02, 0.98, 13)
_RIM = np.array([0.83, 0.9], np.float32)[:, None, None]  # Shares of the radius.
_MAP_WIDTH_PX = 16  # A typical object's width on the map of which one lies on top.


@dataclass(frozen=True, eq=False)
class Surface:
    """Logarithms of pixel values, so that a difference is a ratio, whatever the exposure."""

    level: np.ndarray
    """(N,) median brightness."""
    tint: np.ndarray
    """(N, 2) red against green, and yellow against blue."""
    warmth: np.ndarray
    """(N,) red against blue where that is highest, which a white sheen does not hide."""
    texture: np.ndarray
    """(N,) the usual step in brightness between nearby points."""
    ground: np.ndarray
    """(N, 3) red, green and blue round the object."""
    rim: np.ndarray
    """(N,) the darkest channel just inside the outline, where that is brightest."""
    whiteness: np.ndarray
    """(N, 13) quantiles of the darkest channel, which only white raises."""

    @classmethod
    def join(cls, parts: Sequence[Surface]) -> Surface:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, rows: slice | list[int]) -> Surface:
        return Surface(*(values[rows] for values in vars(self).values()))

    def whiter_than(self, whiteness: np.ndarray) -> np.ndarray:
        """(N,) the share of each object that is whiter than its value."""
        over = self.whiteness - whiteness[:, None]
        low, high = over[:, :-1], over[:, 1:]
        return ((low.clip(0) + high.clip(0)) / (abs(low) + abs(high) + 1e-9)).mean(axis=1)


def measure_surface(pixels: np.ndarray, outlines: Outlines) -> Surface:
    """Of each object, without the part that a neighbour covers."""
    x, y = inner_points(outlines)
    own = _uncovered(pixels, outlines, x, y)
    red, green, blue = np.log(sample(pixels, x, y).transpose(2, 0, 1) + np.float32(BLACK))
    level = (red + green + blue) / 3
    steps = abs(level - np.roll(level, 1, axis=1))
    centre = outlines.ellipses.centre[:, None]
    around = centre + 1.4 * (outlines.points[:, ::4] - centre)
    ground = sample(pixels, around[..., 0], around[..., 1])
    inset = centre[:, None] + _RIM * (outlines.points[:, None, ::4] - centre[:, None])
    rim = sample(pixels, inset[..., 0], inset[..., 1]).min(axis=3).max(axis=1)

    def at(rank: float, values: np.ndarray) -> np.ndarray:
        return _quantiles(values, own, np.array([rank]))[:, 0]

    return Surface(
        level=at(0.5, level),
        tint=np.column_stack([at(0.5, red - green), at(0.5, (red + green) / 2 - blue)]),
        warmth=at(0.85, red - blue),
        texture=at(0.5, steps),
        ground=np.log(np.median(ground, axis=1) + BLACK),
        rim=np.log(np.median(rim, axis=1) + BLACK),
        whiteness=_quantiles(np.minimum(red, np.minimum(green, blue)), own, _QUANTILES),
    )


def _uncovered(pixels: np.ndarray, outlines: Outlines, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Mask of the points that show their own object. The more of one shows, the higher it lies."""
    if not len(outlines):
        return np.ones(x.shape, bool)
    zoom = min(1.0, _MAP_WIDTH_PX / float(np.median(outlines.ellipses.width)))
    height, width = (np.array(pixels.shape[:2]) * zoom).astype(int) + 1
    top = np.zeros((height, width), np.int32)
    polygons = fixed_point(outlines.points[:, ::2] * zoom)
    for row in np.argsort(outlines.visible).tolist():
        cv2.fillPoly(top, [polygons[row]], row + 1, shift=4)
    rows, columns = (y * zoom).astype(int), (x * zoom).astype(int)
    shown = top[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    own = shown == np.arange(1, len(outlines) + 1)[:, None]
    return own | (own.mean(axis=1, keepdims=True) < 0.1)


def _quantiles(values: np.ndarray, used: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    places = (used.sum(axis=1, keepdims=True) * ranks).astype(int)
    return np.take_along_axis(np.sort(np.where(used, values, np.inf)), places, axis=1).astype(float)
