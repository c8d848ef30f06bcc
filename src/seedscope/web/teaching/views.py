"""Teach classes and fine-tune detectors from a project's photos."""

from __future__ import annotations

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.db.models import Q, QuerySet, RestrictedError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_tasks_db.models import DBTaskResult

from seedscope.web.common.access import fetch, role_for
from seedscope.web.common.files import send
from seedscope.web.common.forms import create_once
from seedscope.web.models import Model, Project, Role, State
from seedscope.web.teaching.form import ModelForm, SourcesForm


def models(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, role_for(request))
    if request.htmx:
        form = SourcesForm(project, request.GET)
        return render(request, "seedscope/teaching/preview.html", {"form": form})
    form = ModelForm(project, request.POST or None)
    if form.is_valid():
        return redirect(create_once(request, Model, partial(form.start, request.user)))
    context = {
        "project": project,
        "form": form,
        "models": project.models.select_related("author").order_by("-created"),
    }
    return render(request, "seedscope/teaching/models.html", context)


def model(request: HttpRequest, id: UUID) -> HttpResponse:
    model = fetch(request, Model, id, role_for(request))
    if request.method == "POST":
        Model.objects.filter(pk=id, state=State.DONE).update(accepted=True)
        return redirect(model)
    report = model.report
    confusion = zip(report.get("names", ()), report.get("confusion", ()), strict=True)
    context = {
        "project": model.project,
        "model": model,
        "confusion": list(confusion),
        "started": DBTaskResult.objects.running().filter(args_kwargs__args=[str(id)]).exists(),
        "used_by": _batches_using(model),
    }
    return render(request, "seedscope/teaching/model.html", context)


def model_file(request: HttpRequest, id: UUID) -> HttpResponse:
    model = fetch(request, Model, id, Role.VIEWER)
    if model.state != State.DONE:
        raise Http404
    return send(request, model.path, model.path.name)


@require_POST
def delete_model(request: HttpRequest, id: UUID) -> HttpResponse:
    model = fetch(request, Model, id, Role.ANALYST)
    try:
        model.delete()
    except RestrictedError:
        names = ", ".join(batch.name for batch in _batches_using(model))
        messages.error(request, f"A batch uses this model. First change the settings of: {names}.")
        return redirect("model", id)
    return redirect("models", model.project_id)


def _batches_using(model: Model) -> QuerySet:
    return model.project.batches.filter(Q(classes=model) | Q(detector=model)).order_by("created")
