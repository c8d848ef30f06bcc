from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from seedscope.cli.options import Quiet, claim
from seedscope.train.designs import CPU_WIDTHS


def train(
    dataset: Annotated[
        Path, Argument(help="A folder or zip file with YOLO, Pascal VOC, COCO or LabelMe labels.")
    ],
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The file to write.")],
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Start from this, not the shipped one."),
    ] = None,
    minutes: Annotated[
        float | None, Option(help="The most time to learn for: 3, or more for large data sets.")
    ] = None,
    network: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {', '.join(CPU_WIDTHS)}.")
    ] = None,
    width: Annotated[
        float | None, Option(help="A factor on the network's channels; 1 is the paper's size.")
    ] = None,
    from_nothing: Annotated[
        bool, Option("--from-nothing", help="Start from random weights, as other networks do.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace MODEL if it exists.")] = False,
    quiet: Quiet = False,
) -> None:
    """Fine-tune the detector on labelled photos, for --model."""
    report = out.with_name(f"{out.name}.html")
    for path in (out, report):
        claim(path, overwrite)

    from seedscope.cli.sections import print_sections
    from seedscope.results.report import render_page
    from seedscope.train.finetune import TrainingOptions, fine_tune
    from seedscope.train.outcome import WORSE, TrainingProgress

    said = ""

    def tell(progress: TrainingProgress) -> None:
        nonlocal said
        if not quiet and progress.message != said:
            typer.echo(f"{progress.share:4.0%}  {progress.message}", err=True)
        said = progress.message

    options = TrainingOptions(model, minutes, network, width, from_nothing)
    try:
        outcome = fine_tune(dataset, out, options, tell)
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command goes on from here.", err=True)
        raise typer.Exit(130) from None
    sections = outcome.sections()
    report.write_text(render_page(f"Training: {out.name}", sections), "utf-8", "replace")
    if not quiet:
        print_sections(sections)
        typer.echo(f"\nWrote {out}. The curves are in {report}")
    elif outcome.worse:
        typer.echo(WORSE, err=True)
