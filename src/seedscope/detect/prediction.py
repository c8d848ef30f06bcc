"""The network run on a photo at one scale: in tiles, and only where it is wanted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.detect import head
from seedscope.detect.decoding import decode, non_max_suppression, sigmoid
from seedscope.detect.pyramid import Box, Pyramid
from seedscope.detect.tuning import Tuning
from seedscope.measure.sampling import border_colour

Network = Callable[[np.ndarray], np.ndarray]
"""From (H, W, 3) pixels to (channels, H / 4, W / 4) cells."""

TILE_BLOCKS = 64
_HALO_BLOCKS = 7
"""As far as the shipped network sees, so that tiles give what one pass would."""
_CELLS = head.GRID // head.STRIDE
_FAINT_LOGIT = -1.7
"""Cells with more of COVER than this are foreground."""
_WEAK_SCORE = 0.2
_THUMBNAIL_PX = 112
"""A picture smaller than this would be squashed by being stretched to whole blocks."""


@dataclass(frozen=True, eq=False)
class ForegroundCells:
    """Cells that some object may cover. Unlike outlines, they show objects of any size."""

    centre: np.ndarray
    """(N, 2) in pixels of the photo."""
    width: np.ndarray
    """Of the object, in pixels of the photo."""
    chance: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> ForegroundCells:
        return ForegroundCells(self.centre[rows], self.width[rows], self.chance[rows])


@dataclass(frozen=True, eq=False)
class Prediction:
    scale: float
    outlines: Outlines
    """In pixels of the photo."""
    foreground: ForegroundCells
    stalks: np.ndarray | None
    weak: Outlines = field(default_factory=lambda: Outlines.certain([]))
    """What scores too little to be among the outlines."""


@dataclass(frozen=True, eq=False)
class Predictor:
    network: Network
    pyramid: Pyramid
    tuning: Tuning
    stalks: bool = False
    tile_blocks: int = TILE_BLOCKS

    def predict(self, scale: float, near: np.ndarray | None = None) -> Prediction:
        """See the whole photo, or its parts that are near some (N, 2) points."""
        blocks, least_score = self.pyramid.blocks(scale), self.tuning.least_score
        to_photo = self.pyramid.size / (blocks * head.GRID)
        boxes = [(0, 0, blocks[0], blocks[1])] if near is None else _boxes(near / to_photo, blocks)
        stalks = np.zeros(blocks[::-1] * 2 * _CELLS, np.uint8) if self.stalks else None
        found, foreground = [], [np.empty((0, 4))]
        for window, core in (tile for box in boxes for tile in self._tiles(box)):
            cells = self.network(self.pyramid.window(blocks, window))
            left, top, right, bottom = (np.array(core) - np.tile(window[:2], 2)) * _CELLS
            outlines = decode(cells, np.s_[top:bottom, left:right], min(least_score, _WEAK_SCORE))
            found.append(outlines.moved(to_photo, np.array(window[:2]) * head.GRID * to_photo))
            cells = cells[:, top:bottom, left:right]
            row, column = np.nonzero(cells[head.COVER] > _FAINT_LOGIT)
            x, y = column + core[0] * _CELLS + 0.5, row + core[1] * _CELLS + 0.5
            foreground.append(
                np.stack(
                    [x, y, cells[head.WIDTH, row, column], cells[head.COVER, row, column]], axis=1
                )
            )
            if stalks is not None:
                left, top, right, bottom = np.array(core) * 2 * _CELLS
                quarters = (sigmoid(cells[head.STALK]) * 255).reshape(2, 2, *cells.shape[1:])
                stalks[top:bottom, left:right] = quarters.transpose(2, 0, 3, 1).reshape(
                    bottom - top, -1
                )
        outlines, table = Outlines.join(found), np.concatenate(foreground)
        width = np.exp(table[:, 2]) * 2 * head.UNIT_PX / scale
        outlines = outlines[non_max_suppression(outlines, outlines.score)]
        return Prediction(
            scale,
            outlines[outlines.score > least_score],
            ForegroundCells(table[:, :2] * head.STRIDE * to_photo, width, sigmoid(table[:, 3])),
            stalks,
            outlines[outlines.score <= least_score],
        )

    def predict_whole(self, scale: float) -> Prediction:
        """As `predict`, but a photo that shrinks to a thumbnail gets a margin of its own ground.

        A seed that fills the frame then lies free, like those that the network learnt from.
        """
        size = self.pyramid.size
        if scale * size.max() >= _THUMBNAIL_PX or self.stalks:
            return self.predict(scale)
        small = self.pyramid.resized(scale)
        shape = np.array(small.shape[1::-1])
        spare = -(shape + 6) % head.GRID + 6
        (left, top), (right, bottom) = spare // 2, spare - spare // 2
        padded = cv2.copyMakeBorder(
            small, top, bottom, left, right, cv2.BORDER_CONSTANT, value=border_colour(small)
        )
        seen = replace(self, pyramid=Pyramid(padded)).predict(1.0)
        zoom = size / shape
        shift, cells = -(spare // 2) * zoom, seen.foreground
        return Prediction(
            scale,
            seen.outlines.moved(zoom, shift),
            ForegroundCells(cells.centre * zoom + shift, cells.width / scale, cells.chance),
            None,
            seen.weak.moved(zoom, shift),
        )

    def _tiles(self, box: Box) -> Iterator[tuple[Box, Box]]:
        """The window that each tile sees, and the core that it owns. Cores do not overlap."""
        cuts = [
            np.linspace(low, high, -((low - high) // self.tile_blocks) + 1).astype(int).tolist()
            for low, high in (box[::2], box[1::2])
        ]
        for (left, right), (top, bottom) in product(*map(pairwise, cuts)):
            window = (
                max(left - _HALO_BLOCKS, box[0]),
                max(top - _HALO_BLOCKS, box[1]),
                min(right + _HALO_BLOCKS, box[2]),
                min(bottom + _HALO_BLOCKS, box[3]),
            )
            yield window, (left, top, right, bottom)


def _boxes(points: np.ndarray, blocks: np.ndarray) -> list[Box]:
    """Boxes of blocks that do not overlap, and hold all the points with a margin."""
    mask = np.zeros(blocks[::-1], np.uint8)
    x, y = np.clip(points // head.GRID, 0, blocks - 1).astype(int).T
    mask[y, x] = 1
    mask = cv2.dilate(mask, np.ones((3, 3), np.uint8))
    while True:
        stats = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
        if all(width * height == area for _, _, width, height, area in stats):
            return [(x, y, x + width, y + height) for x, y, width, height, _ in stats]
        for x, y, width, height, _ in stats:
            mask[y : y + height, x : x + width] = 1
