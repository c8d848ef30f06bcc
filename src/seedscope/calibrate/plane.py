"""Fit the plane that the seeds lie on to lines of known position, such as ticks or card edges."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import Scale, Source, project

_USUAL_FOCAL = 0.9
"""In photo diagonals: between a phone's main lens (0.6) and a standard lens (1.2)."""
_FOCAL_SPREAD = 0.4
"""Of the logarithm of the focal length, where the file does not state it."""
_STATED_FOCAL_SPREAD = 0.05
_PERSPECTIVE_SPREAD = 0.4
"""Change of distance over a diagonal. A phone tilted by 15 degrees has 0.45."""
_NONE = 1e-5
"""The spread of a term that is held at 0."""
_SIGNIFICANT = 2.5
"""Standard errors that a perspective term must exceed. Noise would spoil level photos."""
_PROBES = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * 0.15
"""Where seeds usually lie, in diagonals from the photo's middle."""


@dataclass(frozen=True)
class Camera:
    """What is known of the camera before any reference is found."""

    size_px: tuple[int, int]
    """Width and height of the photo."""
    focal_px: float | None = None
    lens: Lens | None = None


@dataclass(frozen=True, eq=False)
class Lines:
    """Points in the photo, each on a line of the plane along which x or y is known."""

    px: np.ndarray
    """(N, 2)."""
    axis: int
    """0 if the points' x is known, 1 if their y is."""
    mm: np.ndarray | float
    error_px: float
    """Standard error of a point. Raise it where neighbouring points err together."""


@dataclass(frozen=True, eq=False)
class Plane:
    homography: np.ndarray
    """(3, 3) from pixels to millimetres."""
    mm_per_px: float
    """In the middle of the photo."""
    relative_error: float
    """Standard uncertainty of a length, where seeds usually lie."""
    distortion: float
    """By what share the reference's proportions differ from those that any tilt would give."""
    lens: Lens | None

    def scale(self, source: Source) -> Scale:
        return Scale(self.homography, self.mm_per_px, self.relative_error, self.lens, source)

    def difference_from(self, other: Plane, camera: Camera) -> float:
        """By what share their lengths differ, on average, where seeds usually lie."""
        probes = np.divide(camera.size_px, 2) + _PROBES * np.hypot(*camera.size_px)
        steps = probes[:, None, None] + np.array([[[0, 0], [1, 0]], [[0, 0], [0, 1]]])
        own, theirs = (
            np.linalg.norm(np.diff(project(steps, plane.homography), axis=2), axis=3)
            for plane in (self, other)
        )
        return float(np.abs(own / theirs - 1).mean())

    def to_px(self, mm: np.ndarray) -> np.ndarray:
        """(..., 2) millimetres as (..., 2) pixels."""
        px = project(mm, np.linalg.inv(self.homography))
        return self.lens.distort(px) if self.lens else px


