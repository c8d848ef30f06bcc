"""Agreement with reference values, and repeatability."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from seedscope import plots
from seedscope.results.rows import table_of
from seedscope.results.section import Section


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


def agreement_section(
    title: str, values: Mapping[str, Sequence[tuple[float, float]]], save_as: str, text: str = ""
) -> Section:
    """From pairs of a true and a found value, by trait."""
    columns = {trait: np.transpose(pairs) for trait, pairs in values.items()}
    return Section(
        title,
        text,
        plots=[
            plots.scatter(true, found, f"Your {trait}", f"Found {trait}", diagonal=True)
            for trait, (true, found) in columns.items()
        ],
        table=table_of([{"trait": trait, **agreement(*pair)} for trait, pair in columns.items()]),
        save_as=save_as,
    )
