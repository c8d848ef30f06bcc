"""What the API takes and gives."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Field, Schema

from seedscope.web.models import Job, Role, State

TEXT = r"^[^\x00]*$"


class ProjectIn(Schema):
    name: str
    notes: str = ""


class ProjectOut(ProjectIn):
    id: UUID
    role: str

    @staticmethod
    def resolve_role(project: Any) -> str:
        return Role(project.my_role).label.lower()


class BatchIn(Schema, extra="forbid"):
    """Give one scale at most."""

    name: str
    job: Job = Job("seeds")
    disc_mm: float | None = None
    dpi: float | Literal["file"] | None = None
    mm_per_px: float | None = None
    sheet: bool = False
    classes: str = Field("", description="The id of accepted classes, or a shipped model's name.")
    detector: str = Field("", description="The id of an accepted detector.")
    options: dict[str, float | bool | str] = Field({}, description="As under More options.")


class BatchOut(Schema):
    id: UUID
    name: str
    job: Job
    created: datetime
    options: dict[str, Any]
    tally: dict[str, int] = Field(description="The batch is finished when `waiting` is 0.")


class PhotoOut(Schema):
    id: UUID
    name: str
    state: State
    status: str = Field(description="ok, warning or error, once it is analysed.")
    message: str
    count: int | None
    sample: str
    notes: str
    reviewed: bool
    revision: int
    summary: dict[str, Any] = Field(description="Its row of images.csv, without empty cells.")


class PhotoIn(Schema, extra="forbid"):
    sample: str | None = Field(None, max_length=120, pattern=TEXT)
    notes: str | None = Field(None, max_length=2000, pattern=TEXT)
    earlier_notes: str | None = Field(
        None, description="The notes that you edited. What others have written since is then kept."
    )
    reviewed: bool | None = None


class CorrectionOut(Schema):
    id: int
    summary: str
    author: str
    created: datetime
    undone: datetime | None
    undone_by: str | None


class CorrectionIn(Schema):
    undone: bool


class ResultOut(Schema):
    photo: PhotoOut
    tables: dict[str, dict[str, list]] = Field(description="seeds and others, column by column.")
    places: list[list[float]] = Field(description="How a correction names each seed.")
    doubt: list[float]
    corrections: list[CorrectionOut]
    outlines: str = Field(description="If asked for: seeds x 32 x 2 float32, in base64.")
    size_px: list[int]
    marks: list[dict[str, Any]]
    headline: dict[str, Any]
    titles: dict[str, str]
    labels: list[str]


class ExportIn(Schema, extra="forbid"):
    overlays: bool = False
    formats: list[str] = Field([], description="xlsx, parquet, breedbase, brapi or crops.")
    labels: str = Field("", description="coco, yolo or labelme.")
    by: str = Field("", description="Columns to summarise by, with commas between.")
    rice: bool = Field(False, description="Name Breedbase and BrAPI traits by the rice ontology.")


class ExportOut(Schema):
    id: UUID
    state: State
    progress: float
    message: str
    files: list[str]
