"""The geometry of random rice panicles, with exact truth.

Points are complex numbers, x + iy, so that one product turns and scales a plan. A fresh plan is
measured in grain widths, has its neck at 0 and grows to the right.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

Range = tuple[float, float]


@dataclass(frozen=True)
class Habit:
    """The ranges that one kind of panicle is drawn from. Lengths are in grain widths."""

    length: Range
    branches: Range
    secondaries: Range
    """Secondary branches on a primary one, on average."""
    spacing: Range
    """From one grain to the next along a branch, in grain lengths."""
    aspect: Range
    splay: Range
    """Radians between a primary branch and the rachis."""
    give: float = 0.8
    """How far a pedicel lets its grain slide off another."""
    stagger: float = 0.42
    """How far grains sit to the side of their stalk. With little, they form a tight chain."""
    crinkle: float = 0.25
    """The most by which a branch waves near its node."""


HABITS = {
    "spread": Habit(
        (65, 110), (6, 13), (0.5, 4.5), (0.55, 1.0), (2.3, 4.2), (0.6, 1.1), crinkle=0.6
    ),
    "loose": Habit((70, 115), (7, 13), (0.0, 2.2), (0.8, 1.2), (2.2, 3.8), (0.17, 0.42)),
    "normal": Habit((55, 95), (8, 14), (1.0, 3.0), (0.7, 1.0), (2.0, 3.6), (0.05, 0.13)),
    "dense": Habit((42, 72), (9, 17), (2.0, 4.2), (0.55, 0.8), (1.9, 2.8), (0.0, 0.035)),
}


@dataclass(frozen=True, eq=False)
class Stalk:
    path: np.ndarray
    width: float
    layer: float
    """What has more is drawn later, on top."""
    pallor: float = 0.0
    """The share of white in its colour."""


@dataclass(frozen=True, eq=False)
class Plan:
    """A panicle, or a detached primary branch, with N grains."""

    grain_base: np.ndarray
    """(N,) where each grain sits on its pedicel."""
    grain_span: np.ndarray
    """(N,) from there to its tip."""
    grain_layer: np.ndarray
    stalks: list[Stalk]
    axis: np.ndarray
    """From the neck to the furthest tip."""
    branch_lengths: np.ndarray
    """(B,) of the primary branches, from the neck up. The last one ends the rachis."""
    branch_nodes: np.ndarray
    """(B,) how far along the rachis each begins."""
    grain_branch: np.ndarray
    """(N,) each grain's primary branch."""
    secondary_lengths: np.ndarray
    grain_width: float = 1.0

    @property
    def grain_centre(self) -> np.ndarray:
        return self.grain_base + self.grain_span / 2

    @property
    def length(self) -> float:
        return float(np.abs(np.diff(self.axis)).sum())

    def moved(self, turn: complex, shift: complex) -> Plan:
        """The same plan at `points * turn + shift`."""
        zoom = abs(turn)
        return replace(
            self,
            grain_base=self.grain_base * turn + shift,
            grain_span=self.grain_span * turn,
            stalks=[
                replace(s, path=s.path * turn + shift, width=s.width * zoom) for s in self.stalks
            ],
            axis=self.axis * turn + shift,
            branch_lengths=self.branch_lengths * zoom,
            branch_nodes=self.branch_nodes * zoom,
            secondary_lengths=self.secondary_lengths * zoom,
            grain_width=self.grain_width * zoom,
        )


def plan_panicle(rng: np.random.Generator, habit: Habit) -> Plan:
    """A whole panicle, cut somewhere below its neck."""
    plant = _Plant(rng, habit)
    length, count = round(plant.by_vigour(habit.length)), round(plant.by_vigour(habit.branches))
    along = np.arange(2 * length) / length
    heading = rng.normal(0, 0.5) * np.minimum(along, 1) ** rng.uniform(1, 2.5)
    heading += rng.normal(0, 0.05) * np.sin(along * rng.uniform(3, 9))
    top = round(length * rng.uniform(0.62, 0.76))
    rachis = _walk(0, heading[:top])
    plant.add_rachis(rachis)

    gaps = rng.gamma(2.5, size=count - 1) * np.linspace(1.5, 0.7, count - 1)
    nodes = np.concatenate([[0], np.round(gaps.cumsum() / gaps.sum() * top)]).astype(int)
    splay, bearing = rng.uniform(*habit.splay), rng.uniform(0, 2 * np.pi)
    girth = 0.45 * np.sqrt(count * (1 + plant.secondaries))
    typical = length * rng.uniform(0.33, 0.45)
    axes = []
    for number, node in enumerate(nodes):
        # Branches stand round the rachis in a 2/5 spiral, and are spread to alternate sides.
        bearing += np.pi if plant.spread else rng.normal(0.8 * np.pi, 0.3)
        if number == count - 1:
            turn = np.zeros(length - top)
        else:
            reach = min(typical * rng.uniform(0.75, 1.2), (length - node) * rng.uniform(0.75, 0.97))
            aside = girth * abs(np.cos(bearing))
            turn = np.sign(np.cos(bearing)) * plant.departure(
                round(reach), splay, node / top, aside
            )
        course = heading[node : node + len(turn)]
        if plant.spread and number < count - 1:
            course = course[:1]
        axes.append(np.concatenate([rachis[:node], plant.add_branch(rachis[node], course + turn)]))
    return plant.plan(max(axes, key=lambda axis: np.abs(np.diff(axis)).sum()), nodes)


