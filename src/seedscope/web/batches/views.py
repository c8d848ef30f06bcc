"""A batch's pages: its settings, and its photos as they are analysed."""

from __future__ import annotations

import io
from uuid import UUID

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import FileResponse, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from seedscope.web.batches import uploads
from seedscope.web.batches.form import BatchForm
from seedscope.web.common.access import fetch
from seedscope.web.common.forms import create_once
from seedscope.web.models import DOUBTFUL_FIRST, Batch, Heartbeat, Project, Role, State
from seedscope.web.photos import tasks
from seedscope.web.samples import views as samples

_ORDERS = {"doubt": DOUBTFUL_FIRST, "name": ("name",), "newest": ("-created",)}
_STATES_TO_RUN = {"again": (), "continue": (State.CANCELLED,), "retry": (State.FAILED,)}
_PAGE = 48
_POOLED_AT_ONCE = 300
_MOST_UPLOADS_LISTED = 200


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
        "uploads": batch.uploads.order_by("outcome", "id")[:_MOST_UPLOADS_LISTED],
        "accept": ",".join(uploads.suffixes(batch)),
        "max_mb": settings.MAX_UPLOAD_MB,
    }
    if not request.htmx:
        # Where each photo is a sample of its own, the photos come first.
        context["named"] = batch.file("samples") or batch.photos.exclude(sample="").exists()
        # A large batch takes seconds to pool, so its page fetches the table once it is open.
        if batch.tally["total"] <= _POOLED_AT_ONCE:
            context["samples"] = samples.table(batch)
    return render(
        request, f"seedscope/batches/batch{'_live' if request.htmx else ''}.html", context
    )


@require_POST
def control_batch(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, Role.ANALYST)
    notice = _control(batch, request.POST)
    if request.htmx:  # The page stays open, as it may still be sending files.
        return trigger_client_event(HttpResponse(status=204), "changed", {"notice": notice})
    return redirect(batch)


@require_POST
def delete_batch(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, Role.OWNER)
    batch.delete()
    return redirect(batch.project)


def sheet(request: HttpRequest) -> HttpResponse:
    from seedscope.calibrate.sheet.pdf import sheet_pdf

    pdf = sheet_pdf(paper="letter" if "letter" in request.GET else "a4", dark="dark" in request.GET)
    return FileResponse(io.BytesIO(pdf), as_attachment=True, filename="sheet.pdf")


def _control(batch: Batch, buttons: QueryDict) -> str:
    """Do what the pressed button asks, and say what came of it."""
    if "dismiss" in buttons:
        batch.uploads.all().delete()
    elif "cancel" in buttons:
        cancelled, restored = tasks.cancel(batch)
        return f"Cancelled. With a result from before: {restored}. With none: {cancelled}."
    for button, states in _STATES_TO_RUN.items():
        if button in buttons:
            return f"To be analysed: {tasks.run_again(batch, *states) or 'none'}."
    return ""


def _edit(request: HttpRequest, batch: Batch) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = BatchForm(batch, *posted)
    if form.is_valid():
        return redirect(create_once(request, Batch, form.create) if form.is_new else form.save())
    context = {"project": batch.project, "batch": batch, "form": form}
    return render(request, "seedscope/batches/batch_form.html", context)
