"""Plain messages about photos whose numbers deserve doubt."""

from __future__ import annotations

import numpy as np

from seedscope.measure.colour import inner_pixels
from seedscope.measure.sharpness import edge_blur
from seedscope.outlines import POINTS, Outlines

MIN_WIDTH_PX = 10
MAX_BLUR_PX = 1.2
MAX_BLUR_SHARE = 0.04
"""Of a seed's width, on top of MAX_BLUR_PX: the edge of a plump seed is soft in any photo."""
MAX_CLIPPED_SHARE = 1 / 3
MAX_BURIED_SHARE = 0.15

_JUDGED = 40
"""Seeds that stand for the photo."""


def picture_messages(pixels: np.ndarray, outlines: Outlines) -> list[str]:
    """What is wrong with the size, sharpness or exposure of the seeds in the picture."""
    if not len(outlines):
        return []
    messages = []
    judged = outlines[:: -(-len(outlines) // _JUDGED)]
    width_px = float(np.median(judged.ellipses.width))
    blur_px, _ = edge_blur(pixels, judged, np.tile(np.arange(0, POINTS, 8), (len(judged), 1)))
    if width_px < MIN_WIDTH_PX:
        messages.append(
            f"The seeds are only {width_px:.0f} px wide, too small to measure well. "
            "Move closer, or scan at a higher resolution."
        )
    elif np.median(blur_px - MAX_BLUR_SHARE * judged.ellipses.width[:, None]) > MAX_BLUR_PX:
        messages.append(
            "The photo is blurred, so sizes are less exact and touching seeds may merge. "
            "Focus on the seeds and hold the camera still."
        )
    brightest = inner_pixels(pixels, judged)
    brightest = np.maximum(np.maximum(brightest[..., 0], brightest[..., 1]), brightest[..., 2])
    if (brightest >= 253).mean() > MAX_CLIPPED_SHARE:
        messages.append(
            "The seeds are overexposed: their colour is clipped, and they may read too large. "
            "Lower the exposure."
        )
    # Seeds on a light box are black too, and measure very well.
    elif np.median(brightest) < 30 and np.median(pixels[::97, ::97].max(axis=2)) < 30:
        messages.append("The photo is underexposed, so edges and colours are unsure. Add light.")
    return messages


def heap_messages(pixels: np.ndarray, outlines: Outlines) -> list[str]:
    """Why the count of a loose sample may fall short."""
    if not len(outlines):
        return ["No seeds were found."]
    buried = (outlines.visible < 0.7) & ~cut_by_frame(pixels, outlines)
    if buried.sum() >= 5 and buried.mean() > MAX_BURIED_SHARE:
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
