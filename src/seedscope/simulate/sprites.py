"""One object as a small picture with relief, ready to be laid on a canvas."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.outlines import Kind, fixed_point, resample
from seedscope.simulate.chance import Rng, blend, clouds, log_uniform, sometimes
from seedscope.simulate.species import Species


@dataclass(frozen=True, eq=False)
class Sprite:
    """An object that lies along x. Both pictures are (H, W, 4), multiplied by the coverage."""

    paint: np.ndarray
    """Red, green, blue and the coverage itself."""
    relief: np.ndarray
    """The surface normal's x and y, the height in pixels, and the gloss."""
    outline: np.ndarray
    """(POINTS, 2), measured from the middle of the pictures."""
    kind: Kind = Kind.SEED
    opacity: float = 1.0


class Blank:
    """The silhouette of a polygon that lies round (0, 0), for a maker to colour and emboss."""

    def __init__(self, polygon: np.ndarray, awn: np.ndarray | None = None) -> None:
        self.polygon = polygon
        reach = np.abs(polygon if awn is None else np.vstack([polygon, awn])).max(axis=0)
        half = np.ceil(reach).astype(int) + 1
        self.shape = (2 * int(half[1]), 2 * int(half[0]))
        self.x = (np.arange(-half[0], half[0], dtype=np.float32) + 0.5)[None]
        self.y = (np.arange(-half[1], half[1], dtype=np.float32) + 0.5)[:, None]
        fine = int(np.clip(160 // half.min(), 2, 8))
        mask = np.zeros((self.shape[0] * fine, self.shape[1] * fine), np.uint8)
        corners = fixed_point((polygon + half) * fine)
        cv2.fillPoly(mask, [corners], 255, shift=4)
        # fillPoly takes in every pixel that the edge touches; half of those lie outside.
        cv2.polylines(mask, [corners], True, 128, shift=4)
        depth = cv2.distanceTransform(self._shrink(mask) // 128, cv2.DIST_L2, 5)
        self.radius = max(float(depth.max()), 1.0)
        self.depth = depth / self.radius
        """0 at the edge, 1 deepest inside."""
        if awn is not None:
            thickness = max(1, round(self.radius * fine * 0.16))
            cv2.polylines(mask, [fixed_point((awn + half) * fine)], False, 255, thickness, shift=4)
        self.coverage = self._shrink(mask).astype(np.float32) / 255

    def _shrink(self, mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask, self.shape[::-1], interpolation=cv2.INTER_AREA)

    def dome(self, plumpness: float) -> np.ndarray:
        height = np.sqrt(self.depth * (2 - self.depth)) * (self.radius * plumpness)
        return cv2.GaussianBlur(height, (0, 0), max(0.5, self.radius * 0.2))

    def finish(
        self, colour: np.ndarray, height: np.ndarray, gloss: float, kind: Kind, opacity: float = 1
    ) -> Sprite:
        height = height.astype(np.float32)
        slope_x = cv2.Sobel(height, -1, 1, 0, scale=-1 / 8)
        slope_y = cv2.Sobel(height, -1, 0, 1, scale=-1 / 8)
        norm = np.sqrt(1 + slope_x**2 + slope_y**2)
        paint = np.ones((*self.shape, 4), np.float32)
        paint[..., :3] = np.clip(colour, 0, 1)
        relief = np.dstack([slope_x / norm, slope_y / norm, height, np.full_like(height, gloss)])
        coverage = self.coverage[..., None]
        return Sprite(paint * coverage, relief * coverage, resample(self.polygon), kind, opacity)


def seed_sprite(species: Species, width_px: float, rng: Rng, piece: float = 1.0) -> Sprite:
    """One seed of a species. With `piece` under 1, that share of its length is left of it."""
    half = np.array([species.aspect * rng.normal(1, 0.035), 1.0]) * width_px / 2
    half[0] = max(half)
    bend = species.bend * rng.uniform(0.2, 1.4)
    unit = _unit_outline(species, bend, rng)
    cut, shift, awn = 2 * piece - 1, 0.0, None
    if piece < 1:
        if rng.random() < 0.5:
            unit[:, 0] *= -1
        across = np.linspace(-1.5, 1.5, 6)
        edge = across * rng.normal(0, 0.3) + rng.normal(0, 0.1, 6)
        edge -= across**2 * sometimes(rng, 0.5, 0.1, 0.4)  # worn round in the mill
        edge = cut + edge / species.aspect
        unit = unit[unit[:, 0] <= np.maximum(np.interp(unit[:, 1], across, edge), -0.7)]
        shift = (piece - 1) * half[0]
    elif species.awn and rng.random() < 0.7:
        along = np.linspace(0, species.awn * rng.uniform(0.5, 2), 5)
        awn = unit[unit[:, 0].argmin()] * half
        awn = awn + np.stack([-along, along**2 * rng.normal(0, 0.15)], axis=1) * half[0]
    blank = Blank(unit * half - (shift, 0), awn)
    u = (blank.x + np.float32(shift)) / np.float32(half[0])
    v = blank.y / np.float32(half[1]) - np.float32(bend) * (u**2 - 0.4) * 2
    v = v / np.sqrt(np.maximum(1 - u**2, 0.15))
    colour, height = _coat(species, blank, u, v, rng)
    if piece < 1:
        bare = (u - cut) * species.aspect * 4 + rng.uniform(0, 4) + clouds(rng, blank.shape, 5)
        colour = blend(colour, np.array(species.flesh, np.float32), bare)
    kind = Kind.BROKEN if piece < 1 else Kind.SEED
    return blank.finish(colour, height, species.gloss, kind, species.opacity)


def _unit_outline(species: Species, bend: float, rng: Rng) -> np.ndarray:
    """A polygon from -1 to 1 along x, and about as wide."""
    angle = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    x = np.cos(angle)
    pointed = np.where(x < 0, *(np.array(species.points) * rng.normal(1, 0.07, 2)))
    y = (1 - np.abs(x) ** species.shoulders) ** pointed * (1 + species.taper * x)
    if species.waist:
        y *= 1 - species.waist * rng.uniform(0.3, 1.3) * np.exp(-((x / 0.33) ** 2))
    y *= np.sign(np.sin(angle)) / y.max()
    y -= (y > 0) * species.notch * 2 * rng.uniform(0.3, 1.2) * np.exp(-((x / 0.35) ** 2))
    orders = np.arange(2, 8)[:, None]
    waves = rng.normal(0, 2 / orders) * np.cos(orders * angle + rng.uniform(0, 7, orders.shape))
    radius = 1 + species.lumps * waves.sum(axis=0)
    if species.corners:
        sector = 2 * np.pi / species.corners
        flat = np.cos(sector / 2) / np.cos((angle + rng.normal(0, 0.2)) % sector - sector / 2)
        radius *= (flat / flat.mean()) ** rng.uniform(0.3, 0.8)
    return np.stack([x * radius, y * radius + bend * (x**2 - 0.4) * 2], axis=1)


def _coat(
    species: Species, blank: Blank, u: np.ndarray, v: np.ndarray, rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    """Colour and height, where `u` runs along the seed and `v` across it."""
    shape, radius = blank.shape, blank.radius
    grain = clouds(rng, shape, radius * log_uniform(rng, 0.12, 0.5))
    height = blank.dome(species.plumpness) + grain * (species.roughness * radius * 0.6)
    shade = 1 + species.mottle * clouds(rng, shape, radius * 1.3, radius * 0.8)
    shade += species.roughness * 0.7 * grain
    if species.ribs:
        ribs = species.ribs * np.cos(v * rng.uniform(5, 11) + rng.uniform(0, 7))
        shade, height = shade + ribs * 0.5, height + ribs * radius * 0.25
    if species.crease and rng.random() < 0.6:
        line = (v - rng.normal(0, 0.2)) / rng.uniform(0.1, 0.22)
        groove = species.crease * np.exp(-(line**2)) * np.clip(6 - 6 * np.abs(u), 0, 1)
        shade, height = shade * (1 - groove * 0.8), height - groove * radius * 0.3
    mark = np.zeros(shape, np.float32)
    if species.spots:
        blobs = clouds(rng, shape, radius * rng.uniform(0.25, 0.9))
        mark += species.spots * np.clip(blobs * 3 - rng.uniform(0.5, 3), 0, 1)
    if species.stripes:
        mark += species.stripes * np.clip(np.cos(v * rng.uniform(4, 9) + grain * 0.4) * 3 - 1, 0, 1)
    if species.hilum and rng.random() < 0.6:
        far = ((u - rng.normal(0, 0.25)) / 0.28) ** 2 + ((v - rng.uniform(-0.3, 0.9)) / 0.22) ** 2
        mark += species.hilum * np.clip(2 - 2 * far / rng.uniform(0.5, 1.8), 0, 1)
    if species.tip:
        mark += species.tip * np.clip((-u - rng.uniform(0.1, 0.7) + grain * 0.06) * 4, 0, 1)
    if species.rim:
        mark += species.rim * np.clip(2 - blank.depth * 6, 0, 1)
    colour = shade[..., None] * np.array(species.colour, np.float32)
    if species.opacity < 1 and rng.random() < 0.3:
        chalk = clouds(rng, shape, radius * 2) + rng.normal(-0.3, 0.6)
        colour = blend(colour, np.minimum(colour * 1.25, 1), chalk)
    return blend(colour, np.array(species.mark_colour, np.float32), mark), height
