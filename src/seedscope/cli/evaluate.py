import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from seedscope.cli.options import claim
from seedscope.core.settings import Settings
from seedscope.jobs import JOBS

JobName = StrEnum("JobName", [name for name, job in JOBS.items() if not job.video])  # type: ignore[misc]


def evaluate(
    dataset: Annotated[
        Path, Argument(help="Labelled photos; or plain ones, with --truth, --repeats or --classes.")
    ],
    settings: Settings,
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="FOLDER", help="Also write the tables, and plots in a page."),
    ] = None,
    truth: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, help="A table of hand counts or caliper readings."),
    ] = None,
    repeats: Annotated[
        bool, Option("--repeats", help="Each folder holds several photos of one sample.")
    ] = False,
    job: Annotated[JobName, Option(help="The job that --truth and --repeats judge.")] = JobName[
        Settings.job
    ],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the files in FOLDER.")] = False,
) -> None:
    """Score a model against labels, hand counts or caliper readings."""
    from seedscope.cli.jobs import progress_bar
    from seedscope.cli.sections import print_sections
    from seedscope.evaluate.evaluation import evaluate
    from seedscope.results.report import render_page
    from seedscope.results.rows import write_table

    settings = replace(settings, job=job.value)
    if out:
        claim(out / "evaluation.html", overwrite)
    with progress_bar(sys.stderr.isatty()) as advance:
        sections = evaluate(dataset, settings, truth=truth, repeats=repeats, progress=advance)
    print_sections(section for section in sections if not section.save_as.endswith("pairs"))
    if not out:
        typer.echo("\nAdd -o FOLDER for curves, scatter plots and CSV tables.")
        return
    tables = {out / f"{s.save_as}.csv": s.table for s in sections if s.save_as and s.table}
    for path in tables:
        claim(path, overwrite)
    for path, table in tables.items():
        write_table(path, table)
    page = render_page(f"Evaluation: {dataset.resolve().name}", sections)
    (out / "evaluation.html").write_text(page, "utf-8", "replace")
    typer.echo(f"\nOpen {out / 'evaluation.html'}")
