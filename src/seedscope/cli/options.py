"""The options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seedscope.core.errors import UsageError
from seedscope.core.label_formats import LabelFormat
from seedscope.core.outputs import Export, Outputs


def _option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _file(panel: str, text: str) -> Any:
    return Option(help=text, metavar="FILE", rich_help_panel=panel, exists=True)


_RESULTS, _RUNNING = "Results", "Running"

Out = Annotated[Path, Option("-o", "--out", metavar="FOLDER", help="Where the results go.")]
Overwrite = Annotated[
    bool, _option(_RESULTS, "Replace the results that the folder holds.", "--overwrite")
]
Quiet = Annotated[bool, _option(_RUNNING, "Print only errors.", "-q", "--quiet")]


@dataclass(frozen=True)
class OutputOptions:
    """What to write besides the tables and the report."""

    no_overlays: Annotated[
        bool, _option(_RESULTS, "Skip the pictures with outlines.", "--no-overlays")
    ] = False
    samples: Annotated[
        Path | None, _file(_RESULTS, "A CSV or XLSX sheet to join by file name or code.")
    ] = None
    by: Annotated[
        list[str] | None,
        _option(_RESULTS, "Summarise by this column, or by A,B crossed.", metavar="COLUMN"),
    ] = None
    export: Annotated[list[Export] | None, _option(_RESULTS, "Also write this. Repeatable.")] = None
    labels: Annotated[
        LabelFormat | None, _option(_RESULTS, "Write the outlines as a data set.")
    ] = None
    trait_ids: Annotated[
        Path | None,
        _option(_RESULTS, "Variables for Breedbase and BrAPI: a table, or 'rice'.", metavar="FILE"),
    ] = None
    alert_url: Annotated[
        str | None, _option(_RUNNING, "POST each alert's start and end here.", metavar="URL")
    ] = None
    alert_command: Annotated[
        str | None, _option(_RUNNING, "Run this for each, with JSON as input.", metavar="COMMAND")
    ] = None

    def outputs(self) -> Outputs:
        return Outputs(
            overlays=not self.no_overlays,
            exports=tuple(self.export or ()),
            labels=self.labels,
            samples=self.samples,
            by=tuple(self.by or ()),
            trait_ids=self.trait_ids,
            alert_url=self.alert_url,
            alert_command=self.alert_command,
        )


@dataclass(frozen=True)
class _Batch:
    photos: Annotated[
        list[Path], Argument(metavar="PHOTOS...", help="Files, or folders to search through.")
    ]
    out: Out
    overwrite: Overwrite = False
    workers: Annotated[
        int | None, _option(_RUNNING, "Photos at a time. By default, one a core.", metavar="N")
    ] = None
    cluster: Annotated[
        str | None, _option(_RUNNING, "Run on this Dask scheduler's workers.", metavar="ADDRESS")
    ] = None
    watch: Annotated[
        bool, _option(_RUNNING, "Go on with each photo that arrives, until Ctrl-C.", "--watch")
    ] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class PhotoOptions(OutputOptions, _Batch):
    """The photos of a batch, what to write, and where to run."""


def claim(out: Path, overwrite: bool) -> None:
    """Make sure that a command may write this file."""
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Give -o a file's name.")
    if out.exists() and not overwrite:
        raise UsageError(f"{out} exists. Choose another name, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
