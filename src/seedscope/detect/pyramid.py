"""A photo at any scale, a window at a time."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.detect.head import GRID

Box = tuple[int, int, int, int]
"""Left, top, right and bottom."""


class Pyramid:
    """Halving is the cheapest way to shrink without aliasing, so each half is made once."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.size = np.array(pixels.shape[1::-1])
        self._halves = [pixels]

    def blocks(self, scale: float) -> np.ndarray:
        """Width and height at about this scale, in whole blocks of GRID pixels.

        Stretching to whole blocks, and not padding, treats a photo and its mirror image alike.
        """
        return np.maximum(np.rint(self.size * scale / GRID), 1).astype(int)

    def window(self, blocks: np.ndarray, box: Box) -> np.ndarray:
        """The pixels of a box of blocks, when the whole photo is `blocks` in size."""
        zoom = blocks * GRID / self.size
        level = max(0, int(-np.log2(zoom.max()) + 0.05))
        source, step = self._half(level), 1 / (zoom * 2**level)
        low, high = np.array(box[:2]) * GRID, np.array(box[2:]) * GRID
        first, last = np.maximum(low * step - 2, 0).astype(int), (high * step + 3).astype(int)
        matrix = np.column_stack([np.diag(step), (low + 0.5) * step - 0.5 - first])
        return cv2.warpAffine(
            source[first[1] : last[1], first[0] : last[0]],
            matrix,
            (high - low).tolist(),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def resized(self, scale: float) -> np.ndarray:
        """The whole photo, at a scale of at most 1."""
        size = np.maximum(np.rint(self.size * scale), 1).astype(int)
        level = min(int(-np.log2(scale)), int(np.log2(self.size.min())))
        return cv2.resize(self._half(level), size.tolist())

    def _half(self, level: int) -> np.ndarray:
        while len(self._halves) <= level:
            last = self._halves[-1]
            height, width = last.shape[0] // 2, last.shape[1] // 2
            even = last[: 2 * height, : 2 * width]
            self._halves.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return self._halves[level]
