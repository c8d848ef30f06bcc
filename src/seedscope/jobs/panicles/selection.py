"""Which plants of a photo are measured, and how much of each is in view."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from seedscope.core.messages import Cause, Message
from seedscope.core.result import Found
from seedscope.jobs.panicles.field import Backing, find_backing, in_front
from seedscope.jobs.panicles.grouping import MAX_GRAINS, MIN_GRAINS, find_plants
from seedscope.jobs.panicles.plant import Plant
from seedscope.jobs.panicles.tracing import Trace
from seedscope.measure.quality import cut_by_frame, picture_messages

_BARE_STEM = 2.0  # In grain widths.
_NO_STALKS = Message(
    "This detector does not find stalks, so it cannot measure panicles.", Cause.DETECTOR
)
_NO_PANICLE = Message(
    "No panicle was found. Show one whole, stalk included, on a plain ground that contrasts "
    "with it. For loose grains, use the seeds job.",
    Cause.NOTHING_FOUND,
)
_NONE_IN_FRONT = Message(
    "No panicle stands out from the crop. Lay one on your palm or on a plain card that is not "
    "green or yellow, and focus on it.",
    Cause.NOTHING_FOUND,
)
_SHEAF = Message(f"Over {MAX_GRAINS} grains hang together. Lay the panicles apart.", Cause.CROWDED)


@dataclass(frozen=True, eq=False)
class Selection:
    messages: tuple[Message, ...]
    """The photo's own, and the reason if there are no plants."""
    plants: list[Plant] = field(default_factory=list)
    backing: Backing | None = None
    """For a photo taken before the crop."""


def select_plants(pixels: np.ndarray, found: Found) -> Selection:
    outlines, messages = found.outlines, found.messages
    if found.stalks is None:
        return Selection((*messages, _NO_STALKS))
    if (backing := find_backing(pixels, outlines)) is None:
        plants = find_plants(pixels, outlines, found.stalks)
    else:
        plants = _plants_on(backing, pixels, found.stalks, found)
        # Those were about the crop's grains too, which are out of focus.
        messages = tuple(message for message in messages if message.cause != Cause.PICTURE)
        for plant in plants[:1]:
            messages += tuple(
                Message(t, Cause.PICTURE) for t in picture_messages(pixels, plant.grains)
            )
    if not plants:
        return Selection((*messages, _NONE_IN_FRONT if backing else _NO_PANICLE))
    if max(len(plant.rows) for plant in plants) > MAX_GRAINS:
        return Selection((*messages, _SHEAF))
    return Selection(messages, plants, backing)


def _plants_on(
    backing: Backing, pixels: np.ndarray, stalks: np.ndarray, found: Found
) -> list[Plant]:
    if len(rows := backing.held(found.outlines)) < MIN_GRAINS:
        return []
    held = found.outlines[rows]
    plants = find_plants(pixels, held, backing.own_stalks(stalks, held), plain_ground=False)
    return [replace(plant, rows=rows[plant.rows]) for plant in in_front(pixels, plants)]


def judge_view(
    pixels: np.ndarray, plant: Plant, trace: Trace, backing: Backing | None
) -> tuple[bool, list[str]]:
    """Whether a plant's neck and tip both show, and the doubts about it, each without a subject."""
    margin, size = plant.grain_width_px / 2, np.array(pixels.shape[1::-1])
    at_edge = ((trace.axis < margin) | (trace.axis > size - margin)).any(axis=1)
    cut = bool(cut_by_frame(pixels, plant.grains).any())
    ends_show, doubts = not at_edge[[0, -1]].any(), []
    if cut or (at_edge.any() and not backing):  # A living stem may well leave the photo.
        doubts.append("reaches the photo's edge, so part may be missing.")
    elif plant.two_stems and not (backing or trace.detached or trace.neck_placed):
        doubts.append(
            "seems to have two stems. Check its neck on the overlay, and lay panicles apart: two "
            "that touch are taken for one."
        )
    if backing:
        if overhangs := backing.is_overhung_by(plant.grains):
            doubts.append("reaches past the palm or card, so part may be missing.")
        if backing.is_covered(plant, trace.axis):
            doubts.append("is partly covered, and its total lacks the grains there.")
        neck_shows = trace.neck_placed or _is_bare_stem(plant, trace.axis[0])
        ends_show &= neck_shows and (trace.tip_placed or not (cut or overhangs))
    if not ends_show:
        doubts.append("has no length, as its neck and tip do not both show.")
    return ends_show, doubts


def _is_bare_stem(plant: Plant, neck: np.ndarray) -> bool:
    """Whether stem shows below and above a neck. If not, it may be only where the stem hides."""
    below = np.hypot(*(neck - plant.cut_end_px))
    above = np.linalg.norm(plant.grains.points - neck, axis=2).min()
    return bool(min(below, above) > _BARE_STEM * plant.grain_width_px)
