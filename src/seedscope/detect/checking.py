"""Outlines checked against the photo itself: mended where it is clear, and doubted where not.

A blob is a connected part of what stands out from the ground or is outlined.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from seedscope.core.outlines import Kind, Outlines, resample
from seedscope.detect.appearance import distance
from seedscope.detect.doubts import Doubt, Reason
from seedscope.detect.foreground import Foreground

_LEAST_AREA = 0.45
"""Of a typical seed's area. A smaller patch is a crumb, or the edge of a shadow."""
_LOOK_ALIKE_AREA = 1.5
"""A blob that is within this factor of the seeds' areas may be one of them."""
_MOST_ODD_AREA = 12
"""In seeds. A larger thing of another colour is a label, a coin or a dish."""
_SAME_SURFACE = 25
"""Levels out of 255 by which the ground under an object may differ from that under the sample."""
_MENDED_SCORE = 0.5
_MOST_PATCHES = 300


def check(
    pixels: np.ndarray, outlines: Outlines, rejected: Outlines | None = None
) -> tuple[Outlines, list[Doubt]]:
    """The outlines after mending, and the places that remain in doubt.

    `rejected` are the detector's weak finds, which the photo may confirm. Without them nothing is
    mended.
    """
    seeds = outlines.kind <= Kind.BROKEN
    if not seeds.any():
        return outlines, []
    scene = _Blobs(Foreground.of(pixels, outlines, seeds), outlines, seeds)
    doubts, added, keep = list(scene.empty_outlines()), [], np.ones(len(outlines), bool)
    for patch in scene.patches():
        if rejected is not None and (seed := scene.missed_seed(patch, rejected)):
            added.append(seed)
        elif doubt := scene.doubt(patch):
            doubts.append(doubt)
    for rows, blob, certain in scene.split_seeds():
        if certain and rejected is not None:
            keep[rows] = False
            added.append(scene.one_of(rows))
        else:
            doubts.append(Doubt(blob, len(rows) - 1, Reason.SPLIT))
    return Outlines.join([outlines[keep], *added]) if added else outlines, doubts


@dataclass(frozen=True, eq=False)
class _Patch:
    """Something that stands out and has no outline."""

    contour: np.ndarray
    """(K, 2) in pixels of the photo."""
    area: float
    """In typical seeds."""
    seed_coloured: float
    """The share of it that is."""
    solidity: float
    """Its area over that of its convex hull."""
    edges: float
    """How much its lightness varies, as a share of how much the seeds' does."""
    outlines_beside: int
    """How many its blob holds."""
    on_the_surface: bool
    """Whether it lies on the ground that the sample lies on, and wholly in the frame."""


