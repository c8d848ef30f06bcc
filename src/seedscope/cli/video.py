"""seedscope video"""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from seedscope.cli.grade import GradeOptions
from seedscope.cli.jobs import conclude
from seedscope.cli.options import (
    Classes,
    Out,
    OutputOptions,
    Overwrite,
    Quiet,
    Rules,
    SettingsOptions,
    numbers,
)

if TYPE_CHECKING:
    from seedscope.batch.pipeline import Progress


def video(
    source: Annotated[
        str, Argument(help="A video, a folder of frames, a camera's number or a stream's address.")
    ],
    out: Out,
    shared: SettingsOptions,
    written: OutputOptions,
    sorting: GradeOptions,
    line: Annotated[
        str | None,
        Option(metavar="X1,Y1,X2,Y2", help="Count on crossing this line: pixels, or shares of 1."),
    ] = None,
    classes: Classes = None,
    grade: Annotated[
        bool, Option("--grade", help="Sort objects into whole, broken and impurity.")
    ] = False,
    rules: Rules = None,
    fps: Annotated[
        float | None, Option(metavar="N", help="The true frame rate of a folder or slow motion.")
    ] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Count each passing seed once, in a video or live. With --region, on entering that box."""
    from seedscope.batch.video import run_video

    ends = numbers(line, "--line") if line is not None else None
    settings = shared.settings(
        "video", line=ends, classes=classes, grading=grade, rules=rules, fps=fps, **vars(sorting)
    )
    with _live_count(quiet) as progress:
        saved = run_video(
            source,
            out,
            settings,
            written.outputs(),
            overwrite=overwrite,
            progress=progress,
        )
    row = {column: cells[0] for column, cells in saved.table("images").items()}
    dropped = row.get("frames_dropped")
    note = f"{dropped} frames were dropped to keep up." if dropped else ""
    said = " ".join(filter(None, [row["message"], note, row.get("alerts")]))
    if said and (row["status"] == "error" or not quiet):
        print(f"{row['image']}: {said}", file=sys.stderr)
    conclude(saved, quiet)


@contextmanager
def _live_count(quiet: bool) -> Iterator[Callable[["Progress"], None] | None]:
    if quiet:
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    shown_s, alerts = time.monotonic(), ""

    def show(step: "Progress") -> None:
        nonlocal shown_s, alerts
        # The figures in an alert change all the time, and the terminal should not fill with them.
        now = str(step.summary.get("alerts", ""))
        if now and re.sub(r"[\d.]", "", now) != re.sub(r"[\d.]", "", alerts):
            console.print(Text(f"{step.frame.time_s:.1f} s: {now}"), soft_wrap=True)
        alerts = now
        if time.monotonic() - shown_s < (0.2 if console.is_terminal else 10):
            return
        shown_s = time.monotonic()
        parts = [f"{step.count} counted", f"{step.frame.time_s:.0f} s"]
        parts += [] if step.share is None else [f"{step.share:.0%}"]
        parts += [f"{step.dropped} frames dropped"] if step.dropped else []
        if console.is_terminal:
            live.update(
                Text(", ".join(parts) + ". Ctrl-C stops and keeps the count."), refresh=True
            )
        else:
            console.print(Text(", ".join(parts)))

    with Live(console=console, auto_refresh=False, transient=True) as live:
        yield show
