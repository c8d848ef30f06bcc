"""The Compare page."""

from __future__ import annotations

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from seedscope.web.common.access import fetch
from seedscope.web.compare import comparison
from seedscope.web.models import Project, Role


def compare(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.VIEWER)
    context = {"project": project, **comparison.compare(project, request.GET)}
    return render(request, "seedscope/compare/compare.html", context)
