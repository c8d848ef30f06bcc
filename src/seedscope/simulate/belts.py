"""Clips of moving seeds with their true tracks: belts, chutes, and a camera moved over a photo."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.outlines import Outlines
from seedscope.measure.quality import LEAST_VISIBLE
from seedscope.simulate.camera import photograph
from seedscope.simulate.canvas import Canvas
from seedscope.simulate.pouring import Stock
from seedscope.simulate.random import clouds, rotation
from seedscope.simulate.samples import Sample, render_sample
from seedscope.simulate.species import SPECIES

EXPOSURE = 0.1
"""The share of the time between frames for which the shutter is open."""


@dataclass(frozen=True, eq=False)
class Shot:
    """One frame, and every object with a tenth or more in view."""

    pixels: np.ndarray
    outlines: Outlines
    identities: np.ndarray


def belt(
    counts: Mapping[str, int],
    *,
    size_px: tuple[int, int] = (640, 360),
    mm_per_px: float = 0.16,
    lengths_a_frame: float = 0.5,
    cover: float = 0.15,
    seed: int = 0,
) -> tuple[Sample, np.ndarray]:
    """A strip of belt, and the path on which to `film` it from empty to empty.

    The seeds, half of them touching, move to the left and take up `cover` of the belt. `counts`
    is as in `render_sample`, and its first species gives the length in which speed is told.
    """
    width, height = size_px
    species = SPECIES[next(iter(counts))]
    seed_px = np.pi / 4 * species.length_mm * species.width_mm / mm_per_px**2
    length = round(
        sum(counts.values()) * seed_px / cover / height + 2 * species.length_mm / mm_per_px
    )
    strip = render_sample(counts, size_px=(length, height), mm_per_px=mm_per_px, seed=seed)
    speed = lengths_a_frame * species.length_mm / mm_per_px
    x = np.arange(-width / 2, length + width / 2 + speed, speed)
    shaking = np.random.default_rng(seed).normal(0, (0.02 * speed, 0.5, 0), (len(x), 3))
    return strip, np.column_stack([x, np.full_like(x, height / 2), np.zeros_like(x)]) + shaking


def film(
    pixels: np.ndarray,
    outlines: Outlines,
    path: np.ndarray,
    size_px: tuple[int, int] = (640, 360),
    exposure: float = EXPOSURE,
) -> Iterator[Shot]:
    """Move a window over a picture. A row of `path` is the window's x, y and turn in radians."""
    middle = np.array(size_px) / 2
    ground = np.median(pixels[::16, ::16], axis=(0, 1)).tolist()
    reach = np.hypot(*middle) + outlines.ellipses.length
    for (*centre, turn), step in zip(path, np.gradient(path[:, :2], axis=0), strict=True):
        linear = rotation(-turn)
        shift = middle - linear @ centre
        # OpenCV puts pixel centres on whole numbers.
        matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
        frame = cv2.warpAffine(pixels, matrix, size_px, borderValue=ground)
        near = np.flatnonzero(np.hypot(*(outlines.ellipses.centre - centre).T) < reach)
        moved = replace(outlines[near], points=outlines.points[near] @ linear.T).moved(shift=shift)
        moved = replace(moved, visible=moved.visible * _share_in_view(moved, size_px))
        shown = moved.visible >= LEAST_VISIBLE
        yield Shot(_streaked(frame, exposure * linear @ step), moved[shown], near[shown])


