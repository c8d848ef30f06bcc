"""The parts of the report that every job has: samples, sizes, and summaries by group."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from seedscope.core.flags import measurable
from seedscope.core.result import Summary, Table
from seedscope.io.tables import fold
from seedscope.results import plots
from seedscope.results.gallery import Gallery
from seedscope.results.methods import run_methods
from seedscope.results.pooling import trials
from seedscope.results.pooling.caveats import GROUPS
from seedscope.results.pooling.run import PooledRun
from seedscope.results.pooling.samples import SampleResult
from seedscope.results.section import Section
from seedscope.results.time_line import alert_sections
from seedscope.results.wording import listed, once_each

METHODS = "Methods"
_SEEDS_PLOTTED, _ROWS_A_PLOT, _MOST_ROWS = 50_000, 25, 1000
_TRAITS_A_GROUP = 4
_NAMES_IN_A_NOTE = 20


def headline(run: PooledRun) -> Summary:
    whole, unit = run.whole, _unit(run)
    figures: Summary = {f"{run.job.noun.capitalize()}s": len(run.photos)}
    if len(run.samples) < len(run.photos):
        figures["Samples"] = len(run.samples)
    figures["Counted"] = whole.number("count")
    for trait in ("length", "width"):
        figures[f"Mean {trait}, {unit}"] = whole.number(f"mean_{trait}_{unit}")
    return figures


def run_sections(run: PooledRun, by: Sequence[str], gallery: Gallery) -> list[Section]:
    """The samples, the job's own sections, the sizes, the strays, the groups and the methods."""
    doubts = ((sample.name, doubt) for sample in run.samples for doubt in sample.doubts)
    for text, names in once_each(doubts):
        run.notes.append(
            f"Sample{'s' * (len(names) > 1)} {listed(names, _NAMES_IN_A_NOTE)}: {text}"
        )
    traits = _size_traits(run)
    seeds = _whole_seeds(run, traits)
    found = [_samples(run, seeds, traits), *alert_sections(run), *run.job.hooks.sections(run)]
    if seeds:
        found.append(_sizes(run, seeds, traits))
    found += gallery.sections()
    groupings = _groupings(run, by)
    groups = [section for crossed in groupings for section in _groups(run, crossed)]
    text = run_methods(run, groupings, repeatable=len(groups) > len(groupings))
    return [*found, *groups, *[Section(METHODS, text)] * (run.whole.status != "error")]


def _unit(run: PooledRun) -> str:
    return "mm" if any(photo.in_mm for photo in run.photos) else "px"


def _size_traits(run: PooledRun) -> dict[str, str]:
    """By column of seeds.csv, the titles of those that compare among all photos."""
    unit, ratio = _unit(run), {"aspect_ratio": "Length / width"}
    if unit == "px" and run.whole.resolution is None:
        return ratio
    return {f"length_{unit}": f"Length, {unit}", f"width_{unit}": f"Width, {unit}", **ratio}


def _whole_seeds(run: PooledRun, traits: Mapping[str, str]) -> Table:
    """Those that sizes are taken over, evenly thinned in a large run. Empty if there is none."""
    seeds = run.table("seeds", ["image", "label", "flags", *traits], _SEEDS_PLOTTED)
    if not traits.keys() <= seeds.keys():
        return {}
    odd = {photo.name for photo in run.photos if photo.odd_scale}
    whole = measurable(seeds) & ~np.isin(seeds["label"], ["impurity", "broken"])
    whole &= np.array([image not in odd for image in seeds["image"]], bool)
    return {column: values[whole] for column, values in seeds.items()} if whole.any() else {}


def _samples(run: PooledRun, seeds: Table, traits: Mapping[str, str]) -> Section:
    table = run.pooler.table(run.samples)
    titles = run.pooler.main_columns(run.samples)
    text = "Each sample's photos, pooled. summary_by_sample.csv has every figure with its n, its "
    text += "interval, and what it leaves out."
    charts = []
    if seeds and any(photo.sample for photo in run.photos) and len(run.samples) <= _MOST_ROWS:
        name_of = {photo.name: sample.name for sample in run.samples for photo in sample.photos}
        rows = defaultdict(list)
        for row, image in enumerate(seeds["image"]):
            rows[name_of[image]].append(row)
        for trait, title in list(traits.items())[:2]:
            by_sample = {name: seeds[trait][own] for name, own in rows.items()}
            charts.append(plots.in_parts(plots.box_plots, by_sample, title, _ROWS_A_PLOT))
        text += " Boxes hold the middle half of the seeds, and whiskers nine in ten."
    return Section(
        "Samples",
        text,
        plots=_side_by_side(charts),
        table=table,
        save_as="summary_by_sample",
        shown_columns=list(titles),
        titles=titles,
    )


def _side_by_side(charts: Sequence[Sequence[Markup]]) -> list[Markup]:
    return [chart for row in zip(*charts, strict=True) for chart in row]


