"""The review page, and a photo's files."""

from __future__ import annotations

from pathlib import Path
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from seedscope.web.common.access import fetch
from seedscope.web.common.files import send
from seedscope.web.models import DOUBTFUL_FIRST, Photo, Role, State
from seedscope.web.photos import pictures

_DERIVED = ("view.jpg", "thumb.jpg", "annotated.webm")


def photo(request: HttpRequest, id: UUID) -> HttpResponse:
    photo = fetch(request, Photo, id, Role.VIEWER)
    batch = photo.batch
    done = batch.photos.filter(state=State.DONE).only("id", "batch")
    context = {
        "project": batch.project,
        "batch": batch,
        "photo": photo,
        "previous": done.filter(name__lt=photo.name).order_by("-name").first(),
        "next": done.filter(name__gt=photo.name).order_by("name").first(),
    }
    if request.htmx and photo.state != State.WAITING:
        return HttpResponseClientRefresh()
    page = "review" if photo.state == State.DONE else "no_result"
    return render(request, f"seedscope/review/{page}.html", context)


@require_POST
def finish_review(request: HttpRequest, id: UUID) -> HttpResponse:
    """Mark the photo as checked, and go on to the most doubtful one that is not."""
    batch = fetch(request, Photo, id, Role.ANALYST).batch
    done = batch.photos.filter(state=State.DONE)
    done.filter(pk=id).update(reviewed=True)
    return redirect(done.filter(reviewed=False).order_by(*DOUBTFUL_FIRST).first() or batch)


@require_POST
def delete_photo(request: HttpRequest, id: UUID) -> HttpResponse:
    photo = fetch(request, Photo, id, Role.ANALYST)
    photo.delete()
    return redirect(photo.batch)


def photo_file(request: HttpRequest, id: UUID, name: str) -> HttpResponse:
    photo = fetch(request, Photo, id, Role.VIEWER)
    if name == "original":
        return send(request, photo.original, Path(photo.name).stem + photo.suffix)
    if name not in _DERIVED:
        raise Http404
    if name == "view.jpg":
        pictures.write_view(photo)
    return send(request, photo.folder / name)