def chute(
    name: str,
    count: int,
    *,
    size_px: tuple[int, int] = (400, 640),
    mm_per_px: float = 0.16,
    lengths_a_frame: float = 1.5,
    seeds_a_frame: float = 3.0,
    spread: float = 0.15,
    seed: int = 0,
) -> Iterator[Shot]:
    """Seeds that slide down the frame, each at its own speed, turning and passing one another.

    They come in at half of `lengths_a_frame`, and the fastest reach it at the bottom. Their
    speeds differ by up to `spread`, and they do not collide: a faster one passes over or under.
    """
    rng = np.random.default_rng(seed)
    width, height = size_px
    species = SPECIES[name]
    length_px = species.length_mm / mm_per_px
    lot = Stock.of(species, species.width_mm / mm_per_px, rng, 8)
    ground = (1 + 0.03 * clouds(rng, (height, width), width / 2))[..., None] * (0.2, 0.22, 0.26)
    top_speed = lengths_a_frame * length_px * rng.uniform(1 - spread, 1, count)
    pull = 0.75 * top_speed**2 / (2 * (height + length_px))
    release = 1 + np.sort(rng.uniform(0, count / seeds_a_frame, count))
    start_x = _spaced(release * top_speed.mean() / 2, length_px, width, rng)
    drift = rng.normal(0, spread / 10, count) * top_speed
    angle, spin = rng.uniform(0, 2 * np.pi, count), rng.normal(0, 0.04, count)
    sprite = rng.integers(len(lot.sprites), size=count)
    scale, tint = np.exp(rng.normal(0, [[lot.size_spread], [lot.colour_spread]], (2, count)))
    for frame in range(int((release + top_speed / 2 / pull).max()) + 3):
        time = np.maximum(frame - release, 0)
        x, y = start_x + drift * time, top_speed / 2 * time + pull / 2 * time**2 - length_px
        near = np.flatnonzero((time > 0) & (y < height + length_px))
        canvas = Canvas(ground)
        for i in near:
            turn = angle[i] + spin[i] * time[i]
            canvas.place(lot.sprites[sprite[i]], (x[i], y[i]), turn, scale[i], tint[i])
        scene = _streaked(canvas.render(), np.array([0, EXPOSURE * 0.75 * top_speed.mean()]))
        truth = canvas.truth()
        shown = truth.visible >= LEAST_VISIBLE
        yield Shot(photograph(scene, rng), truth[shown], near[shown])


def sweep(pixels: np.ndarray, frames: int) -> Iterator[np.ndarray]:
    """A window of half a photo's long side, which slides from one end of it to the other."""
    axis = int(pixels.shape[1] >= pixels.shape[0])
    half = pixels.shape[axis] // 2
    for start in np.linspace(0, pixels.shape[axis] - half, frames).astype(int):
        yield pixels[:, start : start + half] if axis else pixels[start : start + half]


def save_video(path: Path, frames: Iterable[np.ndarray], fps: float = 30) -> Path:
    """RGB frames as MPEG-4, or in an .avi file as Motion JPEG."""
    codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    writer = cv2.VideoWriter()
    for frame in frames:
        if not writer.isOpened():
            writer.open(str(path), codec, fps, frame.shape[1::-1])
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def _spaced(
    along: np.ndarray, length_px: float, width_px: int, rng: np.random.Generator
) -> np.ndarray:
    """Places across a feeder, so that seeds leave it side by side rather than in a heap."""
    across = np.zeros(len(along))
    for i, place in enumerate(along):
        tries = rng.uniform(length_px, width_px - length_px, 12)
        gaps = np.hypot(tries[:, None] - across[:i][-20:], place - along[:i][-20:])
        room = gaps.min(axis=1, initial=length_px)
        across[i] = tries[np.minimum(room, 0.7 * length_px).argmax()]
    return across


def _share_in_view(outlines: Outlines, size_px: tuple[int, int]) -> np.ndarray:
    clipped = replace(outlines, points=outlines.points.clip(0, size_px))
    return clipped.ellipses.area / outlines.ellipses.area


def _streaked(image: np.ndarray, streak_px: np.ndarray) -> np.ndarray:
    reach = int(np.abs(streak_px).max() / 2 + 0.5)
    if not reach:
        return image
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    x, y = np.rint(reach + np.linspace(-0.5, 0.5, 64)[:, None] * streak_px).astype(int).T
    np.add.at(kernel, (y, x), 1 / 64)
    return cv2.filter2D(image, -1, kernel[y.min() : y.max() + 1, x.min() : x.max() + 1])
