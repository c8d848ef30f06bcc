"""REST calls for projects."""

from typing import Any
from uuid import UUID, uuid4

from django.http import HttpRequest
from ninja import Router, Schema, Status

from seedscope.web.common.access import fetch, visible
from seedscope.web.common.api import valid
from seedscope.web.models import Project, Role
from seedscope.web.projects.form import ProjectForm

router = Router(tags=["Projects"])


class ProjectIn(Schema):
    name: str
    notes: str = ""


class ProjectOut(ProjectIn):
    id: UUID
    role: str

    @staticmethod
    def resolve_role(project: Any) -> str:
        return Role(project.my_role).label.lower()


@router.get("/projects", response=list[ProjectOut])
def list_projects(request: HttpRequest) -> Any:
    return visible(request, Project).order_by("created")


@router.post("/projects", response={201: ProjectOut})
def make_project(request: HttpRequest, body: ProjectIn) -> Any:
    project = valid(ProjectForm(body.dict())).create(request.user, uuid4())
    return Status(201, fetch(request, Project, project.pk, Role.OWNER))
