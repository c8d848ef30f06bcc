"""A video's frame, and what every source of frames offers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

USUAL_FPS = 30.0


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: np.ndarray
    """(H, W, 3) uint8 RGB, upright and with square pixels."""
    number: int
    """From 1, counting frames that were dropped."""
    time_s: float
    """Since the first frame."""
    tick: float
    """The time in frame intervals. It says how far seeds should have moved."""
    after_gap: bool = False
    """The source lacks the frames just before this one."""


class FrameSource:
    """Iterate over it once. `messages` says what has gone wrong so far."""

    name: str
    fps: float
    live = False
    """Its frames come whether or not they are taken."""
    length: int | None = None
    """The number of frames, where it is known."""

    @property
    def messages(self) -> list[str]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Frame]:
        raise NotImplementedError
