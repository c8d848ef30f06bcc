"""report.html: one file that opens anywhere, with no script and nothing to fetch."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image

from seedscope.core.result import Table
from seedscope.core.settings import options_for
from seedscope.results import plots
from seedscope.results.pooling.run import PooledRun
from seedscope.results.record import overlay_path
from seedscope.results.section import Section
from seedscope.results.sections import METHODS, headline
from seedscope.results.wording import listed, once_each, shown

_CARDS, _TABLE_ROWS, _THUMBNAIL_PX = 24, 1000, 440
"""A report stays small however large the run."""
_MESSAGES, _NAMES_A_MESSAGE = 50, 100
_ODD_DEVIATIONS = 5
_PHOTO_COLUMNS = (
    *("image", "sample", "status", "count", "mean_length_mm", "mean_length_px", "mean_width_mm"),
    *("mean_width_px", "mean_aspect_ratio", "tsw_g", "grade", "mm_per_px"),
)


def render_page(title: str, sections: list[Section]) -> str:
    """A page in the report's style that is not about a run."""
    return _templates().get_template("page.html").render(title=title, sections=sections)


def render_report(run: PooledRun, sections: list[Section]) -> str:
    images = run.table("images", [*_PHOTO_COLUMNS, "message", "alerts"])
    reasons = _reasons_to_look(images)
    others = [row for row in range(len(images["image"])) if row not in reasons]
    messages = once_each((images["image"][row], reason) for row, reason in reasons.items())
    return (
        _templates()
        .get_template("report.html")
        .render(
            title=f"{run.settings.job.capitalize()}: {run.folder.resolve().name}",
            facts=run.facts,
            video=run.job.video,
            options={
                n: v for n, v in run.settings.to_shared_json().items() if n in options_for(run.job)
            },
            figures=headline(run),
            to_look_at=len(reasons),
            messages=[
                (text, len(n), listed(n, _NAMES_A_MESSAGE)) for text, n in messages[:_MESSAGES]
            ],
            more_messages=len(messages[_MESSAGES:]),
            doubtful=[_card(run, images, row) for row in list(reasons)[:_CARDS]],
            others=len(others),
            cards=[_card(run, images, row) for row in others[:_CARDS]],
            sections=sections,
            images=_photo_table(run, images),
            tables=run.tables,
        )
    )


def files_for_a_paper(sections: Sequence[Section]) -> Iterator[tuple[str, str]]:
    """Each plot as an SVG file, and the methods paragraph: their paths and their text."""
    taken: set[str] = set()
    for section in sections:
        if section.title == METHODS:
            yield "methods.txt", section.text + "\n"
        for plot in section.plots:
            words = f"{section.title[:40]} {plots.label_of(plot)[:60]}".replace("%", "percent")
            stem = name = "-".join(re.findall(r"\w+", words.casefold()))
            while name in taken:
                name = f"{stem}-{sum(each.startswith(stem) for each in taken) + 1}"
            taken.add(name)
            yield f"plots/{name}.svg", plots.as_file(plot)


def _photo_table(run: PooledRun, images: Table) -> Section:
    in_mm = any(photo.in_mm for photo in run.photos)
    columns = {n: run.job.column("images", n) for n in _PHOTO_COLUMNS if n in images}
    titles = {
        name: column.title() if column else name.capitalize()
        for name, column in columns.items()
        if not (column and in_mm and column.unit.in_pixels)
    }
    return Section("", table=images, shown_columns=list(titles), titles=titles)


def _reasons_to_look(images: Table) -> dict[int, str]:
    """By row, the most urgent first: errors, warnings, alerts, and photos unlike the others."""
    reasons: dict[int, str] = {}
    for status in ("error", "warning"):
        rows = np.flatnonzero(images["status"] == status).tolist()
        reasons |= {row: images["message"][row] for row in rows}
    for row, alerts in enumerate(images.get("alerts", ())):
        if alerts:
            reasons[row] = f"{reasons.get(row, '')} {alerts}".strip()
    for column, what in (("mm_per_px", "scale"), ("mean_length_mm", "mean length")):
        values = images.get(column, np.empty(0))
        if np.isfinite(values).sum() >= 5:
            usual = np.nanmedian(values)
            spread = max(1.48 * np.nanmedian(abs(values - usual)), 0.03 * usual)
            for row in np.flatnonzero(abs(values - usual) > _ODD_DEVIATIONS * spread).tolist():
                reasons.setdefault(row, f"Its {what} is far from that of the other photos.")
    return reasons


def _card(run: PooledRun, images: Table, row: int) -> dict[str, Any]:
    name = images["image"][row]
    overlay = overlay_path(name)
    return {
        "name": name,
        "status": images["status"][row],
        "count": shown(images["count"][row]),
        "overlay": overlay,
        "thumbnail": _thumbnail(run.folder / overlay),
    }


def _thumbnail(overlay: Path) -> str:
    if not overlay.is_file():
        return ""
    with Image.open(overlay) as picture:
        picture.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX), Image.Resampling.BILINEAR, 1.0)
        picture.save(small := BytesIO(), "JPEG", quality=72)
    return "data:image/jpeg;base64," + base64.b64encode(small.getvalue()).decode()


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("seedscope.results"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["shown"] = shown
    templates.globals["table_rows"] = _TABLE_ROWS
    return templates
