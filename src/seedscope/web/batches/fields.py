"""The form field and the REST type of each option, from its declaration."""

from __future__ import annotations

from typing import Any, Literal

from django import forms

from seedscope.core.options import SCALE, Option, OptionError, Value
from seedscope.core.settings import OPTIONS, options_for
from seedscope.jobs import JOBS
from seedscope.web.common.files import Attachment

SCALES = {name: option for name, option in OPTIONS.items() if option.panel == SCALE}
# The server chooses the device, and models come from the project's own.
FURTHER = {n: o for n, o in OPTIONS.items() if n not in (*SCALES, "device", "model", "classes")}
FILES = {name: option for name, option in FURTHER.items() if option.value is Value.FILE}


class NumbersField(forms.Field):
    """One number or several, read and checked as the command line does it."""

    def __init__(self, option: Option, **details: Any) -> None:
        self.option = option
        hint = {"placeholder": option.example or self.prepare_value(option.default), "step": "any"}
        widget = forms.NumberInput if option.value is Value.NUMBER else forms.TextInput
        super().__init__(widget=widget(hint), **details)

    def to_python(self, value: Any) -> Any:
        try:
            parsed = self.option.parse(text) if (text := self.prepare_value(value)) else None
        except OptionError:
            raise forms.ValidationError(f"This must be {self.option.expected}.") from None
        return list(parsed) if isinstance(parsed, tuple) else parsed  # As JSON gives it back.

    def prepare_value(self, value: Any) -> str:
        parts = value if isinstance(value, list) else [] if value is None else [value]
        return self.option.separator.join(str(part).strip().removesuffix(".0") for part in parts)


def field_for(option: Option) -> forms.Field:
    """The page shows it only with a job that takes it, or once it is the chosen scale."""
    details: dict[str, Any] = {"label": option.title, "required": False}
    details["help_text"] = "" if option.name in SCALES else option.help
    match option.value:
        case Value.NUMBER | Value.NUMBERS:
            field = NumbersField(option, **details)
        case Value.YES_NO:
            choices = {"": "Tell from the photo", "True": "Yes", "False": "No"}
            field = forms.NullBooleanField(widget=forms.Select(choices=choices), **details)
        case kind:
            types = {Value.SWITCH: forms.BooleanField, Value.FILE: Attachment}
            field = types.get(kind, forms.CharField)(**details)
    jobs = ",".join(name for name, job in JOBS.items() if option.name in options_for(job))
    when = f"scale:{option.name}" if option.name in SCALES else f"job:{jobs}"
    field.widget.attrs["data-when"] = when
    return field


def api_type(option: Option) -> Any:
    number: Any = float | Literal[option.word] if option.word else float
    types = {Value.NUMBER: number, Value.NUMBERS: str | list[float], Value.TEXT: str}
    return types.get(option.value, bool) | None
