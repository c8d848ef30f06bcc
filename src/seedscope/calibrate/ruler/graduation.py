"""Tell what a tick stands for from the pattern of the longer and bolder ticks.

| Marked ticks          | A tick is                                  |
|-----------------------|--------------------------------------------|
| every 5th and 10th    | 1 mm                                       |
| every 2nd, 10th, 20th | 0.5 mm                                     |
| every 5th, numbered   | 2 mm, as on long tapes                     |
| every 2nd and 4th     | a fraction of an inch, which gives no scale |
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_closing, median_filter, uniform_filter1d

from seedscope.calibrate.ruler.ticks import (
    MIN_STATIONS,
    Station,
    TickRow,
    follow,
    sample_at,
    settle,
)

_ROWS_A_PITCH = 3
_DEPTHS = np.arange(-12 * _ROWS_A_PITCH, 12 * _ROWS_A_PITCH + 1) / _ROWS_A_PITCH
"""Pitches from the middle of the band of ticks, which reach the numerals on either side."""
_IN_BAND = np.abs(_DEPTHS) < 0.7
_NEAR_BAND = np.abs(_DEPTHS) < 4
_MARKED = 0.12
"""How much more ink than a plain tick a longer or bolder one has, at the least, as a share."""
_LIGHT_TICKS = 20
_OVER_CHANCE = 2.0
_MIN_LENGTH = 0.9
"""In pitches. Shorter marks are the centimetres of a ruler whose millimetres are blurred."""
_SURE_LENGTH = 1.4
"""Millimetre ticks are 2 to 4 pitches long. Tenths of an inch have their pattern but are stubby."""


@dataclass(frozen=True, eq=False)
class Reading:
    """A row of ticks, and what they stand for."""

    image: np.ndarray
    """The grey photo, reduced. The row is in its pixels."""
    reduction: int
    row: TickRow
    on_grid: bool
    tick_mm: float
    """0 for fractions of an inch."""
    sure: bool
    """Whether the pattern rules out every other graduation."""
    dark: bool
    """The ticks are darker than their ground."""
    side: int
    """1 if the longer ticks point a quarter turn clockwise from the row's direction, else -1."""

    @property
    def metric(self) -> bool:
        return self.tick_mm > 0

    @property
    def mm_per_px(self) -> float:
        return self.tick_mm / float(np.median(np.abs(self.row.step))) / self.reduction


