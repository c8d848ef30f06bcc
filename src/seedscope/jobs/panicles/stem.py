"""Which of a plant's loose ends is the cut end of its stem."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from seedscope.jobs.panicles.curves import nearest
from seedscope.jobs.panicles.plant import CELLS_PER_WIDTH, Plant
from seedscope.jobs.panicles.routes import distances_within

# These three are in grain widths.
_CROWD_RADIUS = 8.0  # Grains this near to an end speak against its being the stem.
_STUB_RADIUS = 2.2  # A grain this near to it may be the stub of the stem itself.
_SECOND_STEM_DISTANCE = 12.0
_SURE_GRAIN = 0.85  # With this score it is a grain, wherever it lies.


def with_cut_end(plant: Plant) -> Plant:
    """The plant with its cut end, and without the grain that the detector may have seen there.

    A stub of stem, with the node above it, looks much like a green grain.
    """
    ends, stem_score = _loose_ends(plant)
    end = ends[stem_score.argmax()]
    elsewhere = np.hypot(*(ends - end).T) > _SECOND_STEM_DISTANCE * plant.grain_width_px
    near = np.hypot(*(plant.grains.ellipses.centre - end).T) < _STUB_RADIUS * plant.grain_width_px
    near |= np.linalg.norm(plant.grains.points - end, axis=2).min(axis=1) < plant.grain_width_px
    kept = ~near | (plant.grains.score >= _SURE_GRAIN)
    grain_at = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[plant.grain_at]
    return replace(
        plant,
        rows=plant.rows[kept],
        grains=plant.grains[kept],
        grain_at=grain_at,
        stalks=np.maximum(plant.stalks, (plant.grain_at >= 0) & (grain_at < 0)),
        cut_end_px=end,
        two_stems=bool((stem_score[elsewhere] > 0.5 * stem_score.max()).any()),
    )


def _loose_ends(plant: Plant) -> tuple[np.ndarray, np.ndarray]:
    """(K, 2) ends, and their scores. A stem is thick, far from the grains and in line with them."""
    ellipses, on_grain = plant.grains.ellipses, plant.grain_at >= 0
    middle = nearest(plant.centres_px(on_grain), ellipses.centre.mean(axis=0))
    outward = distances_within(plant, plant.grain_at == plant.grain_at[on_grain][middle])
    side = 2 * CELLS_PER_WIDTH + 1
    loose = plant.body & (outward == cv2.dilate(outward, np.ones((side, side), np.uint8)))
    ends = plant.centres_px(loose)

    # Awns and stripped branches are bare too, but thin.
    stalks = cv2.blur(plant.stalks, (side, side), borderType=cv2.BORDER_CONSTANT)
    thickness = cv2.dilate(stalks, np.ones((3 * side + 2,) * 2, np.uint8))[loose]
    offsets = (ellipses.centre - ends[:, None]) / plant.grain_width_px
    squared_distances = (offsets**2).sum(axis=2) + 1e-6
    crowd = (
        np.exp(-squared_distances / (2 * _CROWD_RADIUS**2)) * (squared_distances > _STUB_RADIUS**2)
    ).sum(axis=1)
    long_axes = np.linalg.eigh(ellipses.shape)[1][..., 1]
    misalignment = 1 - ((offsets * long_axes).sum(axis=2) ** 2 / squared_distances).mean(axis=1)
    remote = squared_distances.mean(axis=1) ** 1.6 / (crowd + 2) ** 2
    return ends, remote * (thickness + 0.02) / (misalignment + 0.02)
