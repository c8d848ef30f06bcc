"""The one way to an object: by its id, as a member of its project."""

from __future__ import annotations

from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.crypto import salted_hmac

from seedscope.web.models import Batch, Export, Invitation, Membership, Model, Photo, Project, Role

Fetched = TypeVar("Fetched", Project, Batch, Photo, Export, Model, Membership, Invitation)
_MEMBERS = {
    Project: "members",
    Batch: "project__members",
    Model: "project__members",
    Membership: "project__members",
    Invitation: "project__members",
    Photo: "batch__project__members",
    Export: "batch__project__members",
}


def visible(request: HttpRequest, model: Any) -> QuerySet:
    """The objects of the user's projects, each with the user's role as `my_role`."""
    members = _MEMBERS[model]
    mine = model.objects.filter(**{f"{members}__user": request.user})
    return mine.annotate(my_role=F(f"{members}__role"))


def fetch(request: HttpRequest, model: type[Fetched], id: UUID, role: int) -> Fetched:
    """An outsider gets "not found", and so cannot tell that the object exists."""
    found = get_object_or_404(visible(request, model), pk=id)
    if found.my_role < role:
        raise PermissionDenied(f"This needs the {Role(role).label.lower()} role in the project.")
    request.can_edit = found.my_role >= Role.ANALYST
    request.can_manage = found.my_role >= Role.OWNER
    return found


def setup_key() -> str:
    """Proves that whoever makes the first account has seen the server's terminal."""
    return salted_hmac("setup", "", algorithm="sha256").hexdigest()[:24]


def role_for(request: HttpRequest, to_post: int = Role.ANALYST) -> int:
    """For a page that every member may see and only some may submit."""
    return to_post if request.method == "POST" else Role.VIEWER
