"""Fitting a profile's lines and cut-offs, and judging them on panicles that were left out."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from seedscope.jobs.panicles.maturity import STAGES, stage
from seedscope.jobs.panicles.profile import COVERAGE, Line, Profile

MIN_PANICLES = 5  # To fit one line, or the cut-offs.
_MIN_FOR_INTERCEPT = 10
_LEAST_GAIN_PERCENT = 0.1


@dataclass(frozen=True)
class FitError:
    """One line's error in percent: under the old profile, and cross-validated under the new."""

    name: str
    panicles: int
    before: float
    after: float
    """NaN with too few panicles to fit."""


def fit_line(
    visible: np.ndarray, total: np.ndarray, basis: str, overlap_factor: np.ndarray | None = None
) -> tuple[Line, np.ndarray]:
    """The least-squares line, and each panicle's estimate from a line fitted without it."""
    count = visible if overlap_factor is None else visible * overlap_factor
    left_out = np.empty(len(total))
    for row in range(len(total)):
        intercept, slope = _least_squares(np.delete(count, row), np.delete(total, row))
        left_out[row] = max(intercept + slope * count[row], visible[row])
    relative_errors = np.sort(np.abs(total / left_out - 1))
    # A conformal interval assumes no distribution of errors. Too few panicles need Student's t.
    rank = math.ceil(COVERAGE * (len(total) + 1))
    if rank <= len(total):
        margin = relative_errors[rank - 1]
    else:
        margin = stdtrit(len(total) - 1, (1 + COVERAGE) / 2) * np.sqrt((relative_errors**2).mean())
    line = Line(*_least_squares(count, total), float(margin), basis, len(total))
    return replace(line, uses_overlap=overlap_factor is not None), left_out


def refit_totals(
    profile: Profile,
    line_names: np.ndarray,
    visible: np.ndarray,
    overlap_factor: np.ndarray,
    total: np.ndarray,
) -> tuple[Profile, list[FitError]]:
    """Refit each line that has enough hand counts. The errors are mean absolute percentages.

    A line uses the overlap factors if they are all known, and make it better.
    """
    lines, fit_errors = dict(profile.lines), []
    for name, old in profile.lines.items():
        seen, factor, counted = (v[line_names == name] for v in (visible, overlap_factor, total))
        if not len(seen):
            continue
        estimates = map(old.estimate, seen, np.nan_to_num(factor, nan=1))
        before, after = _error_percent(np.array(list(estimates))[:, 0], counted), math.nan
        if len(seen) >= MIN_PANICLES:
            for factors in [None, factor] if np.isfinite(factor).all() else [None]:
                line, left_out = fit_line(seen, counted, "hand counts", factors)
                error = _error_percent(left_out, counted)
                if factors is None or error < after - _LEAST_GAIN_PERCENT:
                    lines[name], after = line, error
        fit_errors.append(FitError(name, len(seen), before, after))
    return replace(profile, lines=lines), fit_errors


def _error_percent(estimates: np.ndarray, total: np.ndarray) -> float:
    return 100 * float(np.abs(estimates / total - 1).mean())


def refit_maturity(
    profile: Profile, yellowness: np.ndarray, green_percent: np.ndarray, stages: np.ndarray
) -> tuple[Profile, FitError]:
    """Refit the cut-offs to judged stages, as indices into STAGES. The error is the share wrong."""
    old, count = profile.maturity_cut_offs, len(stages)

    def wrong_percent(cut_offs: list[list[float]]) -> float:
        rows = zip(yellowness, green_percent, cut_offs, stages, strict=True)
        return (
            100
            * sum(stage(y, green, cuts) != STAGES[true] for y, green, cuts, true in rows)
            / count
        )

    before = wrong_percent([old] * count)
    if count < MIN_PANICLES:
        return profile, FitError("maturity", count, before, math.nan)
    left_out = [
        _cut_offs(np.delete(yellowness, i), np.delete(stages, i), old) for i in range(count)
    ]
    fitted = replace(profile, maturity_cut_offs=_cut_offs(yellowness, stages, old))
    return fitted, FitError("maturity", count, before, wrong_percent(left_out))


def _least_squares(visible: np.ndarray, total: np.ndarray) -> tuple[float, float]:
    """Intercept and slope. Few or similar panicles fix only a ratio."""
    if len(total) >= _MIN_FOR_INTERCEPT and visible.std() > 0.1 * visible.mean():
        # Errors grow with the count, so each panicle's error is taken as a share of it.
        slope, intercept = np.polyfit(visible, total, 1, w=1 / visible)
        if slope > 0:
            return float(intercept), float(slope)
    return 0.0, float(total.sum() / visible.sum())


def _cut_offs(yellowness: np.ndarray, stages: np.ndarray, old: list[float]) -> list[float]:
    """Each cut-off where fewest panicles fall on its wrong side.

    One with no panicle on a side moves only as far as it must to keep all on the other.
    """
    values = np.sort(yellowness)
    between = (values[:-1] + values[1:]) / 2
    cut_offs = []
    for boundary, unchanged in enumerate(old):
        riper = stages > boundary
        if riper.all():
            cut_offs.append(min(unchanged, values[0] - 1))
        elif not riper.any():
            cut_offs.append(max(unchanged, values[-1] + 1))
        else:
            wrong = ((yellowness >= between[:, None]) != riper).sum(axis=1)
            best = between[wrong == wrong.min()]
            cut_offs.append(best[len(best) // 2])
    return np.sort(cut_offs).tolist()
