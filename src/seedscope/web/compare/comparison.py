"""Samples side by side, with the figures that the tables of an export have."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django import forms
from django.core.paginator import Paginator
from django.http import QueryDict

from seedscope.core.columns import Column, Pool
from seedscope.results.pooling import trials
from seedscope.results.pooling.samples import SampleResult
from seedscope.results.pooling.sums import PhotoRow
from seedscope.web.compare import charts
from seedscope.web.models import Batch, Project
from seedscope.web.photos.pooled import PooledBatch, pooled

_GROUPS_A_PAGE = 20
_PREFERRED = ("panicle_length_mm", "broken_percent_count", "mean_length_mm", "mean_length_px")
_PREFERRED_SECOND = ("grains_visible", "impurity_percent_count", "mean_width_mm", "mean_width_px")
_SHEET = "sheet:"
_NO_VALUE = "(none)"


class Row(NamedTuple):
    name: str
    photos: float
    seeds: float
    value: float
    spread: float
    """The standard deviation of one sample's seeds, or the standard error of several samples."""
    n: float
    left_out: str


@dataclass(frozen=True)
class _Unit:
    """A sample, a batch or a photo. Two with one name stay apart."""

    name: str
    batch: PooledBatch
    source: SampleResult | PhotoRow

    @property
    def result(self) -> SampleResult:
        if isinstance(self.source, PhotoRow):
            return self.batch.pooler.results([(self.name, [self.source])])[0]
        return self.source


def compare(project: Project, query: QueryDict) -> dict[str, Any]:
    """The context of the page. A choice that does not apply falls back on its default."""
    names = _distinct_names(project.batches.order_by("created"))
    menu = {str(batch.pk): name for batch, name in reversed(names.items())}
    wanted = query.get("batch") if query.get("batch") in menu else ""
    batches = {n: pooled(batch) for batch, n in names.items() if wanted in ("", str(batch.pk))}
    batches = {name: each for name, each in batches.items() if each.whole.status != "error"}
    traits = {name: column for each in batches.values() for name, column in each.traits.items()}
    groupings = {"sample": "Sample", "batch": "Batch", "photo": "Photo"}
    groupings |= {_SHEET + name: name for each in batches.values() for name in each.pooler.titles}
    titles = {name: column.title(name) for name, column in traits.items()}
    form, chosen = _form(
        query,
        batch=("Batch", {"": "All batches", **menu}, ()),
        by=("Group by", groupings, ()),
        trait=("Trait", titles, _PREFERRED),
        against=("Against", titles, _PREFERRED_SECOND),
    )
    by, trait, against = (chosen[name] for name in ("by", "trait", "against"))
    over_samples = by.startswith(_SHEET)
    items = _groups(batches, by.removeprefix(_SHEET)) if over_samples else _units(batches, by)
    page = Paginator(items, _GROUPS_A_PAGE).get_page(query.get("page"))
    context = {"form": form, "page": page, "grouped_by": groupings[by]}
    if not page:
        return context
    column = traits[trait]
    if over_samples:
        groups, by_seed = dict(page), {}
        rows = [_group_row(name, samples, trait, column) for name, samples in page]
    else:
        groups = {unit.name: [unit.result] for unit in page}
        rows = [_own_row(name, result, trait, column) for name, [result] in groups.items()]
        owners = {unit.name: (unit.batch.batch, groups[unit.name][0]) for unit in page}
        by_seed = charts.seed_values(owners, column)
    return context | {
        "over_samples": over_samples,
        "trait": titles[trait],
        "rows": rows,
        "plots": [
            charts.spread(groups, by_seed, trait, column),
            charts.against(groups, (trait, column), (against, traits[against])),
        ],
    }


def _form(query: QueryDict, **choices: tuple) -> tuple[forms.Form, dict[str, str]]:
    """From each field's label, options and preferred options."""
    form, chosen = forms.Form(), {}
    for name, (label, options, preferred) in choices.items():
        wanted = (query.get(name), *preferred, *options)
        chosen[name] = next((key for key in wanted if key in options), "")
        form.fields[name] = forms.ChoiceField(
            label=label,
            choices=options,
            initial=chosen[name],
            required=False,
            widget=forms.Select({"data-submit": ""}),
        )
    return form, chosen


def _distinct_names(batches: Sequence[Batch]) -> dict[Batch, str]:
    return dict(zip(batches, _numbered([batch.name for batch in batches]), strict=True))


def _numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number in brackets after each that repeats an earlier one."""
    taken, seen, distinct = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _units(batches: dict[str, PooledBatch], by: str) -> list[_Unit]:
    found: list[tuple[str, str, SampleResult | PhotoRow]] = []
    for batch, each in batches.items():
        if by == "batch":
            found.append((batch, batch, each.whole))
        elif by == "photo":
            found += [(photo.name, batch, photo) for photo in each.photos if not photo.failed]
        else:
            found += [(s.name, batch, s) for s in each.samples if s.status != "error"]
    found.sort(key=lambda unit: trials.natural_key(unit[0]))
    uses = Counter(name for name, _, _ in found)
    names = _numbered([f"{name} · {batch}" if uses[name] > 1 else name for name, batch, _ in found])
    return [
        _Unit(name, batches[batch], source)
        for name, (_, batch, source) in zip(names, found, strict=True)
    ]


def _groups(batches: dict[str, PooledBatch], column: str) -> list[tuple[str, list[SampleResult]]]:
    groups: dict[str, list[SampleResult]] = defaultdict(list)
    for each in batches.values():
        if column in each.pooler.titles:
            for (value,), samples in trials.group(each.pooler, each.samples, [column]).items():
                groups[value] += samples
        else:
            groups[""] += [sample for sample in each.samples if sample.status != "error"]
    values = sorted(groups, key=trials.natural_key)
    names = _numbered([value or _NO_VALUE for value in values])
    return [(name, groups[value]) for name, value in zip(names, values, strict=True)]


def _own_row(name: str, result: SampleResult, trait: str, column: Column) -> Row:
    number = result.number
    spread = number(f"sd_{trials.stem(trait)}") if column.pool is Pool.MEAN else np.nan
    n, left_out = result.n.get(trait, np.nan), " ".join(result.left_out)
    return Row(name, number("photos"), number("count"), number(trait), spread, n, left_out)


def _group_row(name: str, samples: Sequence[SampleResult], trait: str, column: Column) -> Row:
    figures = trials.describe(trials.values(samples, trait, column))
    photos, seeds = (
        sum(sample.number(total) for sample in samples) for total in ("photos", "count")
    )
    return Row(
        name, photos, seeds, figures["mean"], figures["se"], figures["n"], trials.left_out(samples)
    )
