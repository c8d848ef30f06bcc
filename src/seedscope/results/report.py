"""report.html: one file that opens anywhere, with no script and nothing to fetch."""

from __future__ import annotations

import base64
import math
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image

from seedscope.core.outputs import Outputs
from seedscope.core.result import Table
from seedscope.results import sections as common
from seedscope.results.record import overlay_path
from seedscope.results.saved import SavedRun
from seedscope.results.section import Section

_CARDS, _TABLE_ROWS, _THUMBNAIL_PX = 24, 200, 440
"""A report stays small however large the run."""
_ODD_DEVIATIONS = 5


def run_sections(run: SavedRun, outputs: Outputs) -> list[Section]:
    """The job's own sections, then those of every job."""
    return [*run.job.hooks.sections(run), *common.sections(run, outputs.by)]


def render_page(title: str, sections: list[Section]) -> str:
    """A page in the report's style that is not about a run."""
    return _templates().get_template("page.html").render(title=title, sections=sections)


def render_report(run: SavedRun, sections: list[Section]) -> str:
    images = run.table("images")
    reasons = _reasons_to_look(images)
    others = [row for row in range(len(images["image"])) if row not in reasons]
    return (
        _templates()
        .get_template("report.html")
        .render(
            title=f"{run.settings.job.capitalize()}: {run.folder.resolve().name}",
            facts=run.facts,
            video=run.job.video,
            options=run.settings.to_shared_json(),
            figures=common.headline(images, run.job.noun),
            to_look_at=len(reasons),
            doubtful=[_card(run, images, row, reasons[row]) for row in list(reasons)[:_CARDS]],
            others=len(others),
            cards=[_card(run, images, row, "") for row in others[:_CARDS]],
            sections=sections,
            images=common.brief(images, "image"),
            tables=run.tables,
        )
    )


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


def _card(run: SavedRun, images: Table, row: int, reason: str) -> dict[str, Any]:
    name = images["image"][row]
    overlay = overlay_path(name)
    return {
        "name": name,
        "status": images["status"][row],
        "count": shown(images["count"][row]),
        "reason": reason,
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


def shown(value: Any) -> str:
    """A cell or figure with as many digits as a reader wants."""
    if isinstance(value, str):
        return value
    if not math.isfinite(value):
        return ""
    if abs(value) >= 1000 or value == round(value):
        return f"{round(value):,}".replace(",", "\u202f")
    return f"{value:#.4g}" if abs(value) >= 10 else f"{value:#.3g}"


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
