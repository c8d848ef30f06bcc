"""The paths to a plant's grains, merged into a tree of shoots."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from seedscope.jobs.panicles.curves import arc_length, distances_along, nearest, smooth
from seedscope.jobs.panicles.plant import CELLS_PER_WIDTH, Plant

# These four are in grain widths.
_CORRIDOR = 0.75  # A path this near to a shoot runs along it.
_ON_STALK = 0.2  # And this near, it has not yet begun to leave.
_CROSSING = 3.5  # A path that stays in a corridor for less than this only crosses it.
_SHORTEST = 3.0  # What leaves a corridor for less than this is a grain on its pedicel.


@dataclass(eq=False)
class Shoot:
    """A stalk of any order, as far as the tip of its last grain."""

    path: np.ndarray
    """(K, 2) pixels, from where it leaves its parent."""
    route: np.ndarray
    """The whole way to its tip, from the start of all paths."""
    position_px: float = 0.0
    """How far along its parent it begins."""
    grains: list[int] = field(default_factory=list)
    """The rows of those that it bears itself."""
    children: list[Shoot] = field(default_factory=list)

    @property
    def length_px(self) -> float:
        return arc_length(self.path)

    def all_grains(self) -> list[int]:
        return [*self.grains, *(row for child in self.children for row in child.all_grains())]


def grow_tree(plant: Plant, route: np.ndarray, paths: list[np.ndarray]) -> Shoot:
    """The shoot along `route`, with all others as its descendants. `paths` lead to the grains.

    The longest paths come first. Whatever part of one lies along no earlier shoot is a new shoot.
    """
    width_px = plant.grain_width_px
    shoots: list[Shoot] = []
    corridors = np.full(plant.body.shape, -1, np.int32)

    def add(shoot: Shoot) -> None:
        drawn = np.zeros(corridors.shape, np.uint8)
        line = plant.cells(shoot.path)
        cv2.polylines(drawn, [line], False, 1, round(2 * _CORRIDOR * CELLS_PER_WIDTH) - 1)
        corridors[drawn.view(bool) & (corridors < 0)] = len(shoots)
        shoots.append(shoot)

    add(Shoot(smooth(route, width_px), route))
    for row in np.argsort([-arc_length(path) for path in paths]).tolist():
        path = paths[row]
        x, y = plant.cells(path).T
        owner, along = corridors[y, x], distances_along(path) / width_px
        leaves = _last_followed(owner >= 0, along)
        parent = shoots[max(owner[leaves], 0)]
        if np.diff(along, prepend=0)[leaves:][owner[leaves:] < 0].sum() < _SHORTEST:
            shoots[max(owner[owner >= 0][-1:], default=0)].grains.append(row)
            continue
        lead_in = path[np.searchsorted(along, along[leaves] - _CROSSING) : leaves + 1]
        gaps = np.linalg.norm(lead_in[:, None] - parent.path, axis=2).min(axis=1) / width_px
        fork = np.flatnonzero(gaps <= max(_ON_STALK, gaps.min()))[-1]
        node = nearest(parent.path, lead_in[fork])
        own = np.vstack([parent.path[node], lead_in[fork + 1 :], path[leaves + 1 :]])
        add(Shoot(smooth(own, width_px), path, arc_length(parent.path[: node + 1]), [row]))
        parent.children.append(shoots[-1])
    for shoot in shoots:
        shoot.children.sort(key=lambda child: child.position_px)
    return shoots[0]


def _last_followed(in_corridor: np.ndarray, along: np.ndarray) -> int:
    """The last point of a path at which it follows an earlier shoot, and does not just cross it."""
    starts, stops = (
        np.flatnonzero(np.diff(in_corridor, prepend=False, append=False)).reshape(-1, 2).T
    )
    followed = (along[stops - 1] - along[starts] > _CROSSING) | (starts == 0)
    return int(stops[followed].max(initial=1)) - 1
