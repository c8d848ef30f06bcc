"""Find rows of evenly spaced ticks, at any angle and size, and follow them.

A point is a complex number, so that a quarter turn is a product with 1j. A tick is dark or light,
and a pitch is the distance from one tick to the next.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from seedscope.measure.sampling import sample

STATION_TICKS = 5
"""A row of ticks is measured at stations, this many ticks apart."""
MIN_STATIONS = 4

_TILE_PX = 32
_TILE_STRIDE_PX = 24
_PITCHES_PX = (2.5, 6.0)
"""Those that one level of the pyramid is searched for: a little over an octave."""
_MAX_SEARCH_PX = 4200
_MIN_PURITY = 0.6
"""The share that one wave must make up of a tile's fine detail in its direction."""
_WEDGE = np.radians(25)
"""To either side of that direction."""
_MIN_AMPLITUDE = 0.4
"""In grey levels."""
_TRIES_A_LEVEL = 16
_TRIES_A_WAVE = 3
"""Woven cloth has the same wave all over, and must not use up the tries."""
_MAX_SKIPPED = 4
"""Stations in a row that a seed or a glare may cover."""

_ALONG = (np.arange(60) - 29.5) / 6
_ACROSS = np.arange(-9, 10) / 3
"""In pitches, like `_ALONG`."""
_WAVE = np.cos(np.pi * _ALONG / 10) ** 2 * np.exp(-2j * np.pi * _ALONG) / 15
"""Gives the amplitude and phase of a row of samples, under a Hann window of ten ticks."""
_PATCH = _ALONG + 1j * _ACROSS[:, None]
"""The points, in pitches, at which a station is sampled."""


class Station(NamedTuple):
    point: complex
    """The middle of a tick."""
    step: complex
    """To the next tick, at right angles to the ticks."""
    amplitude: float
    """Of the ticks' fundamental wave, in grey levels. It is 0 where no ticks are."""


@dataclass(frozen=True, eq=False)
class TickRow:
    """N stations along a row of ticks."""

    number: np.ndarray
    """(N,) of each station's tick."""
    point: np.ndarray
    step: np.ndarray


def _pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """The image, halved again and again."""
    levels = [grey]
    while min(levels[-1].shape) >= 3 * _TILE_PX:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return levels


def candidate_rows(grey: np.ndarray) -> Iterator[tuple[np.ndarray, int, Station, TickRow]]:
    """Rows of ticks, each with the image that shows it best, its reduction, and the start."""
    levels = _pyramid(grey)
    for level, image in enumerate(levels):
        if max(image.shape) > _MAX_SEARCH_PX or min(image.shape) < _TILE_PX:
            continue
        finer = max(level - 1, 0)
        points, steps = (values * 2 ** (level - finer) for values in _periodic_tiles(image))
        untried, tries = np.ones(len(points), bool), np.zeros(len(points), int)
        for _ in range(_TRIES_A_LEVEL):
            if not untried.any():
                break
            best = untried.argmax()
            start = settle(levels[finer], points[best], steps[best])
            row = follow(levels[finer], start)
            alike = np.abs((steps / steps[best]) ** 2 - 1) < 0.4
            passed = np.abs(points[:, None] - np.append(row.point, points[best])).min(axis=1)
            tries += alike
            untried &= ~(alike & (passed < 8 * abs(steps[best]))) & (tries < _TRIES_A_WAVE)
            if len(row.number) < MIN_STATIONS:
                continue
            yield levels[finer], 2**finer, start, row
            # Short, thin ticks may show only in a wave of half or a third of their pitch.
            for multiple in (2, 3):
                too_wide = int(multiple * abs(start.step) > 2 * _PITCHES_PX[1])
                coarser = min(finer + too_wide, len(levels) - 1)
                shrink = 2 ** (coarser - finer)
                wider = settle(
                    levels[coarser], start.point / shrink, multiple * start.step / shrink
                )
                if len((row := follow(levels[coarser], wider)).number) >= MIN_STATIONS:
                    yield levels[coarser], 2**coarser, wider, row


def settle(image: np.ndarray, point: complex, step: complex) -> Station:
    """The station nearest to a rough point and step."""
    station = Station(point, step, 0.0)
    for _ in range(4):
        station = _measure(image, station.point, station.step)
    return station


def follow(image: np.ndarray, start: Station, *, on_grid: bool = False) -> TickRow:
    """The stations on both sides of a start, as far as the ticks go; on a grid, along a line."""
    stations = {0: start} if start.amplitude else {}
    for direction in (1, -1) if stations else ():
        last, heading, number = 0, start.step, 0
        amplitude = start.amplitude
        while abs(number - last) <= _MAX_SKIPPED * STATION_TICKS:
            number += direction * STATION_TICKS
            before, ticks = stations[last], number - last
            expected = before.point + ticks * heading
            station = _measure(image, expected, before.step, on_grid=on_grid)
            if station.amplitude:
                station = _measure(image, station.point, station.step, on_grid=on_grid)
            miss = (station.point - expected) / before.step
            if 0.45 < station.amplitude / amplitude < 2.5 and abs(miss.real) < 0.3:
                stations[number], last = station, number
                heading += 0.5 * (station.point - expected) / ticks
                amplitude += 0.2 * (station.amplitude - amplitude)
    # The outermost stations reach past the ticks, which pulls them aside.
    numbers = sorted(stations)[1:-1] if len(stations) > 7 else sorted(stations)
    points, steps = (np.array([stations[n][k] for n in numbers], complex) for k in (0, 1))
    return TickRow(np.array(numbers), points, steps)


