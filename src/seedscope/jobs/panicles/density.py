"""How tightly a panicle's grains are packed, which decides how many of them are hidden."""

from __future__ import annotations

import numpy as np

from seedscope.jobs.panicles.curves import arc_length
from seedscope.jobs.panicles.plant import Plant

DENSITIES = ("loose", "normal", "dense")
FEATURES = 6
_RADII = (1.5, 4.0)  # In grain widths: to the next grains in a row, and to the next branches.


def packing(plant: Plant, axis: np.ndarray) -> np.ndarray:
    """The features from which density is read. None depends on the photo's scale or direction.

    They are logarithms: of the share of a grain's surroundings that grains cover, near and far,
    of the grain area for each unit of the axis, of how far grains stand off it, of its length,
    and of the number of grains.
    """
    ellipses, width_px = plant.grains.ellipses, plant.grain_width_px
    squared_distances = (((ellipses.centre[:, None] - ellipses.centre) / width_px) ** 2).sum(axis=2)
    area = ellipses.area / width_px**2
    cover = [
        (np.exp(-squared_distances / (2 * radius**2)) @ area).mean() / (2 * np.pi * radius**2)
        for radius in _RADII
    ]
    length = max(arc_length(axis) / width_px, 1)
    off_axis = np.linalg.norm(ellipses.centre[:, None] - axis, axis=2).min(axis=1) / width_px
    return np.log([*cover, area.sum() / length, 1 + np.median(off_axis), length, len(area)])
