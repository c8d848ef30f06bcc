"""Run the video job from the command line, with a live count."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from seedscope.cli.jobs import conclude
from seedscope.cli.options import Out, OutputOptions, Overwrite, Quiet
from seedscope.core.errors import UsageError
from seedscope.core.settings import Settings

if TYPE_CHECKING:
    from seedscope.batch.pipeline import VideoProgress


def run_video_job(
    source: Annotated[
        str, Argument(help="A video, a folder of frames, a camera's number or a stream's address.")
    ],
    out: Out,
    settings: Settings,
    written: OutputOptions,
    resolution: Annotated[
        str | None, Option(metavar="WxH", help="The size to ask of a camera. Else its largest.")
    ] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    from seedscope.batch.video import run_video

    size = re.fullmatch(r"([1-9][0-9]{1,4})[xX]([1-9][0-9]{1,4})", resolution or "")
    if resolution is not None and not size:
        raise UsageError(f"--resolution must be such as 1280x720, not '{resolution}'.")
    with _live_count(quiet) as progress:
        saved = run_video(
            source,
            out,
            settings,
            written.outputs(),
            overwrite=overwrite,
            progress=progress,
            resolution=(int(size[1]), int(size[2])) if size else None,
        )
    row = {column: cells[0] for column, cells in saved.table("images").items()}
    dropped = row.get("frames_dropped")
    note = f"{dropped} frames were dropped to keep up." if dropped else ""
    said = " ".join(filter(None, [row["message"], note, row.get("alerts")]))
    if said and (row["status"] == "error" or not quiet):
        print(f"{row['image']}: {said}", file=sys.stderr)
    conclude(saved, quiet)
    if not saved.facts["finished"]:
        raise Exit(130)


@contextmanager
def _live_count(quiet: bool) -> Iterator[Callable[["VideoProgress"], None] | None]:
    if quiet:
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    shown_s = time.monotonic()

    def show(step: "VideoProgress") -> None:
        nonlocal shown_s
        for alert in step.alerts:
            console.print(Text(alert.news), soft_wrap=True)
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
