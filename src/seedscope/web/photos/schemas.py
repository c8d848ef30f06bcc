"""A photo as the REST API gives it."""

from typing import Any
from uuid import UUID

from ninja import Field, Schema

from seedscope.web.models import Photo, State
from seedscope.web.photos.pooled import summary_of


class PhotoOut(Schema):
    id: UUID
    name: str
    state: State
    status: str = Field(description="ok, warning or error, once it is analysed.")
    message: str
    count: int | None
    sample: str
    notes: str
    reviewed: bool
    own_scale: bool = Field(description="It uses a scale drawn on it, and not the batch's.")
    revision: int
    summary: dict[str, Any] = Field(description="Its row of images.csv, without empty cells.")

    @staticmethod
    def resolve_summary(photo: Photo) -> dict[str, Any]:
        return summary_of(photo)
