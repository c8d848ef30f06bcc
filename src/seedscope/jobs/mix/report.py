"""The report on a mix: all samples together, and how the series changes."""

from __future__ import annotations

import numpy as np

from seedscope.classify.purity import Classes
from seedscope.core.kinds import UNKNOWN
from seedscope.jobs.mix.analysis import recipe_for
from seedscope.jobs.mix.separation import MIN_SAMPLES, find_separation
from seedscope.jobs.mix.shares import share_table
from seedscope.jobs.seeds import report as seeds
from seedscope.results import plots
from seedscope.results.pooling.run import PooledRun
from seedscope.results.section import Section

_VERDICTS = {
    "separating": "The mix is separating: {changes}.",
    "uneven": "The samples differ by more than counting explains, but show no steady trend.",
    "steady": "There is no sign that the mix is separating.",
}


def sections(run: PooledRun) -> list[Section]:
    return [*_shares(run), *seeds.replicates(run)]


def _shares(run: PooledRun) -> list[Section]:
    classes = Classes.of(run.whole.totals, run.settings)
    if not classes.counts.any():
        return []
    table = share_table(classes, recipe_for(classes.names, run.settings))
    charts = [
        plots.bars(dict(zip(table["species"], table[column], strict=True)), title)
        for column, title in (
            ("percent_count", "Share by count, %"),
            ("percent_mass", "Estimated share by mass, %"),
            ("deviation_points", "Deviation from the target, percentage points"),
        )
        if np.isfinite(table[column]).any()
    ]
    text = "All photos together. Low and high are the ends of a 95% interval."
    overall = Section("Mix", text, plots=charts, table=table, save_as="mix_total")

    species = np.array(classes.names, object)
    counts = np.nan_to_num([[each.number(f"count_{n}") for n in species] for each in run.samples])
    used = counts.any(axis=0) & (species != UNKNOWN)
    series = counts[counts[:, used].any(axis=1)][:, used]
    if len(series) < MIN_SAMPLES or used.sum() < 2:
        return [overall]
    return [overall, _separation(species[used], series)]


def _separation(species: np.ndarray, counts: np.ndarray) -> Section:
    found = find_separation(counts)
    changes = ", ".join(
        f"{name} {'rises' if change > 0 else 'falls'} by {abs(change):.0f} points"
        for name, change in zip(
            species[found.drifting], found.change_points[found.drifting], strict=True
        )
    )
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    order = np.arange(1, len(counts) + 1)
    return Section(
        "Separation",
        _VERDICTS[found.verdict].format(changes=changes)
        + " Samples are taken in the order of their file names, as from one drill.",
        plots=[
            plots.scatter(order, share, "Sample", f"{name}, % by count", joined=True)
            for name, share in zip(species, shares.T, strict=True)
        ],
        table={
            "species": species,
            "change_points": found.change_points,
            "trend_p": found.trend_p,
            "verdict": np.where(found.drifting, "separating", "no trend").astype(object),
        },
        save_as="separation",
    )
