"""The alerts of a video or a watched folder in its report."""

from __future__ import annotations

from datetime import datetime

import numpy as np

from seedscope.results import plots
from seedscope.results.saved import SavedRun
from seedscope.results.section import Section

_MOST_SPANS = 500


def alert_sections(run: SavedRun) -> list[Section]:
    if not (log := run.table("alerts")):
        return []
    if not len(log["column"]):
        return [Section("Alerts", "The moving window kept every limit.")]
    text = "When the moving window of the latest grains was past a limit. The time line shows "
    text += "these stretches in red."
    charts = [] if run.job.video else [_photos_in_time(run)]
    return [Section("Alerts", text, plots=charts, table=log)]


def video_spans(run: SavedRun, name: str, duration_s: float) -> list[tuple[float, float, str]]:
    """The `spans` for a chart of one video over time."""
    if not (log := run.table("alerts", at_most=_MOST_SPANS)):
        return []
    ends = np.nan_to_num(log["end_s"], nan=duration_s)
    spans = zip(log["start_s"], ends, log["message"], strict=True)
    return [span for span, image in zip(spans, log["image"], strict=True) if image == name]


def _photos_in_time(run: SavedRun) -> plots.Markup:
    """The figure that raised the first alert, photo by photo."""
    log = run.table("alerts", at_most=_MOST_SPANS)
    column = log["column"][0]
    images = run.table("images", ["image", "time", "count", column])
    column = column if column in images and images[column].dtype != object else "count"
    times = images.get("time", [""] * len(images["image"]))
    seconds = np.array([datetime.fromisoformat(t).timestamp() if t else np.nan for t in times])
    minutes = np.nan_to_num(seconds - np.fmin.reduce(seconds)) / 60
    at = dict(zip(images["image"], minutes, strict=True)) | {"": minutes.max()}
    ends = zip(log["start_image"], log["end_image"], log["message"], strict=True)
    spans = [(at[start], at[end], message) for start, end, message in ends]
    declared = run.job.column("images", column)
    title = declared.title(column) if declared else column
    return plots.scatter(minutes, images[column], "Minutes", title, joined=True, spans=spans)
