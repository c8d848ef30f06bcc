"""Planned panicles drawn on a canvas: windows for training, and whole photos with their truth."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope.simulate.canvas import GROUND, Canvas
from seedscope.simulate.panicle_husks import husk_sprites
from seedscope.simulate.panicle_plans import HABITS, Plan, Stalk, plan_branch, plan_panicle
from seedscope.simulate.random import Rng, hsv, log_uniform, pick, sometimes
from seedscope.simulate.species import as_colour

# Milk-green, turning, straw, gold and brown husks.
_HUSKS = np.array(
    [(0.5, 0.64, 0.27), (0.74, 0.76, 0.38), (0.9, 0.8, 0.48), (0.84, 0.64, 0.32), (0.5, 0.33, 0.2)]
)
_BLEACHED = np.array([0.98, 0.82, 0.64])
_STROKE_PX = 140
"""Stalks are drawn in pieces of this length, because a stroke costs as much as its bounding box."""


@dataclass(frozen=True)
class Look:
    ripeness: float = 0.55
    """From 0 (green) through 0.5 (straw) to 1 (brown)."""
    unevenness: float = 0.1
    pallor: float = 0.0
    """From 0 to 1: how far the husks have faded to a pale pink."""
    stalk_colour: tuple[float, float, float] = (0.55, 0.62, 0.26)
    tint: tuple[float, float, float] = (1, 1, 1)
    awn: float = 0.0
    """In grain lengths."""
    edge_on: float = 0.55
    """The most width, as a share, that a grain loses by lying on its edge."""
    opacity: float = 1.0
    """Under 1 on a light box, where overlapping grains are darker than single ones."""

    @classmethod
    def random(cls, rng: Rng) -> Look:
        ripeness = rng.beta(2.2, 2.2)
        fresh = hsv(*rng.uniform((0.15, 0.4, 0.45), (0.26, 0.75, 0.85)))
        dry = _husk_colour(ripeness) * rng.uniform(0.75, 1.05)
        tint = rng.normal(1, 0.03, 3) * rng.uniform(0.8, 1.25)
        return cls(
            ripeness=ripeness,
            unevenness=log_uniform(rng, 0.03, 0.3),
            pallor=sometimes(rng, 0.45, 0.1, 0.8),
            stalk_colour=as_colour(fresh if rng.random() < 0.6 else dry),
            tint=(tint[0], tint[1], tint[2]),
            awn=sometimes(rng, 0.15, 0.2, 3),
        )


def lay_panicle(canvas: Canvas, plan: Plan, look: Look, rng: Rng, sprites: int = 4) -> np.ndarray:
    """Draw a plan given in pixels. Returns each grain's row in the truth, -1 if far outside."""
    count, width, lengths = len(plan.grain_base), float(plan.grain_width), np.abs(plan.grain_span)
    sprite_px = max(width, 4.0)
    aspect = float(lengths.mean() / width)
    husks = [
        replace(husk, opacity=look.opacity)
        for husk in husk_sprites(sprites, sprite_px, aspect, rng)
    ]
    pile_px = width * sometimes(rng, 0.4, 0, 0.15)
    ripeness = look.ripeness + look.unevenness * rng.normal(size=count)
    colours = _husk_colour(ripeness)
    colours += (_BLEACHED - colours) * look.pallor * rng.uniform(0.3, 1.3, (count, 1))
    tints = colours * look.tint * rng.normal(1.25, 0.07, (count, 1))
    across = (
        width
        / sprite_px
        * rng.choice([-1, 1], count)
        * (1.12 - look.edge_on * rng.beta(1.3, 3, count))
    )
    along = lengths / (aspect * sprite_px)
    centres, angles = as_xy(plan.grain_centre), np.angle(-plan.grain_span)
    reach = lengths.max() * (0.6 + look.awn)
    near = ((centres > -reach) & (centres < np.add(canvas.shape[::-1], reach))).all(axis=1)

    rows = np.full(count, -1)
    stalk_colour = np.multiply(look.stalk_colour, look.tint)
    groove = sometimes(rng, 0.7, 0.1, 0.45)
    layers = np.append(plan.grain_layer, [stalk.layer for stalk in plan.stalks])
    for i in layers.argsort():
        if i >= count:
            stalk = plan.stalks[i - count]
            grooved = groove * (stalk.width > 0.35 * width)
            _draw_stalk(canvas, stalk, stalk_colour * rng.normal(1, 0.08), grooved)
        elif near[i]:
            scale, lift = (along[i], across[i]), pile_px * max(layers[i] + 1, 0)
            rows[i] = canvas.place(husks[i % sprites], centres[i], angles[i], scale, tints[i], lift)
            if look.awn and rng.random() < 0.6:
                steps = np.linspace(0, look.awn * rng.uniform(0.3, 1), 4)
                curl = 1 + steps * np.exp(1j * steps * rng.normal(0, 0.1))
                awn = as_xy(plan.grain_base[i] + plan.grain_span[i] * curl)
                canvas.stalk(awn, width * 0.06, np.minimum(tints[i] * 0.7, 1), GROUND)
    return rows