def fit_plane(
    lines: list[Lines],
    rough: np.ndarray,
    camera: Camera,
    distortion_spread: float,
    *,
    level_across: bool = False,
) -> Plane:
    """The homography that puts the points on their lines, starting from a `rough` (2, 3) affine.

    A ruler says nothing of lengths across it. A camera supplies them: the plane is foreshortened
    towards its horizon, by as much as the focal length implies. `distortion_spread` is by what
    share the fit may depart from that. With `level_across`, the camera is taken to be tilted
    along x only.
    """
    diagonal = float(np.hypot(*camera.size_px))
    mm_per_diagonal = float(np.hypot(*rough[0, :2])) * diagonal
    # The photo is centred and turned to the reference's axes, so that the perspective along a
    # ruler, which is well known, and that across it are separate terms.
    cos, sin = rough[0, :2] / np.hypot(*rough[0, :2]) / diagonal
    normalise = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    normalise[:2, 2] = -normalise[:2, :2] @ np.divide(camera.size_px, 2)
    points = np.vstack([line.px for line in lines])
    points = project(camera.lens.undistort(points) if camera.lens else points, normalise)
    points = np.column_stack([points, np.ones(len(points))])
    axis, target, weight = np.hstack(
        [
            np.broadcast_arrays(
                line.axis,
                line.mm / mm_per_diagonal,
                np.full(len(line.px), diagonal / line.error_px),
            )
            for line in lines
        ]
    )
    focal, focal_spread = _USUAL_FOCAL, _FOCAL_SPREAD
    if camera.focal_px:
        focal, focal_spread = camera.focal_px / diagonal, _STATED_FOCAL_SPREAD

    def residuals(terms: np.ndarray, perspective_spread: np.ndarray) -> np.ndarray:
        mapped = points @ _homography(terms).T
        found = np.where(axis, mapped[:, 1], mapped[:, 0]) / mapped[:, 2]
        return np.concatenate(
            [
                (found - target) * weight,
                _distortion(terms) / distortion_spread,
                terms[6:8] / perspective_spread,
                [(terms[8] - np.log(focal)) / focal_spread],
            ]
        )

    start = np.r_[(rough @ np.linalg.inv(normalise)).ravel() / mm_per_diagonal, 0, 0, np.log(focal)]
    spread = np.array([_PERSPECTIVE_SPREAD, _NONE if level_across else _PERSPECTIVE_SPREAD])
    fit = least_squares(residuals, start, args=(spread,), method="lm")
    # A lens's bulge leaves the points further off than their stated errors.
    if (misfit := np.sqrt(np.mean(fit.fun[: len(points)] ** 2))) > 0.5:
        weight /= 2 * misfit
        fit = least_squares(residuals, fit.x, args=(spread,), method="lm")
    error = np.sqrt(np.diag(np.linalg.pinv(fit.jac.T @ fit.jac))[6:8])
    clear = np.abs(fit.x[6:8]) > _SIGNIFICANT * error
    free_jacobian = fit.jac
    if not clear.all():
        fit = least_squares(residuals, fit.x, args=(np.where(clear, spread, _NONE),), method="lm")
    terms = fit.x
    steps = 1e-6 * np.eye(len(terms))
    slopes = np.array([_log_scales(terms + step) - _log_scales(terms) for step in steps]) / 1e-6
    jacobian = free_jacobian if clear.any() else fit.jac
    variance = np.diag(slopes.T @ np.linalg.pinv(jacobian.T @ jacobian) @ slopes).mean()
    likely_focal = np.log(focal) + np.clip(terms[8] - np.log(focal), -focal_spread, focal_spread)
    stretch = abs(np.linalg.det(_derivative(terms, np.zeros(2))))
    return Plane(
        np.diag([mm_per_diagonal, mm_per_diagonal, 1]) @ _homography(terms) @ normalise,
        float(np.sqrt(stretch) * mm_per_diagonal / diagonal),
        float(np.sqrt(variance)),
        float(np.hypot(*_distortion(np.append(terms[:8], likely_focal)))),
        camera.lens,
    )


def _homography(terms: np.ndarray) -> np.ndarray:
    """The terms are six affine ones, two of perspective, and the logarithm of the focal length."""
    return np.append(terms[:8], 1).reshape(3, 3)


def _derivative(terms: np.ndarray, point: np.ndarray) -> np.ndarray:
    """(2, 2) the linear map that the homography amounts to near a point."""
    homography = _homography(terms)
    *mapped, depth = homography @ np.append(point, 1)
    return (homography[:2, :2] - np.outer(mapped, terms[6:8]) / depth) / depth


def _log_scales(terms: np.ndarray) -> np.ndarray:
    return np.log([np.hypot(*_derivative(terms, probe)) for probe in _PROBES]).ravel()


def _distortion(terms: np.ndarray) -> np.ndarray:
    """The stretch and shear in the photo's middle that the camera's tilt does not explain."""
    linear, tangent = _derivative(terms, np.zeros(2)), terms[6:8] * np.exp(terms[8])
    seen, expected = linear.T @ linear, np.eye(2) + np.outer(tangent, tangent)
    (xx, xy), (_, yy) = seen / np.trace(seen) - expected / np.trace(expected)
    return np.array([xx - yy, 2 * xy])
