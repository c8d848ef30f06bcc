"""Samples side by side. It reads the photos' summaries, so its cost does not grow with seeds."""

from __future__ import annotations

from typing import Any

import numpy as np
from django import forms
from django.core.paginator import Paginator
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.db.models.functions import Cast, Coalesce, NullIf
from django.http import QueryDict

from seedscope.core.flags import measurable
from seedscope.core.result import Table
from seedscope.results import plots
from seedscope.results.groups import summarise_by
from seedscope.web.common.wording import title
from seedscope.web.models import Analysis, Photo, Project, State
from seedscope.web.photos import storage

_GROUPS_A_PAGE = 20
_MOST_PHOTOS, _MOST_SEEDS = 60, 40_000
"""Up to these, box plots show single seeds. Beyond them, they show photos."""
_PREFERRED = ("panicle_length_mm", "broken_percent_count", "mean_length_mm", "mean_length_px")
_PREFERRED_SECOND = ("grains_visible", "impurity_percent_count", "mean_width_mm", "mean_width_px")


def compare(project: Project, query: QueryDict) -> dict[str, Any]:
    """The context of the page. A choice that does not apply falls back on its default."""
    batches = {
        str(pk): name for pk, name in project.batches.order_by("-created").values_list("pk", "name")
    }
    batch = query.get("batch") if query.get("batch") in batches else ""
    shown = [batch] if batch else list(batches)
    done = Photo.objects.filter(state=State.DONE)
    traits, sheet_columns = _columns(done, shown)
    groupings = {"sample": "Sample", "batch": "Batch", "photo": "Photo"}
    groupings |= {f"sheet:{column}": column for column in sheet_columns}
    choices = {
        "batch": ("Batch", {"": "All batches", **batches}, ()),
        "by": ("Group by", groupings, ()),
        "trait": ("Trait", traits, _PREFERRED),
        "against": ("Against", traits, _PREFERRED_SECOND),
    }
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

    photos = done.filter(batch__in=shown).annotate(group=_grouping(chosen["by"]))
    names = photos.order_by("group").values_list("group", flat=True).distinct()
    page = Paginator(names, _GROUPS_A_PAGE).get_page(query.get("page"))
    context = {"form": form, "page": page, "grouped_by": groupings[chosen["by"]]}
    if page:
        context |= _figures(photos.filter(group__in=list(page)), chosen["trait"], chosen["against"])
    return context


def _columns(done: QuerySet, batches: list[str]) -> tuple[dict[str, str], list[str]]:
    """The traits and sheet columns of a few photos from each of the latest batches."""
    traits: dict[str, str] = {"count": title("count")}
    sheet_columns: dict[str, None] = {}
    for batch in batches[:20]:
        for summary, sheet in done.filter(batch=batch).values_list("summary", "sheet")[:3]:
            traits |= {name: title(name) for name, v in summary.items() if not isinstance(v, str)}
            sheet_columns |= dict.fromkeys(sheet)
    return traits, list(sheet_columns)


def _grouping(by: str) -> Any:
    if by.startswith("sheet:"):
        named, otherwise = KeyTextTransform(by.removeprefix("sheet:"), "sheet"), Value("(none)")
    else:
        named = F({"sample": "sample", "batch": "batch__name", "photo": "name"}[by])
        otherwise = F("name")
    text = {"output_field": TextField()}
    # SQLite hands back a cell such as 12 as a number, which would match no name.
    return Cast(Coalesce(NullIf(named, Value(""), **text), otherwise, **text), TextField())


def _figures(photos: QuerySet, trait: str, against: str) -> dict[str, Any]:
    stem = trait.removeprefix("mean_")
    columns = [trait, against, *([f"sd_{stem}", "measured"] if stem != trait else [])]
    cells = photos.values_list("group", "count", *(KeyTransform(c, "summary") for c in columns))
    groups, *numbers = zip(*cells.order_by("group"), strict=True)
    table = {n: np.array(v, float) for n, v in zip(["count", *columns], numbers, strict=True)}
    table["group"] = np.array(groups, object)
    # The core adds counts up and skips scales, so any trait goes in under a neutral name.
    spread = {"sd_x": table[f"sd_{stem}"], "measured": table["measured"]} if stem != trait else {}
    pooled = summarise_by(
        {"group": table["group"], "count": table["count"], "mean_x": table[trait], **spread},
        "group",
    )
    by_photo = {name: table[trait][table["group"] == name] for name in pooled["group"]}
    by_seed = _seed_values(photos, table, stem) if spread else {}
    over = "seeds" if spread else "photos"
    boxes = "Median, middle half, and 5th to 95th percentile, over "
    return {
        "over": over,
        "rows": list(
            zip(
                *(pooled[c].tolist() for c in ("group", "photos", "count", "mean_x", "sd_x")),
                strict=True,
            )
        ),
        "plots": [
            (title(stem), f"{boxes}whole seeds.", plots.box_plots(by_seed, title(stem)))
            if by_seed
            else (title(trait), f"{boxes}photos.", plots.box_plots(by_photo, title(trait))),
            (
                f"Against {title(against).lower()}",
                "A dot for each photo.",
                plots.scatter(table[trait], table[against], title(trait), title(against)),
            ),
        ],
    }


def _seed_values(photos: QuerySet, table: Table, column: str) -> dict[str, np.ndarray]:
    if len(table["group"]) > _MOST_PHOTOS or table["count"].sum() > _MOST_SEEDS:
        return {}
    values = dict.fromkeys(table["group"], np.empty(0))
    group_of = dict(photos.values_list("pk", "group"))
    for pk, blob in Analysis.objects.filter(photo__in=group_of).values_list("photo", "result"):
        seeds = storage.unpack(blob).tables.get("seeds", {})
        if column in seeds:
            whole = measurable(seeds) & (seeds["label"] != "impurity")
            values[group_of[pk]] = np.append(values.get(group_of[pk], []), seeds[column][whole])
    return values
