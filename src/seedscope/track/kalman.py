"""A constant-velocity Kalman filter for many tracks at once.

A state is (x, y, vx, vy) in pixels and pixels a frame: (N, 4), with covariance (N, 4, 4).
"""

import numpy as np


def predict(
    state: np.ndarray, covariance: np.ndarray, frames: float, acceleration: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Move on by `frames`, under a random `acceleration` with this (N,) standard deviation."""
    move = np.eye(4) + frames * np.eye(4, k=2)
    noise = frames**2 / 2 * (np.eye(4, k=2) + np.eye(4, k=-2))
    noise += np.diag([frames**3 / 3, frames**3 / 3, frames, frames])
    return state @ move.T, move @ covariance @ move.T + acceleration[:, None, None] ** 2 * noise


def correct(
    state: np.ndarray, covariance: np.ndarray, centre: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take in (N, 2) measured centres with (N, 2, 2) covariance."""
    gain = covariance[:, :, :2] @ np.linalg.inv(covariance[:, :2, :2] + noise)
    change = gain @ (centre - state[:, :2])[..., None]
    return state + change[..., 0], covariance - gain @ covariance[:, :2]


def mahalanobis(offset: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances of (N, 2) offsets under (N, 2, 2) covariances, and their determinants."""
    x, y = offset.T
    xx, xy, yy = covariance[:, 0, 0], covariance[:, 0, 1], covariance[:, 1, 1]
    determinant = xx * yy - xy**2
    return (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinant, determinant
