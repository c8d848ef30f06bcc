"""Tell the reference disc from the seeds, and take the scale from it."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.rim import Rim, fit_rim
from seedscope.calibrate.scale import Scale
from seedscope.core.outlines import Ellipses, Kind, Outlines, resample
from seedscope.measure.colour import mean_colours, to_lab
from seedscope.measure.sampling import inside, shrink

TILTED_BELOW = 0.95
"""A rounder disc is taken as a circle: its thickness alone makes it look a little oval."""

_MIN_CIRCULARITY = 0.75
_MIN_RADIUS_PX = 10
_MAX_CANDIDATES = 5
_MACHINED = 0.8
"""The support of a rim that is too true for a seed."""
_SMALL_RADIUS = 0.02
"""Of the photo's long side. A smaller disc may be a hole in a tag, so the search goes on."""


def separate_discs(
    pixels: np.ndarray, outlines: Outlines, *, expected: bool
) -> tuple[list[Rim], Outlines]:
    """The discs, the likeliest first, and the objects that are neither a disc nor on one.

    The detector only proposes. A disc has a rim that is a true ellipse, and no look-alikes among
    the seeds. If one is `expected` and no large one is proposed, the photo itself is searched.
    """
    belief = outlines.kinds[:, Kind.DISC]
    keep = np.ones(len(outlines), bool)
    rated: list[tuple[float, Rim]] = []
    for row in _candidates(outlines, expected):
        if _has_look_alikes(pixels, outlines, outlines[[row]]):
            continue
        rim = fit_rim(pixels, outlines.ellipses.centre[row], outlines.ellipses.shape[row])
        if not (expected or rim.support >= _MACHINED or _stands_out(outlines, row)):
            continue
        if _is_disc(rim, float(belief[row])) and not _is_container(rim, outlines):
            rated.append((_merit(rim, belief[row]), rim))
        # A coin that is cut off or half covered gives no scale, but it is no seed either.
        keep[row] = belief[row] <= 0.5 or not _stands_out(outlines, row)
    if expected and all(rim.radius < _SMALL_RADIUS * max(pixels.shape) for _, rim in rated):
        rated += [
            (_merit(rim, belief=0.0), rim)
            for rim in _search(pixels)
            if _is_disc(rim, belief=0.0)
            and not _is_container(rim, outlines)
            and not _has_look_alikes(pixels, outlines, Outlines.certain(rim.points[::2]))
        ]
    discs: list[Rim] = []
    for _, rim in sorted(rated, key=lambda pair: -pair[0]):
        if not any(inside(disc.points, rim.centre[None])[0] for disc in discs):
            discs.append(rim)
    for disc in discs:
        keep &= ~_on(disc, outlines)
    return discs, outlines[keep].as_seeds(Kind.DISC)


def disc_scale(rim: Rim, diameter_mm: float, lens: Lens | None = None) -> Scale:
    """The scale from the disc's area. A clearly oval disc also undoes the foreshortening."""
    if lens:
        ellipse = Ellipses.of(np.stack([lens.undistort(rim.points), rim.points]))
        rim = replace(rim, shape=ellipse.shape[0] @ np.linalg.solve(ellipse.shape[1], rim.shape))
    mm_per_px = diameter_mm / (2 * rim.radius)
    homography = np.diag([mm_per_px, mm_per_px, 1.0])
    if rim.circularity < TILTED_BELOW:
        homography[:2, :2] = np.linalg.inv(rim.shape) * diameter_mm / 2
    # A third of a pixel on the radius, and half of what separates the two axes.
    error = float(np.hypot(0.3 / rim.radius, (1 - rim.circularity) / 2))
    return Scale(homography, mm_per_px, error, lens)


def _candidates(outlines: Outlines, expected: bool) -> np.ndarray:
    """What the detector suspects, and large round objects of which it suspects nothing."""
    if not len(outlines):
        return np.zeros(0, int)
    belief, (width, length) = outlines.kinds[:, Kind.DISC], outlines.ellipses.axes.T
    large = width > (1.2 if expected else 1.5) * np.median(width)
    rows = np.flatnonzero((belief > 0.1) | (large & (width > 0.88 * length)))
    return rows[np.argsort(-(belief[rows] + 0.2) * width[rows])][:_MAX_CANDIDATES]


