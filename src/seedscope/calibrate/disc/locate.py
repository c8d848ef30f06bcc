"""Find the round references among a photo's objects, and take the scale from the best."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.calibrate.disc.evidence import RoundThing, Verdict, judge
from seedscope.calibrate.disc.face import manufactured
from seedscope.calibrate.disc.rim import Rim, fit_rim, with_skirt
from seedscope.calibrate.disc.search import search_rims
from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import IN_PIXELS, Scale, ScaleReading, Source
from seedscope.core.outlines import Ellipses, Kind, Outlines

_TILTED_BELOW = 0.95
"""A rounder disc is taken as a circle: its thickness alone makes it look a little oval."""
_MAX_CANDIDATES = 5
_SMALL_RADIUS = 0.02
"""Of the photo's long side. A smaller disc may be a hole in a tag, so the search goes on."""
_MIN_RIVAL = 0.3
"""Of the chosen disc's size. Anything smaller is a hole in a tag or a dot, and no second coin."""
_STANDS_OUT = 1.2
"""Times the width of the other objects."""
_OUTER_RINGS = (1.45, 1.27)
"""Where to look for a bimetal coin's rim round its core, or a skirt round a cap's top."""
_DOUBTS = {
    Verdict.MAYBE_SEED: "The round thing that gave the scale may be a seed. Check it on the "
    "overlay. A coin that is 100 px wide or more, sharp and seen from above leaves no doubt.",
    Verdict.MAYBE_DISH: "The round thing that gave the scale may be a dish or lid that holds "
    "seeds. Check it on the overlay, and keep the coin clear of the seeds.",
    Verdict.MAYBE_PRINT: "The ring that gave the scale may be printed on a larger disc. Check it "
    "on the overlay, and lay the disc on a surface of another colour.",
}


def separate_discs(
    pixels: np.ndarray, outlines: Outlines, *, expected: bool
) -> tuple[list[RoundThing], Outlines]:
    """The round references, the likeliest first, and the objects that are not one or on one.

    The detector only proposes. If a disc is `expected`, the photo itself is searched too, and
    the best doubtful one stands in for want of a sure one. Otherwise only a sure one that is
    wider than the seeds is taken out. If there is none, any dish that was refused is listed.
    """
    keep = np.ones(len(outlines), bool)
    things: list[RoundThing] = []
    for row in _candidates(outlines, expected):
        others = np.delete(outlines.ellipses.width, row)
        stands_out = len(others) and outlines.ellipses.width[row] > _STANDS_OUT * np.median(others)
        if not (expected or stands_out):
            continue
        rough = Rim(outlines.ellipses.centre[row], outlines.ellipses.shape[row])
        things.append(judge(pixels, fit_rim(pixels, rough.centre, rough.shape), outlines))
        # A coin that is cut off or half covered gives no scale, but it is no seed either.
        if stands_out and outlines.kinds[row, Kind.DISC] > 0.5 and outlines.visible[row] < 0.9:
            keep[row] = manufactured(pixels, rough) < 0.5
    large = _SMALL_RADIUS * max(pixels.shape)
    if expected and not any(_is_sure(thing) and thing.rim.radius > large for thing in things):
        things += [judge(pixels, rim, outlines) for rim in search_rims(pixels)]

    discs: list[RoundThing] = []
    for thing in sorted(things, key=_merit, reverse=True):
        wanted = _is_sure(thing) or (expected and thing.gives_scale and not discs)
        if wanted and not any(disc.rim.radii_to(thing.rim.centre[None]) < 1 for disc in discs):
            whole = _with_outer_ring(pixels, thing, outlines)
            discs.append(replace(whole, rim=with_skirt(pixels, whole.rim)))
            keep &= discs[-1].rim.radii_to(outlines.ellipses.centre) >= 0.95
    dishes = [thing for thing in things if expected and thing.verdict is Verdict.DISH]
    return discs or dishes[:1], outlines[keep].as_seeds(Kind.DISC)


