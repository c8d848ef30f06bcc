"""What the features' REST calls share."""

from __future__ import annotations

from typing import TypeVar

from django import forms

from seedscope.core.errors import SeedscopeError

TEXT = r"^[^\x00]*$"
_Form = TypeVar("_Form", bound=forms.BaseForm)


def valid(form: _Form) -> _Form:
    """The form, once it is known to be valid. Otherwise its errors are raised as one."""
    if not form.is_valid():
        faults = (f"{name}: {' '.join(texts)}" for name, texts in form.errors.items())
        raise SeedscopeError(" ".join(faults).replace("__all__: ", ""))
    return form
