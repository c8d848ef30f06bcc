"""The defects of milled rice, and the size classes of kernels and pieces."""

from __future__ import annotations

import numpy as np

from seedscope.jobs.grade.population import Population

_CHALK_WHITENESS = 0.17  # Chalk is so much whiter than the translucent kernels.
_TRANSLUCENT_QUANTILE = 0.35  # Of the kernels by whiteness: this one counts as translucent.
_RIM = 0.28  # The share of a kernel's area that lies outside the sampled points.
_DARK_GROUND = 0.25  # With less contrast to the ground, a clear kernel is as white as chalk.


def defects(
    population: Population, length_ratio: np.ndarray, rice: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For the rows in the mask `rice`: the worst defect, and the percent that is chalk."""
    surface, (redder, yellower) = population.surface, population.tint.T
    unhulled = is_unhulled(population, length_ratio)
    spotted = population.clear & (surface.whiteness[:, 1] < surface.whiteness[:, 8] - 0.7)
    stained = (yellower > 0.2) | (redder > 0.15) | (population.level < -0.6) | spotted
    contrast = np.median((surface.level - surface.ground)[population.typical])
    judged = rice & ~unhulled & (population.bed or contrast > _DARK_GROUND)
    inner = population.white_share(_CHALK_WHITENESS, _TRANSLUCENT_QUANTILE)
    # The rim, where the ground shows through, is not read. Chalk reaches it last.
    chalk = np.where(judged, 100 * ((1 - _RIM) * inner + _RIM * inner**3), np.nan)
    names = np.select(
        [~rice, unhulled, stained, chalk >= 50], ["", "unhulled", "discoloured", "chalky"], "none"
    )
    return names.astype(object), chalk


def is_unhulled(population: Population, length_ratio: np.ndarray) -> np.ndarray:
    """Mask of the paddy in milled rice. A husk is yellow, and adds length."""
    return (population.tint[:, 1] > 0.25) & (length_ratio > 1.13)


def broken_size(length_ratio: np.ndarray, head_ratio: float) -> np.ndarray:
    limits = (0.25, 0.5, np.nextafter(head_ratio, 0))
    return _classes(length_ratio, limits, ("small", "medium", "large", "head"))


def irri_size(length_mm: np.ndarray) -> np.ndarray:
    """IRRI's class of length.

    >>> irri_size(np.array([5.5, 6.6, 7.5, 7.51, np.nan])).tolist()
    ['short', 'medium', 'long', 'extra long', '']
    """
    return _classes(length_mm, (5.5, 6.6, 7.5), ("short", "medium", "long", "extra long"))


def irri_shape(aspect_ratio: np.ndarray) -> np.ndarray:
    limits = (np.nextafter(1.1, 0), 2.0, 3.0)
    return _classes(aspect_ratio, limits, ("round", "bold", "medium", "slender"))


def _classes(values: np.ndarray, limits: tuple[float, ...], names: tuple[str, ...]) -> np.ndarray:
    """Each class includes its upper limit. NaN has none."""
    return np.where(np.isnan(values), "", np.array(names, object)[np.searchsorted(limits, values)])
