"""Projects, and who belongs to them."""

from __future__ import annotations

from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from seedscope.web import comparison
from seedscope.web.access import fetch, visible
from seedscope.web.forms import ProjectForm, RoleForm
from seedscope.web.models import Invitation, Membership, Project, Role
from seedscope.web.views import role_for

INVITATION_LIFE = timedelta(days=7)


def home(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        return redirect(form.create(request.user))
    projects = visible(request, Project).annotate(batch_count=Count("batches"))
    context = {"form": form, "projects": projects.order_by("-created")}
    return render(request, "seedscope/home.html", context)


def project(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.VIEWER)
    batches = project.batches.select_related("author").order_by("-created")
    page = Paginator(batches, 20).get_page(request.GET.get("page"))
    return render(request, "seedscope/project.html", {"project": project, "page": page})


def compare(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.VIEWER)
    context = {"project": project, **comparison.compare(project, request.GET)}
    return render(request, "seedscope/compare.html", context)


def project_settings(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.OWNER)
    form = ProjectForm(request.POST or None, instance=project)
    if form.is_valid():
        return redirect(form.save())
    return render(request, "seedscope/project_settings.html", {"project": project, "form": form})


@require_POST
def delete_project(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.OWNER)
    if request.POST.get("name", "").strip() != project.name:
        messages.error(request, "That is not the project's name, so nothing was deleted.")
        return redirect("project-settings", id)
    project.delete()
    return redirect("home")


def members(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, role_for(request, Role.OWNER))
    form, link = RoleForm(request.POST or None), ""
    if form.is_valid():
        key = Invitation.issue(
            project=project,
            author=project.members.get(user=request.user),
            expires=timezone.now() + INVITATION_LIFE,
            **form.cleaned_data,
        )
        link = request.build_absolute_uri(reverse("join", args=[key]))
    context = {
        "project": project,
        "form": form,
        "link": link,
        "roles": Role.choices,
        "members": project.members.select_related("user").order_by("-role", "created"),
        "invitations": project.invitations.filter(expires__gt=timezone.now()).order_by("created"),
    }
    return render(request, "seedscope/members.html", context)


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
        if member.role < Role.OWNER:
            member.invitations.all().delete()
    return redirect("members", project.pk)


@require_POST
def revoke_invitation(request: HttpRequest, id: UUID) -> HttpResponse:
    invitation = fetch(request, Invitation, id, Role.OWNER)
    invitation.delete()
    return redirect("members", invitation.project_id)