def _stands_out(outlines: Outlines, row: int) -> bool:
    """Whether the object is larger than the rest, as a coin is and a stray round seed is not."""
    others = np.delete(outlines.ellipses.width, row)
    return bool(len(others) and outlines.ellipses.width[row] > 1.2 * np.median(others))


def _merit(rim: Rim, belief: float) -> float:
    """Size counts too, since the loops of printed digits look like small discs."""
    return float(2 * rim.support + belief + 0.5 * np.log2(rim.radius))


def _is_disc(rim: Rim, belief: float) -> bool:
    """The less the detector believes in a disc, the more its geometry has to prove."""
    if belief > 0.5:
        support, circularity, radius_px = 0.5, _MIN_CIRCULARITY, _MIN_RADIUS_PX
    elif belief > 0.1:
        support, circularity, radius_px = 0.6, 0.88, 2 * _MIN_RADIUS_PX
    else:
        support, circularity, radius_px = 0.7, 0.93, 3 * _MIN_RADIUS_PX
    return rim.support >= support and rim.circularity >= circularity and rim.radius >= radius_px


def _has_look_alikes(pixels: np.ndarray, outlines: Outlines, candidate: Outlines) -> bool:
    """Whether seeds of the same size, shape and colour show that this is just a very round one."""
    ellipses, own = outlines.ellipses, candidate.ellipses
    wider, longer = np.log(ellipses.axes / own.axes).T
    alike = (np.abs(wider + longer) < 0.5) & (np.abs(wider - longer) < 0.2)
    alike &= np.hypot(*(ellipses.centre - own.centre).T) > own.width / 2
    if not alike.any():
        return False
    others = outlines[np.flatnonzero(alike)[:100]]
    lab = to_lab(mean_colours(pixels, Outlines.join([candidate, others])))
    alike = np.linalg.norm((lab[1:] - lab[0]) * (0.5, 1, 1), axis=1) < 12
    # A second coin is no evidence against the first, but a crowd of them is a sample.
    seeds = (others.kinds[alike, Kind.DISC] <= 0.5).sum()
    return bool(alike.sum() >= 4 or seeds >= (2 if candidate.kinds[0, Kind.DISC] > 0.9 else 1))


def _is_container(rim: Rim, outlines: Outlines) -> bool:
    """Whether this is a dish that holds the sample, and not a coin with a few marks on it."""
    small = outlines.ellipses.width < rim.radius
    held = int((_on(rim, outlines) & small).sum())
    return held >= 10 or held > small.sum() - held


def _on(rim: Rim, outlines: Outlines) -> np.ndarray:
    in_radii = np.linalg.solve(rim.shape, (outlines.ellipses.centre - rim.centre).T)
    return np.hypot(*in_radii) < 0.95


def _search(pixels: np.ndarray) -> list[Rim]:
    """Rims round the largest round patches, for discs too large or too faint for the detector."""
    small, factor = shrink(pixels, 700)
    small = cv2.GaussianBlur(small, (0, 0), 1.0)
    red, green, blue = cv2.split(small)
    patches = []
    for plane in (green, cv2.absdiff(red, green), cv2.absdiff(blue, green)):
        # Levels crowd towards black, where a black disc differs little from dark cloth.
        for level in np.linspace(2, 15.5, 28) ** 2 if plane is green else (12, 30, 70):
            contours, _ = cv2.findContours(
                (plane > int(level)).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
            )
            patches += [c for c in contours if len(c) > 30 and _fills_its_circle(c)]
    rough = Outlines.certain([resample(c + 0.5) * factor for c in patches]).ellipses
    rims: list[Rim] = []
    untried = np.ones(len(patches), bool)
    while untried.any() and len(rims) < 2 * _MAX_CANDIDATES:
        row = (rough.width * untried).argmax()
        rims.append(fit_rim(pixels, rough.centre[row], rough.shape[row]))
        apart = np.hypot(*(rough.centre - rough.centre[row]).T)
        untried &= apart + np.abs(rough.width - rough.width[row]) > 0.2 * rough.width[row]
    return rims


def _fills_its_circle(contour: np.ndarray) -> bool:
    return cv2.contourArea(contour) > 0.8 * np.pi * cv2.minEnclosingCircle(contour)[1] ** 2
