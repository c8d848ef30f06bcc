"""Compare's two plots, each as a title, a line of explanation and the SVG."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from seedscope.core.columns import Column
from seedscope.core.flags import measurable
from seedscope.results import plots
from seedscope.results.pooling import trials
from seedscope.results.pooling.samples import SampleResult
from seedscope.web.models import Analysis, Batch
from seedscope.web.photos import storage

Groups = Mapping[str, Sequence[SampleResult]]

_MOST_PHOTOS, _MOST_SEEDS = 60, 40_000
"""Up to these, the plot shows single seeds."""


def seed_values(
    units: Mapping[str, tuple[Batch, SampleResult]], column: Column
) -> dict[str, np.ndarray]:
    """Of the seeds behind each unit's mean. Empty for many seeds, and for any other trait."""
    results = [result for _, result in units.values()]
    if (
        column.over != "measured"
        or sum(len(result.photos) for result in results) > _MOST_PHOTOS
        or sum(result.number("count") for result in results) > _MOST_SEEDS
    ):
        return {}
    values = {}
    for name, (batch, result) in units.items():
        used = [
            p.name for p in result.photos if not (p.failed or (p.odd_scale and column.unit.ending))
        ]
        blobs = Analysis.objects.filter(photo__batch=batch, photo__name__in=used)
        tables = (
            storage.unpack(blob).tables["seeds"] for blob in blobs.values_list("result", flat=True)
        )
        parts = [t[column.of][measurable(t) & (t["label"] != "impurity")] for t in tables]
        values[name] = np.concatenate([np.empty(0), *parts])
    return values


def spread(
    groups: Groups, by_seed: Mapping[str, np.ndarray], trait: str, column: Column
) -> tuple[str, str, Markup]:
    title, values = column.title(trait), trials.values_by_group(groups, trait, column)
    known = {name for name, cells in values.items() if np.isfinite(cells).any()}
    if by_seed and known:
        title = title.removeprefix("Mean ").capitalize()
        text = "Median, middle half, and 5th to 95th percentile, over whole seeds."
        return (
            title,
            text,
            plots.box_plots({n: by_seed[n] if n in known else [] for n in groups}, title),
        )
    text = "The mean and its standard error, and a dot for each sample."
    if column.unit.in_pixels and not known:
        text = "Pixels do not compare across photos of different resolution. Give a scale."
    elif all(len(each) == 1 for each in groups.values()):
        text = "The photos of each, pooled."
    return title, text, plots.means(values, title)


def against(groups: Groups, *axes: tuple[str, Column]) -> tuple[str, str, Markup]:
    samples = [sample for each in groups.values() for sample in each]
    x, y = (trials.values(samples, *axis) for axis in axes)
    x_title, y_title = (column.title(name) for name, column in axes)
    chart = plots.scatter(x, y, x_title, y_title)
    return f"Against {y_title.lower()}", "A dot for each sample, or for each row below.", chart
