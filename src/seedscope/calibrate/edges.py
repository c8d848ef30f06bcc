"""The edge of a reference along short rays that cross it."""

from __future__ import annotations

import cv2
import numpy as np

_STRESS_HUE = 3 * np.eye(3) - 2 / 3
"""Bevels and shadows change only the brightness, so a change of hue counts three times."""


def colour_change(colours: np.ndarray) -> np.ndarray:
    """(rays, steps) how fast (rays, steps, 3) float32 colours change along each ray."""
    change = cv2.sepFilter2D(
        colours, -1, np.array([-1.0, -2, 0, 2, 1]), np.ones(1), borderType=cv2.BORDER_REPLICATE
    )
    return np.sqrt(np.square(cv2.transform(change, _STRESS_HUE)) @ np.ones(3, np.float32))


def strongest_edges(change: np.ndarray, leeway: float) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's edge, in steps from its middle, and a mask of the edges that are clear.

    An edge counts half at `leeway` half-rays from the middle.
    """
    rays, half = np.arange(len(change)), change.shape[1] // 2
    along = np.arange(-half, half + 1)
    best = (change / (1 + (along / (leeway * half)) ** 2))[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = (change[rays, best + k] for k in (-1, 0, 1))
    between = (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6)
    clear = peak > np.maximum(2 * np.median(change, axis=1), 4)
    return along[best] + between.clip(-0.5, 0.5), clear
