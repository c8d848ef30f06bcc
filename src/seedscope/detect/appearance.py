"""How objects look, roughly and cheaply, so that each can be compared with the rest of a photo."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.core.outlines import POINTS, Outlines

_SPOKES = slice(None, None, POINTS // 16)
_SIZE, _STRETCH, _COLOUR = 0.22, 0.25, 0.2
"""Usual differences within one lot: of log size, of log aspect ratio, and of colour, as a share of
the contrast with the surface."""
_MOST_PEERS = 160


@dataclass(frozen=True, eq=False)
class Appearance:
    size: np.ndarray
    """(N,) the logarithm of the square root of the area."""
    stretch: np.ndarray
    """(N,) the logarithm of the aspect ratio."""
    colour: np.ndarray
    """(N, 3)."""
    around: np.ndarray
    """(N, 3) the middle colour just outside: the surface, or in a crowd the neighbours."""
    ground: np.ndarray
    """(N, 3) the colour just outside that contrasts well with the object: the surface."""

    @classmethod
    def of(cls, pixels: np.ndarray, outlines: Outlines) -> Appearance:
        ellipses = outlines.ellipses
        centre = ellipses.centre.astype(np.float32)[:, None]
        spokes = outlines.points[:, _SPOKES] - centre
        margin = (0.35 * ellipses.width)[:, None] / (np.hypot(*spokes.T).T + 1e-6)
        inner = _colours(pixels, centre + spokes * np.tile([0.3, 0.6], 8)[:, None])
        outer = _colours(pixels, centre + spokes * (1 + margin[..., None]))
        colour, rows = inner.mean(axis=1), np.arange(len(outlines))
        order = distance(outer, colour[:, None]).argsort(axis=1)
        width, length = np.log(ellipses.axes).T
        return cls(
            (width + length) / 2,
            length - width,
            colour,
            *(outer[rows, order[:, k]] for k in (8, 13)),
        )

    def likeness(self, rows: np.ndarray) -> np.ndarray:
        """(N, rows) from 1 for twins to near 0 for seeds that no one lot would hold."""
        levels = np.clip(_COLOUR * np.median(distance(self.colour, self.ground)), 8, 26)
        traits = np.column_stack(
            [self.size / _SIZE, self.stretch / _STRETCH, self.colour / (levels * 3**0.5)]
        ).astype(np.float32)
        square = (traits**2).sum(axis=1) / 2
        return np.exp(np.clip(traits @ traits[rows].T - square[:, None] - square[rows], -30, 0))

    def usual(self, among: np.ndarray) -> np.ndarray:
        """(N,) from 0 to 1 for each object with three or more twins in a mask."""
        return np.minimum(self.likeness(self.peers(among)).sum(axis=1) / 3, 1)

    def peers(self, among: np.ndarray) -> np.ndarray:
        """Rows that stand for all those in a mask, spread evenly over their sizes."""
        rows = np.flatnonzero(among)
        return rows[self.size[rows].argsort()][:: len(rows) // _MOST_PEERS + 1]


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between colours, in levels of one channel."""
    difference = first - second
    return np.sqrt(np.einsum("...i,...i", difference, difference) / 3)


def _colours(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    x, y = points[..., 0].clip(0, width - 1), points[..., 1].clip(0, height - 1)
    return pixels[y.astype(np.intp), x.astype(np.intp)].astype(np.float32)
