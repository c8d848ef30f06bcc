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

from seedscope.core.job import Job
from seedscope.core.options import SCALE
from seedscope.core.settings import OPTIONS
from seedscope.jobs import JOBS
from seedscope.results.wording import shown
from seedscope.web.models import Batch, Photo, Role

register = template.Library()

SCALE_NAMES = {
    **{name: option.title for name, option in OPTIONS.items() if option.panel == SCALE},
    "disc_mm": "A coin or disc in view",
    "card_mm": "A card or other rectangle in view",
    "dpi": "A scanner's DPI",
    "mm_per_px": "A known scale",
    "file": "Each scan's own DPI tag",
    "none": "Pixels, or a line that I draw",
}
"""The choices of scale: the options' titles, but for those that are the title of a number."""
_FIELDS = {option.flag: option.title for option in OPTIONS.values()} | {
    "--dpi file": SCALE_NAMES["file"],
    "--samples": "Sample sheet",
    "--by": "Summarise by",
    "--trait-ids": "Your database's variables",
}
_FLAG = re.compile(r"(?<!\S)--(?:dpi file|[a-z][a-z-]*)")
_MOST_SHARES = 4
_PACKAGE = Path(__file__).resolve().parents[2]
_SLASH = r"[/\\]+"


def title(name: str, *jobs: Job) -> str:
    """A column's title, as one of these jobs declares it, or any job."""
    found = (
        job.column(table, name) for job in jobs or JOBS.values() for table in job.hooks.columns
    )
    return next((column.title(name) for column in found if column), name)


def main_figures(job: Job, summary: dict[str, Any]) -> dict[str, Any]:
    """The job's headline by title: in pixels where there is no scale, and the largest shares."""
    names = []
    for wanted in job.headline:
        wanted = wanted if wanted in summary else wanted.replace("_mm", "_px")
        found = [name for name in summary if re.fullmatch(wanted.format(".+"), name)]
        largest = sorted(found, key=summary.__getitem__, reverse=True)[:_MOST_SHARES]
        names += [name for name in largest if name == wanted or summary[name]]
    figures = {title(name, job): summary[name] for name in names}
    if "grains_estimated" in names:
        estimate = figures.pop(title("grains_estimated", job))
        figures[f"Estimate ({summary['estimate_basis']})"] = estimate
    return figures or {title("count", job): summary.get("count", 0)}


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


def for_browser(message: Exception | str) -> str:
    """A message of the core's, with fields in place of flags, and files without their folders."""
    first, *advice = re.split(r"(?<=\.) ", _without_folders(str(message)))
    # Advice that only the command line can follow is left out.
    kept = " ".join([first, *(s for s in advice if set(_FLAG.findall(s)) <= _FIELDS.keys())])
    return _FLAG.sub(lambda flag: f"“{_FIELDS[flag[0]]}”" if flag[0] in _FIELDS else flag[0], kept)


def _without_folders(message: str) -> str:
    projects = settings.DATA / "projects"  # It may be a link to another disk.
    places = (settings.DATA, projects.resolve(), _PACKAGE, Path(tempfile.gettempdir()))
    # Libraries quote a path, which doubles its backslashes.
    roots = (
        _SLASH.join(map(re.escape, re.split(_SLASH, str(place))))
        for place in sorted(places, key=lambda place: -len(str(place)))
    )
    folders = rf"(?<!\w)(?:{'|'.join(roots)})(?:(?:{_SLASH}[\w.-]+)*{_SLASH}|(?!\w))"
    return re.sub(folders, "", message)


register.filter(shown)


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
def headline(photo: Photo) -> str:
    """For a photo's card: the first of its main figures that has a unit."""
    figures = main_figures(photo.batch.definition, photo.summary)
    for name, value in figures.items():
        words, _, unit = name.rpartition(", ")
        if words:
            return f"{words} {figure(value)}\u00a0{unit}"
    return ""


@register.filter
def scale(batch: Batch) -> str:
    for name in batch.options.keys() & SCALE_NAMES:
        value, text = batch.options[name], OPTIONS[name].title
        if value is True or isinstance(value, str):
            return SCALE_NAMES.get(str(value), text)
        return f"{text}: {' by '.join(map(figure, value if isinstance(value, list) else [value]))}"
    return "Sizes in pixels until a scale is drawn"
