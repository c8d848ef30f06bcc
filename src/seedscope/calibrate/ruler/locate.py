"""Find a ruler, a tape or millimetre paper, and choose among the rows of ticks in view."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

import cv2
import numpy as np

from seedscope.calibrate.plane import Camera
from seedscope.calibrate.ruler.body import far_edge_rows, locate_body, print_sharpness, tick_lean
from seedscope.calibrate.ruler.fit import fit_paper, fit_ruler
from seedscope.calibrate.ruler.graduation import Reading, read_row
from seedscope.calibrate.ruler.ticks import candidate_rows
from seedscope.calibrate.scale import IN_PIXELS, MM_PER_INCH, ScaleReading, Source, Surface

_COARSER_BY = (MM_PER_INCH / 10, 5, 10)
"""Tenths of an inch and centimetres have the pattern of millimetres. They are known by the finer
ticks beside them, which give a scale this many times theirs."""
_NEGLIGIBLE = 0.001
"""As a share of the scale."""
_RIVAL_RATIO = 1.4
"""More than perspective puts between two readings of one photo."""


def ruler_scale(pixels: np.ndarray, camera: Camera) -> ScaleReading:
    """The scale from the longest metric ruler in (H, W, 3) RGB pixels."""
    # The pale orange, green or blue lines of graph paper show best in their darkest channel.
    darkest = reduce(cv2.min, cv2.split(pixels))
    grey = cv2.addWeighted(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0.4, darkest, 0.6, 0)
    rows = [read for found in candidate_rows(grey) if (read := read_row(*found))]
    metric = [row for row in rows if row.metric]
    sure = [row for row in metric if row.sure]
    metric = [row for row in metric if not any(_is_coarser(row, other) for other in sure)]
    if not metric:
        found = "The ruler's ticks are fractions of an inch" if rows else "No ruler was found"
        return ScaleReading.missing(
            f"{found}, {IN_PIXELS}. Show 3 cm or more of millimetre ticks, sharp and at least "
            "3 px apart."
        )
    best = max(metric, key=lambda row: (row.sure, len(row.row.number) * row.tick_mm))
    if best.on_grid and (paper := fit_paper(best, camera)):
        reading = ScaleReading(paper[0].scale(Source.RULER), outline=paper[1])
    else:
        reading = _read_ruler(pixels, best, [] if best.on_grid else rows, camera)
    if best.on_grid:
        reading = replace(reading, surface=Surface.GROUND)
    if not best.sure:
        reading = reading.doubted(
            f"The ticks were taken to be {best.tick_mm:g} mm apart, but their pattern also fits "
            "inches or other steps. Check the sizes, or use a ruler that marks every 5 and 10 mm."
        )
    ratios = [row.mm_per_px / best.mm_per_px for row in metric if row.sure]
    if not all(1 / _RIVAL_RATIO < ratio < _RIVAL_RATIO for ratio in ratios):
        reading = reading.doubted(
            "Two rows of ticks give different scales. Check on the overlay that the scale comes "
            "from the right one."
        )
    return reading


def _read_ruler(
    pixels: np.ndarray, best: Reading, rows: list[Reading], camera: Camera
) -> ScaleReading:
    level, tilted = (fit_ruler(best, camera, level_across=level) for level in (True, False))
    far_rows = far_edge_rows(level, best, rows)
    body = locate_body(pixels, level, best, far_rows)
    # Ticks fan out when the camera is tilted across the ruler, but also on a bevel or a curved
    # steel tape. Only a tilt straightens the ruler's ends and its far half too.
    at_stake = tilted.difference_from(level, camera)
    if far_rows:
        gain = tick_lean(level, far_rows) / tick_lean(tilted, far_rows) - 1
    else:
        gain = print_sharpness(pixels, tilted, body) / print_sharpness(pixels, level, body) - 1
    outline = level.to_px(body.corners)
    if gain > at_stake or at_stake < _NEGLIGIBLE:
        return ScaleReading(tilted.scale(Source.RULER), outline=outline)
    unsettled = tilted.scale(Source.RULER) if gain > -at_stake else None
    return ScaleReading(level.scale(Source.RULER), outline=outline, if_tilted=unsettled)


def _is_coarser(reading: Reading, other: Reading) -> bool:
    return any(abs(other.mm_per_px / reading.mm_per_px / by - 1) < 0.2 for by in _COARSER_BY)