def _sizes(run: PooledRun, seeds: Table, traits: Mapping[str, str]) -> Section:
    text = "Whole seeds that lie wholly in view."
    charts = [plots.histogram(seeds[column], title) for column, title in traits.items()]
    if len(traits) == 1:
        text += " The photos differ in size and have no scale, so only shapes compare."
    else:
        (length, length_title), (width, width_title), _ = traits.items()
        charts.append(plots.scatter(seeds[length], seeds[width], length_title, width_title))
        if _unit(run) == "px":
            text += " There is no scale, so sizes are in pixels."
        elif np.isnan(seeds[length]).any():
            text += " Photos without a scale are left out of the sizes."
    if run.facts["tables"]["seeds"]["rows"] > _SEEDS_PLOTTED:
        text += " The plots show an even sample of a larger run."
    return Section("Sizes", text, plots=charts)


def _groupings(run: PooledRun, by: Sequence[str]) -> list[tuple[str, ...]]:
    """The columns of each summary, as the sheet or images.csv spells them."""
    own = [*run.facts["tables"]["images"]["columns"], *run.pooler.titles]
    spelling = {fold(name): name for name in own}
    spelling |= {fold(title): name for name, title in run.pooler.titles.items()}
    groupings = []
    for entry in by or GROUPS:
        names = [entry] if fold(entry) in spelling else filter(fold, entry.split(","))
        crossed = tuple(dict.fromkeys(spelling.get(fold(name), name) for name in names))
        known = crossed and all(fold(name) in spelling for name in crossed)
        if known and any(map(all, trials.group(run.pooler, run.samples, crossed))):
            groupings.append(crossed)
        elif by:
            run.notes.append(f"No summary by '{entry}': images.csv has no values in such a column.")
    return [crossed for crossed in dict.fromkeys(groupings) if crossed != ("sample",)]


def _groups(run: PooledRun, by: tuple[str, ...]) -> list[Section]:
    pooler, name = run.pooler, re.sub(r"\W+", "_", "_".join(by).casefold())[:60]
    everything = trials.group(pooler, run.samples, by)
    groups = {key: samples for key, samples in everything.items() if all(key)}
    columns = trials.traits(pooler, run.samples)
    keys = [pooler.titles.get(column, column) for column in by]
    main = {
        trait: title
        for trait, title in pooler.main_columns(run.samples).items()
        if trait in columns and trait != "count"
    }
    shown = dict(list(main.items())[:_TRAITS_A_GROUP])
    titles = {key: key for key in keys} | {"samples": "Samples"}
    for trait, title in shown.items():
        stem = trials.stem(trait)
        titles |= {f"mean_{stem}": title, f"se_{stem}": "SE", f"n_{stem}": "n"}
    text = "Means over samples, with their standard errors. Each dot is a sample."
    if unnamed := [s.name for key, each in everything.items() if not all(key) for s in each]:
        text += f" Left out, with no {' or '.join(by)}: {listed(unnamed, _NAMES_IN_A_NOTE)}."
    found = [
        Section(
            f"By {' and '.join(by)}",
            text,
            plots=_side_by_side(
                [_mean_plots(groups, run, trait, title) for trait, title in shown.items()]
            ),
            table=trials.summary(groups, keys, columns),
            save_as=f"summary_by_{name}",
            shown_columns=list(titles),
            titles=titles,
            key_columns=len(keys) + 1,
            together=3,
            more_tables={f"wide_by_{name}": trials.wide(groups, keys, columns)},
        )
    ]
    if repeats := trials.repeatabilities(groups, columns):
        found.append(_repeatability(repeats, by, name))
    return found


def _mean_plots(groups: trials.Groups, run: PooledRun, trait: str, title: str) -> list[Markup]:
    column = run.pooler.column(trait)
    assert column
    named: Mapping[str, Sequence[SampleResult]] = {", ".join(k): v for k, v in groups.items()}
    values = trials.values_by_group(named, trait, column) if len(named) <= _MOST_ROWS else {}
    return plots.in_parts(plots.means, values, title, _ROWS_A_PLOT)


def _repeatability(table: Table, by: tuple[str, ...], name: str) -> Section:
    within = f" within each {' and '.join(by[1:])}" if by[1:] else ""
    titles = {"trait": "Trait", "groups": "Groups", "samples": "Samples"}
    titles |= {"repeatability": "Of one sample", "repeatability_low": "Low"}
    titles |= {"repeatability_high": "High", "repeatability_of_mean": "Of a group's mean", "p": "p"}
    return Section(
        f"Repeatability by {' and '.join(by)}",
        f"The share of the samples' variance that is due to {by[0]}{within}, with the ends of its "
        "95% interval.",
        table=table,
        save_as=f"repeatability_by_{name}",
        shown_columns=list(titles),
        titles=titles,
    )
