"""Planned panicles drawn on a canvas: windows for training, and whole photos with their truth."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seedscope.simulate.canvas import GROUND, Canvas
from seedscope.simulate.chance import Rng, hsv, log_uniform, pick, sometimes
from seedscope.simulate.panicle_plans import HABITS, Plan, Stalk, plan_branch, plan_panicle
from seedscope.simulate.species import SPECIES, as_colour
from seedscope.simulate.sprites import seed_sprite

# Milk-green, turning, straw, gold and brown husks.
_HUSKS = np.array(
    [(0.5, 0.64, 0.27), (0.74, 0.76, 0.38), (0.9, 0.8, 0.48), (0.84, 0.64, 0.32), (0.5, 0.33, 0.2)]
)
_STROKE_PX = 90
"""Stalks are drawn in pieces of this length, because a stroke costs as much as its bounding box."""


@dataclass(frozen=True)
class Look:
    ripeness: float = 0.55
    """From 0 (green) through 0.5 (straw) to 1 (brown)."""
    unevenness: float = 0.1
    stalk_colour: tuple[float, float, float] = (0.55, 0.62, 0.26)
    tint: tuple[float, float, float] = (1, 1, 1)
    awn: float = 0.0
    """In grain lengths."""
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
            stalk_colour=as_colour(fresh if rng.random() < 0.6 else dry),
            tint=(tint[0], tint[1], tint[2]),
            awn=sometimes(rng, 0.15, 0.2, 3),
        )


def lay_panicle(canvas: Canvas, plan: Plan, look: Look, rng: Rng, sprites: int = 4) -> np.ndarray:
    """Draw a plan given in pixels. Returns each grain's row in the truth, -1 if far outside."""
    count, width, lengths = len(plan.grain_base), float(plan.grain_width), np.abs(plan.grain_span)
    sprite_px = max(width, 4.0)
    species = replace(
        SPECIES["paddy"],
        length_mm=float(lengths.mean() / width),
        width_mm=1,
        colour=(0.8, 0.8, 0.8),
        points=(rng.uniform(0.55, 1), rng.uniform(0.5, 0.85)),
        shoulders=rng.uniform(2.1, 3),
        bend=rng.uniform(0, 0.2),
        ribs=log_uniform(rng, 0.04, 0.3),
        crease=sometimes(rng, 0.6, 0.1, 0.5),
        mottle=log_uniform(rng, 0.02, 0.14),
        mark_colour=(0.45, 0.3, 0.35),
        spots=sometimes(rng, 0.25, 0.2, 0.8),
        stripes=sometimes(rng, 0.2, 0.2, 0.6),
        tip=sometimes(rng, 0.25, 0.2, 0.7),
        rim=sometimes(rng, 0.25, 0.2, 0.7),
    )
    husks = [
        replace(seed_sprite(species, sprite_px, rng), opacity=look.opacity) for _ in range(sprites)
    ]
    pile_px = width * sometimes(rng, 0.5, 0, 0.15)
    ripeness = look.ripeness + look.unevenness * rng.normal(size=count)
    tints = _husk_colour(ripeness) * look.tint * rng.normal(1.25, 0.07, (count, 1))
    # A grain that lies on its edge looks narrower.
    across = width / sprite_px * rng.choice([-1, 1], count) * (1.1 - 0.45 * rng.beta(1.3, 3, count))
    along = lengths / (species.aspect * sprite_px)
    centres, angles = as_xy(plan.grain_centre), np.angle(-plan.grain_span)
    reach = lengths.max() * (0.6 + look.awn)
    near = ((centres > -reach) & (centres < np.add(canvas.shape[::-1], reach))).all(axis=1)

    rows = np.full(count, -1)
    stalk_colour = np.multiply(look.stalk_colour, look.tint)
    layers = np.append(plan.grain_layer, [stalk.layer for stalk in plan.stalks])
    for i in layers.argsort():
        if i >= count:
            _draw_stalk(canvas, plan.stalks[i - count], stalk_colour * rng.normal(1, 0.06))
        elif near[i]:
            scale, lift = (along[i], across[i]), pile_px * max(layers[i] + 1, 0)
            rows[i] = canvas.place(husks[i % sprites], centres[i], angles[i], scale, tints[i], lift)
            if look.awn and rng.random() < 0.6:
                steps = np.linspace(0, look.awn * rng.uniform(0.3, 1), 4)
                curl = 1 + steps * np.exp(1j * steps * rng.normal(0, 0.1))
                awn = as_xy(plan.grain_base[i] + plan.grain_span[i] * curl)
                canvas.stalk(awn, width * 0.06, np.minimum(tints[i] * 0.7, 1), GROUND)
    return rows


def lay_panicle_part(canvas: Canvas, rng: Rng, width_px: float) -> None:
    """Draw what a window shows of any panicle or detached branch with grains this wide."""
    kind = pick(rng, {"spread": 3, "loose": 4, "normal": 3, "dense": 1.5, "branch": 1.5})
    if kind == "branch":
        plan = plan_branch(rng)
    else:
        plan = plan_panicle(rng, replace(HABITS[kind], give=rng.uniform(0.1, 0.8)))
    focus = plan.axis[0] if rng.random() < 0.12 else rng.choice(plan.grain_base)
    turn = width_px * np.exp(2j * np.pi * rng.random())
    x, y = rng.uniform(0.25, 0.75, 2) * canvas.shape[::-1]
    look = Look.random(rng)
    if canvas.ground[::16, ::16].mean() > 0.5 and rng.random() < 0.35:
        against_the_light = np.array([1, 0.65, 0.2]) * rng.uniform(0.08, 0.45)
        look = replace(
            look,
            stalk_colour=(0.4, 0.6, 1.0),
            tint=as_colour(against_the_light),
            opacity=rng.uniform(0.88, 1),
        )
    lay_panicle(canvas, plan.moved(turn, complex(x, y) - focus * turn), look, rng, sprites=3)


def as_xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _husk_colour(ripeness: float | np.ndarray) -> np.ndarray:
    stages = np.linspace(0, 1, len(_HUSKS))
    return np.stack([np.interp(ripeness, stages, channel) for channel in _HUSKS.T], axis=-1)


def _draw_stalk(canvas: Canvas, stalk: Stalk, colour: np.ndarray) -> None:
    path, colour = as_xy(stalk.path), colour + (1 - colour) * stalk.pallor
    steps = max(2, int(_STROKE_PX / np.abs(np.diff(stalk.path)).mean()))
    for start in range(0, len(path) - 1, steps):
        canvas.stalk(path[start : start + steps + 1], float(stalk.width), np.minimum(colour, 1))
