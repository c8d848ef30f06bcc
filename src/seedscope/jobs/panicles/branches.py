"""The primary branches of a spread panicle, from the paths to its grains."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from seedscope.jobs.panicles.curves import arc_length, directions, smooth

# Distances of a path from the rachis, in grain widths.
_ON_RACHIS = 0.6
_PARTED = 1.3
_CLEAR = 2.5  # From here on, it is a branch.
_SPREAD_RADIANS = 0.5  # The branches of a panicle that was spread by hand stand off by more.


@dataclass(frozen=True, eq=False)
class Branch:
    path: np.ndarray
    """(K, 2) pixels from its node to its furthest tip."""
    grains: np.ndarray
    """Rows among the plant's grains."""


def find_branches(route: np.ndarray, paths: list[np.ndarray], width_px: float) -> list[Branch]:
    """Group each grain's path by where it leaves the `route` to the panicle's tip.

    The end of that route is the last branch. Branches that lie along each other cannot be told
    apart, so a panicle that is not spread out gets none.
    """
    rachis = smooth(route, width_px)
    on_branches, nodes, exits, offshoots = [], [], [], []
    for grain, (path, (distances, nearest_rows)) in enumerate(
        zip(paths, _distances_from(rachis, paths), strict=True)
    ):
        distances /= width_px
        if distances[-1] > _CLEAR:
            clear = int((distances > _CLEAR).argmax())
            start = np.flatnonzero(distances[:clear] < _ON_RACHIS).max(initial=0)
            on_branches.append(grain)
            nodes.append(nearest_rows[start])
            exits.append(path[clear])
            offshoots.append(np.vstack([rachis[nodes[-1]], path[start + 1 :]]))
    if len(on_branches) < len(paths) / 2:
        return []

    # A secondary branch may part from its primary one before either is clear of the rachis.
    forward = directions(rachis)[nodes]
    outward = np.array(exits) - rachis[nodes]
    side = forward[:, 0] * outward[:, 1] > forward[:, 1] * outward[:, 0]
    together = (side[:, None] == side) & (_pairwise_distances(rachis[nodes]) < 1.5 * width_px)
    together |= _pairwise_distances(np.array(exits)) < width_px
    count, group = connected_components(together)
    found = []
    for members in (np.flatnonzero(group == number) for number in range(count)):
        furthest = max(members, key=lambda member: arc_length(offshoots[member]))
        branch = Branch(smooth(offshoots[furthest], width_px), np.array(on_branches)[members])
        found.append((nodes[furthest], branch))
    typical = np.median(np.array([arc_length(branch.path) for _, branch in found])[group])

    # What is short and near the tip is a secondary branch of the last primary one.
    primary = [
        (node, branch)
        for node, branch in sorted(found, key=lambda entry: entry[0])
        if len(branch.grains) >= 2
        and arc_length(branch.path) > typical * (0.6 if node > len(rachis) * 0.55 else 0.3)
    ]
    ahead = directions(rachis)
    chords = [(branch.path[-1] - branch.path[0], ahead[node]) for node, branch in primary]
    cosines = [chord @ ahead / np.hypot(*chord) for chord, ahead in chords]
    if len(primary) < 3 or np.median(cosines) > np.cos(_SPREAD_RADIANS):
        return []
    last = Branch(rachis[primary[-1][0] :], np.zeros(0, int))
    return _with_remaining_grains([*(branch for _, branch in primary), last], paths)


def first_parting(route: np.ndarray, paths: list[np.ndarray], width_px: float) -> np.ndarray:
    """The lowest point of the route from which the way to some grain stands off."""
    rows = [
        nearest_rows[distances > _PARTED * width_px][:1]
        for distances, nearest_rows in _distances_from(route, paths)
    ]
    return route[np.concatenate(rows).min(initial=len(route) - 1)]


def _distances_from(
    rachis: np.ndarray, paths: list[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each path, its points' distances from the rachis, and the nearest rows of that."""
    # Paths share most of their cells.
    cells, rows = np.unique(np.concatenate(paths) @ [1, 1j], return_inverse=True)
    distances, nearest_rows = KDTree(rachis).query(np.column_stack([cells.real, cells.imag]))
    for own in np.split(rows, np.cumsum([len(path) for path in paths[:-1]])):
        yield distances[own], nearest_rows[own]


def _with_remaining_grains(branches: list[Branch], paths: list[np.ndarray]) -> list[Branch]:
    """Give every grain that is on no branch yet to the nearest one."""
    tips = np.array([path[-1] for path in paths])
    gaps = [KDTree(branch.path).query(tips)[0] for branch in branches]
    owner = np.argmin(gaps, axis=0)
    for number, branch in enumerate(branches):
        owner[branch.grains] = number
    return [Branch(b.path, np.flatnonzero(owner == number)) for number, b in enumerate(branches)]


def _pairwise_distances(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[:, None] - points, axis=2)
