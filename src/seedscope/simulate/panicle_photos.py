"""Whole photos of panicles and detached branches, with every hidden grain counted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.quality import LEAST_VISIBLE
from seedscope.measure.sampling import sample
from seedscope.simulate.camera import photograph
from seedscope.simulate.canvas import STALK, Canvas, Light
from seedscope.simulate.field import foliage
from seedscope.simulate.objects import disc_sprite
from seedscope.simulate.panicle_plans import HABITS, Plan, plan_panicle
from seedscope.simulate.panicles import Look, as_xy, lay_panicle
from seedscope.simulate.random import Rng, clouds
from seedscope.simulate.species import SPECIES
from seedscope.simulate.sprites import seed_sprite

GROUNDS = {
    "cloth": ((0.06, 0.06, 0.07), 0.012),
    "paper": ((0.86, 0.87, 0.9), 0.006),
    "blue": ((0.15, 0.3, 0.55), 0.01),
    "concrete": ((0.46, 0.46, 0.45), 0.035),
    "soil": ((0.27, 0.2, 0.15), 0.035),
    "palm": ((0.78, 0.5, 0.44), 0.015),
}
"""Each surface's colour and roughness."""
LIGHTS = {
    "lamp": Light(),
    "sun": Light((0.7, -0.5), shading=0.8, shadow=0.7, softness=0.15, gain=1.1),
    "shade": Light((0, 0), shading=0.3, shadow=0, occlusion=0.5, gain=0.8),
}
_MARGIN = 7
"""In grain widths, round each plant."""


@dataclass(frozen=True, eq=False)
class PaniclePhoto:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB."""
    plans: list[Plan]
    """In pixels."""
    outlines: Outlines
    """The grains with a tenth or more in view, strays included."""
    plant: np.ndarray
    """Each outline's place in `plans`, or -1 for a stray grain."""
    stalks: np.ndarray
    """(H, W) uint8, 255 where a stalk shows."""
    mm_per_px: float


def render_panicles(
    plans: Sequence[Plan],
    rng: Rng,
    *,
    width_px: float = 14,
    angle: float | None = None,
    ground: str = "cloth",
    light: str = "lamp",
    blur_px: float = 0.6,
    look: Look | None = None,
    disc_mm: float | None = None,
    strays: int = 0,
    size_px: tuple[int, int] = (0, 0),
) -> PaniclePhoto:
    """Photograph plants side by side, in a frame that holds them and is at least `size_px`.

    They point at `angle` radians, or any way. A disc comes with a number plate, above the plants.
    """
    mm_per_px = SPECIES["paddy"].width_mm / width_px
    margin = _MARGIN * width_px
    disc_px = (disc_mm or 0) / mm_per_px
    laid, right, bottom = [], 0.0, 0.0
    for plan in plans:
        turn = width_px * np.exp(1j * (rng.uniform(0, 2 * np.pi) if angle is None else angle))
        points = np.concatenate([plan.grain_base + plan.grain_span, *(s.path for s in plan.stalks)])
        points = points * turn
        corner = complex(
            right + margin - points.real.min(), 1.4 * disc_px + margin - points.imag.min()
        )
        laid.append(plan.moved(turn, corner))
        right = (points + corner).real.max() + margin
        bottom = max(bottom, (points + corner).imag.max() + margin)
    shape = (
        int(max(bottom + margin * bool(strays), size_px[1])),
        int(max(right, 3.5 * disc_px, size_px[0])),
    )

    surface = _surface(shape, ground, width_px, rng)
    if disc_mm:
        _paint_plate(surface, disc_px, rng)
    canvas = Canvas(surface)
    rows = [lay_panicle(canvas, plan, look or Look.random(rng), rng, sprites=8) for plan in laid]
    for x in np.linspace(margin, shape[1] - margin, strays):
        stray = seed_sprite(SPECIES["paddy"], width_px, rng)
        canvas.place(stray, (x, shape[0] - margin / 2), rng.uniform(0, np.pi))
    grains = canvas.truth()
    if disc_mm:
        canvas.place(disc_sprite(disc_px, rng, np.array([0.8, 0.12, 0.12])), [0.75 * disc_px] * 2)

    plant = np.full(len(grains), -1)
    for number, own in enumerate(rows):
        plant[own] = number
    shown = grains.visible >= LEAST_VISIBLE
    pixels = photograph(canvas.render(LIGHTS[light]), rng, blur_px)
    stalks = (canvas.owner == STALK) * np.uint8(255)
    return PaniclePhoto(pixels, laid, grains[shown], plant[shown], stalks, mm_per_px)


def before_crop(
    photo: PaniclePhoto, rng: Rng, margin: float | None = 4, blur_px: float = 2.5
) -> PaniclePhoto:
    """The photo's first plant alive, with leaves and other panicles behind it and out of focus.

    The photo's ground stays as a palm or card, for `margin` grain widths round the plant's grains
    and neck. With None, only the crop is in view.
    """
    plan, shape = photo.plans[0], photo.stalks.shape
    width_px = plan.grain_width
    canvas = Canvas(foliage(shape, width_px, rng).astype(np.float32))
    for x, y in rng.uniform(0, 1, (4, 2)) * shape[::-1]:
        turn = width_px * np.exp(2j * np.pi * rng.random())
        other = plan_panicle(rng, HABITS["normal"])
        lay_panicle(canvas, other.moved(turn, complex(x, y) - 30 * turn), Look(), rng)
    crop = photograph(canvas.render(LIGHTS["shade"]), rng, blur_px)

    held = np.zeros(shape, np.uint8)
    if margin is not None:
        ends = np.concatenate([plan.grain_base, plan.grain_base + plan.grain_span, plan.axis[:1]])
        hull = cv2.convexHull(as_xy(ends).astype(np.int32))
        cv2.fillConvexPoly(held, hull, 1)
        cv2.polylines(held, [hull], True, 1, max(round(2 * margin * width_px), 1))

    def is_held(grains: Outlines) -> np.ndarray:
        return sample(held, *grains.ellipses.centre.T[:, None])[0] > 0

    behind, front = canvas.truth(), is_held(photo.outlines)
    behind = behind[(behind.visible >= LEAST_VISIBLE) & ~is_held(behind)]
    return replace(
        photo,
        pixels=np.where(held[..., None], photo.pixels, crop),
        outlines=Outlines.join([photo.outlines[front], behind]),
        plant=np.append(photo.plant[front], np.full(len(behind), -1)),
        stalks=np.where(held, photo.stalks, (canvas.owner == STALK) * np.uint8(255)),
    )


def _surface(shape: tuple[int, int], ground: str, width_px: float, rng: Rng) -> np.ndarray:
    colour, roughness = GROUNDS[ground]
    texture = clouds(rng, shape, width_px * 0.15) + 0.6 * clouds(rng, shape, width_px * 0.7)
    texture = roughness * (texture + 0.7 * clouds(rng, shape, width_px * 12))
    return cv2.merge([texture + channel for channel in colour])


def _paint_plate(surface: np.ndarray, size_px: float, rng: Rng) -> None:
    plate = np.full((100, 170, 3), (30, 150, 225), np.uint8)
    number = str(rng.integers(100, 1000))
    cv2.putText(plate, number, (12, 75), cv2.FONT_HERSHEY_SIMPLEX, 2.4, (250, 250, 250), 7)
    sized = cv2.resize(plate, None, fx=size_px / 100, fy=size_px / 100)
    top, left = round(0.2 * size_px), round(1.6 * size_px)
    surface[top : top + sized.shape[0], left : left + sized.shape[1]] = sized / 255
