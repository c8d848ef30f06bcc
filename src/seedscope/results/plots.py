"""Small charts as inline SVG, for the report and the web app.

They take their text colour from the page and hold no styles, which a server's policy may forbid.
Labels are escaped, and values that are not finite are left out.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

_WIDTH, _HEIGHT, _ROW = 440, 240, 24
_TOP, _RIGHT, _BOTTOM, _LEFT, _LEFT_OF_NAMES = 12, 18, 42, 54, 130
_ACCENT, _GRID = "#3a9168", "#888"
_ALERT = 'fill="#d9412e" fill-opacity=".3"'


def histogram(values: ArrayLike, x_label: str, y_label: str = "Seeds") -> Markup:
    values = _finite(values)
    counts, edges = np.histogram(values, bins=int(np.clip(math.sqrt(len(values)), 5, 40)))
    chart = _Chart(edges, x_label)
    chart.y_axis([0, max(counts.max(), 4)], y_label)
    for count, low, high in zip(counts, edges[:-1], edges[1:], strict=True):
        left, top, tip = chart.x(low), chart.y(count), f"{low:.4g} to {high:.4g}: {count}"
        chart.box(left, top, max(chart.x(high) - left - 1, 0.5), chart.bottom - top, tip)
    return chart.svg()


def bars(values: Mapping[str, float], x_label: str) -> Markup:
    """A horizontal bar for each name."""
    chart = _Chart([0, *values.values()], x_label, names=list(values))
    for row, (name, value) in enumerate(values.items()):
        if math.isfinite(value):
            left, right = sorted((chart.x(0), chart.x(value)))
            chart.box(left, chart.row(row) - 8, right - left, 16, f"{name}: {value:.4g}")
    return chart.svg()


def in_parts(
    plot: Callable, groups: Mapping[str, ArrayLike], x_label: str, rows: int
) -> list[Markup]:
    """`box_plots` or `means` of any number of groups, as charts of so many rows with one axis."""
    items = list(groups.items())
    drawn = [5, 95] if plot is box_plots else [0, 100]
    ends = [np.percentile(v, drawn) for cells in groups.values() if len(v := _finite(cells))]
    return [plot(dict(items[at : at + rows]), x_label, ends) for at in range(0, len(items), rows)]


def means(groups: Mapping[str, ArrayLike], x_label: str, axis: ArrayLike = ()) -> Markup:
    """For each name a dot a value, and a bar of one standard error on either side of the mean."""
    finite = [_finite(values) for values in groups.values()]
    chart = _Chart(np.concatenate([_finite(axis), *finite]), x_label, names=list(groups))
    for row, values in ((row, values) for row, values in enumerate(finite) if len(values)):
        mean, y = values.mean(), chart.row(row)
        error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else 0
        chart.dots([(chart.x(value), y + 5) for value in _thinned(values, 100)])
        chart.line([(chart.x(mean - error), y - 2), (chart.x(mean + error), y - 2)], "currentColor")
        chart.line([(chart.x(mean), y - 8), (chart.x(mean), y + 3)], "currentColor", width=2)
    return chart.svg()


def box_plots(groups: Mapping[str, ArrayLike], x_label: str, axis: ArrayLike = ()) -> Markup:
    """For each name, the median, the middle half, and whiskers from the 5th to 95th percentile."""
    finite = [_finite(values) for values in groups.values()]
    spans = {i: np.percentile(v, [5, 25, 50, 75, 95]) for i, v in enumerate(finite) if len(v)}
    chart = _Chart(np.concatenate([_finite(axis), *spans.values()]), x_label, names=list(groups))
    for row, span in spans.items():
        (low, left, median, right, high), y = map(chart.x, span), chart.row(row)
        chart.line([(low, y), (high, y)], _ACCENT)
        chart.box(left, y - 7, right - left, 14, f"median {span[2]:.4g} of {len(finite[row])}")
        chart.line([(median, y - 9), (median, y + 9)], "currentColor", width=2)
    return chart.svg()


def scatter(
    x: ArrayLike,
    y: ArrayLike,
    x_label: str,
    y_label: str,
    *,
    joined: bool = False,
    diagonal: bool = False,
    spans: Sequence[tuple[float, float, str]] = (),
) -> Markup:
    """Dots, or with `joined` a line, thinned to 1000 points. `diagonal` draws y = x.

    `spans` are stretches of x to mark, each with its start, its end and what happened.
    """
    points = np.stack([np.asarray(x, float), np.asarray(y, float)], axis=1)
    points = points[np.isfinite(points).all(axis=1)]
    chart = _Chart(points if diagonal else points[:, 0], x_label)
    chart.y_axis(points if diagonal else points[:, 1], y_label)
    for start, end, tip in spans:
        width = max(chart.x(end) - chart.x(start), 2)
        chart.box(chart.x(start), _TOP, width, chart.bottom - _TOP, tip, _ALERT)
    places = [(chart.x(across), chart.y(up)) for across, up in _thinned(points, 1000)]
    if diagonal:
        chart.line([(chart.left, chart.bottom), (_WIDTH - _RIGHT, _TOP)], "currentColor", 0.4)
    if joined:
        chart.line(places, _ACCENT, width=2)
    else:
        chart.dots(places)
    return chart.svg()


def label_of(plot: Markup) -> str:
    """What a chart shows."""
    return Markup(str(plot).partition('aria-label="')[2].partition('"')[0]).unescape()


def as_file(plot: Markup) -> str:
    """A chart as an SVG file, in black text, 88 mm wide as a journal's column is."""
    size = 'xmlns="http://www.w3.org/2000/svg" width="88mm" font-family="Arial, sans-serif"'
    text = re.sub(r"[\x00-\x1f]", " ", str(plot))  # XML forbids them.
    return text.replace('class="plot"', size, 1).replace('="currentColor"', '="#000"') + "\n"


