"""All that is in a photo and is not the sample: sheets, dishes, labels, rulers, dust, fingers."""

from __future__ import annotations

import cv2
import numpy as np

from seedscope.core.outlines import fixed_point, unit_circle
from seedscope.simulate.random import (
    Rng,
    any_colour,
    blend,
    clouds,
    hsv,
    log_uniform,
    pick,
    rotation,
    sometimes,
)

_LETTERS = list("0123456789000689oOQDabcdegpqsBCGRSxyz.,-:")


def frame(
    surface: np.ndarray, surround: np.ndarray, seed_px: float, rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    """A sheet or a dish of `surface` on `surround`, and the mask of where seeds may lie."""
    shape = surface.shape[:2]
    radius = max(seed_px * log_uniform(rng, 4, 70), shape[0] * 0.2)
    heading = rotation(rng.uniform(0, 2 * np.pi))
    offset = max(radius - rng.uniform(-0.15, 0.45) * shape[0], 0)
    if rng.random() < 0.3:  # all of it in view: from afar, a full dish looks much like a seed
        radius, offset = shape[0] * rng.uniform(0.2, 0.5), shape[0] * rng.uniform(0, 0.1)
    centre = np.array(shape[::-1]) / 2 + heading[:, 0] * offset
    y = np.arange(shape[0], dtype=np.float32)[:, None] - np.float32(centre[1])
    x = np.arange(shape[1], dtype=np.float32) - np.float32(centre[0])
    if rng.random() < 0.5:
        outside, along = np.hypot(x, y) - radius, np.arctan2(y, x) * radius
    else:
        turn = heading if rng.random() < 0.6 else rotation(rng.normal(0, 0.04))
        a, b = np.abs(turn[0, 0] * x + turn[1, 0] * y), np.abs(turn[0, 1] * x + turn[1, 1] * y)
        outside, along = np.maximum(a, b * rng.uniform(1, 1.4)) - radius, a + b
        if rng.random() < 0.15:
            outside += np.abs(along / rng.uniform(8, 24) % 1 - 0.5) * rng.uniform(4, 16)
    rim = sometimes(rng, 0.6, 0.04, 0.35) * min(radius, shape[0] * 0.8)
    if rim:
        surface = surface + _rim_shading(-outside / rim, along, rng)[..., None]
    drop = np.clip(1 - outside / log_uniform(rng, 2, 30), 0, 1) * rng.uniform(0, 0.6)
    image = blend(surround * (1 - drop[..., None]), surface, 0.5 - outside / rng.uniform(1, 3))
    return image, outside < -(rim * rng.uniform(0.5, 1) + seed_px * 0.6)


def _rim_shading(depth: np.ndarray, along: np.ndarray, rng: Rng) -> np.ndarray:
    """Rings, ribs and glints on a dish's wall, where `depth` runs from 0 outside to 1 inside."""
    rings = rng.normal(0, rng.uniform(0.02, 0.13), rng.integers(4, 16))
    shading = np.interp(depth, np.linspace(0, 1, len(rings) + 1), [*rings, 0]).astype(np.float32)
    shading *= 1 + 0.5 * clouds(rng, depth.shape, log_uniform(rng, 8, 80))
    if rng.random() < 0.5:
        band = np.clip((0.5 - np.abs(depth - 0.6) / rng.uniform(0.4, 0.9)) * 10, 0, 1)
        ribs = np.tanh(np.sin(along * (6.3 / log_uniform(rng, 4, 26))) * rng.uniform(1, 3))
        shading += band * ribs * rng.uniform(0.02, 0.12)
    if rng.random() < 0.5:
        line = np.exp(-np.minimum(((depth - rng.random()) * 14) ** 2, 20))
        glints = clouds(rng, depth.shape, log_uniform(rng, 3, 25))
        shading += line * np.clip(glints - 0.4, 0, 1) * rng.uniform(-0.4, 0.7)
    return shading


def add_clutter(ground: np.ndarray, free: np.ndarray, seed_px: float, rng: Rng) -> np.ndarray:
    """The ground with some clutter on it. What seeds cannot lie on is taken out of `free`."""
    image = cv2.convertScaleAbs(np.maximum(ground, 0), alpha=255)
    weights = {
        _card: 5,
        _writing: 2.5,
        _scribbles: 2,
        _lines: 2.5,
        _dust: 5,
        _smudges: 2,
        _finger: 0.6,
    }
    for _ in range(rng.integers(1, 4)):
        taken = pick(rng, weights)(image, seed_px, rng)
        if taken is not None:
            free &= cv2.dilate(taken, np.ones((int(seed_px) + 1,) * 2, np.uint8)) == 0
    return image / np.float32(255)


def _ink(rng: Rng) -> list[float]:
    options = [any_colour(rng), np.full(3, rng.uniform(0, 0.3)), np.full(3, rng.uniform(0.7, 1))]
    return (options[rng.integers(3)] * 255.0).tolist()


def _somewhere(image: np.ndarray, rng: Rng, count: int = 1) -> np.ndarray:
    return rng.uniform(0, image.shape[1::-1], (count, 2))


def _paste(
    image: np.ndarray, picture: np.ndarray, mask: np.ndarray, size: float, rng: Rng
) -> np.ndarray:
    """Lay a picture `size` pixels high anywhere at any angle, and return what it covers."""
    scale = size / picture.shape[0]
    layers = cv2.merge([*cv2.split(picture), mask])
    if scale < 1:
        small = (max(2, round(picture.shape[1] * scale)), max(2, round(size)))
        layers, scale = cv2.resize(layers, small, interpolation=cv2.INTER_AREA), 1
    angle = (
        rng.uniform(0, 7) if rng.random() < 0.5 else rng.normal(np.pi / 2 * rng.integers(4), 0.05)
    )
    linear = rotation(angle) * scale
    shift = _somewhere(image, rng)[0] - linear @ np.array(layers.shape[1::-1]) / 2
    matrix, out = np.column_stack([linear, shift]), image.shape[1::-1]
    colour = cv2.warpAffine(layers[..., :3], matrix, out, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpAffine(layers[..., 3], matrix, out)
    share = cover / np.float32(255)
    image[:] = cv2.blendLinear(colour, image, share, 1 - share)
    return cover


def _write(picture: np.ndarray, lines: int, ink: list[float], rng: Rng) -> None:
    pitch = picture.shape[0] / (lines + 0.3)
    font, bold = int(rng.integers(8)), max(1, int(pitch * rng.uniform(0.02, 0.14)))
    for line in range(lines):
        text = "".join(rng.choice(_LETTERS, rng.integers(1, 5 + 4 * lines)))
        origin = (int(pitch * 0.2), int(pitch * (line + 0.95)))
        cv2.putText(picture, text, origin, font, pitch / 32, ink, bold, cv2.LINE_AA)


def _card(image: np.ndarray, seed_px: float, rng: Rng) -> np.ndarray:
    """A label, a number plate, a ruler, a colour card, a printed code or a strip of tape."""
    sort = pick(rng, {"label": 3, "ruler": 1.5, "colours": 2.5, "code": 1, "blank": 2})
    aspect = {"ruler": 7, "colours": 1.5, "code": 1}.get(sort) or log_uniform(rng, 1, 9)
    picture = np.empty((96, int(96 * aspect), 3), np.uint8)
    picture[:] = _ink(rng)
    ink = [250.0] * 3 if picture[0, 0].mean() < rng.uniform(70, 160) else [15.0] * 3
    if sort == "label":
        _write(picture, int(rng.integers(1, 5)), ink, rng)
    elif sort == "ruler":
        for tick, x in enumerate(range(8, picture.shape[1], int(rng.integers(5, 12)))):
            cv2.line(picture, (x, 0), (x, 20 + 12 * (tick % 5 == 0)), ink, 2)
            if tick % 10 == 0:
                cv2.putText(picture, str(tick // 10), (x - 8, 70), 0, 1, ink, 2, cv2.LINE_AA)
    elif sort == "colours":
        step = int(rng.choice([24, 24, 48]))
        for y in range(0, 96, step):
            for x in range(0, 144, step):
                picture[y + 3 : y + step - 3, x + 3 : x + step - 3] = any_colour(rng) * 255
    elif sort == "code":
        bits = rng.integers(0, 2, (int(rng.choice([1, 6, 21])), int(rng.choice([6, 21]))), np.uint8)
        picture[:] = 240
        picture[8:88, 8:88] = (
            cv2.resize(bits, (80, 80), interpolation=cv2.INTER_NEAREST)[..., None] * 220 + 20
        )
    size = max(8, seed_px * log_uniform(rng, 1.2, 16)) * (1 if aspect > 4 else 1.6)
    return _paste(image, picture, np.full(picture.shape[:2], 255, np.uint8), size, rng)


def _writing(image: np.ndarray, seed_px: float, rng: Rng) -> np.ndarray | None:
    lines, strength = int(rng.integers(1, 6)), min(1, log_uniform(rng, 0.1, 3))
    mask = np.zeros((128, 384), np.uint8)
    _write(mask, lines, [255 * strength], rng)
    picture = np.empty((*mask.shape, 3), np.uint8)
    picture[:] = _ink(rng)
    cover = _paste(image, picture, mask, lines * log_uniform(rng, 5, 60), rng)
    return cover if strength > 0.5 else None


def _scribbles(image: np.ndarray, seed_px: float, rng: Rng) -> np.ndarray:
    """Handwriting, whose loops are as large and round as seeds."""
    mask, time = np.zeros(image.shape[:2], np.uint8), np.linspace(0, 1, 40)[:, None]
    size = max(4, seed_px * log_uniform(rng, 0.4, 1.5))
    pen = max(1, round(size * rng.uniform(0.08, 0.35)))
    for start in _somewhere(image, rng, int(rng.integers(1, 7))):
        turn = time * rng.uniform(5, 14) + rng.uniform(0, 7)
        loop = np.hstack([np.cos(turn), np.sin(turn)]) * rng.uniform(0.6, 1.2, 2)
        tail = rng.normal(0, 2, 2) * time ** rng.uniform(1, 8)
        cv2.polylines(mask, [fixed_point(start + (loop + tail) * size)], False, 255, pen, 16, 4)
    share = mask * np.float32(rng.uniform(0.5, 1) / 255)
    image[:] = blend(image, np.array(_ink(rng), np.float32), share)
    return mask


def _lines(image: np.ndarray, seed_px: float, rng: Rng) -> None:
    """Pen lines, seams, scratches and hairs."""
    drawn, ink = image.copy(), _ink(rng)
    long = rng.random() < 0.5
    for start in _somewhere(image, rng, int(rng.integers(1, 4 if long else 25))):
        heading = rng.uniform(0, 7) + np.cumsum(rng.normal(0, sometimes(rng, 0.6, 0, 0.4), 12))
        steps = np.stack([np.cos(heading), np.sin(heading)], axis=1).cumsum(axis=0)
        path = start + (steps - steps[6]) * (60 if long else log_uniform(rng, 0.4, 5))
        thickness = int(log_uniform(rng, 1, 5)) if long else 1
        cv2.polylines(drawn, [fixed_point(path)], False, ink, thickness, cv2.LINE_AA, shift=4)
    strength = rng.uniform(0.15, 1 if long else 0.6)
    cv2.addWeighted(drawn, strength, image, 1 - strength, 0, image)


def _dust(image: np.ndarray, seed_px: float, rng: Rng) -> None:
    """Crumbs of any colour, well under a seed's size."""
    drawn = image.copy()
    crumb = (hsv(0.1, rng.uniform(0, 0.6), rng.uniform(0.2, 1)) * 255.0).tolist()
    ink = _ink(rng) if rng.random() < 0.5 else crumb
    for spot in _somewhere(image, rng, int(log_uniform(rng, 2, 150))):
        size = min(seed_px, 25) * 0.2 * rng.random() ** 3 * rng.uniform(0.5, 1.3, 2)
        corners = spot + rng.normal(0, 1, (5, 2)) * size * 0.8
        cv2.fillPoly(drawn, [cv2.convexHull(fixed_point(corners))], ink, cv2.LINE_AA, shift=4)
    strength = rng.uniform(0.2, 1) * min(1, seed_px / 8)
    cv2.addWeighted(drawn, strength, image, 1 - strength, 0, image)


def _smudges(image: np.ndarray, seed_px: float, rng: Rng) -> None:
    """Stains, glare, drops of water and faint reflections, as large as seeds but not solid."""
    mask = np.zeros(image.shape[:2], np.uint8)
    drops = rng.random() < 0.35
    for spot in _somewhere(image, rng, int(log_uniform(rng, 1, 25))):
        axes = seed_px * log_uniform(rng, 0.2, 1.5) * rng.uniform(0.5, 1, 2)
        ring = spot + unit_circle(16) * axes * rng.normal(1, 0.08, (16, 1)) @ rotation(
            rng.uniform(0, 7)
        )
        if drops:
            cv2.polylines(
                mask, [fixed_point(ring[: rng.integers(6, 17)])], False, 255, 1, cv2.LINE_AA, 4
            )
        else:
            cv2.fillPoly(mask, [fixed_point(ring)], 255, cv2.LINE_AA, shift=4)
    softness = 0.05 if drops else rng.uniform(0.05, 0.5)
    side = 2 * int(seed_px * softness * 1.2) + 1
    share = cv2.blur(cv2.blur(mask, (side, side)), (side, side)) / np.float32(255)
    strength = rng.uniform(0.2, 0.6) if drops else rng.uniform(0.03, 0.05 + softness * 0.7)
    image[:] = blend(image, np.array(_ink(rng), np.float32), share * strength)


def _finger(image: np.ndarray, seed_px: float, rng: Rng) -> np.ndarray:
    mask = np.zeros((64, 640), np.uint8)
    cv2.line(mask, (320, 32), (700, 32), 255, 58, cv2.LINE_AA)
    skin = hsv(rng.uniform(0, 0.08), rng.uniform(0.25, 0.55), rng.uniform(0.35, 0.95)) * 255
    round_off = 0.55 + 0.45 * cv2.blur(mask, (25, 25), borderType=cv2.BORDER_CONSTANT) / 255
    picture = (skin * (round_off + 0.03 * clouds(rng, mask.shape, 6, 30))[..., None]).clip(0, 255)
    picture = picture.astype(np.uint8)
    cv2.ellipse(
        picture, (324, 32), (26, 19), 0, 0, 360, (skin * 0.8 + 50).tolist(), -1, cv2.LINE_AA
    )
    return _paste(image, picture, mask, image.shape[0] * rng.uniform(0.2, 0.5), rng)