def read_row(image: np.ndarray, reduction: int, start: Station, row: TickRow) -> Reading | None:
    """The reading of a row that was followed from `start`, or None if it has no ruler's pattern."""
    crossing = settle(image, start.point, 1j * start.step)
    square = abs(crossing.step / start.step - 1j) < 0.15
    if on_grid := bool(square and crossing.amplitude > 0.25 * start.amplitude):
        row = follow(image, start, on_grid=True)
    if len(row.number) < MIN_STATIONS:
        return None
    crests, troughs = _dark_and_light(image, row)
    plain = np.median(troughs - crests, axis=0)
    contrast = plain[_IN_BAND].mean()
    if contrast <= 0 or not _has_every_tick((troughs - crests)[:, _IN_BAND].mean(axis=1)):
        return None
    # Light changes along a ruler, and seeds or soil beside it would pass for print.
    crests, troughs = _levelled(crests), _levelled(troughs)
    steady = np.quantile(np.abs([crests, troughs]), 0.4, axis=1).min(axis=0) < 0.2 * contrast
    on_ruler = grey_closing(steady | _IN_BAND, 2 * _ROWS_A_PITCH + 1)
    parts = np.cumsum(~on_ruler)
    on_ruler &= parts == parts[len(parts) // 2]
    crests, troughs = crests * on_ruler, troughs * on_ruler
    # The ground between ticks is the same everywhere, while the ticks differ.
    dark = _unevenness(crests) >= _unevenness(troughs)
    ticks, gaps = (crests, troughs) if dark else (troughs, crests)
    plain *= plain > 0.3 * contrast
    length = plain[_NEAR_BAND].sum() / plain.max() / _ROWS_A_PITCH
    if length < _MIN_LENGTH:
        return None
    ink, between = (
        (-values if dark else values).clip(-3 * contrast, 3 * contrast) / plain.sum()
        for values in (ticks, gaps)
    )
    longer = sum(_wave(ink, period) for period in (2, 2.5, 4, 5))
    side = 1 if longer @ (_DEPTHS * _NEAR_BAND) > 0 else -1
    printed = on_grid | (side * _DEPTHS > -1.5)
    numbered = _wave(between[:, printed], 5).max() > 0.1 * contrast / plain.sum()
    pattern = _graduation(ink[:, printed], between[:, printed], on_grid=on_grid, numbered=numbered)
    if pattern is None:
        return None
    tick_mm, sure = pattern
    sure = bool(sure and (tick_mm > 1 or length >= _SURE_LENGTH))
    return Reading(image, reduction, row, on_grid, tick_mm, sure, dark, side)


def _graduation(
    ink: np.ndarray, between: np.ndarray, *, on_grid: bool, numbered: bool
) -> tuple[float, bool] | None:
    """The millimetres of a tick and whether that is sure, from the ink on and between ticks."""

    # No ruler has these periods, so they show what chance gives, as in the threads of a cloth.
    chance = max(_excess(ink, period, (1, 2, 3, 4)) for period in (7, 9, 11))

    def marked(period: int, *rivals: int) -> bool:
        return _excess(ink, period, rivals) > _MARKED + _OVER_CHANCE * chance * min(period / 10, 1)

    decimal = _power(ink, 5, 10) > _power(ink, 4, 8)
    if marked(2, 1):
        if decimal and marked(10, 2, 4):
            return 0.5, marked(20, 10)
        return (0.0, True) if marked(4, 2) else None
    if not decimal:
        return None
    # On some rulers only its numeral tells a tenth tick from a fifth.
    fifths, sevenths, tenths = (_power(ink + between, period) for period in (5, 7, 10))
    tens = marked(10, 5) if on_grid else tenths > 0.15 * fifths + _OVER_CHANCE * sevenths
    if tens and marked(10, 1, 2, 3, 4):
        return 1.0, True
    if marked(5, 1, 2):
        return (2.0, True) if numbered and not on_grid else (1.0, False)
    return None


def _dark_and_light(image: np.ndarray, row: TickRow) -> tuple[np.ndarray, np.ndarray]:
    """(ticks, depths) grey levels on the dark lines of a row, and half way between them."""
    beyond = np.array([-5, 5])
    ends = [0, len(row.number)]
    known = np.insert(row.number, ends, row.number[[0, -1]] + beyond)
    points = np.insert(row.point, ends, row.point[[0, -1]] + beyond * row.step[[0, -1]])
    numbers = np.arange(known[0] + 2, known[-1] - 1)[:, None] + np.arange(-1, 5) / 6
    step = np.polyval(np.polyfit(row.number, row.step, 1), numbers)
    # Perspective shrinks lengths towards the horizon twice as fast as those across.
    across = 1j * step * np.sqrt(np.abs(row.step).mean() / np.abs(step))
    strip = sample_at(
        image, np.interp(numbers, known, points)[..., None] + across[..., None] * _DEPTHS
    )
    return strip[:, :3].mean(axis=1), strip[:, 3:].mean(axis=1)


def _levelled(values: np.ndarray) -> np.ndarray:
    """(ticks, depths) values less their slow change along the row."""
    usual = median_filter(values, (_LIGHT_TICKS + 1, 1))
    return values - uniform_filter1d(usual, _LIGHT_TICKS, axis=0)


def _wave(values: np.ndarray, period: float) -> np.ndarray:
    """(depths,) amplitude of one period in (ticks, depths) values."""
    window = np.hanning(len(values) + 2)[1:-1]
    wave = window * np.exp(2j * np.pi * np.arange(len(values)) / period) / window.sum()
    return np.abs(wave @ (values - values.mean(axis=0)))


def _power(values: np.ndarray, *periods: float) -> float:
    return float(sum(np.square(_wave(values, period)).sum() for period in periods))


def _unevenness(values: np.ndarray) -> float:
    """How strongly thin lines recur at every second, fourth or fifth tick."""
    return float(sum(_wave(values[:, _NEAR_BAND], period).sum() for period in (2, 2.5, 4, 5)))


def _has_every_tick(contrast: np.ndarray) -> bool:
    """Thin ticks also make waves of half and a third their pitch, with no tick on most crests."""
    by_class = [np.median(contrast[k::period]) for period in (2, 3, 5) for k in range(period)]
    return min(by_class) > 0.2 * max(by_class)


def _excess(ink: np.ndarray, period: int, rivals: tuple[int, ...]) -> float:
    """How much more ink most ticks of some period have than the ticks so many places away."""
    others = [np.roll(ink, sign * places, axis=0) for places in rivals for sign in (1, -1)]
    lead = ink - np.median(others, axis=0)
    return max(
        (
            float(np.maximum(np.quantile(lead[k::period], 0.35, axis=0), 0).sum())
            for k in range(min(period, len(ink) - period))
        ),
        default=0.0,
    )
