"""REST calls for batches and uploads."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate
from pydantic import create_model

from seedscope.core.errors import SeedscopeError
from seedscope.core.options import Option
from seedscope.jobs import JOBS
from seedscope.web.batches import uploads
from seedscope.web.batches.fields import FILES, FURTHER, SCALES, api_type
from seedscope.web.batches.form import BatchForm
from seedscope.web.common.access import fetch
from seedscope.web.common.api import TEXT, valid
from seedscope.web.models import Batch, Project, Role, State, Upload
from seedscope.web.photos import tasks
from seedscope.web.photos.schemas import PhotoOut

router = Router(tags=["Batches"])


def _fields(options: dict[str, Option]) -> dict[str, Any]:
    return {n: (api_type(o), Field(None, description=o.help)) for n, o in options.items()}


_PLAIN = {name: option for name, option in FURTHER.items() if name not in FILES}
# Other names are let through, to be refused below in the same words as another job's option.
BatchOptions = create_model("BatchOptions", __config__={"extra": "allow"}, **_fields(_PLAIN))
BatchIn: Any = create_model(  # type: ignore[call-overload]
    "BatchIn",
    __config__={"extra": "forbid"},
    __doc__="Give one scale at most.",
    name=(str, ...),
    job=(Literal[*JOBS], "seeds"),
    **_fields(SCALES),
    classes=(str, Field("", description="The id of accepted classes, or a shipped model's name.")),
    detector=(str, Field("", description="The id of an accepted detector.")),
    options=(BatchOptions, BatchOptions()),
)


class BatchOut(Schema):
    id: UUID
    name: str
    job: str
    created: datetime
    options: dict[str, Any]
    tally: dict[str, int] = Field(description="The batch is finished when `waiting` is 0.")
    unsent: int = Field(description="Expected files that have not arrived.")


class FileIn(Schema):
    name: str = Field(pattern=TEXT)
    size: int = Field(ge=0, lt=2**63, description="In bytes.")
    sample: str = Field("", max_length=120, pattern=TEXT)


class UploadOut(PhotoOut):
    notice: str = Field(description="Says so if the file was renamed, or was here already.")


@router.get("/projects/{uuid:id}/batches", response=list[BatchOut])
@paginate
def list_batches(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Project, id, Role.VIEWER).batches.order_by("created")


@router.post("/projects/{uuid:id}/batches", response={201: BatchOut})
def make_batch(request: HttpRequest, id: UUID, body: BatchIn) -> Any:
    batch = Batch(project=fetch(request, Project, id, Role.ANALYST), author=request.user)
    options, data = body.options.model_dump(exclude_none=True), body.model_dump(exclude={"options"})
    if unknown := options.keys() - _PLAIN.keys():
        raise SeedscopeError(f"The {body.job} job has no option {', '.join(sorted(unknown))}.")
    scales = [name for name in SCALES if data[name] is not None and data[name] is not False]
    if len(scales) > 1:
        raise SeedscopeError(f"Give one scale only, not {' and '.join(scales)}.")
    data["scale"] = next(iter(scales), "none")
    return Status(201, valid(BatchForm(batch, data | options)).save())


@router.get("/batches/{uuid:id}", response=BatchOut)
def batch_status(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Batch, id, Role.VIEWER)


@router.post("/batches/{uuid:id}/cancel", response=BatchOut)
def cancel_batch(request: HttpRequest, id: UUID) -> Any:
    tasks.cancel(batch := fetch(request, Batch, id, Role.ANALYST))
    return batch


@router.post("/batches/{uuid:id}/run", response=BatchOut)
def run_batch_again(request: HttpRequest, id: UUID, everything: bool = True) -> Any:
    """With `everything` false, only the cancelled and failed photos are analysed."""
    batch = fetch(request, Batch, id, Role.ANALYST)
    tasks.run_again(batch, *(() if everything else (State.CANCELLED, State.FAILED)))
    return batch


@router.get("/batches/{uuid:id}/photos", response=list[PhotoOut])
@paginate
def list_photos(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Batch, id, Role.VIEWER).photos.order_by("name")


@router.post("/batches/{uuid:id}/expected", response=BatchOut)
def expect_files(request: HttpRequest, id: UUID, body: list[FileIn]) -> Any:
    """Name files that are about to be sent. Until they arrive, the batch lists them as unsent."""
    batch = fetch(request, Batch, id, Role.ANALYST)
    uploads.expect(batch, [Upload(name=f.name, size=f.size, sample=f.sample.strip()) for f in body])
    return batch


@router.post("/batches/{uuid:id}/photos", response={201: list[UploadOut]})
def upload(
    request: HttpRequest,
    id: UUID,
    file: File[UploadedFile],
    name: str = Form(""),
    sample: str = Form("", max_length=120, pattern=TEXT),
) -> Any:
    """One file a call, which gives a photo a page. The same bytes under any name count once."""
    batch = fetch(request, Batch, id, Role.ANALYST)
    if len(request.FILES.getlist("file")) > 1:
        raise SeedscopeError("Send one file a call.")
    name = (name or file.name).replace("\0", "_")
    photos, notice = uploads.receive(batch, file, name, sample.strip())
    for photo in photos:
        photo.notice = notice
    return Status(201, photos)
