"""A panicle photographed alive: what lies on the palm or card, without the crop behind it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from scipy.spatial import KDTree

from seedscope.core.outlines import Outlines, fixed_point, unit_circle
from seedscope.jobs.panicles.plant import Plant
from seedscope.measure.sampling import sample
from seedscope.measure.sharpness import edge_blur

_LONG_SIDE = 400  # Of the reduced photo, in pixels.
# CIELAB. Skin of any tone has a hue under 65 degrees, husks from 70 up, and leaves over 90.
_HUSK_HUE = 68
_LEAF_HUE = 85
_LEAST_CHROMA = 9
_DARK = 15
_LEAFY_BORDER = 0.1  # The crop takes up at least this share of the photo's border.
_LEAFY_CONTRAST = 0.05  # Leaves differ from their surroundings by more than a green mat does.
_CLEAR_SHARE = 0.7  # Of a backing, besides the grains, this much shows its own colour.
_FEWEST_GRAINS = 15  # Fewer on a backing are a glimpse of the crop through a gap.
_OVERHANGING_GRAINS = 4  # A longer row of grains beyond the backing may be a neighbour's.
_BLUR_PX = 0.75  # With the next, as a share of a grain's width, the most blur in focus.
_BLUR_SHARE = 0.065
# These are in grain widths.
_NARROWEST_BACKING = 2.0
_WIDEST_PANICLE = 8.0
_WIDEST_COVER = 9.0  # A thumb or a colour card that holds the panicle down.
_NARROWEST_COVER = 2.0
_JOINING_STALK = 50  # Of 255: enough to join two parts, and too little to pass for a stalk.


@dataclass(frozen=True, eq=False)
class Backing:
    """The palm or card behind a living panicle. Its maps are of the reduced photo."""

    region: np.ndarray
    """Includes what lies on it. Empty where the panicles have only the crop behind them."""
    tint: np.ndarray
    """The reduced photo's CIELAB colour as a + ib."""
    own_tint: complex
    zoom: float

    def held(self, grains: Outlines) -> np.ndarray:
        """The rows of the grains that lie on it, or end a branch that hangs over its edge."""
        centres, ellipses = grains.ellipses.centre, grains.ellipses
        held = self._lookup(self.region, grains.points[:, ::8]).mean(axis=1) > 0.8
        if not held.any():
            return np.zeros(0, int)
        # Skin that shows between branches has a grain's shape, but not its hue.
        x, y = np.clip(centres * self.zoom, 0, np.subtract(self.region.shape[::-1], 1)).T
        tints = self.tint[y.astype(int), x.astype(int)]
        unlike = np.abs(np.angle(tints * np.conj(self.own_tint)))
        is_skin = (unlike < np.median(unlike[held]) / 3) & (abs(self.own_tint) > _LEAST_CHROMA)
        held &= ~is_skin

        along = np.linalg.eigh(ellipses.shape)[1][..., 1]
        usual = tints[held].mean()
        alike = np.abs(tints - usual) < abs(usual) / 3
        for _ in range(_OVERHANGING_GRAINS):
            gaps, closest = KDTree(centres[held]).query(centres)
            onward = ((centres - centres[held][closest]) * along[held][closest]).sum(axis=1)
            held |= (gaps < 1.1 * ellipses.length) & (np.abs(onward) > 0.85 * gaps) & alike
        return np.flatnonzero(held)

    def is_overhung_by(self, grains: Outlines) -> bool:
        centre = grains.ellipses.centre[:, None]
        return not self._lookup(self.region, centre + 1.4 * (grains.points - centre)).all()

    def is_covered(self, plant: Plant, axis: np.ndarray) -> bool:
        """Whether something of another colour lies between its grains, or its axis has a gap."""
        width_px = plant.grain_width_px
        foreign = np.abs(self.tint - self.own_tint) > max(
            2 * _LEAST_CHROMA, abs(self.own_tint) * 0.7
        )
        foreign &= self._joined(plant.grains).view(bool) & ~self._plant_coloured
        solid = cv2.morphologyEx(
            foreign.view(np.uint8), cv2.MORPH_OPEN, _disc(width_px * self.zoom)
        )
        around = axis[:, None] + unit_circle(8) * width_px / 2
        shown = self._lookup(self._plant_coloured, around) | plant.lookup(
            plant.grain_at >= 0, around
        )
        gaps = np.hypot(*np.diff(axis[shown.any(axis=1)], axis=0).T)
        cover_px = max(gaps.max(initial=0), np.sqrt(solid.sum()) / self.zoom)
        return bool(cover_px > _NARROWEST_COVER * width_px)

    def own_stalks(self, stalks: np.ndarray, grains: Outlines) -> np.ndarray:
        """The stalk map without leaves and creases, and joined under whatever covers the plant."""
        near_plant = cv2.dilate(self._plant_coloured.view(np.uint8), np.ones((3, 3), np.uint8))
        masks = near_plant * self.region, self._joined(grains)
        kept, joined = (cv2.resize(mask, stalks.shape[::-1]) for mask in masks)
        return np.maximum(stalks * kept, joined * np.uint8(_JOINING_STALK))

    @cached_property
    def _plant_coloured(self) -> np.ndarray:
        return _hues(self.tint) > _HUSK_HUE

    def _joined(self, grains: Outlines) -> np.ndarray:
        """The grains, and the gaps between those that follow each other along the panicle."""
        lengthwise = np.linalg.eigh(np.cov(grains.ellipses.centre.T))[1][:, 1]
        reach = round(_WIDEST_COVER / 2 * np.median(grains.ellipses.width) * self.zoom)
        line = np.zeros((2 * reach + 1,) * 2, np.uint8)
        start, end = (reach + np.rint(np.outer((-reach, reach), lengthwise)).astype(int)).tolist()
        cv2.line(line, start, end, 1)
        on_grain = _painted(grains, self.zoom, self.region.shape)
        return on_grain | cv2.erode(cv2.dilate(on_grain, line), line, borderValue=0)

    def _lookup(self, mask: np.ndarray, points_px: np.ndarray) -> np.ndarray:
        x, y = np.moveaxis(points_px * self.zoom, -1, 0)
        return sample(mask.astype(np.float32), x, y) > 0.5


