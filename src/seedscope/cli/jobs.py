"""Run a photo job from the command line: progress, messages and the exit status."""

from __future__ import annotations

import errno
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from seedscope.cli.options import PhotoOptions
from seedscope.core.errors import RunStopped
from seedscope.core.settings import Settings

if TYPE_CHECKING:
    from seedscope.batch import PhotoProgress
    from seedscope.results.saved import SavedRun

_GO_ON = "The same command, without --overwrite, goes on from here."


def run_photo_job(options: PhotoOptions, settings: Settings) -> None:
    from seedscope.batch import run

    resumed = 0

    def tell(step: PhotoProgress) -> None:
        nonlocal resumed
        resumed += step.resumed
        advance(step.done, step.total)
        row = step.row
        counted = f"{row['count']} counted." if options.watch and "count" in row else ""
        said = " ".join(filter(None, [counted, str(row["message"]), str(row.get("alerts", ""))]))
        if said and (row["status"] == "error" or not (options.quiet or step.resumed)):
            print(f"{row['image']}: {said}", file=sys.stderr, flush=True)
        for alert in () if options.quiet else step.alerts:
            print(alert.news, file=sys.stderr, flush=True)

    if options.watch and not options.quiet:
        typer.echo("Watching for photos. Ctrl-C ends the run.", err=True)
    try:
        with progress_bar(sys.stderr.isatty() and not (options.quiet or options.watch)) as advance:
            saved = run(
                options.photos,
                options.out,
                settings,
                options.outputs(),
                overwrite=options.overwrite,
                workers=options.workers,
                cluster=options.cluster,
                watch=options.watch,
                progress=tell,
            )
    except KeyboardInterrupt:
        typer.echo(f"Stopped. {_GO_ON}", err=True)
        raise typer.Exit(130) from None
    except RunStopped as error:
        typer.echo(f"{error} {_GO_ON}", err=True)
        raise typer.Exit(1) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        typer.echo(
            f"Cannot write to {options.out}: {error.strerror}. Make room. {_GO_ON}", err=True
        )
        raise typer.Exit(1) from None
    if resumed and not options.quiet:
        typer.echo(f"Resumed: {_photos(resumed)} done earlier.")
    conclude(saved, options.quiet)


def conclude(saved: SavedRun, quiet: bool = False) -> None:
    """Say what a run found and where it is. The exit status is 1 if any photo failed."""
    images = saved.table("images", ["status", "count"])
    statuses = Counter(images["status"])
    if not quiet:
        for note in saved.notes:
            typer.echo(
                textwrap.shorten(note, 600, placeholder=" ... (the report has all)"), err=True
            )
        counted = sum(int(count) for count in images["count"] if count > 0)
        where = "the video" if saved.job.video else _photos(statuses.total())
        parts = [f"{counted} counted in {where}"]
        parts += [f"{statuses['warning']} with a warning"] if statuses["warning"] else []
        parts += [f"{statuses['error']} failed"] if statuses["error"] else []
        device = saved.facts["provider"].removesuffix("ExecutionProvider")
        typer.echo(f"{', '.join(parts)} (on {device}). Open {saved.folder / 'report.html'}")
    if statuses["error"]:
        raise typer.Exit(1)


def _photos(count: int) -> str:
    return f"{count} photo" if count == 1 else f"{count} photos"


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[int, int], None]]:
    if not shown:
        yield lambda done, total: None
        return
    from rich import console, progress

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
