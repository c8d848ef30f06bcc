"""The cheapest paths from a plant's cut end to its grains, going straight on at crossings.

A plain shortest path changes branch wherever two touch. Here a state is a cell together with a
heading, and turning has a cost, as has cutting across a grain.
"""

from __future__ import annotations

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from seedscope.jobs.panicles.plant import CELLS_PER_WIDTH, Plant

_STEPS = np.concatenate([np.array([1, 2 + 1j, 1 + 1j, 1 + 2j]) * 1j**turn for turn in range(4)])
"""16 steps as complex numbers. A heading may take two adjacent ones, so a line never turns."""
_HEADINGS = len(_STEPS)
_TURN_COST = 1.2 * CELLS_PER_WIDTH  # In cells of path, for a change of one heading.
_OFF_STALK_COST = 2.5  # Added for each cell of path that is on neither stalk nor grain.
_ACROSS_GRAIN_COST = 3.0  # Added for each that crosses a grain at right angles.


class Routes:
    """All paths from one start, found at once by Dijkstra's algorithm."""

    def __init__(self, plant: Plant, start_px: np.ndarray) -> None:
        self._cells_px = plant.centres_px(plant.body)
        self._cells = KDTree(self._cells_px)
        start = self._cells.query(start_px)[1] * _HEADINGS + np.arange(_HEADINGS)
        costs, self._previous, _ = dijkstra(
            _graph(plant), indices=start, min_only=True, return_predecessors=True
        )
        self._costs = costs.reshape(-1, _HEADINGS)

    def to(self, points_px: np.ndarray) -> list[np.ndarray]:
        """For each of (N, 2) points, the (K, 2) path from the start to the cell nearest to it."""
        states = [self._best_states(points_px)]
        while ((previous := self._previous[states[-1]]) >= 0).any():
            states.append(np.where(previous >= 0, previous, states[-1]))
        cells = np.array(states[::-1]).T // _HEADINGS
        moved = np.diff(cells, axis=1, prepend=-1) != 0
        return [self._cells_px[row[kept]] for row, kept in zip(cells, moved, strict=True)]

    def cost(self, points_px: np.ndarray) -> np.ndarray:
        return self._costs.ravel()[self._best_states(points_px)]

    def _best_states(self, points_px: np.ndarray) -> np.ndarray:
        cells = self._cells.query(points_px)[1]
        return cells * _HEADINGS + self._costs[cells].argmin(axis=1)


def distances_within(plant: Plant, sources: np.ndarray) -> np.ndarray:
    """Each cell's geodesic distance, in cells, from the mask `sources`. 0 outside the plant."""
    ahead = _neighbours(plant)
    graph = _regular_graph(ahead, np.broadcast_to(np.abs(_STEPS), ahead.shape))
    distances = np.zeros(plant.body.shape, np.float32)
    distances[plant.body] = dijkstra(
        graph, indices=np.flatnonzero(sources[plant.body]), min_only=True
    )
    return distances


def _neighbours(plant: Plant) -> np.ndarray:
    """(cells, steps) the cell that each step leads to. One that would leave the plant stays put."""
    y, x = np.nonzero(plant.body)
    here = np.arange(len(x), dtype=np.int32)
    number = np.full(np.add(plant.body.shape, 4), -1, np.int32)
    number[y + 2, x + 2] = here
    ahead = number[
        y[:, None] + 2 + _STEPS.imag.astype(int), x[:, None] + 2 + _STEPS.real.astype(int)
    ]
    return np.where(ahead < 0, here[:, None], ahead)


def _regular_graph(targets: np.ndarray, costs: np.ndarray) -> csr_array:
    """The graph whose every node has the edges along the last axis."""
    starts = np.arange(0, targets.size + 1, targets.shape[-1], dtype=np.int32)
    return csr_array((costs.ravel(), targets.ravel(), starts), shape=(len(starts) - 1,) * 2)


def _graph(plant: Plant) -> csr_array:
    """Four edges from every state: its two steps, and a turn to either side."""
    ahead = _neighbours(plant)
    count = len(ahead)
    here = np.arange(count, dtype=np.int32)[:, None]
    cell_costs = _cell_costs(plant)
    step_cost = (cell_costs + np.take_along_axis(cell_costs, ahead, axis=0)) * (np.abs(_STEPS) / 2)

    heading = np.arange(_HEADINGS, dtype=np.int32)
    targets = np.empty((count, _HEADINGS, 4), np.int32)
    costs = np.full(targets.shape, _TURN_COST)
    for side in (0, 1):
        targets[..., side] = np.roll(ahead, -side, axis=1) * _HEADINGS + heading
        costs[..., side] = np.roll(step_cost, -side, axis=1)
        targets[..., 2 + side] = here * _HEADINGS + np.roll(heading, 2 * side - 1)
    return _regular_graph(targets, costs)


def _cell_costs(plant: Plant) -> np.ndarray:
    """(cells, steps) the cost of a unit of path through each cell in each direction."""
    on_grain = (plant.grain_at >= 0).astype(np.float32)
    support = cv2.GaussianBlur(np.maximum(plant.stalks, 0.85 * on_grain), (3, 3), 0.6)[plant.body]
    long_axes = np.linalg.eigh(plant.grains.ellipses.shape)[1][..., 1] @ np.array([1, 1j])
    across = np.sin(np.angle(_STEPS) - np.angle(long_axes)[:, None]) ** 2
    bare_grain = (on_grain * (1 - plant.stalks))[plant.body]
    crossing = across[plant.grain_at[plant.body]] * bare_grain[:, None]
    return 1 + _OFF_STALK_COST * (1 - support[:, None]) + _ACROSS_GRAIN_COST * crossing
