"""Plain messages about photos whose numbers deserve doubt."""

from __future__ import annotations

import numpy as np

from seedscope.core.outlines import Outlines, unit_circle
from seedscope.measure.colour import inner_pixels
from seedscope.measure.sharpness import edge_blur

MIN_WIDTH_PX = 10
MAX_BLUR_PX = 1.2
MAX_BLUR_SHARE = 0.04
"""Of a seed's width, on top of MAX_BLUR_PX: the edge of a plump seed is soft in any photo."""
MAX_CLIPPED_SHARE = 1 / 5
"""Of the seeds' red, green and blue values. A vivid seed clips one of them in places anyway."""
LEAST_VISIBLE = 0.1
"""An object with less than this share in view is not counted."""
HIDDEN_BELOW = 0.9
"""A seed with less than this share in view is flagged as hidden."""
MAX_HIDDEN_SHARE = 0.25

_JUDGED = 40
"""Seeds that stand for the photo."""
_SOME = 6


def picture_messages(pixels: np.ndarray, outlines: Outlines, noun: str = "photo") -> list[str]:
    """What is wrong with the size, sharpness or exposure of the seeds in the picture."""
    if not len(outlines):
        return []
    messages = []
    judged = outlines[:: -(-len(outlines) // _JUDGED)]
    width_px = float(np.median(judged.ellipses.width))
    if width_px < MIN_WIDTH_PX:
        messages.append(
            f"The seeds are only {width_px:.0f} px wide, too small to measure well. "
            "Move closer, or scan at a higher resolution."
        )
    elif _excess_blur_px(pixels, judged) > MAX_BLUR_PX:
        messages.append(
            f"The {noun} is blurred, so sizes are less exact and touching seeds may merge. "
            "Focus on the seeds and hold the camera still."
        )
    inner = inner_pixels(pixels, judged)
    brightest = np.maximum(np.maximum(inner[..., 0], inner[..., 1]), inner[..., 2])
    if (inner >= 253).mean() > MAX_CLIPPED_SHARE:
        messages.append(
            "The seeds are overexposed: their colour is clipped, and they may read too large. "
            "Lower the exposure."
        )
    # Seeds on a light box are black too, and measure very well.
    elif np.median(brightest) < 30 and np.median(pixels[::97, ::97].max(axis=2)) < 30:
        messages.append(f"The {noun} is underexposed, so edges and colours are unsure. Add light.")
    return messages


def _excess_blur_px(pixels: np.ndarray, seeds: Outlines) -> float:
    """The blur of the edges that face the worst way, since a shaken camera blurs along one line."""
    blur_px, _ = edge_blur(pixels, seeds, (seeds.points @ unit_circle(8).T).argmax(axis=1))
    by_side = np.median(blur_px - MAX_BLUR_SHARE * seeds.ellipses.width[:, None], axis=0)
    # A shadow softens one side of the seeds, and blur the opposite side too.
    return float(np.minimum(by_side[:4], by_side[4:]).max())


def heap_messages(pixels: np.ndarray, seeds: Outlines) -> list[str]:
    """Why the count of a loose sample may fall short."""
    if not len(seeds):
        return ["No seeds were found."]
    hidden = (seeds.visible < HIDDEN_BELOW) & ~cut_by_frame(pixels, seeds)
    if hidden.sum() >= _SOME and hidden.mean() > MAX_HIDDEN_SHARE:
        return [
            "Seeds lie on top of each other, so some are hidden and the count may be low. "
            "Spread them in one layer."
        ]
    return []


def cut_by_frame(pixels: np.ndarray, outlines: Outlines) -> np.ndarray:
    """Mask of the outlines that reach the edge of the photo."""
    height, width = pixels.shape[:2]
    x, y = outlines.points[..., 0], outlines.points[..., 1]
    return ((x < 0.5) | (y < 0.5) | (x > width - 0.5) | (y > height - 0.5)).any(axis=1)
