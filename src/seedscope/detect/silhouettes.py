"""The things on a plain ground, by one threshold and with no help from the network."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.outlines import Outlines, resample
from seedscope.detect.pyramid import Pyramid
from seedscope.measure.sampling import border_colour

_SIDE_PX = 512
_GRID = 32
"""The ground is fitted on this many points each way."""
_LEAST_CONTRAST = 10
"""Levels out of 255. Less is noise."""
_LEAST_PLAIN_BORDER = 0.7
_MOST_THINGS = 400
"""With more, each has too few pixels here to show its shape."""
_LEAST_AREA_SHARE = 0.1
"""Of the area of the things that make up most of the foreground. Less is dust."""
_LEAST_AREA_PX = 20


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """Each is one object, or several that touch."""

    outlines: Outlines
    """In pixels of the photo."""
    solidity: np.ndarray
    """(N,) area over that of the convex hull."""
    notches: np.ndarray
    """(N, 3) the depths of the deepest, in widths. Seeds that touch leave two, and a cross four."""
    labels: np.ndarray
    """(H, W) the row of the silhouette at each pixel of the shrunk photo, or -1."""
    zoom: np.ndarray
    """Factors on x and y, from the photo to `labels`."""

    def at(self, points: np.ndarray) -> np.ndarray:
        """The silhouette under each of (N, 2) points of the photo, or -1."""
        x, y = np.clip(points * self.zoom, 0, np.subtract(self.labels.shape[::-1], 1)).astype(int).T
        return self.labels[y, x]


def find_silhouettes(pyramid: Pyramid) -> Silhouettes | None:
    """Those wholly in the frame. None if the ground is not plain, or holds none or too many."""
    small = pyramid.resized(min(_SIDE_PX / pyramid.size.max(), 1))
    if min(small.shape[:2]) < _GRID or (ground := _plain_ground(small)) is None:
        return None
    red, green, blue = cv2.split(cv2.absdiff(small, ground))
    difference = cv2.GaussianBlur(cv2.max(red, cv2.max(green, blue)), (3, 3), 0)
    level, _ = cv2.threshold(difference, 0, 255, cv2.THRESH_OTSU)
    # Otsu's level cuts into a seed with a dim side, and drops a pale one among dark ones.
    noise = 4 * float(np.median(difference[::8, ::8]))
    mask = (difference > max(min(level, max(level / 2, noise)), _LEAST_CONTRAST)).view(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    height, width = mask.shape
    boxes = np.reshape([cv2.boundingRect(contour) for contour in contours], (-1, 4))
    in_frame = (boxes[:, :2] > 0).all(axis=1) & (boxes[:, :2] + boxes[:, 2:] < (width, height)).all(
        axis=1
    )
    areas = np.array([cv2.contourArea(contour) for contour in contours]) * in_frame
    if not (areas >= _LEAST_AREA_PX).any():
        return None
    usual = np.quantile(areas, 0.3, weights=areas, method="inverted_cdf")
    rows = np.flatnonzero(areas >= max(_LEAST_AREA_SHARE * usual, _LEAST_AREA_PX)).tolist()
    if len(rows) > _MOST_THINGS:
        return None
    labels, zoom = np.full(mask.shape, -1, np.int16), (width, height) / pyramid.size
    for number, row in enumerate(rows):
        cv2.fillPoly(labels, [contours[row]], number)
    outlines = Outlines.certain([resample(contours[row] + 0.5) / zoom for row in rows])
    solidity, notches = np.split(
        np.array([_convexity(points) for points in outlines.points]), [1], 1
    )
    return Silhouettes(
        outlines, solidity[:, 0], notches / outlines.ellipses.width[:, None], labels, zoom
    )


def _plain_ground(pixels: np.ndarray) -> np.ndarray | None:
    """The ground's colour at each pixel, as a quadratic that follows a lamp's fall-off."""
    colours = cv2.resize(pixels, (_GRID, _GRID)).reshape(-1, 3).astype(np.float32)
    x, y = np.mgrid[-1 : 1 : _GRID * 1j, -1 : 1 : _GRID * 1j].reshape(2, -1).astype(np.float32)
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    on_border = np.maximum(np.abs(x), np.abs(y)) > 0.9
    fitted = np.broadcast_to(np.array(border_colour(pixels)), colours.shape)
    for _ in range(4):
        off = np.abs(colours - fitted).max(axis=1)
        bare = off < 3 * np.median(off[on_border]) + 6
        fitted = terms @ np.linalg.lstsq(terms[bare], colours[bare])[0]
    if (np.abs(colours - fitted).max(axis=1)[on_border] < 25).mean() < _LEAST_PLAIN_BORDER:
        return None
    coarse = fitted.clip(0, 255).round().astype(np.uint8).reshape(_GRID, _GRID, 3)
    return cv2.resize(coarse, pixels.shape[1::-1])


def _convexity(points: np.ndarray) -> list[float]:
    """An outline's solidity, and the depths of its three deepest notches."""
    corners = np.sort(cv2.convexHull(points, returnPoints=False).ravel().astype(int))
    side = np.searchsorted(corners, np.arange(len(points)), "right") - 1
    start, chord = points[corners[side]], points[np.roll(corners, -1)[side]] - points[corners[side]]
    inward = chord[:, 0] * (points - start)[:, 1] - chord[:, 1] * (points - start)[:, 0]
    depths = np.zeros(len(corners) + 3)
    np.maximum.at(depths, side % len(corners), np.abs(inward) / (np.hypot(*chord.T) + 1e-6))
    solidity = cv2.contourArea(points) / max(cv2.contourArea(points[corners]), 1e-6)
    return [solidity, *np.sort(depths)[:-4:-1]]
