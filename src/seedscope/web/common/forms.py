"""Forms that are safe to send twice, and to leave open while a colleague changes the record."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from seedscope.web.models import Record, Secret

NOT_ON_OFFER = dict.fromkeys(
    ["invalid_choice", "invalid_pk_value"],
    "This is not a valid choice. It may have been deleted.",
)
"""Error messages for a choice of records. Django's own would show the record's id."""
_Record = TypeVar("_Record", bound=Record)


@transaction.atomic
def create_once(
    request: HttpRequest, model: type[_Record], create: Callable[[UUID], _Record]
) -> _Record:
    """The record that `create(id)` makes. A double click gets the first click's record."""
    User.objects.select_for_update().get(pk=request.user.pk)  # The second click waits here.
    id = UUID(bytes=_submission_digest(request, "id")[:16])
    return model.objects.filter(pk=id).first() or create(id)


def issue_once(request: HttpRequest, model: type[Secret], **fields: Any) -> str:
    """The key of a new token or invitation. A double click gets the first click's key."""
    key = _submission_digest(request, "key").hex()
    digest = model.digest_of(key)
    create_once(request, model, lambda id: model.objects.create(id=id, digest=digest, **fields))
    return key


def show_secret(request: HttpRequest, secret: str) -> None:
    """Show it on the next page alone, so that a reload neither repeats nor renews it."""
    messages.success(request, secret, extra_tags="secret")


def _submission_digest(request: HttpRequest, purpose: str) -> bytes:
    """The same only for the same entries in the same copy of a form.

    Django masks the CSRF token anew for each page, so the token tells the copies apart.
    """
    copy = request.POST.get("csrfmiddlewaretoken") or secrets.token_hex()
    entries = repr([request.user.pk, request.path, copy, sorted(request.POST.lists())])
    return salted_hmac(purpose, entries, algorithm="sha256").digest()


class SharedForm(forms.BaseForm):
    """A form for a record that several people may change. Its page must send `opened_with`.

    If the record has changed since the page was opened, nothing is saved. The form comes back
    with both people's changes in it.
    """

    data: Any

    def opened_with(self) -> str:
        return signing.dumps(self._saved_values())

    def full_clean(self) -> None:
        changed = self._merge() if self.is_bound else []
        super().full_clean()
        if changed:
            self.add_error(
                None,
                f"While this form was open, somebody changed {'; '.join(changed)}. Nothing is "
                "saved yet. The form now holds your changes on top of theirs: check it, and save.",
            )

    def _saved_values(self) -> dict[str, Any]:
        return {field.name: field.initial for field in self}

    def _merge(self) -> list[str]:
        """Take others' changes into the fields that this person left alone, and name them all."""
        saved = before = self._saved_values()
        with suppress(signing.BadSignature):
            before = saved | signing.loads(self.data.get("opened_with", ""))
        self.data, changed = self.data.copy(), []
        for name, field in self.fields.items():
            if before[name] != saved[name]:
                value = field.prepare_value(saved[name])
                if not field.has_changed(before[name], self[name].data):
                    self.data[name] = "" if value is None else value
                shown = dict(getattr(field, "choices", ())).get(value, value)
                changed.append(f"“{self[name].label}” to {'none' if shown is None else shown}")
        return changed
