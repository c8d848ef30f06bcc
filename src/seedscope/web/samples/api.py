"""A batch's samples in the REST API."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest
from ninja import Router
from ninja.pagination import paginate

from seedscope.web.common.access import fetch
from seedscope.web.models import Batch, Role
from seedscope.web.photos.analysis import filled
from seedscope.web.photos.pooled import pooled

router = Router(tags=["Samples"])


@router.get("/batches/{uuid:id}/samples", response=list[dict[str, Any]])
@paginate
def list_samples(request: HttpRequest, id: UUID) -> Any:
    """The rows of summary_by_sample.csv, without their empty cells."""
    known = pooled(fetch(request, Batch, id, Role.VIEWER))
    return [filled(known.pooler.row(sample)) for sample in known.samples]
