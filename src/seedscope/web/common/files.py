"""Users' files: their names, small attachments to forms, and downloads."""

from __future__ import annotations

import mimetypes
import re
import unicodedata
from pathlib import Path, PurePosixPath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from seedscope.core.errors import SeedscopeError

MAX_ATTACHMENT_MB = 10


class Attachment(forms.FileField):
    """A small file that goes with a batch or an export."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=100, **options | {"required": False})
        self.widget.attrs["hx-preserve"] = True

    def validate(self, file: UploadedFile | None) -> None:
        if file and file.size > MAX_ATTACHMENT_MB * 10**6:
            raise forms.ValidationError(f"{file.name} is over {MAX_ATTACHMENT_MB} MB.")


def save_attachment(file: UploadedFile, folder: Path) -> Path:
    """Write the file into the folder, under a safe form of its own name."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (safe_name(file.name).name or "file")
    path.write_bytes(b"".join(file.chunks()))
    return path


def safe_name(name: str) -> PurePosixPath:
    """A relative path that is the same file on every system, as it names files in exports."""
    name = re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", unicodedata.normalize("NFC", name))
    parts = [part.rstrip(". ") for part in re.split(r"[/\\]", name)]
    path = PurePosixPath(*filter(None, parts))
    if len(str(path).encode()) > 220:
        raise SeedscopeError(f"The name {str(path)[:60]}... is too long. Shorten it.")
    return path


def send(request: HttpRequest, path: Path, save_as: str = "") -> HttpResponse:
    """Through WhiteNoise's responder, for the byte ranges that video players ask for."""
    if not path.is_file():
        raise Http404
    headers = [("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")]
    if save_as:
        headers.append(("Content-Disposition", content_disposition_header(True, save_as)))
    return WhiteNoiseMiddleware.serve(StaticFile(str(path), headers), request)
