"""Outlines checked against the photo itself: mended where it is clear, and doubted where not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines, resample
from seedscope.detect.appearance import Appearance, distance
from seedscope.detect.blobs import Blobs, solidity
from seedscope.detect.detection import Detection
from seedscope.detect.doubts import Doubt, Reason
from seedscope.detect.foreground import Foreground
from seedscope.measure.quality import cut_by_frame

_LEAST_AREA = 0.45
"""Of a typical seed's area. A smaller patch is a crumb, or the edge of a shadow."""
_ALIKE = 1.22
"""The factor by which a seed's width or length may lie outside the usual range."""
_MOST_ODD_AREA = 12
"""In seeds. A larger thing of another colour is a label, a coin or a dish."""
_SAME_SURFACE = 25
"""Levels out of 255 by which the ground under an object may differ from that under the sample."""
_SAME_COLOUR = 15
_HAIRY = 1.4
"""Seeds whose blobs are this many times as large as they are have hair or long shadows."""
_MOST_HAIR = 1.9
"""A hairy seed's blob may be this many times as large as is usual."""
_FEWEST_LONE = 2
"""Lone seeds that are needed to know what one looks like."""
_MENDED_SCORE = 0.5
_SURE_SCORE = 0.65
_STALK_LEVEL = 50
"""Out of 255, in a map of stalks."""
_MOST_PLACES = 300
"""Of each sort. More would change no verdict, and take time."""


@dataclass(frozen=True, eq=False)
class _Finding:
    """A disagreement, and how to mend it if that is clear."""

    doubt: Doubt
    seed: Outlines | None = None
    instead_of: np.ndarray | None = None
    """Rows of the outlines that `seed` replaces."""


def check(pixels: np.ndarray, detection: Detection) -> Detection:
    """The detection after mending, with the places that remain in doubt.

    One that has no `rejected` finds, as from another maker's model, is only doubted.
    """
    outlines, rejected = detection.outlines, detection.rejected
    seeds = outlines.kind <= Kind.BROKEN
    if not seeds.any():
        return detection
    blobs = Blobs.of(Foreground.of(pixels, outlines, seeds), outlines)
    findings = [*_empty(blobs, outlines), *_missed(blobs, detection)]
    if detection.stalks is None:  # a stalk joins grains into a blob with no notch
        findings += _split(pixels, blobs, outlines)
    if rejected is not None:  # only then is it known what the scores mean
        findings += _unsure(blobs, outlines)
    keep, added, doubts = np.ones(len(outlines), bool), [], []
    for finding in findings:
        if finding.seed is None or rejected is None:
            doubts.append(finding.doubt)
        else:
            added.append(finding.seed)
            keep[[] if finding.instead_of is None else finding.instead_of] = False
    settled = blobs.blob_of[~keep]
    doubts += [d for d in detection.doubts if blobs.at(d.points.mean(axis=0)[None]) not in settled]
    mended = Outlines.join([outlines[keep], *added]) if added else outlines
    return replace(detection, outlines=mended, doubts=tuple(doubts))


def _empty(blobs: Blobs, outlines: Outlines) -> Iterator[_Finding]:
    """Seeds that seem to lie apart, with nothing under them but their surroundings' colour."""
    foreground = blobs.foreground
    where = np.flatnonzero(foreground.outlined)
    rows = foreground.owner.take(where)
    area = np.bincount(rows, minlength=len(outlines))
    backed = np.bincount(rows, foreground.stands_out.take(where), len(outlines))
    empty = (outlines.kind <= Kind.BROKEN) & (backed < 0.12 * area) & (area > 12)
    empty &= blobs.seed_count[blobs.blob_of] <= 3  # in a bed, no grain stands out
    return (_Finding(Doubt(points, 1, Reason.EMPTY)) for points in outlines.points[empty])


def _unsure(blobs: Blobs, outlines: Outlines) -> Iterator[_Finding]:
    """Seeds in clumps that the network itself doubts. The photo cannot vouch for those."""
    unsure = (outlines.kind <= Kind.BROKEN) & (outlines.score < _SURE_SCORE)
    unsure &= (blobs.seed_count[blobs.blob_of] > 1) & ~cut_by_frame(
        blobs.foreground.pixels, outlines.moved(blobs.foreground.zoom)
    )
    return (_Finding(Doubt(points, 1, Reason.UNSURE)) for points in outlines.points[unsure])


