"""A panicle's rachis, and its primary and secondary branches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from seedscope.jobs.panicles.curves import directions, nearest
from seedscope.jobs.panicles.plant import Plant
from seedscope.jobs.panicles.shoots import Shoot, grow_tree

# These three are shares of a typical primary branch's length, chosen on simulated panicles.
_LONG = 0.65  # A secondary branch is seldom longer.
_MIDDLING = 0.58  # From here on, the number of its grains decides.
_UNSPREAD = 0.45  # Where secondary branches lie flat, only a primary one stands off this far.
_SECONDARY_GRAINS = 5  # A secondary branch seldom bears more.
_SHARED_BASE = 7.0  # In grain widths: how far two spread primary branches may lie together.
_STAND_OFF = 1.2  # In grain widths: a secondary branch's tip lies further from its stalk.
_SPREAD_RADIANS = 0.45  # The branches of a panicle that was spread by hand stand off by more.
_OWN_GRAINS = 9  # A primary branch bears some 5 to 8 grains besides those on secondary ones.
_FEWEST_PRIMARIES = 4


@dataclass(frozen=True, eq=False)
class Branch:
    path: np.ndarray
    """(K, 2) pixels from its node to its furthest tip."""
    grains: np.ndarray
    """Rows among the plant's grains, those of its secondary branches included."""
    secondaries: tuple[Branch, ...] = ()
    """From its base up."""


@dataclass(frozen=True, eq=False)
class Branching:
    rachis: np.ndarray
    """(K, 2) pixels from the cut end to the last node."""
    primaries: list[Branch]
    """From the neck up. The last one continues the rachis."""
    spread: bool
    """If not, the branches lie together at their bases, and only their number can be told."""

    @property
    def shows_secondaries(self) -> bool:
        """Secondary branches that lie flat on the primary ones leave those too many grains."""
        own = [len(p.grains) - sum(len(s.grains) for s in p.secondaries) for p in self.primaries]
        return self.spread and bool(np.median(own) <= _OWN_GRAINS)


def find_branching(plant: Plant, route: np.ndarray, paths: list[np.ndarray]) -> Branching | None:
    """The branches among the `paths` to the grains. `route` leads to the furthest of them."""
    axis = grow_tree(plant, route, paths)
    if len(axis.children) < _FEWEST_PRIMARIES - 1:
        return None
    typical_px = _typical_length_px(axis)
    if (onward := _rachis_end(axis, typical_px)) is not axis:
        axis = grow_tree(plant, onward.route, paths)
    long = [shoot for shoot in axis.children if shoot.length_px > _LONG * typical_px]
    spread = bool(long) and _median_angle(axis, long) > _SPREAD_RADIANS
    twigs = sum(len(twig.all_grains()) > 1 for shoot in long for twig in shoot.children)
    if spread and twigs > len(long) / 2:
        shoots = list(_spread_primaries(axis, typical_px, plant.grain_width_px))
    else:
        fewest_grains = 4 if spread else 3  # More of a branch is in view where it was spread.
        shoots = [
            shoot
            for shoot in _descendants(axis)
            if shoot.length_px > _UNSPREAD * typical_px and len(shoot.all_grains()) >= fewest_grains
        ]
    if len(shoots) < _FEWEST_PRIMARIES - 1:
        return None

    shoots.sort(key=lambda shoot: nearest(axis.path, shoot.path[0]))
    courses = [_from_rachis(axis, shoot) for shoot in shoots]
    last_node = max(nearest(axis.path, course[0]) for course in courses)
    primaries = _with_grains(plant, axis, shoots, [*courses, axis.path[last_node:]])
    return Branching(axis.path[: last_node + 1], primaries, spread)


def _typical_length_px(axis: Shoot) -> float:
    """The length of the side shoot on which the median grain hangs."""
    lengths = [shoot.length_px for shoot in axis.children]
    grains = [len(shoot.all_grains()) for shoot in axis.children]
    return float(np.median(np.repeat(lengths, grains)))


