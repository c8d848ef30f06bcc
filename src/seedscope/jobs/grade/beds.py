"""Full beds: whether one can be judged, and its white kernel and straw as blobs of colour."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Kind, Outlines
from seedscope.jobs.grade.blobs import Blob, ColourMap, opened
from seedscope.measure.quality import HIDDEN_BELOW

# Brightness and tints are logarithms, against those of the grain: see `ColourMap.colours`.
_BED_COVERED_SHARE = 0.45  # In a bed, more than this share of the objects is partly covered.
_BED_MIN_OBJECTS = 25
_LEAST_OUTLINED = 0.5  # Of the area of a bed that gets rates.
_SHADE = 0.75  # This much darker, a colour can no longer be told.
_GAP = 1.2  # This much darker, it is a hole between grains.
_WHITE = 0.4  # This much less yellow, it is bare kernel.
_ODD_SD = 3.3  # A tint this many standard deviations from the grain's is of something else.
_MIN_SD = 0.016
_MIN_AREA = 0.035  # Of a blob, against a grain's length x width.
_GROUND_AREA = 3  # Likewise. A larger blob is ground that shows through.
_MAX_ODD_SHARE = 0.2  # With more of it in odd colours, the bed is no single grain.
_MAX_BLOBS = 1000
_SURE_STONE = 0.8  # The detector's score from which a dark spot is a stone, and no gap.


def is_bed(outlines: Outlines, cut: np.ndarray) -> bool:
    """Whether the grain lies several layers deep. `cut` masks the objects at the frame."""
    visible = outlines.visible[~cut]
    return len(visible) >= _BED_MIN_OBJECTS and bool(
        (visible < HIDDEN_BELOW).mean() > _BED_COVERED_SHARE
    )


def bed_doubts(outlines: Outlines) -> tuple[Message, ...]:
    """Why a bed gives no rates, if so: the outlined grains are no fair sample of its top."""
    hull = cv2.convexHull(outlines.ellipses.centre.astype(np.float32))
    share = (outlines.ellipses.area @ outlines.visible) / max(cv2.contourArea(hull), 1)
    if share >= _LEAST_OUTLINED:
        return ()
    text = f"Only {share:.0%} of this bed could be told apart into grains, so it has no rates. "
    return (Message(text + "Light it from the side, or spread the grain out.", Cause.CROWDED),)


def bed_debris(colour_map: ColourMap) -> list[tuple[Blob, Kind]]:
    """The blobs of odd colour that have the shape of straw or of a broken kernel."""
    colours = colour_map.colours
    spread = np.maximum(
        1.48 * np.median(abs(colours[colour_map.inner_pixels]), axis=(0, 1)), _MIN_SD
    )
    far = np.hypot(colours[..., 1] / spread[1], colours[..., 2] / spread[2]) > _ODD_SD
    bed = colour_map.sample_area(0)
    odd = opened(far & (colours[..., 0] > -_SHADE)) & bed
    if odd.sum() > _MAX_ODD_SHARE * bed.sum():
        return []
    blobs = _joined(_separate(colour_map, odd), colour_map.width, colour_map.length)
    kinds = [_kind(blob, colour_map.width, colour_map.length) for blob in blobs]
    return [(blob, kind) for blob, kind in zip(blobs, kinds, strict=True) if kind is not None]


def gaps(colour_map: ColourMap) -> np.ndarray:
    """Mask of the outlines that are dark holes between grains."""
    level = np.quantile(colour_map.colours[colour_map.inner_pixels][..., 0], 0.3, axis=1)
    stone = (colour_map.outlines.kind == Kind.FOREIGN) & (colour_map.outlines.score > _SURE_STONE)
    return (level < -_GAP) & ~stone


def _separate(colour_map: ColourMap, odd: np.ndarray) -> list[Blob]:
    """The connected blobs, but for those with the colour of the ground."""
    blobs, rest = [], odd.copy()
    for blob in colour_map.blobs(odd, _MIN_AREA):
        if blob.width < colour_map.width and blob.length > colour_map.length:
            blobs.append(blob)
            rest[blob.index] = 0
    # What is not plainly one straw may be a kernel that touches something else.
    white = _is_white(colour_map.colours)
    blobs += colour_map.blobs(rest & white, _MIN_AREA)
    blobs += colour_map.blobs(opened(rest & ~white), _MIN_AREA)
    large = _GROUND_AREA * colour_map.width * colour_map.length
    for ground in [p for p in blobs if min(p.width**2, len(p.points)) > large]:
        blobs = [blob for blob in blobs if not _alike(blob, ground)]
    return sorted(blobs, key=lambda blob: -len(blob.points))[:_MAX_BLOBS]


def _alike(one: Blob, other: Blob) -> bool:
    return bool(np.linalg.norm((one.colour - other.colour) * (0.3, 2, 1)) < 0.17)


def _joined(blobs: list[Blob], width: float, length: float) -> list[Blob]:
    """Parts of one straw or kernel that show on both sides of a grain become one blob."""
    centres = np.array([blob.points.mean(axis=0) for blob in blobs]).reshape(-1, 2)
    near = KDTree(centres).query_pairs(2 * length, output_type="ndarray")
    distance = np.linalg.norm(centres[near[:, 0]] - centres[near[:, 1]], axis=1)
    owner, merged = np.arange(len(blobs)), dict(enumerate(blobs))
    for pair in near[distance.argsort()]:
        first, second = owner[pair]
        one, other = merged[first], merged[second]
        if first == second or not _alike(one, other):
            continue
        both = one + other
        if _is_white(both.colour) and max(one.length, other.length) < 0.7 * length:
            fits = both.length < 0.6 * length and both.width < width
        else:
            in_line = both.width < min(width, max(one.width, other.width) + 0.3 * width)
            fits = in_line and both.length - one.length - other.length < 0.8 * length
        if fits:
            merged[first] = both
            del merged[second]
            owner[owner == second] = first
    return list(merged.values())


def _is_white(colours: np.ndarray) -> np.ndarray:
    return (colours[..., 2] < -_WHITE) & (colours[..., 0] > 0)


def _kind(blob: Blob, width: float, length: float) -> Kind | None:
    """`width` and `length` are a grain's. None for a blob that is no debris."""
    across, along = blob.width, blob.length
    if _is_white(blob.colour) and (along < length or along < 2.5 * across):
        return Kind.BROKEN if across < 2.5 * width else None
    # A blob with a grain's length and width is a green or stained grain.
    slender = along > 1.3 * length or (along > 0.6 * length and across < 0.9 * width)
    return Kind.FOREIGN if slender and along > 2.5 * across else None
