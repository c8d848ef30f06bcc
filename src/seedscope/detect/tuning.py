"""The numbers that are fitted to one network, and travel in its file."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

KEY = "seedscope_tuning"
"""The metadata entry of a model file."""


@dataclass(frozen=True)
class Tuning:
    """The defaults are those of the networks whose files have no such entry."""

    least_score: float = 0.45
    """An object that scores less is not counted."""
    least_grain_score: float = 0.25
    """The same on a panicle, where what is not of a grain's size is dropped anyway."""
    read_widths_px: tuple[float, ...] = (5.3, 6.3, 7.4, 9.0)
    true_shares: tuple[float, ...] = (0.72, 0.84, 0.93, 1.0)
    """A network reads narrow objects too wide. This much of each of those widths is true."""
    one_seed_weights: tuple[float, ...] = (-9.0,) + (0.0,) * 20
    """Of the logistic model in `grouping`."""

    @classmethod
    def read(cls, metadata: Mapping[str, str]) -> Tuning:
        saved = json.loads(metadata.get(KEY, "{}"))
        lists = {name: tuple(value) for name, value in saved.items() if isinstance(value, list)}
        return cls(**saved | lists)

    def metadata(self) -> dict[str, str]:
        return {KEY: json.dumps(asdict(self))}

    def true_share(self, read_px: np.ndarray) -> np.ndarray:
        return np.interp(read_px, self.read_widths_px, self.true_shares)
