"""A batch: its settings, its photos as they are analysed, and its exports."""

from __future__ import annotations

import io
from uuid import UUID

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from seedscope.web import exports, tasks, uploads
from seedscope.web.access import fetch
from seedscope.web.batch_form import BatchForm
from seedscope.web.forms import ExportForm
from seedscope.web.models import DOUBTFUL_FIRST, Batch, Export, Heartbeat, Project, Role
from seedscope.web.views import role_for

_ORDERS = {"doubt": DOUBTFUL_FIRST, "name": ("name",), "newest": ("-created",)}
_PAGE = 48


def new_batch(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, Role.ANALYST)
    return _edit(request, Batch(project=project, author=request.user))


def batch_settings(request: HttpRequest, id: UUID) -> HttpResponse:
    return _edit(request, fetch(request, Batch, id, Role.ANALYST))


def batch(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, Role.VIEWER)
    photos = batch.photos.order_by(*_ORDERS.get(request.GET.get("order"), DOUBTFUL_FIRST))
    if search := request.GET.get("q", "").replace("\0", "").strip():
        photos = photos.filter(Q(name__icontains=search) | Q(sample__icontains=search))
    context = {
        "project": batch.project,
        "batch": batch,
        "page": Paginator(photos.defer("notes"), _PAGE).get_page(request.GET.get("page")),
        "no_worker": batch.tally["waiting"] and not Heartbeat.objects.exists(),
        "accept": ",".join(uploads.suffixes(batch)),
        "max_mb": settings.MAX_UPLOAD_MB,
    }
    return render(request, f"seedscope/batch{'_live' if request.htmx else ''}.html", context)


@require_POST
def control_batch(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, Role.ANALYST)
    if "cancel" in request.POST:
        tasks.cancel(batch)
    elif "again" in request.POST or "continue" in request.POST:
        tasks.run_again(batch, everything="again" in request.POST)
    return redirect(batch)


@require_POST
def delete_batch(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, Role.OWNER)
    batch.delete()
    return redirect(batch.project)


def batch_exports(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, role_for(request, Role.VIEWER))
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = ExportForm(batch, *posted)
    if form.is_valid():
        form.start(request.user)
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
    return render(request, "seedscope/exports.html", context)


def export_file(request: HttpRequest, id: UUID) -> HttpResponse:
    return exports.download(fetch(request, Export, id, Role.VIEWER), request.GET.get("name", ""))


def sheet(request: HttpRequest) -> HttpResponse:
    from seedscope.calibrate.sheet.pdf import sheet_pdf

    pdf = sheet_pdf(paper="letter" if "letter" in request.GET else "a4", dark="dark" in request.GET)
    return FileResponse(io.BytesIO(pdf), as_attachment=True, filename="sheet.pdf")


def _edit(request: HttpRequest, batch: Batch) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = BatchForm(batch, *posted)
    if form.is_valid():
        return redirect(form.save())
    context = {"project": batch.project, "batch": batch, "form": form}
    return render(request, "seedscope/batch_form.html", context)
