"""Who belongs to a project, and invitations to it."""

from __future__ import annotations

from datetime import timedelta
from urllib.parse import urljoin, urlsplit
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from seedscope.web.common.access import fetch, role_for
from seedscope.web.common.forms import issue_once, show_secret
from seedscope.web.environment import LOOPBACK
from seedscope.web.models import Invitation, Membership, Project, Role

INVITATION_LIFE = timedelta(days=7)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices,
        coerce=int,
        initial=Role.ANALYST,
        help_text="Viewers look and export. Analysts also upload, correct and teach. "
        "Owners also manage people and delete batches.",
    )


def members(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, role_for(request, Role.OWNER))
    form = RoleForm(request.POST or None)
    if form.is_valid():
        key = issue_once(
            request,
            Invitation,
            project=project,
            author=project.members.get(user=request.user),
            expires=timezone.now() + INVITATION_LIFE,
            **form.cleaned_data,
        )
        show_secret(request, _invitation_link(request, key))
        return redirect("members", id)
    context = {
        "project": project,
        "form": form,
        "local_link": urlsplit(_invitation_link(request, "key")).hostname in LOOPBACK,
        "private": settings.PRIVATE,
        "roles": Role.choices,
        "members": project.members.select_related("user").order_by("-role", "created"),
        "invitations": project.invitations.filter(expires__gt=timezone.now()).order_by("created"),
    }
    return render(request, "seedscope/projects/members.html", context)


@require_POST
@transaction.atomic
def change_member(request: HttpRequest, id: UUID) -> HttpResponse:
    member = fetch(request, Membership, id, Role.OWNER)
    # Locked, so that two owners cannot each leave to the other.
    project = Project.objects.select_for_update().get(pk=member.project_id)
    form = RoleForm(request.POST)
    if not project.members.filter(role=Role.OWNER).exclude(pk=id).exists():
        messages.error(request, "A project needs an owner. Make somebody else one first.")
    elif "remove" in request.POST:
        member.delete()
        if member.user == request.user:
            return redirect("home")
    elif form.is_valid():
        member.role = form.cleaned_data["role"]
        member.save()
        messages.success(request, f"{member.user} is now {member.get_role_display().lower()}.")
        if member.role < Role.OWNER:
            member.invitations.all().delete()
    return redirect("members", project.pk)


@require_POST
def revoke_invitation(request: HttpRequest, id: UUID) -> HttpResponse:
    invitation = fetch(request, Invitation, id, Role.OWNER)
    invitation.delete()
    return redirect("members", invitation.project_id)


def _invitation_link(request: HttpRequest, key: str) -> str:
    server = settings.PUBLIC_URL.geturl() if settings.PUBLIC_URL else request.build_absolute_uri()
    return urljoin(server, reverse("join", args=[key]))