def sample_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The image's values at complex points, as floats."""
    return sample(image, points.real, points.imag).astype(np.float32)


def to_xy(points: np.ndarray) -> np.ndarray:
    """(N,) complex points as (N, 2)."""
    return np.column_stack([points.real, points.imag])


def _measure(image: np.ndarray, point: complex, step: complex, *, on_grid: bool = False) -> Station:
    """Move a station onto the nearest dark line, and into the middle of the band of ticks."""
    if not (0 < point.real < image.shape[1] and 0 < point.imag < image.shape[0]):
        return Station(point, step, 0.0)
    patch = _ink(sample_at(image, point + step * _PATCH))
    waves = patch @ _WAVE
    # Rows beyond the band hold only the long ticks, and numerals.
    waves *= (2 * np.abs(waves) / (np.abs(waves).max() + 1e-9) - 0.8).clip(0, 0.5) * 2
    power = np.abs(waves) ** 2 + 1e-9
    # Ticks are straight, so every row of the patch has the same phase but for a steady drift.
    drift = np.angle(np.vdot(waves[:-1], waves[1:])) / (2 * np.pi * (_ACROSS[1] - _ACROSS[0]))
    depth = power @ _ACROSS / power.sum()
    weights = np.sqrt(power) * np.exp(-2j * np.pi * drift * (_ACROSS - depth))
    line = weights @ patch
    total = line @ _WAVE
    amplitude = abs(total) / np.sqrt(power).sum()
    # Ticks keep one phase all along their length, and have little at the pitches next to theirs.
    rest = np.abs(line @ (_WAVE * np.exp(2j * np.pi * np.outer([-0.33, 0.33], _ALONG))).T).mean()
    if abs(total) < max(0.8 * power.sum(), 2 * rest):
        return Station(point, step, 0.0)
    # The wave's first moment along the row tells how far the pitch is off. 3.27 is the variance
    # of the window.
    excess = ((line @ (_WAVE * _ALONG)) / total).imag / (2 * np.pi * 3.27)
    along = -np.angle(total) / (2 * np.pi)
    if on_grid:
        turned = _ink(sample_at(image, point + 1j * step * _PATCH)).sum(axis=0)
        line_depth = -np.angle(turned @ _WAVE) / (2 * np.pi)
        along, depth = along - drift * (line_depth - depth), line_depth
    wave = 1 + np.clip(excess, -0.1, 0.1) + 1j * np.clip(drift, -0.2, 0.2)
    return Station(point + step * (along + 1j * depth), step / wave.conjugate(), float(amplitude))


def _ink(patch: np.ndarray) -> np.ndarray:
    """How much darker than its pitch each sample is, limited so that no edge outweighs a tick."""
    ink = cv2.blur(patch, (7, 1)) - patch
    limit = 3 * np.sort(np.abs(ink), axis=1)[:, len(_ALONG) // 2].max()
    return ink.clip(-limit, limit)


def _periodic_tiles(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the step of each tile that one wave dominates, the clearest first."""
    window = np.sin(np.pi * (np.arange(_TILE_PX, dtype=np.float32) + 0.5) / _TILE_PX)
    frequency = fft.rfftfreq(_TILE_PX) + 1j * fft.fftfreq(_TILE_PX)[:, None]
    searched = (np.abs(frequency) * _PITCHES_PX[0] <= 1) & (np.abs(frequency) * _PITCHES_PX[1] >= 1)
    # The Laplacian takes out the shading, and levels the spectrum of plain edges.
    detail = cv2.Laplacian(image, cv2.CV_16S)
    tiles = sliding_window_view(detail, (_TILE_PX, _TILE_PX))[::_TILE_STRIDE_PX, ::_TILE_STRIDE_PX]
    power = np.array(
        [np.abs(fft.rfft2(row * np.outer(window, window))[:, searched]) ** 2 for row in tiles]
    )
    frequency = frequency[searched]
    # A wave and its mirror image are one, so frequencies are compared by their squares.
    near = np.abs(frequency[:, None] ** 2 - frequency**2) < 3.2 * np.abs(frequency) / _TILE_PX
    parallel = np.abs(np.angle(frequency[:, None] ** 2 / frequency**2)) < 2 * _WEDGE
    # A ruler's edge is stronger than its ticks, but it spreads over all pitches of its direction.
    strength = power @ near.T.astype(np.float32)
    purity = strength / (power @ parallel.astype(np.float32) + 1e-3)
    peak = (purity**4 * np.sqrt(strength)).argmax(axis=2)[..., None]
    purity, strength = (np.take_along_axis(v, peak, axis=2)[..., 0] for v in (purity, strength))
    wave = np.sqrt((power * near[peak[..., 0]]) @ frequency**2 / (strength + 1e-6)) + 1e-9
    amplitude = np.sqrt(strength) / (window.sum() ** 2 / 2) / (2 * np.pi * np.abs(wave)) ** 2
    rows, columns = np.nonzero((purity > _MIN_PURITY) & (amplitude > _MIN_AMPLITUDE))
    order = np.argsort(-(purity**4 * np.sqrt(amplitude))[rows, columns])
    rows, columns = rows[order], columns[order]
    middles = (columns + 1j * rows) * _TILE_STRIDE_PX + (1 + 1j) * _TILE_PX / 2
    return middles, 1 / wave[rows, columns].conj()
