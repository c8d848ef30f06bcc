"""What a detector returns, and what the jobs ask of one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.detect.doubts import Doubt


@dataclass(frozen=True, eq=False)
class Detection:
    outlines: Outlines
    """Objects of every kind, discs included, in pixels of the photo and not yet snapped."""
    scales: tuple[float, ...] = ()
    """The factors by which the photo was resized for the network, the main one first."""
    stalks: np.ndarray | None = None
    """If asked for: uint8 probability of a panicle's stalk, the whole photo at a reduced size."""
    messages: tuple[str, ...] = ()
    rejected: Outlines | None = None
    """Weak finds that the photo may yet confirm. None if the outlines must stand as they are."""
    doubts: tuple[Doubt, ...] = ()

    def shifted(self, shift: np.ndarray) -> Detection:
        """The same objects and doubts, in the photo that this part was cut from."""
        return replace(
            self,
            outlines=self.outlines.moved(shift=shift),
            rejected=None if self.rejected is None else self.rejected.moved(shift=shift),
            doubts=tuple(replace(doubt, points=doubt.points + shift) for doubt in self.doubts),
        )


class Detector(Protocol):
    @property
    def checksum(self) -> str:
        """SHA-256 of the model file."""

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider in use."""

    @property
    def least_score(self) -> float:
        """The model's own cut-off."""

    def detect(
        self,
        pixels: np.ndarray,
        *,
        scales: tuple[float, ...] = (),
        stalks: bool = False,
        least_score: float | None = None,
    ) -> Detection:
        """Find the objects in (H, W, 3) uint8 RGB pixels.

        With the `scales` of an earlier frame, the search for the working scale is skipped.
        With `stalks`, it is a search for plants: grains of their size, their stalks, and discs.
        `least_score` replaces the model's own cut-off.
        """
