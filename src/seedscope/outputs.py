"""The options that say what a run writes, as against what it measures."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Export(StrEnum):
    XLSX = "xlsx"
    PARQUET = "parquet"
    BREEDBASE = "breedbase"
    BRAPI = "brapi"
    CROPS = "crops"


@dataclass(frozen=True, kw_only=True)
class Outputs:
    overlays: bool = True
    exports: tuple[Export, ...] = ()
    labels: str | None = None
    """Also write the outlines as a data set: "coco", "yolo" or "labelme"."""
    samples: Path | None = None
    """A sample sheet, whose columns are joined to every table."""
    by: tuple[str, ...] = ()
    """Columns to summarise by. Without any: the sample, and the sheet's treatment and variety."""
    trait_ids: Path | None = None
    """A table that maps our columns to a breeding database's variables."""
