"""Find a rectangle of known size, such as a bank card or a sheet of paper.

Its sides are found as straight lines, so round corners, print, and seeds against it do no harm.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.calibrate.edges import colour_change, strongest_edges
from seedscope.calibrate.plane import Camera, Lines, Plane, fit_plane
from seedscope.calibrate.scale import IN_PIXELS, Box, ScaleReading, Source, Surface
from seedscope.measure.sampling import inside, sample, shrink

_MAX_DISTORTION = 0.045
"""A rectangle whose proportions are further from those asked for is some other thing."""
_PAGE_MM = 125
"""A longer rectangle is paper or a tray, which seeds are poured on."""
_SEARCH_PX = 900
_MAX_LINES = 48
_MIN_LENGTH = 0.08
"""Of the photo's long side. Anything smaller is a chip or a logo, and would give a poor scale."""
_MIN_SIDE_PX = 12
"""Of the reduced photo, like the next two."""
_MIN_SEGMENT_PX = 12
_LINE_TOLERANCE_PX = 1.5
_MAX_SKEW = np.radians(20)
"""How far perspective may turn a side from parallel or square to the others."""
_MIN_COVERED = 0.55
"""The share of each side along which an edge must show."""
_MAX_CANDIDATES = 8
_RAYS = 64
_STEPS = 12
_DISTORTION_SPREAD = 0.02


@dataclass(frozen=True, eq=False)
class Card:
    plane: Plane
    corners: np.ndarray
    """(4, 2) pixels where the sides would meet."""
    support: float
    """The share of its worst side along which the photo has a straight edge."""

    @property
    def middle(self) -> np.ndarray:
        return self.corners.mean(axis=0, keepdims=True)

    @property
    def area_px(self) -> float:
        return cv2.contourArea(self.corners.astype(np.float32))


def card_scale(
    pixels: np.ndarray, size_mm: tuple[float, float], camera: Camera, chart: np.ndarray | None
) -> ScaleReading:
    """The scale from the card in (H, W, 3) RGB pixels. The colour `chart` is the last choice."""
    cards = _locate_cards(pixels, size_mm, camera)
    if chart is not None:
        cards = [card for card in cards if not inside(chart, card.middle)] or cards[:1]
    if not cards:
        return ScaleReading.missing(
            f"No rectangle of {size_mm[0]:g} x {size_mm[1]:g} mm was found, {IN_PIXELS}. Lay it "
            "flat and wholly in view, on a surface of another colour."
        )
    best = min(cards, key=lambda card: card.plane.distortion)
    surface = Surface.PAGE if max(size_mm) > _PAGE_MM else Surface.CARD
    reading = ScaleReading(best.plane.scale(Source.CARD), outline=best.corners, surface=surface)
    if any(abs(card.plane.mm_per_px / best.plane.mm_per_px - 1) > 0.03 for card in cards):
        return reading.doubted(
            "Rectangles of the card's proportions but of different sizes are in view. Check on "
            "the overlay that the scale comes from the right one."
        )
    return reading


def _locate_cards(pixels: np.ndarray, size_mm: tuple[float, float], camera: Camera) -> list[Card]:
    """The rectangles of these proportions in (H, W, 3) RGB pixels, the largest first."""
    small, factor = shrink(pixels, _SEARCH_PX)
    box = Box(0, 0, max(size_mm), min(size_mm))
    cards: list[Card] = []
    for corners in _quadrilaterals(
        _segments(small), box.width / box.height, _MIN_LENGTH * max(small.shape)
    ):
        card = _fit(pixels, corners * factor, factor, box, camera)
        if card and card.plane.distortion < _MAX_DISTORTION:
            cards.append(card)
    # A border or a shadow gives the same card again, a little off.
    cards.sort(key=lambda c: (c.support < 0.7, c.plane.distortion - 0.1 * np.log(c.area_px)))
    distinct: list[Card] = []
    for card in cards:
        if not any(_share_a_corner(card, better) for better in distinct):
            distinct.append(card)
    return sorted(distinct, key=lambda card: -card.area_px)


def _share_a_corner(one: Card, other: Card) -> bool:
    nearest = np.linalg.norm(one.corners[:, None] - other.corners, axis=2).min()
    return bool(nearest < 0.12 * np.sqrt(min(one.area_px, other.area_px)))


