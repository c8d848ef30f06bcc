"""Projects, batches, uploads and exports."""

from typing import Any, TypeVar
from uuid import UUID

from django import forms
from django.http import HttpRequest
from ninja import File, Form, Router, Status, UploadedFile
from ninja.pagination import paginate

from seedscope.core.errors import SeedscopeError
from seedscope.web import exports, tasks, uploads
from seedscope.web.access import fetch, visible
from seedscope.web.api import schemas
from seedscope.web.batch_form import SCALES, BatchForm
from seedscope.web.forms import ExportForm, ProjectForm
from seedscope.web.models import Batch, Export, Project, Role

router = Router(tags=["Batches"])
_Form = TypeVar("_Form", bound=forms.BaseForm)


@router.get("/projects", response=list[schemas.ProjectOut])
def list_projects(request: HttpRequest) -> Any:
    return visible(request, Project).order_by("created")


@router.post("/projects", response={201: schemas.ProjectOut})
def make_project(request: HttpRequest, body: schemas.ProjectIn) -> Any:
    project = _valid(ProjectForm(body.dict())).create(request.user)
    return Status(201, fetch(request, Project, project.pk, Role.OWNER))


@router.get("/projects/{uuid:id}/batches", response=list[schemas.BatchOut])
@paginate
def list_batches(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Project, id, Role.VIEWER).batches.order_by("created")


@router.post("/projects/{uuid:id}/batches", response={201: schemas.BatchOut})
def make_batch(request: HttpRequest, id: UUID, body: schemas.BatchIn) -> Any:
    batch = Batch(project=fetch(request, Project, id, Role.ANALYST), author=request.user)
    data = body.options | body.dict(exclude={"options"})
    scales = [name for name in SCALES if data[name] is not None and data[name] is not False]
    if len(scales) > 1:
        raise SeedscopeError(f"Give one scale only, not {' and '.join(scales)}.")
    data["scale"] = "file" if body.dpi == "file" else next(iter(scales), "none")
    form = BatchForm(batch, data | ({"dpi": None} if body.dpi == "file" else {}))
    if unknown := [name for name in body.options if not form.takes(name)]:
        raise SeedscopeError(f"The {body.job} job has no option {', '.join(unknown)}.")
    return Status(201, _valid(form).save())


@router.get("/batches/{uuid:id}", response=schemas.BatchOut)
def batch_status(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Batch, id, Role.VIEWER)


@router.post("/batches/{uuid:id}/cancel", response=schemas.BatchOut)
def cancel_batch(request: HttpRequest, id: UUID) -> Any:
    tasks.cancel(batch := fetch(request, Batch, id, Role.ANALYST))
    return batch


@router.post("/batches/{uuid:id}/run", response=schemas.BatchOut)
def run_batch_again(request: HttpRequest, id: UUID, everything: bool = True) -> Any:
    """With `everything` false, only the cancelled and failed photos are analysed."""
    tasks.run_again(batch := fetch(request, Batch, id, Role.ANALYST), everything=everything)
    return batch


@router.get("/batches/{uuid:id}/photos", response=list[schemas.PhotoOut])
@paginate
def list_photos(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Batch, id, Role.VIEWER).photos.order_by("name")


@router.post("/batches/{uuid:id}/photos", response={201: list[schemas.PhotoOut]})
def upload(
    request: HttpRequest,
    id: UUID,
    file: File[UploadedFile],
    name: str = Form(""),
    sample: str = Form("", max_length=120, pattern=schemas.TEXT),
) -> Any:
    """One file a call, which gives a photo a page. Sending the same file again adds nothing."""
    batch = fetch(request, Batch, id, Role.ANALYST)
    if len(request.FILES.getlist("file")) > 1:
        raise SeedscopeError("Send one file a call.")
    return Status(201, uploads.receive(batch, file, name, sample.strip()))


@router.post("/batches/{uuid:id}/exports", response={202: schemas.ExportOut}, tags=["Exports"])
def start_export(request: HttpRequest, id: UUID, body: schemas.ExportIn) -> Any:
    form = ExportForm(fetch(request, Batch, id, Role.VIEWER), body.dict())
    return Status(202, _valid(form).start(request.user))


@router.get("/exports/{uuid:id}", response=schemas.ExportOut, tags=["Exports"])
def export_status(request: HttpRequest, id: UUID) -> Any:
    return fetch(request, Export, id, Role.VIEWER)


@router.get("/exports/{uuid:id}/file", tags=["Exports"])
def download_export(request: HttpRequest, id: UUID, name: str = "") -> Any:
    """The whole export as a ZIP, or with `name` one of its `files`."""
    return exports.download(fetch(request, Export, id, Role.VIEWER), name)


def _valid(form: _Form) -> _Form:
    if not form.is_valid():
        faults = (f"{name}: {' '.join(texts)}" for name, texts in form.errors.items())
        raise SeedscopeError(" ".join(faults).replace("__all__: ", ""))
    return form