@dataclass(frozen=True, eq=False)
class _Blobs:
    foreground: Foreground
    outlines: Outlines
    seeds: np.ndarray

    @cached_property
    def _outlined(self) -> np.ndarray:
        return (self.foreground.owner >= 0).view(np.uint8)

    @cached_property
    def _labels(self) -> tuple[np.ndarray, np.ndarray]:
        """(H, W) the number of each pixel's blob, and OpenCV's statistics of the blobs."""
        mask = self.foreground.stands_out | self._outlined
        return cv2.connectedComponentsWithStats(mask, connectivity=4)[1:3]

    @cached_property
    def _blob_of(self) -> np.ndarray:
        """(N,) the blob that holds each outline."""
        labels = self._labels[0]
        centres = self.outlines.ellipses.centre * self.foreground.zoom
        x, y = np.clip(centres, 0, np.subtract(labels.shape[::-1], 1)).astype(int).T
        return labels[y, x]

    @cached_property
    def _holds(self) -> np.ndarray:
        """For each blob, the number of its outlines."""
        return np.bincount(self._blob_of, minlength=len(self._labels[1]))

    @cached_property
    def _lone(self) -> np.ndarray:
        """Rows of the whole seeds that have a blob to themselves."""
        whole = (self.outlines.kind == Kind.SEED) & (self.outlines.visible > 0.8)
        return np.flatnonzero(whole & (self._holds[self._blob_of] == 1) & (self._blob_of > 0))

    @cached_property
    def _lone_areas(self) -> np.ndarray:
        """Of their blobs, with their hair and shadows, in typical seeds."""
        areas = self._labels[1][self._blob_of[self._lone], cv2.CC_STAT_AREA]
        return areas / self.foreground.seed_area

    def empty_outlines(self) -> Iterator[Doubt]:
        """Seeds with nothing under them but the colour of their surroundings."""
        owner, count = self.foreground.owner, len(self.outlines)
        where = np.flatnonzero(self._outlined)
        rows = owner.take(where)
        area = np.bincount(rows, minlength=count)
        backed = np.bincount(rows, self.foreground.stands_out.take(where), count)
        empty = self.seeds & (backed < 0.12 * area) & (area > 12)
        return (Doubt(points, 1, Reason.EMPTY) for points in self.outlines.points[empty])

    def patches(self) -> Iterator[_Patch]:
        view = self.foreground
        bare = view.opened(view.stands_out & ~view.widened(self._outlined, 0.1), 0.45)
        contours, _ = cv2.findContours(bare, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        # OpenCV goes round the outside of a patch anticlockwise, and round a hole clockwise.
        areas = np.array([-cv2.contourArea(c, oriented=True) + len(c) / 2 for c in contours])
        for row in np.argsort(-areas)[:_MOST_PATCHES]:
            if areas[row] >= _LEAST_AREA * view.seed_area:
                yield self._patch(contours[row], bare)

    def _patch(self, contour: np.ndarray, bare: np.ndarray) -> _Patch:
        view = self.foreground
        left, top, width, height = cv2.boundingRect(contour)
        within = np.zeros((height, width), np.uint8)
        cv2.fillPoly(within, [contour], 1, offset=(-left, -top))
        y, x = np.nonzero(within & bare[top : top + height, left : left + width])
        area, step = len(y), len(y) // 400 + 1
        y, x = y[::step] + top, x[::step] + left
        hull = cv2.convexHull(contour)
        margin = min(left, top, bare.shape[1] - left - width, bare.shape[0] - top - height)
        ground = view.ground[top + height // 2, left + width // 2].astype(np.float32)
        return _Patch(
            contour=(contour[:, 0] + 0.5) / view.zoom,
            area=area / view.seed_area,
            seed_coloured=float(view.seed_coloured(y, x).mean()),
            solidity=cv2.contourArea(contour) / max(cv2.contourArea(hull), 1),
            edges=self._edges(y, x) if area > 3 * view.seed_area else 1.0,
            outlines_beside=int(self._holds[self._labels[0][y[0], x[0]]]),
            on_the_surface=margin > 0 and distance(ground, view.surface).min() < _SAME_SURFACE,
        )

    def _edges(self, y: np.ndarray, x: np.ndarray) -> float:
        edges = self.foreground.edges
        return float(np.median(edges[y, x]) / max(cv2.mean(edges, self._outlined)[0], 1))

    def missed_seed(self, patch: _Patch, rejected: Outlines) -> Outlines | None:
        """The seed that a patch surely is: it lies free, and is just like those that were found."""
        if patch.outlines_beside or not patch.on_the_surface or len(self._lone) < 2:
            return None
        blob = Outlines.certain(resample(patch.contour))
        peers = self.outlines.ellipses.axes[self._lone]
        near = np.hypot(*(rejected.ellipses.centre - blob.ellipses.centre).T)
        glimpsed = rejected[(near < blob.ellipses.length / 3) & _any_alike(rejected, peers)]
        if len(glimpsed) and patch.area < _LOOK_ALIKE_AREA * self._lone_areas.max():
            seed = glimpsed[[int(glimpsed.score.argmax())]].points
        elif _any_alike(blob, peers)[0] and patch.solidity > 0.9:
            seed = blob.points
        else:
            return None
        if patch.seed_coloured < 0.4:
            return None
        return replace(Outlines.certain(seed), score=np.float32([_MENDED_SCORE]))

    def doubt(self, patch: _Patch) -> Doubt | None:
        seeds = patch.area * patch.seed_coloured
        if patch.outlines_beside == 1 and len(self._lone) >= 3:
            seeds -= np.median(self._lone_areas) - 1  # every seed has this much hair or shadow
        if patch.edges < 0.3:  # too smooth for seeds
            return None
        if patch.outlines_beside:
            found = seeds >= _LEAST_AREA
            return Doubt(patch.contour, max(round(seeds), 1), Reason.CLUMP) if found else None
        if not patch.on_the_surface:
            return None
        if seeds >= _LEAST_AREA and patch.seed_coloured > 0.5:
            return Doubt(patch.contour, max(round(seeds), 1), Reason.MISSED)
        if patch.area < _MOST_ODD_AREA and patch.solidity > 0.85:
            return Doubt(patch.contour, 1, Reason.MISSED)
        return None

    def split_seeds(self) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """Blobs that seem one seed and hold several outlines: their rows, contour and certainty.

        It is certain where the blob is no larger, and no more notched, than those of lone seeds.
        """
        labels, stats = self._labels
        areas = stats[:, cv2.CC_STAT_AREA] / self.foreground.seed_area
        peers = len(self._lone) >= 2
        largest = 1.25 * np.quantile(self._lone_areas, 0.75) if peers else np.inf
        counted = np.bincount(self._blob_of[self.seeds], minlength=len(stats))
        blobs = np.flatnonzero((counted >= 2) & (areas <= largest))
        blobs = blobs[blobs > 0][:_MOST_PATCHES]
        if not len(blobs):
            return
        smooth = 0.96
        if peers:
            lone = self._blob_of[self._lone[:: len(self._lone) // 20 + 1]]
            smooth = min(np.quantile([self._contour(b)[1] for b in lone], 0.25) - 0.03, smooth)
        for blob in blobs:
            contour, solidity = self._contour(blob)
            if solidity >= smooth:
                yield np.flatnonzero((self._blob_of == blob) & self.seeds), contour, peers

    def _contour(self, blob: int) -> tuple[np.ndarray, float]:
        """A blob's contour in pixels of the photo, and its solidity: 0 if the frame cuts it."""
        labels, stats = self._labels
        left, top, width, height = stats[blob, :4]
        mask = (labels[top : top + height, left : left + width] == blob).view(np.uint8)
        contour = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0]
        solidity = cv2.contourArea(contour) / max(cv2.contourArea(cv2.convexHull(contour)), 1)
        margin = min(left, top, labels.shape[1] - left - width, labels.shape[0] - top - height)
        points = (contour[:, 0] + (left + 0.5, top + 0.5)) / self.foreground.zoom
        return points, solidity * (margin > 0)

    def one_of(self, rows: np.ndarray) -> Outlines:
        """One outline for the parts of a split seed: the part, or their hull, of the usual size."""
        parts = self.outlines[rows]
        hull = resample(cv2.convexHull(parts.points.reshape(-1, 2)))
        options = Outlines.certain(np.concatenate([parts.points, hull[None]]))
        usual = np.median(self.outlines.ellipses.axes[self._lone], axis=0)
        best = np.abs(np.log(options.ellipses.axes / usual)).sum(axis=1).argmin()
        return replace(options[[int(best)]], score=parts.score.max(keepdims=True))


def _any_alike(outlines: Outlines, axes: np.ndarray) -> np.ndarray:
    """Mask of the outlines whose width and length lie near the range of these (N, 2)."""
    low, high = np.quantile(axes, (0.1, 0.9), axis=0)
    own, slack = outlines.ellipses.axes, _LOOK_ALIKE_AREA**0.5
    return ((own > low / slack) & (own < high * slack)).all(axis=1)