def _segments(pixels: np.ndarray) -> np.ndarray:
    """(N, 2) complex ends of the straight edges in brightness or colour, the longest first."""
    light, *colour = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    # Edges in the dark, and in colour, are faint.
    planes = [cv2.LUT(light, (255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8))]
    planes += [cv2.addWeighted(plane, 2, plane, 0, -128) for plane in colour]
    detector = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, quant=1.0)
    found = [lines for plane in planes if (lines := detector.detect(plane)[0]) is not None]
    ends = np.concatenate([np.zeros(0), *map(np.ravel, found)]) + 0.5
    segments = ends.view(complex).reshape(-1, 2)
    length = np.abs(segments[:, 1] - segments[:, 0])
    return segments[np.argsort(-length)[: (length > _MIN_SEGMENT_PX).sum()]]


def _lines(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lines that the longest segments lie on: a point and the direction of each, and the
    running length of edge along it, from 2 _SEARCH_PX before that point."""
    points: list[complex] = []
    directions, covered = [], []
    unused = np.ones(len(segments), bool)
    while unused.any() and len(points) < _MAX_LINES:
        ends = segments[unused.argmax()]
        unused[unused.argmax()] = False
        for _ in range(2):
            dx, dy, x, y = cv2.fitLine(np.c_[ends.real, ends.imag], cv2.DIST_L2, 0, 0, 0).ravel()
            local = (segments - complex(x, y)) / complex(dx, dy)
            on_it = (np.abs(local.imag) < _LINE_TOLERANCE_PX).all(axis=1)
            ends = np.append(ends, segments[on_it])
        edge = np.zeros(4 * _SEARCH_PX, bool)
        for start, stop in np.sort(local[on_it].real).astype(int) + 2 * _SEARCH_PX:
            edge[start:stop] = True
        unused &= ~on_it
        points.append(complex(x, y))
        directions.append(complex(dx, dy))
        covered.append(edge.cumsum())
    return np.array(points, complex), np.array(directions, complex), np.array(covered)


def _quadrilaterals(segments: np.ndarray, aspect: float, min_length: float) -> np.ndarray:
    """(N, 4, 2) clockwise corners, a long side first, of the best that could be the rectangle."""
    point, direction, covered = _lines(segments)
    turn = direction / direction[:, None]
    # Where along each line it meets each other one.
    meets = ((point - point[:, None]) / direction).imag / (-turn.imag + 1e-9)
    first, second = np.nonzero(np.triu(np.abs(turn.imag) < np.sin(_MAX_SKEW), 1))
    one, other = np.nonzero(np.triu(np.abs(turn[first][:, first].real) < np.sin(_MAX_SKEW)))
    sides = np.column_stack([first[one], first[other], second[one], second[other]])
    start, stop = (meets[sides, np.roll(sides, k, axis=1)] for k in (1, -1))
    length = np.abs(stop - start)
    ratio = np.abs(np.log((length[:, ::2].sum(axis=1) + 1) / (length[:, 1::2].sum(axis=1) + 1)))
    likely = (
        (length.min(axis=1) > _MIN_SIDE_PX)
        & (length.max(axis=1) > min_length)
        & (np.abs(ratio - np.log(aspect)) < 0.2)
    )
    sides, start, stop = sides[likely], start[likely], stop[likely]
    if not len(sides):
        return np.zeros((0, 4, 2))

    def share_covered(low: float, high: float) -> np.ndarray:
        at = (start + np.multiply.outer([low, high], stop - start)).astype(int) + 2 * _SEARCH_PX
        before, after = covered[sides, at.clip(0, covered.shape[1] - 1)]
        return (after - before) / ((high - low) * (stop - start))

    shown = share_covered(0.06, 0.94)
    # The lines of tiles, grids and stripes run on past the corners.
    before, beyond = share_covered(-0.2, -0.04), share_covered(1.04, 1.2)
    overshoot = (before + beyond).mean(axis=1) / 2
    merit = (shown.mean(axis=1) - overshoot) * length[likely].sum(axis=1) ** 0.25
    # Where the side of one thing points at the edge of a table, it stops short and that runs on.
    late, early = share_covered(0.06, 0.25) < 0.3, share_covered(0.75, 0.94) < 0.3
    stray = late & (np.roll(beyond, 1, axis=1) > 0.5) | early & (np.roll(before, -1, axis=1) > 0.5)
    # A stripe of the ground's colour opens two corners, but no more.
    closed = ~stray.any(axis=1) & (late.sum(axis=1) + early.sum(axis=1) <= 2)
    good = np.flatnonzero((shown.min(axis=1) > _MIN_COVERED) & (overshoot < 0.2) & closed)
    corners = (point[sides] + start * direction[sides])[good[np.argsort(-merit[good])]]
    corners = np.array([_long_side_first(quad) for quad in corners[:_MAX_CANDIDATES]], complex)
    return np.stack([corners.real, corners.imag], axis=-1)


def _long_side_first(corners: np.ndarray) -> np.ndarray:
    if ((corners[2] - corners[1]) / (corners[1] - corners[0])).imag < 0:
        corners = corners[::-1]
    length = np.abs(np.roll(corners, -1) - corners)
    return corners if length[::2].sum() >= length[1::2].sum() else np.roll(corners, -1)


def _fit(
    pixels: np.ndarray, corners: np.ndarray, factor: int, box: Box, camera: Camera
) -> Card | None:
    """The card whose sides lie within a few pixels of the rough ones, if all four are straight."""
    lines = []
    for side in range(4):
        found = _edge_points(pixels, corners[side], corners[(side + 1) % 4], 0.4 * factor)
        if found is None:
            return None
        axis = (side + 1) % 2
        lines.append(Lines(found[0], axis, box.corners[side, axis], found[1]))
    rough = np.linalg.lstsq(np.c_[corners, np.ones(4)], box.corners)[0].T
    plane = fit_plane(lines, rough, camera, _DISTORTION_SPREAD)
    return Card(plane, plane.to_px(box.corners), min(len(line.px) for line in lines) / _RAYS)


def _edge_points(
    pixels: np.ndarray, start: np.ndarray, end: np.ndarray, step_px: float
) -> tuple[np.ndarray, float] | None:
    """(N, 2) points on the straight edge near a rough side, and the standard error of each."""
    share = np.linspace(0.08, 0.92, 3 * _RAYS)[:, None]
    middles = start + share * (end - start)
    step = (end - start)[::-1] * (1, -1) * step_px / np.hypot(*(end - start))
    rays = middles[:, None] + np.arange(-_STEPS, _STEPS + 1)[:, None] * step
    colours = sample(pixels, rays[..., 0], rays[..., 1]).reshape(_RAYS, 3, -1, 3)
    offset, clear = strongest_edges(_without_shadow(colours.mean(axis=1, dtype=np.float32)), 0.7)
    along = np.arange(_RAYS)
    # The line that most rays agree on, of those through two rays half a side apart.
    slopes = (offset[_RAYS // 2 :] - offset[: _RAYS // 2]) / (_RAYS // 2)
    trials = offset[: _RAYS // 2, None] + slopes[:, None] * (along - along[: _RAYS // 2, None])
    misses = np.where(clear, np.abs(trials - offset), np.inf)
    miss = misses[np.median(misses, axis=1).argmin()]
    agree = miss < np.clip(4 * np.median(miss), 0.4, 2.5)
    if agree.mean() < 0.5:
        return None
    scatter = np.std(
        offset[agree] - np.polyval(np.polyfit(along[agree], offset[agree], 1), along[agree])
    )
    # Print and shadows shift whole stretches of an edge, so the rays count as only a few.
    error_px = max(3 * float(scatter) * step_px, 0.15)
    return (middles[1::3] + offset[:, None] * step)[agree], error_px


def _without_shadow(colours: np.ndarray) -> np.ndarray:
    """The change of colour along (rays, steps, 3) outward rays, less the far edge of a shadow.

    A card's shadow is a narrow band of darkened ground, with the card's own edge just inside it.
    """
    change = colour_change(colours)
    profile = np.median(change, axis=0)
    rising = np.diff(profile) > 0
    peaks = 1 + np.flatnonzero(rising[:-1] & ~rising[1:] & (profile[1:-1] > 0.25 * profile.max()))
    if len(peaks) > 1:
        between = (peaks[-2] + peaks[-1]) // 2
        shade = np.median((colours[:, between] + 1) / (colours[:, -1] + 1), axis=0)
        if 0.3 < shade.mean() < 0.95 and np.ptp(shade) < 0.1:
            change[:, between + 1 :] = 0
    return change
