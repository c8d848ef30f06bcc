"""The list of projects, and each one's batches and settings."""

from __future__ import annotations

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from seedscope.web.common.access import fetch, visible
from seedscope.web.common.forms import create_once
from seedscope.web.models import Project, Role
from seedscope.web.projects.form import ProjectForm


def home(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        return redirect(create_once(request, Project, partial(form.create, request.user)))
    projects = visible(request, Project).annotate(batch_count=Count("batches"))
    context = {"form": form, "projects": projects.order_by("-created")}
    return render(request, "seedscope/projects/home.html", context)


def project(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.VIEWER)
    batches = project.batches.select_related("author").order_by("-created")
    page = Paginator(batches, 20).get_page(request.GET.get("page"))
    return render(request, "seedscope/projects/project.html", {"project": project, "page": page})


def project_settings(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.OWNER)
    form = ProjectForm(request.POST or None, instance=project)
    if form.is_valid():
        return redirect(form.save())
    return render(
        request, "seedscope/projects/project_settings.html", {"project": project, "form": form}
    )


@require_POST
def delete_project(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.OWNER)
    if request.POST.get("name", "").strip() != project.name:
        messages.error(request, "That is not the project's name, so nothing was deleted.")
        return redirect("project-settings", id)
    project.delete()
    return redirect("home")
