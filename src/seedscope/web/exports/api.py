"""REST calls for exports."""

from typing import Any
from uuid import UUID, uuid4

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from seedscope.web.common.access import fetch
from seedscope.web.common.api import valid
from seedscope.web.exports import archive
from seedscope.web.exports.form import ExportForm
from seedscope.web.models import Batch, Export, Role, State

router = Router(tags=["Exports"])


class ExportIn(Schema, extra="forbid"):
    overlays: bool = False
    formats: list[str] = Field(
        [], description="xlsx, parquet, breedbase, brapi, crops or certificates."
    )
    labels: str = Field("", description="coco, yolo or labelme.")
    by: str = Field(
        "", description="Columns to summarise by, with commas between. a*b crosses two."
    )
    rice: bool = Field(False, description="Name Breedbase and BrAPI traits by the rice ontology.")


class ExportOut(Schema):
    id: UUID
    state: State
    progress: float
    message: str
    files: list[str]


@router.post("/batches/{uuid:id}/exports", response={202: ExportOut})
def start_export(request: HttpRequest, id: UUID, body: ExportIn) -> Any:
    form = ExportForm(fetch(request, Batch, id, Role.VIEWER), body.dict())
    return Status(202, valid(form).start(request.user, uuid4()))


@router.get("/exports/{uuid:id}", response=ExportOut)
def export_status(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Export, id, Role.VIEWER)


@router.get("/exports/{uuid:id}/file")
def download_export(request: HttpRequest, id: UUID, name: str = "") -> Any:
    """The whole export as a ZIP, or with `name` one of its `files`."""
    return archive.download(fetch(request, Export, id, Role.VIEWER), name)