def disc_scale(things: list[RoundThing], diameter_mm: float, lens: Lens | None) -> ScaleReading:
    """The scale from the area of the first disc. A clearly oval one also undoes the tilt."""
    if not things or not things[0].gives_scale:
        dish = " The round thing in view holds seeds, so it is taken for a dish." * bool(things)
        return ScaleReading.missing(
            f"No disc or coin was found, {IN_PIXELS}.{dish} Lay it flat, wholly in view and clear "
            "of the seeds, on a surface of another colour."
        )
    rim, doubts = things[0].rim, []
    if things[0].verdict in _DOUBTS:
        doubts.append(_DOUBTS[things[0].verdict])
    ratios = [other.rim.radius / rim.radius for other in things]
    if any(abs(ratio - 1) > 0.03 and ratio > _MIN_RIVAL for ratio in ratios):
        doubts.append(
            "Discs of different sizes are in view. Check on the overlay that the scale comes "
            "from the right one."
        )
    if lens:
        ellipse = Ellipses.of(np.stack([lens.undistort(rim.points), rim.points]))
        rim = replace(rim, shape=ellipse.shape[0] @ np.linalg.solve(ellipse.shape[1], rim.shape))
    mm_per_px = diameter_mm / (2 * rim.radius)
    homography = np.diag([mm_per_px, mm_per_px, 1.0])
    if rim.circularity < _TILTED_BELOW:
        homography[:2, :2] = np.linalg.inv(rim.shape) * diameter_mm / 2
        doubts.append(
            f"The disc looks {1 - rim.circularity:.0%} narrower than long, so the camera was "
            "tilted. Sizes are corrected for that, but exact only near the disc. Hold the camera "
            "level, or use a card or the printed sheet."
        )
    # A third of a pixel on the radius, and half of what separates the two axes.
    error = float(np.hypot(0.3 / rim.radius, (1 - rim.circularity) / 2))
    scale = Scale(homography, mm_per_px, error, lens, Source.DISC)
    return ScaleReading(scale, tuple(doubts), things[0].rim.points)


def _candidates(outlines: Outlines, expected: bool) -> np.ndarray:
    """Rows that the detector suspects, and large round objects of which it suspects nothing."""
    if not len(outlines):
        return np.zeros(0, int)
    belief, (width, length) = outlines.kinds[:, Kind.DISC], outlines.ellipses.axes.T
    large = width > (_STANDS_OUT if expected else 1.5) * np.median(width)
    rows = np.flatnonzero((belief > 0.1) | (large & (width > 0.88 * length)))
    return rows[np.argsort(-(belief[rows] + 0.2) * width[rows])][:_MAX_CANDIDATES]


def _is_sure(thing: RoundThing) -> bool:
    return thing.verdict is Verdict.REFERENCE


def _merit(thing: RoundThing) -> tuple[bool, float]:
    """Size counts too, since a hole in a tag and a printed dot are true circles as well."""
    evidence = min(thing.evidence, 4.0) + 4 * thing.rim.support
    return _is_sure(thing), evidence + 2 * float(np.log2(thing.rim.radius))


def _with_outer_ring(pixels: np.ndarray, thing: RoundThing, outlines: Outlines) -> RoundThing:
    """The whole reference, where this is only a coin's core or a cap's top."""
    core = thing.rim
    for ratio in _OUTER_RINGS:
        outer = fit_rim(pixels, core.centre, core.shape * ratio)
        off_centre = core.radii_to(outer.centre[None])[0]
        concentric = off_centre < 0.04 and outer.radius > 1.06 * core.radius
        # A poor fit may have followed the top on one side, and the skirt on the other.
        concentric |= off_centre < 0.15 and outer.support > core.support + 0.25
        if concentric and outer.support > 0.7 and _is_sure(whole := judge(pixels, outer, outlines)):
            return whole
        if off_centre < 0.15 and outer.radius > 1.25 * core.radius and outer.support > 0.6:
            thing = replace(thing, verdict=Verdict.MAYBE_PRINT)
    return thing
