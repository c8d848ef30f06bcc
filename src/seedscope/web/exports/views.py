"""A batch's page of exports."""

from __future__ import annotations

from functools import partial
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from seedscope.web.common.access import fetch, role_for
from seedscope.web.common.forms import create_once
from seedscope.web.exports import archive
from seedscope.web.exports.form import ExportForm
from seedscope.web.models import Batch, Export, Role


def batch_exports(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, role_for(request, Role.VIEWER))
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = ExportForm(batch, *posted)
    if form.is_valid():
        create_once(request, Export, partial(form.start, request.user))
        return redirect("exports", id)
    listed = list(batch.exports.select_related("author").order_by("-created"))
    context = {
        "project": batch.project,
        "batch": batch,
        "form": form,
        "exports": listed,
        "version": batch.version,
        "busy": any(export.state == "waiting" for export in listed),
    }
    return render(request, "seedscope/exports/exports.html", context)


def export_file(request: HttpRequest, id: UUID) -> HttpResponse:
    return archive.download(fetch(request, Export, id, Role.VIEWER), request.GET.get("name", ""))
