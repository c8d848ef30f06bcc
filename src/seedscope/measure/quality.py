"""Plain messages about photos whose numbers deserve doubt."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import POINTS, Outlines, unit_circle
from seedscope.measure.colour import inner_pixels, mean_colours
from seedscope.measure.sampling import sample
from seedscope.measure.sharpness import edge_blur

MIN_WIDTH_PX = 10
MAX_BLUR_PX = 1.2
MAX_BLUR_SHARE = 0.04
"""Of a seed's width, on top of MAX_BLUR_PX: the edge of a plump seed is soft in any photo."""
MAX_CLIPPED_SHARE = 1 / 3
LEAST_VISIBLE = 0.1
"""An object with less than this share in view is not counted."""
HIDDEN_BELOW = 0.9
"""A seed with less than this share in view is flagged as hidden."""
MAX_HIDDEN_SHARE = 0.25
MAX_BESIDE_UNCOUNTED = 0.08

_JUDGED = 40
"""Seeds that stand for the photo."""
_PROBED = 150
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
    brightest = inner_pixels(pixels, judged)
    brightest = np.maximum(np.maximum(brightest[..., 0], brightest[..., 1]), brightest[..., 2])
    if (brightest >= 253).mean() > MAX_CLIPPED_SHARE:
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


def heap_messages(pixels: np.ndarray, seeds: Outlines, objects: Outlines) -> list[str]:
    """Why the count of a loose sample may fall short. `objects` is all that was detected."""
    if not len(seeds):
        return ["No seeds were found."]
    hidden = (seeds.visible < HIDDEN_BELOW) & ~cut_by_frame(pixels, seeds)
    if hidden.sum() >= _SOME and hidden.mean() > MAX_HIDDEN_SHARE:
        return [
            "Seeds lie on top of each other, so some are hidden and the count may be low. "
            "Spread them in one layer."
        ]
    share = share_beside_uncounted(pixels, seeds, objects)
    if share * len(seeds) >= _SOME and share > MAX_BESIDE_UNCOUNTED:
        return [
            "Some seeds lie in clumps that could not be told apart, so the count may be low. "
            "Check the overlay, and spread them out."
        ]
    return []


def share_beside_uncounted(pixels: np.ndarray, seeds: Outlines, objects: Outlines) -> float:
    """The share of seeds that lie against a patch of their own colour with no outline round it."""
    judged = seeds[:: -(-len(seeds) // _PROBED)]
    centre, width = judged.ellipses.centre[:, None], judged.ellipses.width[:, None, None]
    rim = judged.points[:, :: POINTS // 16]
    outwards = (rim - centre) / np.linalg.norm(rim - centre + 1e-6, axis=2, keepdims=True)
    # Two probes on each ray, and the next ray's as well: a shadow or an awn is not that wide.
    probes = np.stack([rim + outwards * width * reach for reach in (0.35, 0.7)])
    free = ~_covered(probes, objects, float(np.median(width)))
    free &= ((probes > 0) & (probes < pixels.shape[1::-1])).all(axis=3)
    if not free.any():
        return 0.0
    colours = sample(pixels, probes[..., 0], probes[..., 1]).astype(np.float32)
    own = np.median(mean_colours(pixels, judged[:: -(-len(judged) // _JUDGED)]), axis=0)
    unlike = np.square(colours - own) @ np.ones(3)
    uncounted = (free & (unlike < 0.4**2 * np.quantile(unlike[free], 0.75))).all(axis=0)
    return float((uncounted & np.roll(uncounted, 1, axis=1)).any(axis=1).mean())


def _covered(points: np.ndarray, outlines: Outlines, width_px: float) -> np.ndarray:
    """Mask of the (..., 2) points on any outline, to within a tenth of `width_px`."""
    zoom, low = 6 / max(width_px, 6), points.reshape(-1, 2).min(axis=0)
    x, y = np.moveaxis(((points - low) * zoom + 0.5).astype(int), -1, 0)
    canvas = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
    for polygon in ((outlines.points[:, ::4] - low) * (zoom * 16)).astype(np.int32):
        cv2.fillConvexPoly(canvas, polygon, 1, shift=4)
    return canvas[y, x] > 0


def cut_by_frame(pixels: np.ndarray, outlines: Outlines) -> np.ndarray:
    """Mask of the outlines that reach the edge of the photo."""
    height, width = pixels.shape[:2]
    x, y = outlines.points[..., 0], outlines.points[..., 1]
    return ((x < 0.5) | (y < 0.5) | (x > width - 0.5) | (y > height - 0.5)).any(axis=1)
