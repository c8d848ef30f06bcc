"""Columns, numbers and edits as people read them. The filters are built into every template."""

from __future__ import annotations

import math
import re
import tempfile
from pathlib import Path
from typing import Any

from django import template
from django.conf import settings
from django.template.defaultfilters import pluralize

from seedscope.web.models import Batch, Job, Photo, Role

register = template.Library()

_UNITS = {"mm": "mm", "mm2": "mm²", "px": "px", "percent": "%", "deg": "°", "g": "g", "s": "s"}
_TITLES = {
    "count": "Seeds",
    "seed": "No.",
    "mm_per_px": "Scale, mm per px",
    "tsw_g": "1000 seeds, g",
    "broken_percent_count": "Broken, %",
    "broken_percent_area": "Broken by area, %",
    "impurity_percent_count": "Impurities, %",
    "impurity_percent_area": "Impurities by area, %",
}
_HEADLINES = {
    Job.GRADE: ("count", "broken_percent_count", "impurity_percent_count", "grade"),
    Job.PANICLES: ("grains_visible", "grains_estimated", "panicle_length_{}", "maturity"),
}
_SIZES = ("count", "mean_length_{}", "mean_width_{}", "tsw_g", "purity_percent")
_MOST_SHARES = 4
_PACKAGE = Path(__file__).resolve().parents[2]
_SLASH = r"[/\\]+"


def title(column: str) -> str:
    """mean_length_mm is "Mean length, mm"."""
    *words, last = column.replace("sd_", "SD_of_").split("_")
    text = f"{' '.join(words)}, {_UNITS[last]}" if words and last in _UNITS else None
    text = _TITLES.get(column) or text or " ".join([*words, last])
    return text[:1].upper() + text[1:]


def main_figures(job: str, summary: dict[str, Any]) -> dict[str, Any]:
    unit = "mm" if "mm_per_px" in summary else "px"
    columns = [column.format(unit) for column in _HEADLINES.get(Job(job), _SIZES)]
    if job == Job.MIX:
        shares = [column for column in summary if column.startswith("percent_")]
        largest = sorted(shares, key=summary.__getitem__, reverse=True)[:_MOST_SHARES]
        named = {f"{c.removeprefix('percent_')}, %": summary[c] for c in largest if summary[c]}
        return {title("count"): summary["count"], **named}
    figures = {title(column): summary[column] for column in columns if column in summary}
    if "Grains estimated" in figures:
        figures[f"Estimate ({summary['estimate_basis']})"] = figures.pop("Grains estimated")
    return figures or {title("count"): summary.get("count", 0)}


def describe_edit(edit: dict[str, Any]) -> str:
    seeds = f"{len(edit['places'])} seed{pluralize(len(edit['places']))}"
    whose = "the" if edit.get("batch_scale_before") is None else "the whole batch's"
    return {
        "add": "Redrew a seed" if edit["places"] else "Added a seed",
        "delete": f"Deleted {seeds}",
        "split": "Split an outline in two",
        "merge": f"Merged {len(edit['places'])} pieces",
        "label": f"Labelled {seeds} as {edit['label']}",
        "region": "Set the region" if edit["polygons"] else "Lifted the region",
        "scale": f"Set {whose} scale by a line of {edit['mm']:g} mm",
        "neck": "Moved the neck",
        "tip": "Moved the tip",
    }[edit["action"]]


def without_folders(message: Exception | str) -> str:
    """A message of the core's, in which files go by name and not by their place on the server."""
    projects = settings.DATA / "projects"  # It may be a link to another disk.
    places = (settings.DATA, projects.resolve(), _PACKAGE, Path(tempfile.gettempdir()))
    # Libraries quote a path, which doubles its backslashes.
    roots = (
        _SLASH.join(map(re.escape, re.split(_SLASH, str(place))))
        for place in sorted(places, key=lambda place: -len(str(place)))
    )
    folders = rf"(?<!\w)(?:{'|'.join(roots)})(?:(?:{_SLASH}[\w.-]+)*{_SLASH}|(?!\w))"
    return re.sub(folders, "", str(message))


@register.filter
def figure(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


@register.filter
def percent(share: float, decimals: int = 1) -> str:
    return f"{share:.{decimals}%}"


@register.filter
def role(value: int) -> str:
    return Role(value).label


@register.filter
def noun(batch: Batch) -> str:
    return "video" if batch.job == Job.VIDEO else "photo"


@register.filter
def headline(photo: Photo) -> str:
    """The one figure that follows the count on a photo's card."""
    for column, wording in (
        ("broken_percent_count", " · {:.1f}% broken"),
        ("panicle_length_mm", " · {:.0f} mm long"),
        ("mean_length_mm", " · {:.2f}\u00a0mm"),
    ):
        if column in photo.summary:
            return wording.format(photo.summary[column])
    return ""


@register.filter
def scale(batch: Batch) -> str:
    match batch.options:
        case {"disc_mm": mm}:
            return f"{mm:g} mm coin or disc"
        case {"dpi": "file"}:
            return "DPI from each file"
        case {"dpi": dpi}:
            return f"{dpi:g} dpi"
        case {"mm_per_px": mm}:
            return f"{mm:.4g} mm per pixel"
        case {"sheet": True}:
            return "printed sheet"
    return "sizes in pixels until a scale is drawn"
