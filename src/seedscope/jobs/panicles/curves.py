"""Open curves as (K, 2) points."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.calibrate.scale import Scale
from seedscope.core.result import Summary


def distances_along(path: np.ndarray) -> np.ndarray:
    """(K,) arc length from the first point to each.

    >>> distances_along(np.array([[0, 0], [3, 4], [3, 5]])).tolist()
    [0.0, 5.0, 6.0]
    """
    return np.concatenate([[0], np.hypot(*np.diff(path, axis=0).T).cumsum()])


def arc_length(path: np.ndarray) -> float:
    return float(distances_along(path)[-1])


def evenly(path: np.ndarray, step: float) -> np.ndarray:
    """The same curve with its points about a step apart."""
    along = distances_along(path)
    stops = np.linspace(0, along[-1], max(2, round(along[-1] / step) + 1))
    return np.stack([np.interp(stops, along, axis) for axis in path.T], axis=1)


def smooth(path: np.ndarray, sigma: float) -> np.ndarray:
    """The curve without wiggles shorter than `sigma`. Its ends stay where they are."""
    points = evenly(path, sigma / 4)
    reach = 12
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=4)[reach:-reach]


def directions(path: np.ndarray) -> np.ndarray:
    """(K, 2) unit tangents."""
    steps = np.gradient(path, axis=0)
    return steps / np.maximum(np.hypot(*steps.T), 1e-9)[:, None]


def nearest(path: np.ndarray, point: np.ndarray) -> int:
    return int(np.hypot(*(path - point).T).argmin())


def length_cells(name: str, path: np.ndarray | None, scale: Scale | None) -> Summary:
    """The cells `name`_px and `name`_mm, which are empty without a path."""
    return {
        f"{name}_px": np.nan if path is None else arc_length(path),
        f"{name}_mm": arc_length(scale.to_mm(path)) if scale and path is not None else np.nan,
    }