def _thinned(values: np.ndarray, most: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(len(values), most)).astype(int)]


def _finite(values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, float).ravel()
    return array[np.isfinite(array)]


def _ticks(values: ArrayLike) -> np.ndarray:
    """Round numbers that enclose the values."""
    finite = _finite(values)
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    if math.isclose(low, high, rel_tol=1e-5, abs_tol=1e-9):
        low, high = low - max(abs(low) / 10, 1) * (low != 0), high + max(abs(high) / 10, 1)
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(power * m for m in (1, 2, 5, 10, 20) if (high - low) / (power * m) <= 6)
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step


class _Chart:
    """An x axis, with either a y axis or a row for each name."""

    def __init__(self, x_values: ArrayLike, label: str, names: Sequence[str] = ()) -> None:
        self.label, self.parts = label, list[str]()
        self.left = _LEFT_OF_NAMES if names else _LEFT
        self.bottom = _TOP + _ROW * len(names) if names else _HEIGHT - _BOTTOM
        self.x_ticks = _ticks(x_values)
        for tick in self.x_ticks:
            self.line([(self.x(tick), _TOP), (self.x(tick), self.bottom + 4)], _GRID)
            self.text(self.x(tick), self.bottom + 17, f"{tick:g}")
        self.text((self.left + _WIDTH - _RIGHT) / 2, self.bottom + 35, label)
        for row, name in enumerate(names):
            short = name if len(name) <= 19 else f"{name[:8]}\u2026{name[-10:]}"
            self.text(self.left - 8, self.row(row) + 4, short, 'text-anchor="end"')

    def y_axis(self, values: ArrayLike, label: str) -> None:
        self.y_ticks, self.label = _ticks(values), f"{label} by {self.label}"
        for tick in self.y_ticks:
            y = self.y(tick)
            self.line([(self.left - 4, y), (_WIDTH - _RIGHT, y)], _GRID)
            self.text(self.left - 7, y + 4, f"{tick:g}", 'text-anchor="end"')
        self.text(-(_TOP + self.bottom) / 2, 12, label, 'transform="rotate(-90)"')

    def x(self, value: float) -> float:
        return float(np.interp(value, self.x_ticks[[0, -1]], [self.left, _WIDTH - _RIGHT]))

    def y(self, value: float) -> float:
        return float(np.interp(value, self.y_ticks[[0, -1]], [self.bottom, _TOP]))

    def row(self, index: int) -> float:
        return _TOP + _ROW * (index + 0.5)

    def text(self, x: float, y: float, text: str, attributes: str = "") -> None:
        self.parts.append(f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>')

    def line(self, points: Iterable[tuple[float, float]], colour: str, width: float = 1) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        stroke = f'stroke="{colour}" stroke-width="{width}"'
        stroke += ' opacity=".2"' if colour == _GRID else ""
        self.parts.append(f'<polyline points="{path}" fill="none" {stroke}/>')

    def dots(self, places: Iterable[tuple[float, float]]) -> None:
        dots = "".join(f'<circle cx="{a:.1f}" cy="{b:.1f}" r="2.5"/>' for a, b in places)
        self.parts.append(f'<g fill="{_ACCENT}" opacity=".55">{dots}</g>')

    def box(
        self, x: float, y: float, width: float, height: float, tip: str, paint: str = ""
    ) -> None:
        paint = paint or f'fill="{_ACCENT}"'
        self.parts.append(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="1.5" '
            f"{paint}><title>{escape(tip)}</title></rect>"
        )

    def svg(self) -> Markup:
        return Markup(
            f'<svg class="plot" viewBox="0 0 {_WIDTH} {self.bottom + _BOTTOM}" role="img" '
            f'aria-label="{escape(self.label)}" font-size="12" fill="currentColor" '
            f'text-anchor="middle">{"".join(self.parts)}</svg>'
        )
