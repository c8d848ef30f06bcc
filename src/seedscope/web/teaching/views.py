"""Teach classes and fine-tune detectors from a project's photos."""

from __future__ import annotations

from importlib.util import find_spec
from uuid import UUID

from django.contrib import messages
from django.db.models import RestrictedError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from seedscope.web.common.access import fetch, role_for
from seedscope.web.common.files import send
from seedscope.web.models import (
    Model,
    Project,
    Role,
    State,
)
from seedscope.web.teaching.form import ModelForm


def models(request: HttpRequest, id: UUID) -> HttpResponse:
    project = fetch(request, Project, id, role_for(request))
    can_train = find_spec("torch") is not None
    form = ModelForm(project, can_train, request.POST or None)
    if form.is_valid():
        return redirect(form.start(request.user))
    context = {
        "project": project,
        "form": form,
        "can_train": can_train,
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
    context = {"project": model.project, "model": model, "confusion": list(confusion)}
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
        messages.error(request, "A batch uses this model. Change that batch's settings first.")
        return redirect("model", id)
    return redirect("models", model.project_id)
