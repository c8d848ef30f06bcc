"""A plant's path from neck to tip, and the branches that leave it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seedscope.jobs.panicles.branches import Branching, find_branching
from seedscope.jobs.panicles.curves import arc_length, nearest, smooth
from seedscope.jobs.panicles.neck import find_neck, first_parting
from seedscope.jobs.panicles.plant import Plant
from seedscope.jobs.panicles.routes import Routes
from seedscope.measure.shape import longest_chords

_BRANCH_GRAINS = 35  # A detached branch has no more grains,
_BRANCH_LENGTH = 60  # and is no longer than this many grain widths.
_SMOOTHING = 2.0  # In grain widths. The path follows the rachis, not each pedicel.


@dataclass(frozen=True, eq=False)
class Trace:
    axis: np.ndarray
    """(K, 2) pixels from the neck to the tip. A detached branch starts at its cut end."""
    detached: bool
    branching: Branching | None
    """None unless several primary branches stand apart."""
    neck_placed: bool
    """By a person."""
    tip_placed: bool


def trace_plant(
    pixels: np.ndarray, plant: Plant, neck: np.ndarray | None = None, tip: np.ndarray | None = None
) -> Trace:
    """Follow a plant to its furthest grain. A `neck` or `tip` that a person placed is kept."""
    width_px, placed = plant.grain_width_px, (neck is not None, tip is not None)
    routes = Routes(plant, plant.cut_end_px if neck is None else neck)
    points = plant.grains.points
    ends = np.take_along_axis(points, longest_chords(points)[..., None], axis=1)
    tips = ends[
        np.arange(len(ends)), routes.cost(ends.reshape(-1, 2)).reshape(-1, 2).argmax(axis=1)
    ]
    if tip is not None:
        tips = np.vstack([tips, tip])
    paths = [np.vstack([path, end]) for path, end in zip(routes.to(tips), tips, strict=True)]
    longest = sorted(paths[: len(points)], key=arc_length)[-12:]
    furthest = max(longest, key=lambda path: arc_length(smooth(path, _SMOOTHING * width_px)))
    route = furthest if tip is None else paths.pop()

    detached = len(points) <= _BRANCH_GRAINS and arc_length(route) <= _BRANCH_LENGTH * width_px
    branching = None if detached else find_branching(plant, furthest, paths)
    if neck is None and detached:
        neck = route[0]
    elif neck is None:
        fork = branching.primaries[0].path[0] if branching and branching.spread else None
        neck = find_neck(pixels, plant, route, first_parting(route, paths, width_px), fork)
    above = route[min(nearest(route, neck) + 1, len(route) - 1) :]
    axis = smooth(np.vstack([neck, above]), _SMOOTHING * width_px)
    return Trace(axis, detached, branching, *placed)