def _descendants(shoot: Shoot) -> Iterator[Shoot]:
    for child in shoot.children:
        yield child
        yield from _descendants(child)


def _large_children(shoot: Shoot, typical_px: float) -> list[Shoot]:
    """Those that are too long, and bear too many grains, to be secondary branches."""
    return [
        child
        for child in shoot.children
        if child.length_px > _LONG * typical_px and len(child.all_grains()) > 2 * _SECONDARY_GRAINS
    ]


def _rachis_end(axis: Shoot, typical_px: float) -> Shoot:
    """The shoot that most branches leave on the way. The furthest tip may be a side branch's."""
    large = _large_children(axis, typical_px)
    forks = {axis: len(large)}
    for passed, shoot in enumerate(large, 1):
        forks[shoot] = passed + len(_large_children(shoot, typical_px))
    return max(forks, key=forks.__getitem__)


def _spread_primaries(axis: Shoot, typical_px: float, width_px: float) -> Iterator[Shoot]:
    for shoot in axis.children:
        share, grains = shoot.length_px / typical_px, len(shoot.all_grains())
        # Near the tip, a short shoot is a secondary branch of the last primary one.
        least = _MIDDLING if shoot.position_px > axis.length_px / 2 else _MIDDLING / 2
        if share > _LONG or (share > least and grains > _SECONDARY_GRAINS):
            yield shoot
            for twin in _large_children(shoot, typical_px):
                if twin.position_px < _SHARED_BASE * width_px:
                    yield twin


def _median_angle(axis: Shoot, shoots: list[Shoot]) -> float:
    """In radians, between the axis and the chords of the shoots."""
    nodes = [nearest(axis.path, shoot.path[0]) for shoot in shoots]
    chords = np.array([shoot.path[-1] - shoot.path[0] for shoot in shoots])
    cosines = (chords * directions(axis.path)[nodes]).sum(axis=1) / np.hypot(*chords.T)
    return float(np.arccos(np.clip(np.median(cosines), -1, 1)))


def _from_rachis(axis: Shoot, shoot: Shoot) -> np.ndarray:
    """The shoot's path, with the base that it may share with a neighbour."""
    for parent in axis.children:
        if shoot in parent.children:
            return np.vstack([parent.path[: nearest(parent.path, shoot.path[0])], shoot.path])
    return shoot.path


def _with_grains(
    plant: Plant, axis: Shoot, shoots: list[Shoot], courses: list[np.ndarray]
) -> list[Branch]:
    """The primary branches along the `courses`: those of the `shoots`, and the axis's end."""
    near = [KDTree(course) for course in courses]
    # What hangs on the rachis itself goes to the nearest branch.
    owner = np.argmin([tree.query(plant.grains.ellipses.centre)[0] for tree in near], axis=0)
    secondaries: list[list[Branch]] = [[] for _ in courses]

    def claim(shoot: Shoot, number: int) -> list[int]:
        """Give the shoot to a primary branch. Returns its grains that are on no secondary one."""
        number = shoots.index(shoot) if shoot in shoots else number
        grains = shoot.grains + [row for child in shoot.children for row in claim(child, number)]
        owner[grains] = number
        if shoot in shoots:
            return []
        stands_off = near[number].query(shoot.path[-1])[0] > _STAND_OFF * plant.grain_width_px
        if len(grains) < 2 or not stands_off:
            return grains
        secondaries[number].append(Branch(shoot.path, np.array(grains)))
        return []

    for shoot in axis.children:
        claim(shoot, int(np.argmin([tree.query(shoot.path[0])[0] for tree in near])))
    for course, own in zip(courses, secondaries, strict=True):
        own.sort(key=lambda branch: nearest(course, branch.path[0]))
    return [
        Branch(course, np.flatnonzero(owner == number), tuple(secondaries[number]))
        for number, course in enumerate(courses)
    ]