def lay_panicle_part(canvas: Canvas, rng: Rng, width_px: float, back_lit: bool = False) -> None:
    """Draw what a window shows of any panicle or detached branch with grains this wide."""
    # Nobody could count a tight panicle from its silhouette.
    kinds = {"spread": 14, "normal": 1} if back_lit else {"spread": 2, "normal": 4, "dense": 3}
    kind = pick(rng, {"loose": 5, "branch": 2.2, **kinds})
    if kind == "branch":
        plan = plan_branch(rng)
    else:
        habit = HABITS[kind]
        spacing = (habit.spacing[0] * 0.85, habit.spacing[1])
        give, stagger = rng.uniform((0.05, 0.12), (0.7, 0.45))
        habit = replace(habit, spacing=spacing, give=give, stagger=stagger)
        plan = plan_panicle(rng, replace(habit, crinkle=habit.crinkle * 1.8))
    places = {"stem": plan.stalks[0].path, "rachis": plan.axis, "grains": plan.grain_base}
    focus = rng.choice(places[pick(rng, {"stem": 1.5, "rachis": 1, "grains": 8})])
    turn = width_px * np.exp(2j * np.pi * rng.random())
    x, y = rng.uniform(0.25, 0.75, 2) * canvas.shape[::-1]
    look = replace(Look.random(rng), edge_on=rng.uniform(0.3, 0.85))
    if rng.random() < 0.45:  # young grains are hard to tell from their stalks
        ripeness = rng.uniform(0.1, 0.45)
        alike = _husk_colour(ripeness - rng.uniform(0, 0.15)) * rng.uniform(0.85, 1.05)
        look = replace(look, ripeness=ripeness, stalk_colour=as_colour(alike))
    if back_lit:
        look = replace(
            look,
            stalk_colour=as_colour(np.array([0.4, 0.5, 0.8]) * rng.uniform(0.5, 1.5)),
            tint=as_colour(rng.uniform((1.4, 0.9, 0.2), (1.6, 1.3, 0.8))),
            opacity=rng.uniform(0.88, 1),
            unevenness=rng.uniform(0.05, 0.45),
        )
    lay_panicle(canvas, plan.moved(turn, complex(x, y) - focus * turn), look, rng)


def as_xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _husk_colour(ripeness: float | np.ndarray) -> np.ndarray:
    stages = np.linspace(0, 1, len(_HUSKS))
    return np.stack([np.interp(ripeness, stages, channel) for channel in _HUSKS.T], axis=-1)


def _draw_stalk(canvas: Canvas, stalk: Stalk, colour: np.ndarray, groove: float) -> None:
    """`groove` is how much darker a furrow along the stalk is."""
    middle = complex(*canvas.shape[::-1]) / 2
    off = stalk.path - middle
    beyond = np.maximum(np.abs(off.real) - middle.real, np.abs(off.imag) - middle.imag)
    step_px = np.abs(off[1:] - off[:-1]).max()
    if not len(near := np.flatnonzero(beyond < step_px + stalk.width)):
        return
    path = as_xy(stalk.path[max(near[0] - 1, 0) : near[-1] + 2])
    colour = np.minimum(colour + (1 - colour) * stalk.pallor, 1)
    steps = max(2, int(_STROKE_PX / step_px))
    pieces = [path[start : start + steps + 1] for start in range(0, len(path) - 1, steps)]
    for piece in pieces:
        canvas.stalk(piece, float(stalk.width), colour)
    for piece in pieces if groove else ():
        canvas.stalk(piece + 0.12 * stalk.width, 0.25 * stalk.width, colour * (1 - groove))
