"""A batch's samples, and one sample's page and certificate. Any of its photos names a sample."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from seedscope.io.photos import read_photo
from seedscope.results import gallery
from seedscope.results.methods import engine_name
from seedscope.results.overlay import draw_overlay
from seedscope.results.pooling.samples import SampleResult
from seedscope.results.section import has_values
from seedscope.web.common.access import fetch
from seedscope.web.models import Analysis, Batch, Photo, Role, State
from seedscope.web.photos import analysis, pictures, storage
from seedscope.web.photos.pooled import PooledBatch, pooled

_SAMPLES_A_PAGE = 15
_MOST_PHOTOS_SEARCHED = 2000
"""For the gallery of strays, which reads each photo's stored result."""


def samples(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = fetch(request, Batch, id, Role.VIEWER)
    return render(request, "seedscope/samples/table.html", table(batch, request.GET.get("page")))


def table(batch: Batch, page_number: str | None = None) -> dict[str, Any]:
    """The context of the table on the batch's page."""
    known = pooled(batch)
    page = Paginator(known.samples, _SAMPLES_A_PAGE).get_page(page_number)
    context: dict[str, Any] = {"batch": batch, "page": page}
    if page:
        cells, titles = known.pooler.table(page), known.pooler.main_columns(page)
        columns = [name for name in titles if name in cells and has_values(cells[name])]
        columns = [name for name in columns if name not in ("sample", "status")]
        names = [sample.photos[0].name for sample in page]
        ids = dict(batch.photos.filter(name__in=names).values_list("name", "pk"))
        context["titles"] = [titles[name] for name in columns]
        context["rows"] = [
            (sample, ids[name], [cells[column][row] for column in columns])
            for row, (sample, name) in enumerate(zip(page, names, strict=True))
            if name in ids
        ]
    return context


def whole_batch(request: HttpRequest, id: UUID) -> HttpResponse:
    known = pooled(fetch(request, Batch, id, Role.VIEWER))
    return _page(request, known, known.whole, None)


def sample(request: HttpRequest, id: UUID) -> HttpResponse:
    photo = fetch(request, Photo, id, Role.VIEWER)
    known = pooled(photo.batch)
    return _page(request, known, _sample_of(known, photo), photo)


def certificate(request: HttpRequest, id: UUID) -> HttpResponse:
    from seedscope.results import certificate as pdf

    photo = fetch(request, Photo, id, Role.VIEWER)
    known = pooled(photo.batch)
    if (result := _sample_of(known, photo)).status == "error":
        raise Http404
    shown = photo.batch.photos.get(name=pdf.pictured(result))
    if photo.batch.definition.video:
        picture = read_photo(shown.folder / "thumb.jpg").pixels
    else:
        picture = draw_overlay(pictures.read(shown).pixels, analysis.result_of(shown))
    engine = engine_name(*shown.engine.split())
    content = pdf.certificate(known.pooler, result, engine, timezone.localdate(), picture)
    name = f"{pdf.file_name(result)}.pdf"
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name)


def _sample_of(known: PooledBatch, photo: Photo) -> SampleResult:
    for each in known.samples:
        if any(row.name == photo.name for row in each.photos):
            return each
    raise Http404


def _page(
    request: HttpRequest, known: PooledBatch, result: SampleResult, photo: Photo | None
) -> HttpResponse:
    rows = result.photos[:_MOST_PHOTOS_SEARCHED]
    photos = known.batch.photos.filter(name__in=[row.name for row in rows], state=State.DONE)
    ids = dict(photos.values_list("name", "pk"))
    context = {
        "project": known.batch.project,
        "batch": known.batch,
        "sample": result,
        "own_photo": photo,
        "lines": known.pooler.lines(result),
        "photos": [(row.name, ids[row.name]) for row in rows if photo and row.name in ids],
        "strays": _strays(ids, {row.name: row.sample for row in rows}),
        "strays_text": gallery.TEXT,
        "searched": len(rows) if len(rows) < len(result.photos) else 0,
    }
    return render(request, "seedscope/samples/sample.html", context)


def _strays(ids: dict[str, UUID], sample_of: dict[str, str]) -> Sequence[dict[str, Any]]:
    found = gallery.Gallery()
    stored = Analysis.objects.filter(photo__in=ids.values()).order_by("photo__name")
    for name, blob in stored.values_list("photo__name", "result").iterator(50):
        found.add(name, sample_of[name], storage.unpack(blob).strays)
    return [s | {"id": ids[s["image"]], "place": gallery.place_of(s)} for s in found.strays()]
