"""The parts of the report that every job has: sizes, labels, and summaries by group."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from seedscope.core.flags import measurable
from seedscope.core.result import Summary, Table
from seedscope.io.tables import fold
from seedscope.results import plots
from seedscope.results.groups import as_text, summarise_by
from seedscope.results.saved import SavedRun
from seedscope.results.section import Section

_SEEDS_PLOTTED, _GROUPS_PLOTTED = 50_000, 30
_USUAL_GROUPS = ("sample", "treatment", "variety", "genotype", "accession_name", "accession")


def headline(images: Table, noun: str) -> Summary:
    photos = len(images["image"])
    whole_run = summarise_by(images, "image", np.full(photos, "all", object))
    unit = _unit(images)
    figures: Summary = {
        f"{noun.capitalize()}s": photos,
        "Counted": int(np.nansum(images["count"])),
    }
    for trait in ("length", "width"):
        for mean in whole_run.get(f"mean_{trait}_{unit}", ()):
            figures[f"Mean {trait}, {unit}"] = mean
    return figures


def brief(table: Table, first: str) -> Table:
    """The columns of a photo or group table that fit on a page."""
    unit = _unit(table)
    sizes = [f"{kind}_{size}_{unit}" for size in ("length", "width") for kind in ("mean", "sd")]
    columns = [first, "sample", "status", "photos", "count", *sizes, "mean_aspect_ratio"]
    columns += ["tsw_g", "mean_tsw_g", "grade", "mm_per_px"]
    return {c: table[c] for c in columns if c in table and any(as_text(table[c]) != "")}


def sections(run: SavedRun, by: Sequence[str]) -> list[Section]:
    images = run.table("images")
    unit = _unit(images)
    traits = {
        f"length_{unit}": f"Length, {unit}",
        f"width_{unit}": f"Width, {unit}",
        "aspect_ratio": "Length / width",
    }
    seeds = run.table("seeds", ["image", "label", "flags", *traits], _SEEDS_PLOTTED)
    if not traits.keys() <= seeds.keys():
        return []
    thinned = len(seeds["image"]) < run.facts["tables"]["seeds"]["rows"]
    basis = " The plots show an even sample of a larger run." if thinned else ""
    whole = measurable(seeds) & ~np.isin(seeds["label"], ["impurity", "broken"])
    seeds = {column: values[whole] for column, values in seeds.items()}

    found = [_sizes(seeds, traits, basis)] if whole.any() else []
    columns = {fold(column): column for column in reversed(images)}
    for name in by or _USUAL_GROUPS:
        column = columns.get(fold(name))
        if column and any(as_text(images[column]) != ""):
            found.append(_groups(images, seeds, traits, column))
        elif by:
            run.notes.append(f"No summary by '{name}': images.csv has no values in such a column.")
    return found


def _unit(table: Table) -> str:
    return "mm" if np.isfinite(table.get("mean_length_mm", np.nan)).any() else "px"


def _sizes(seeds: Table, traits: dict[str, str], basis: str) -> Section:
    (length, length_title), (width, width_title), _ = traits.items()
    text = "Whole seeds that lie wholly in view."
    if length.endswith("px"):
        text += " There is no scale, so sizes are in pixels."
    elif np.isnan(seeds[length]).any():
        text += " Photos without a scale are left out of the sizes."
    charts = [plots.histogram(seeds[column], title) for column, title in traits.items()]
    charts.append(plots.scatter(seeds[length], seeds[width], length_title, width_title))
    return Section("Sizes", text + basis, plots=charts)


def _groups(images: Table, seeds: Table, traits: dict[str, str], column: str) -> Section:
    table = summarise_by(images, column)
    group_of = dict(zip(images["image"], as_text(images[column]), strict=True))
    group = np.array([group_of[image] for image in seeds["image"]], object)
    shown = table[column][:_GROUPS_PLOTTED]
    text = "Boxes hold the middle half of the seeds, and whiskers nine in ten."
    if len(shown) < len(table[column]):
        text += f" The first {len(shown)} are plotted."
    return Section(
        f"By {column}",
        text,
        plots=[
            plots.box_plots({name: seeds[trait][group == name] for name in shown}, title)
            for trait, title in list(traits.items())[:2]
        ],
        table=table,
        shown_columns=list(brief(table, column)),
        save_as="summary_by_" + re.sub(r"\W+", "_", column.casefold())[:60],
    )