def find_backing(pixels: np.ndarray, grains: Outlines) -> Backing | None:
    """None unless the photo was taken before a crop."""
    step = -(-max(pixels.shape[:2]) // _LONG_SIDE)
    small = cv2.blur(pixels[step // 2 :: step, step // 2 :: step], (2, 2)) if len(grains) else None
    if small is None or min(small.shape[:2]) < 16:
        return None
    lightness, a, b = cv2.split(cv2.cvtColor(small / np.float32(255), cv2.COLOR_RGB2Lab))
    tint = a + 1j * b
    hue = _hues(tint)
    on_grain = _painted(grains, 1 / step, hue.shape).view(bool)
    leafy = (hue > _LEAF_HUE) & ~on_grain
    if not _is_crop(leafy, lightness):
        return None
    width = float(np.median(grains.ellipses.width)) / step
    free, dark = ~leafy & ~on_grain, lightness < _DARK
    x, y = np.clip(grains.ellipses.centre // step, 0, np.subtract(hue.shape[::-1], 1)).astype(int).T
    # The crop's shadows are dark too, so a dark card is looked for by itself.
    regions = [r for clear in (free & ~dark, free & dark) for r in _regions(clear, on_grain, width)]
    held = [region for region in regions if region[y, x].sum() >= _FEWEST_GRAINS]
    best = max(held, key=lambda region: region[y, x].sum(), default=np.zeros_like(free))
    own_tint = complex(np.median(a[best & free]), np.median(b[best & free])) if held else 0j
    return Backing(best, tint, own_tint, 1 / step)


def in_front(pixels: np.ndarray, plants: list[Plant]) -> list[Plant]:
    """The plants on a backing that are in focus, and no mere part of a neighbour."""
    blurs = [_blur_px(pixels, plant.grains) for plant in plants]
    most = max((len(plant.rows) for plant in plants), default=0)
    large = [(p, blur) for p, blur in zip(plants, blurs, strict=True) if len(p.rows) > most / 3]
    sharpest = min((blur for _, blur in large), default=0)
    return [
        plant
        for plant, blur in large
        if blur < min(1.5 * sharpest, _BLUR_PX + _BLUR_SHARE * plant.grain_width_px)
    ]


def _blur_px(pixels: np.ndarray, grains: Outlines) -> float:
    sides = (grains.points @ unit_circle(8).T).argmax(axis=1)
    return float(np.median(edge_blur(pixels, grains, sides)[0]))


def _hues(tint: np.ndarray) -> np.ndarray:
    """In degrees, and 0 for grey."""
    return np.where(np.abs(tint) > _LEAST_CHROMA, np.angle(tint, deg=True), 0)


def _painted(grains: Outlines, zoom: float, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    for corners in fixed_point(grains.points[:, ::4] * zoom):
        cv2.fillConvexPoly(mask, corners, 1, shift=4)
    return mask


def _is_crop(leafy: np.ndarray, lightness: np.ndarray) -> bool:
    border, band = np.ones_like(leafy), min(leafy.shape) // 16
    border[band:-band, band:-band] = False
    if leafy[border].mean() < _LEAFY_BORDER:
        return False
    around = cv2.blur(lightness, (2 * band + 1,) * 2)
    return bool(np.median((np.abs(lightness - around) / (around + 5))[leafy]) > _LEAFY_CONTRAST)


def _regions(clear: np.ndarray, on_grain: np.ndarray, width: float) -> list[np.ndarray]:
    """The wide stretches of a mask, each closed over the panicle that lies on it."""
    wide = cv2.morphologyEx(clear.view(np.uint8), cv2.MORPH_OPEN, _disc(_NARROWEST_BACKING * width))
    # Without a margin, closing would fill a strip of crop between the backing and the frame.
    disc = _disc(_WIDEST_PANICLE * width)
    pad = len(disc)
    closed = cv2.morphologyEx(np.pad(wide, pad, "edge"), cv2.MORPH_CLOSE, disc)[pad:-pad, pad:-pad]
    count, parts = cv2.connectedComponents(binary_fill_holes(closed).view(np.uint8))
    regions = (parts == label for label in range(1, count))
    return [r for r in regions if clear[r].sum() > _CLEAR_SHARE * (r & ~on_grain).sum()]


def _disc(diameter: float) -> np.ndarray:
    side = 2 * min(round(diameter / 2), _LONG_SIDE // 8) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