def plan_branch(rng: np.random.Generator) -> Plan:
    """One detached primary branch of some 5 to 20 grains."""
    habit = replace(HABITS[rng.choice(["spread", "loose"])], secondaries=(0, 3.5))
    plant = _Plant(rng, habit)
    heading = np.linspace(0, rng.normal(0, 0.35), rng.integers(22, 46))
    return plant.plan(plant.add_branch(0, heading), np.zeros(1))


def _walk(start: complex, heading: np.ndarray) -> np.ndarray:
    """The path of unit steps in the given directions."""
    return start + np.concatenate([[0], np.exp(1j * heading).cumsum()])


class _Plant:
    """Collects the stalks and grains of one plant, whose branches share their proportions."""

    def __init__(self, rng: np.random.Generator, habit: Habit) -> None:
        self.rng = rng
        self.spread = habit.splay[0] > 0.5
        self.give, self.stagger = habit.give, habit.stagger
        self.vigour = rng.random()
        self.aspect = rng.uniform(*habit.aspect)
        self.spacing = self.aspect * rng.uniform(*habit.spacing)
        self.secondaries = self.by_vigour(habit.secondaries)
        self.thickness = rng.uniform(0.08, 0.2) if self.spread else rng.uniform(0.14, 0.32)
        self.flare = rng.uniform(0.08, 0.35) if self.spread else rng.uniform(0.03, 0.2)
        self.crinkle = rng.uniform(0, habit.crinkle)
        self.grains_on_top = rng.uniform(-0.1, 0.25)
        self.stalks: list[Stalk] = []
        self.grains: list[tuple[np.ndarray, ...]] = []
        self.rows: list[tuple[Stalk, np.ndarray]] = []
        self.branch_lengths: list[float] = []
        self.secondary_lengths: list[float] = []

    def by_vigour(self, span: Range) -> float:
        """A strong plant is longer and has more branches of both orders."""
        return float(np.interp(self.vigour + self.rng.normal(0, 0.2), (0, 1), span))

    def add_rachis(self, rachis: np.ndarray) -> None:
        rng = self.rng
        width, layer = rng.uniform(0.45, 0.8), rng.normal(0, 0.7)
        stem = rng.uniform(0.6, 2.5) if rng.random() < 0.5 else rng.uniform(4, 25)
        below = -np.exp(1j * rng.normal(0, 0.05)) * np.array([0, stem])
        stem_width = width * rng.uniform(1, 1.2 + 0.5 * self.spread)
        self.stalks.append(Stalk(below, stem_width, layer))
        node_width = stem_width * rng.uniform(1.1, 1.45)
        self.stalks.append(Stalk(np.array([-0.02, 0.02 + 0j]), node_width, layer + 0.01))
        ring = np.array([-0.5j, 0.5j]) * (node_width - 0.25)
        self.stalks.append(Stalk(ring, 0.25, layer + 0.02, pallor=rng.uniform(0.1, 0.55)))
        cuts = np.linspace(0, len(rachis) - 1, 7).astype(int)
        for start, end, piece in zip(
            cuts[:-1], cuts[1:], np.linspace(width, self.thickness * 1.2, 6), strict=True
        ):
            self.stalks.append(Stalk(rachis[start : end + 1], piece, layer))

    def departure(self, steps: int, splay: float, height: float, aside: float) -> np.ndarray:
        """The angle between a branch and the rachis at each step; `height` is 0 at the neck."""
        rng, along = self.rng, np.arange(steps)
        if self.spread:
            angle = splay * rng.uniform(0.85, 1.15) * (1.3 - 0.75 * height)
            return angle * (1 - 0.6 * np.exp(-along / 2)) + rng.normal(0, 0.12) * along / steps
        # An unspread branch hugs the rachis before it leaves, and its neighbours push it aside.
        leaving = 1 / (1 + np.exp((rng.uniform(-3, 12) - along) / 2.5))
        return splay * rng.uniform(0.1, 1.7) * leaving + aside / 9 * np.exp(-along / 9)

    def add_branch(self, node: complex, heading: np.ndarray) -> np.ndarray:
        """Add a primary branch, and return the path from its node to its last grain's tip."""
        rng = self.rng
        heading = heading[: len(heading) - round(self.aspect)]
        path, layer, steps = _walk(node, heading), rng.normal(), len(heading)
        bare = steps * rng.uniform(0.12, 0.35)
        forks = rng.poisson(2 * self.secondaries) // 2
        first = max(bare, steps - self.spacing * rng.uniform(4.5, 7.5)) if forks else bare
        tip = self._add_row(path, heading, first, layer, self.thickness * rng.uniform(1, 1.3))
        side = rng.choice([-1, 1])
        for fork in np.linspace(bare * 0.7, max(first, steps * 0.45), forks).astype(int):
            side = -side
            stalk = rng.uniform(1.5, 4)
            along = np.arange(min(round(stalk + self.spacing * rng.integers(1, 4)), steps - fork))
            turn = side * rng.uniform(0.3, 1.3) * 0.4 * np.exp(-along / 2.5)
            turn += side * (rng.uniform(0.3, 0.7) if self.spread else rng.uniform(0, self.flare))
            course = heading[fork : fork + len(along)] + turn
            twig = _walk(path[fork], course)
            twig_layer = layer + rng.normal(0, 0.4)
            end = self._add_row(twig, course, stalk - 0.5, twig_layer, self.thickness)
            self.secondary_lengths.append(len(course) + abs(end - twig[-1]))
        self.branch_lengths.append(steps + abs(tip - path[-1]))
        return np.append(path, tip)

    def _add_row(
        self, path: np.ndarray, heading: np.ndarray, first: float, layer: float, width: float
    ) -> complex:
        """Add a stalk with a grain at its end and more down to `first`; return the last tip."""
        rng, steps = self.rng, len(heading)
        along = np.arange(steps + 1)
        wave = np.sin(along * rng.uniform(0.7, 1.8)) * np.exp(-along / 7) * self.crinkle
        path = path + 1j * np.exp(1j * heading[0]) * wave

        count = 1 + max(0, int((steps - first) / self.spacing))
        seat = steps - self.spacing * (np.arange(count) + rng.normal(0, 0.1, count))
        side = (-1.0) ** (np.arange(count) + rng.integers(2)) * rng.uniform(-0.3, 1.2, count)
        side = np.abs(side) * rng.choice([-1, 1]) if rng.random() < 0.35 else side
        seat[0], side[0] = steps, 0
        forward = np.exp(1j * np.interp(seat, along[1:], heading))
        base = np.interp(seat, along, path) + 1j * self.stagger * side * forward
        span = forward * np.exp(1j * self.flare * (side + rng.normal(0, 0.35, count)))
        span *= self.aspect * rng.normal(1, 0.045, count)
        layers = layer + rng.normal(self.grains_on_top, 0.2, count)
        self.grains.append((base, span, layers, np.full(count, len(self.branch_lengths))))

        root = np.maximum(seat - rng.uniform(0.5, 2, count), 0).astype(int)
        root[0] = steps - 1
        self.rows.append((Stalk(path[:-1], width, layer), root))
        return complex(base[0] + span[0])

    def plan(self, axis: np.ndarray, nodes: np.ndarray) -> Plan:
        base, span, layer, branch = map(np.concatenate, zip(*self.grains, strict=True))
        # Each primary branch's last grain stays put, so that its length stays exact.
        base = base + _make_room(
            base + span / 2, span, self.give * (np.diff(branch, prepend=-1) == 0)
        )
        stalks, first = list(self.stalks), 0
        for stalk, root in self.rows:
            # One stroke draws the stalk and, going out and back, each of its pedicels.
            detours = np.stack([base[first : first + len(root)], stalk.path[root]], axis=1).ravel()
            stalks.append(replace(stalk, path=np.insert(stalk.path, root.repeat(2) + 1, detours)))
            first += len(root)
        primary, secondary = np.array(self.branch_lengths), np.array(self.secondary_lengths)
        return Plan(base, span, layer, stalks, axis, primary, nodes, branch, secondary)


def _make_room(centre: np.ndarray, span: np.ndarray, give: np.ndarray) -> np.ndarray:
    """Each grain's shift. Grains are solid, and slide off each other as far as pedicels allow."""
    length = np.abs(span)
    forward = span / length
    grain, other = np.nonzero(np.abs(centre[:, None] - centre) < length.mean())
    grain, other = grain[grain != other], other[grain != other]
    aside = np.zeros(len(centre))
    for _ in range(8):
        moved = centre + 1j * forward * aside
        offset = (moved[grain] - moved[other]) / forward[grain]
        needed = 0.85 * (1 - (offset.real / length[grain] / 0.85) ** 2)
        push = np.sign(offset.imag) * np.maximum(needed - np.abs(offset.imag), 0)
        aside = np.clip(aside + 0.4 * np.bincount(grain, push, len(centre)), -give, give)
    return 1j * forward * aside
