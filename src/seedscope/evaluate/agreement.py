"""Agreement with reference values, and repeatability."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seedscope.core.result import Summary, table_of
from seedscope.results import plots
from seedscope.results.section import Section


class Pair(NamedTuple):
    """A reference value, and what was found for it."""

    trait: str
    image: str
    yours: float
    found: float


def agreement(true: ArrayLike, found: ArrayLike) -> dict[str, float]:
    """R2 is taken about the line found = true, so that a steady bias lowers it."""
    true = np.asarray(true, float)
    error = np.asarray(found, float) - true
    rmse = np.sqrt(np.mean(error**2))
    relative = np.abs(error[true != 0] / true[true != 0])
    return {
        "n": len(true),
        "r2": 1 - rmse**2 / true.var() if np.ptp(true) else np.nan,
        "rmse": rmse,
        "relative_rmse_percent": 100 * rmse / true.mean() if true.mean() else np.nan,
        "mae": np.abs(error).mean(),
        "mape_percent": 100 * relative.mean() if len(relative) else np.nan,
        "bias": error.mean(),
    }


def repeatability(samples: Iterable[ArrayLike]) -> dict[str, float]:
    """The pooled spread within samples, each given as its values on two or more photos."""
    groups = [np.asarray(values, float) for values in samples]
    freedom = [len(values) - 1 for values in groups]
    sd = np.sqrt(np.average([values.var(ddof=1) for values in groups], weights=freedom))
    mean = np.concatenate(groups).mean()
    return {
        "samples": len(groups),
        "photos": sum(map(len, groups)),
        "sd": sd,
        "cv_percent": 100 * sd / mean if mean else np.nan,
        # Two photos of one sample differ by less than this 19 times in 20.
        "limit_95": 1.96 * np.sqrt(2) * sd,
    }


def agreement_sections(
    title: str, pairs: Sequence[Pair], notes: Sequence[str] = ()
) -> list[Section]:
    """The figures and a scatter plot for each trait, then every pair."""
    values = defaultdict(list)
    for pair in pairs:
        values[pair.trait].append((pair.yours, pair.found))
    columns = {trait: np.transpose(both) for trait, both in values.items()}
    scatters = [
        plots.scatter(yours, found, f"Your {trait}", f"Found {trait}", diagonal=True)
        for trait, (yours, found) in columns.items()
    ]
    figures: list[Summary] = [
        {"trait": trait, **agreement(*both)} for trait, both in columns.items()
    ]
    return [
        Section(
            title, " ".join(notes), plots=scatters, table=table_of(figures), save_as="agreement"
        ),
        Section("Each pair", table=table_of([pair._asdict() for pair in pairs]), save_as="pairs"),
    ]