def _missed(blobs: Blobs, detection: Detection) -> Iterator[_Finding]:
    """Patches that stand out, as wide as half a seed, and that no seed's outline holds."""
    view, outlines = blobs.foreground, detection.outlines
    rejected = outlines[:0] if detection.rejected is None else detection.rejected
    # What the detector calls foreign is looked at too: it may be a seed.
    unproven = outlines.kind == Kind.FOREIGN
    covered = (
        np.append(~unproven, False)[view.owner].view(np.uint8) if unproven.any() else view.outlined
    )
    if detection.stalks is not None:
        covered = covered | (cv2.resize(detection.stalks, covered.shape[::-1]) > _STALK_LEVEL)
    solid = view.closed(view.stands_out, 0.2)  # a striped coat matches the ground in places
    bare = view.opened(solid & ~view.widened(covered, 0.1), 0.45)
    contours, _ = cv2.findContours(bare, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    # OpenCV gives the contour of a patch a negative area, and that of a hole a positive one.
    areas = np.array([len(c) / 2 - cv2.contourArea(c, oriented=True) for c in contours])
    judged = set()
    for row in np.argsort(-areas)[:_MOST_PLACES]:
        if areas[row] < _LEAST_AREA * view.seed_area:
            break
        patch = _Patch.of(contours[row], bare, blobs)
        if patch.area > 3 and patch.edges(view) < 0.3:  # too smooth to be seeds
            continue
        if blobs.seed_count[patch.blob]:
            yield from _clump(patch, blobs, outlines)
        elif patch.area < 0.25 * blobs.area[patch.blob]:  # a spot on a table or a label
            continue
        elif patch.blob not in judged and patch.on_the_surface:
            judged.add(patch.blob)
            yield from _free(patch, blobs, outlines, rejected)


@dataclass(frozen=True, eq=False)
class _Patch:
    contour: np.ndarray
    """(K, 2) in pixels of the photo."""
    some: tuple[np.ndarray, np.ndarray]
    """Rows and columns of a few of its pixels."""
    blob: int
    area: float
    """In typical seeds."""
    seed_coloured: float
    """The share of it that is."""
    solidity: float
    on_the_surface: bool
    """Whether it lies wholly in the frame, on the ground that the sample lies on."""

    @classmethod
    def of(cls, contour: np.ndarray, mask: np.ndarray, blobs: Blobs) -> _Patch:
        view = blobs.foreground
        left, top, width, height = cv2.boundingRect(contour)
        within = np.zeros((height, width), np.uint8)
        cv2.fillPoly(within, [contour], 1, offset=(-left, -top))
        y, x = np.nonzero(within & mask[top : top + height, left : left + width])
        area, step = len(y), len(y) // 400 + 1
        some = y[::step] + top, x[::step] + left
        blob = int(np.bincount(blobs.labels[some], blobs.labels[some] > 0).argmax())
        gap = int(view.seed_width / 2) + 1
        around = np.s_[
            max(top - gap, 0) : top + height + gap, max(left - gap, 0) : left + width + gap
        ]
        bare = view.stands_out[around] == 0
        ground = (
            np.median(view.pixels[around][bare], axis=0)
            if bare.mean() > 0.35
            else np.full(3, np.inf)
        )
        return cls(
            (contour[:, 0] + 0.5) / view.zoom,
            some,
            blob,
            area / view.seed_area,
            float(view.seed_coloured(*some).mean()),
            solidity(contour),
            blobs.in_frame(blob) and distance(ground, view.surface).min() < _SAME_SURFACE,
        )

    def edges(self, view: Foreground) -> float:
        """How much its lightness varies, as a share of how much the seeds' does."""
        return float(np.median(view.edges[self.some])) / view.seed_edges


def _clump(patch: _Patch, blobs: Blobs, outlines: Outlines) -> Iterator[_Finding]:
    """More of the seeds' colour, lying against them."""
    view = blobs.foreground
    beside = np.median(outlines.ellipses.area[blobs.blob_of == patch.blob]) * view.zoom.prod()
    seeds = patch.area * patch.seed_coloured / max(beside / view.seed_area, 1)
    if len(blobs.lone) and np.median(blobs.lone_area) > _HAIRY:
        room_for = blobs.area[patch.blob] / np.quantile(blobs.lone_area, 0.75) / 1.2
        seeds = min(seeds, room_for - blobs.seed_count[patch.blob])
    if seeds >= _LEAST_AREA:
        yield _Finding(Doubt(patch.contour, max(round(seeds), 1), Reason.CLUMP))


def _free(
    patch: _Patch, blobs: Blobs, outlines: Outlines, rejected: Outlines
) -> Iterator[_Finding]:
    """A thing that lies by itself. It is surely a seed if it is just like the lone ones."""
    rows = np.flatnonzero(blobs.blob_of == patch.blob)
    known = len(blobs.lone) >= _FEWEST_LONE
    one_seed = float(np.median(blobs.lone_area)) if known else 1.0
    seeds = blobs.area[patch.blob] / one_seed
    doubt = Doubt(patch.contour, 1, Reason.MISSED)
    coloured = patch.seed_coloured > 0.3
    if known:  # a seed's hair may have another colour than its body
        coloured |= bool(
            distance(blobs.colour(patch.blob), blobs.lone_colours).min() < _SAME_COLOUR
        )
    if known and coloured and 0.6 < seeds < 2:
        contour, whole_solidity = blobs.contour(patch.blob)
        options = rejected[blobs.at(rejected.ellipses.centre) == patch.blob]
        if whole_solidity > 0.9:
            options = Outlines.join([options, Outlines.certain(resample(contour))])
        options = options[_of_usual_size(options, outlines[blobs.lone])]
        sure_foreign = (outlines.kinds[rows, Kind.FOREIGN] > 0.9).any() and one_seed < _HAIRY
        if len(options) and not sure_foreign:
            seed = Outlines.certain(options.points[0])
            yield _Finding(doubt, replace(seed, score=np.full(1, _MENDED_SCORE, np.float32)), rows)
            return
    if len(rows):
        if coloured and 0.7 < seeds < 2:
            yield _Finding(replace(doubt, reason=Reason.FOREIGN))
    elif patch.seed_coloured > 0.5:
        yield _Finding(replace(doubt, seeds=max(round(patch.area / one_seed), 1)))
    elif patch.area < _MOST_ODD_AREA and patch.solidity > 0.85:
        yield _Finding(doubt)


def _split(pixels: np.ndarray, blobs: Blobs, outlines: Outlines) -> Iterator[_Finding]:
    """Blobs that hold several seeds' outlines, and yet seem to be one seed."""
    known = len(blobs.lone) >= _FEWEST_LONE
    hairy = known and np.median(blobs.lone_area) > _HAIRY
    largest = (
        (_MOST_HAIR if hairy else 1.2) * np.quantile(blobs.lone_area, 0.75) if known else np.inf
    )
    small = np.flatnonzero((blobs.seed_count >= 2) & (blobs.area <= largest))
    suspects = [blob for blob in small[:_MOST_PLACES].tolist() if blob and blobs.in_frame(blob)]
    if not suspects:
        return
    lone = blobs.lone[:: len(blobs.lone) // 20 + 1]
    smooth = 0.96
    if known:
        usual = np.quantile([blobs.contour(blob)[1] for blob in blobs.blob_of[lone]], 0.25)
        smooth = min(usual - 0.03, smooth)
    for blob in suspects:
        contour, its_solidity = blobs.contour(blob)
        if not hairy and its_solidity < smooth:  # two seeds that touch leave a notch
            continue
        rows = np.flatnonzero((blobs.blob_of == blob) & (outlines.kind <= Kind.BROKEN))
        seed = _one_of(pixels, outlines[rows], outlines[lone]) if known else None
        if seed is not None or not hairy or blobs.area[blob] < 0.75 * largest:
            yield _Finding(Doubt(contour, len(rows) - 1, Reason.SPLIT), seed, rows)


def _one_of(pixels: np.ndarray, parts: Outlines, lone: Outlines) -> Outlines | None:
    """The part, or the hull of all, that is most like the lone seeds. None if two parts are."""
    hull = Outlines.certain(resample(cv2.convexHull(parts.points.reshape(-1, 2))))
    every = Outlines.join([parts, hull, lone])
    peers = np.arange(len(parts) + 1, len(every))
    likeness = Appearance.of(pixels, every).likeness(peers)[: len(parts) + 1].max(axis=1)
    if (likeness[:-1] > 0.5).sum() > 1:
        return None
    seed = Outlines.certain(every.points[likeness.argmax()])
    return replace(seed, score=parts.score.max(keepdims=True))


def _of_usual_size(outlines: Outlines, seeds: Outlines) -> np.ndarray:
    """Mask of the outlines whose width and length lie near the range of these seeds'."""
    low, high = np.quantile(seeds.ellipses.axes, (0.1, 0.9), axis=0)
    axes = outlines.ellipses.axes
    return ((axes > low / _ALIKE) & (axes < high * _ALIKE)).all(axis=1)
