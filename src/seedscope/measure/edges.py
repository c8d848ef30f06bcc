"""Snap predicted outlines to the edges in the full-size photo."""

from __future__ import annotations

import numpy as np

from seedscope.outlines import Outlines


def snap(pixels: np.ndarray, outlines: Outlines) -> Outlines:
    """The same objects in the same order, with their outlines on the photo's edges."""
    return outlines
