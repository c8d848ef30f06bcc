"""The options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seedscope.core.errors import UsageError
from seedscope.core.outputs import Export, Outputs
from seedscope.core.settings import Settings
from seedscope.io.labels.formats import LabelFormat


def _option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _file(panel: str, text: str, metavar: str = "FILE") -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel=panel, exists=True)


_SCALE, _FINDING, _RESULTS, _RUNNING = "Scale (one at most)", "Finding", "Results", "Running"
_WEIGHING = "Thousand-seed weight"

Out = Annotated[Path, Option("-o", "--out", metavar="FOLDER", help="Where the results go.")]
Overwrite = Annotated[
    bool, _option(_RESULTS, "Replace the results that the folder holds.", "--overwrite")
]
Classes = Annotated[
    Path | None, Option(metavar="MODEL", help="Label each seed with a model from 'teach'.")
]
Rules = Annotated[
    Path | None, Option(metavar="FILE", exists=True, help="Limits for grades and alerts, in TOML.")
]
Crops = Annotated[bool, Option("--crops", help="Each image is one object.")]
Model = Annotated[Path | None, _file(_FINDING, "A detector in place of the shipped one.", "MODEL")]
Device = Annotated[str, _option(_RUNNING, "cpu, cuda, tensorrt or coreml.", metavar="NAME")]
Quiet = Annotated[bool, _option(_RUNNING, "Print only errors.", "-q", "--quiet")]


@dataclass(frozen=True)
class SettingsOptions:
    """The scale, and where and how to look."""

    disc_mm: Annotated[
        float | None, _option(_SCALE, "Diameter of a coin or disc in view.", metavar="MM")
    ] = None
    dpi: Annotated[
        str | None, _option(_SCALE, "A scan's resolution, or 'file' for its tag.", metavar="N|file")
    ] = None
    mm_per_px: Annotated[float | None, _option(_SCALE, "A known scale.", metavar="MM")] = None
    sheet: Annotated[bool, _option(_SCALE, "The seeds lie on the printed sheet.", "--sheet")] = (
        False
    )
    camera: Annotated[Path | None, _file(_FINDING, "A lens profile from 'camera'.")] = None
    region: Annotated[
        str | None,
        _option(_FINDING, "Search only this box: pixels, or shares of 1.", metavar="L,T,R,B"),
    ] = None
    codes: Annotated[
        bool,
        _option(
            _FINDING, "Search harder for a QR code or barcode that names the sample.", "--codes"
        ),
    ] = False
    model: Model = None
    device: Device = "cpu"

    def settings(self, job: str, **own: Any) -> Settings:
        """The Settings of a job, with the fields that only this job has."""
        values = {**vars(self), "job": job, **own}
        if self.dpi is not None:
            values["dpi"] = "file" if self.dpi == "file" else _number(self.dpi, "--dpi")
        if self.region is not None:
            values["region"] = numbers(self.region, "--region")
        return Settings(**values)


@dataclass(frozen=True)
class WeighingOptions:
    """For thousand-seed weight. A sample sheet can give each photo its own values."""

    weight_g: Annotated[
        float | None, _option(_WEIGHING, "Weight of the seeds in each photo.", metavar="GRAMS")
    ] = None
    moisture: Annotated[
        float | None, _option(_WEIGHING, "Their moisture when weighed.", metavar="PERCENT")
    ] = None
    standard_moisture: Annotated[
        float, _option(_WEIGHING, "The moisture to convert to; 14 if not given.", metavar="PERCENT")
    ] = Settings.standard_moisture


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
        list[str] | None, _option(_RESULTS, "Summarise by this column.", metavar="COLUMN")
    ] = None
    export: Annotated[list[Export] | None, _option(_RESULTS, "Also write this. Repeatable.")] = None
    labels: Annotated[
        LabelFormat | None, _option(_RESULTS, "Write the outlines as a data set.")
    ] = None
    trait_ids: Annotated[
        Path | None,
        _option(_RESULTS, "Variables for Breedbase and BrAPI: a table, or 'rice'.", metavar="FILE"),
    ] = None

    def outputs(self) -> Outputs:
        return Outputs(
            overlays=not self.no_overlays,
            exports=tuple(self.export or ()),
            labels=self.labels,
            samples=self.samples,
            by=tuple(self.by or ()),
            trait_ids=self.trait_ids,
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


def numbers(text: str, option: str) -> tuple[float, ...]:
    return tuple(_number(part, option) for part in text.split(","))


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UsageError(f"'{text}' in {option} is not a number.") from None


def claim(out: Path, overwrite: bool) -> None:
    """Make sure that a command may write this file."""
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Give -o a file's name.")
    if out.exists() and not overwrite:
        raise UsageError(f"{out} exists. Choose another name, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
