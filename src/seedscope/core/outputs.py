"""The options that say what a run writes, as against what it measures."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from seedscope.core.label_formats import LabelFormat


class Export(StrEnum):
    XLSX = "xlsx"
    PARQUET = "parquet"
    BREEDBASE = "breedbase"
    BRAPI = "brapi"
    CROPS = "crops"
    CERTIFICATES = "certificates"


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What a run writes besides its tables and report. Every field is a keyword."""

    overlays: bool = True
    """Write each photo with its outlines, or the annotated video."""
    exports: tuple[Export, ...] = ()
    """Any of "xlsx", "parquet", "breedbase", "brapi", "crops" and "certificates"."""
    labels: LabelFormat | None = None
    """Write the outlines as a data set: "coco", "yolo" or "labelme"."""
    samples: Path | None = None
    """A sample sheet, whose columns are joined to every table."""
    by: tuple[str, ...] = ()
    """Columns to summarise samples by, or "genotype,site" crossed. By default, the usual ones."""
    trait_ids: Path | None = None
    """A table that maps our columns to a breeding database's variables."""
    alert_url: str | None = field(default=None, repr=False)
    """For a video or a watched folder: gets a POST of JSON when an alert starts or ends."""
    alert_command: str | None = field(default=None, repr=False)
    """Likewise, a program and its arguments. It is run without a shell, and reads that JSON."""

    def __post_init__(self) -> None:
        """Take plain strings too, so that a misspelt name is an error."""
        for name in ("samples", "trait_ids"):
            if path := getattr(self, name):
                object.__setattr__(self, name, Path(path))
        object.__setattr__(self, "exports", tuple(map(Export, self.exports)))
        object.__setattr__(self, "labels", self.labels and LabelFormat(self.labels))
