"""A batch's job, scale and options. The fields derive from the jobs' own declarations."""

from __future__ import annotations

import secrets
import tempfile
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

import numpy as np
from django import forms
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.html import format_html

import seedscope
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.options import Value
from seedscope.core.outlines import Outlines
from seedscope.core.result import Found
from seedscope.core.settings import Settings, options_for
from seedscope.io.photos import Photo
from seedscope.jobs import JOBS
from seedscope.jobs.pipeline import describe
from seedscope.jobs.video.counter import VideoCounter
from seedscope.results.samples import load_samples
from seedscope.web.batches.fields import FILES, FURTHER, SCALES, field_for
from seedscope.web.common.files import Attachment, save_attachment
from seedscope.web.common.forms import NOT_ON_OFFER, SharedForm
from seedscope.web.common.wording import SCALE_NAMES, for_browser
from seedscope.web.models import Batch, Model
from seedscope.web.photos import tasks

_MAIN = ("name", "job", "scale", *SCALES, "classes")
_ANY_WEIGHING = {"weight_g": 1.0, "moisture": 14.0}
_WEIGHTS = Path(seedscope.__file__).with_name("weights")
_SHIPPED_CLASSES = {path.stem: f"{path.stem} (shipped)" for path in _WEIGHTS.glob("*.classes")}


class BatchForm(SharedForm, forms.Form):
    name = forms.CharField(max_length=120)
    job = forms.ChoiceField(
        label="What to do",
        widget=forms.RadioSelect,
        choices={
            name: format_html("{}<small>{}</small>", job.title, job.summary)
            for name, job in JOBS.items()
        },
    )
    scale = forms.ChoiceField(
        label="Where millimetres come from", widget=forms.RadioSelect, choices=SCALE_NAMES
    )
    classes = forms.ChoiceField(
        required=False, help_text="Varieties, species or defects. Teach them under Models."
    )
    detector = forms.ChoiceField(required=False)
    samples = Attachment(label="Sample sheet", help_text="CSV or XLSX, by file name or code.")

    def __init__(self, batch: Batch, *data: Any) -> None:
        super().__init__(*data, initial=_initial(batch))
        self.batch, self.is_new = batch, batch._state.adding
        typed = {name: each for name, each in SCALES.items() if each.value is not Value.SWITCH}
        self.fields |= {name: field_for(option) for name, option in (typed | FURTHER).items()}
        self._models = {str(m.pk): m for m in batch.project.models.filter(accepted=True)}
        for kind, others in (
            (Model.Kind.CLASSES, {"": "None", **_SHIPPED_CLASSES}),
            (Model.Kind.DETECTOR, {"": "The shipped one"}),
        ):
            self.fields[kind].error_messages |= NOT_ON_OFFER
            self.fields[kind].choices = others | {
                pk: f"{model}, {model.created:%d %b %Y, %H:%M} UTC"
                for pk, model in self._models.items()
                if model.kind == kind
            }
        for name, path in batch.files.items():
            self.fields[name].help_text = f"Now: {Path(path).name}"
            label = f"Remove {Path(path).name}"
            self.fields[f"remove_{name}"] = forms.BooleanField(label=label, required=False)

    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _MAIN if name in self.fields]

    def further_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in _MAIN]

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get(values.get("scale"), True) is None:
            self.add_error(values["scale"], "Give this number, or choose another scale.")
        if self.errors:
            return
        job = JOBS[values["job"]]
        for name in self._given().keys() - options_for(job):
            raise forms.ValidationError({name: f"The {job.name} job has no option {name}."})
        if job.video != self.batch.definition.video and self.batch.tally["total"]:
            raise forms.ValidationError("Photos and videos need batches of their own.")
        if job.needs_classes and not values["classes"]:
            reason = "This job needs classes. Teach them under Models, from a batch of pure lots."
            raise forms.ValidationError({"classes": reason})
        with tempfile.TemporaryDirectory(dir=settings.DATA) as scratch:
            self._try_out(self._files(Path(scratch)))

    def create(self, id: UUID) -> Batch:
        self.batch.pk = id
        return self.save()

    @transaction.atomic
    def save(self) -> Batch:
        batch, values = self.batch, self.cleaned_data
        before = _analysis_settings(batch)
        batch.name, batch.job, batch.options = values["name"], values["job"], self._options()
        batch.classes = self._models.get(values["classes"])
        batch.detector = self._models.get(values["detector"])
        # A folder of their own, as a worker may still be reading the files that they replace.
        files = self._files(batch.folder / "files" / secrets.token_hex(4))
        batch.files = {name: p.relative_to(batch.folder).as_posix() for name, p in files.items()}
        batch.save()
        if not self.is_new and _analysis_settings(batch) != before:
            tasks.run_with_new_settings(batch)
        return batch

    def _given(self) -> dict[str, Any]:
        """The further options that have a value. Zero is one, and so is "No"."""
        values = {name: self.cleaned_data[name] for name in FURTHER}
        return {
            name: value
            for name, value in values.items()
            if value or (value not in (None, "") and FURTHER[name].value is not Value.SWITCH)
        }

    def _options(self) -> dict[str, Any]:
        values, scale = self.cleaned_data, self.cleaned_data["scale"]
        options = {name: value for name, value in self._given().items() if name not in FILES}
        for name, option in SCALES.items():
            if scale in (name, option.word):
                options[name] = values.get(name, True) if scale == name else option.word
        if values["classes"] in _SHIPPED_CLASSES:
            options["classes"] = values["classes"]
        return options

    def _files(self, folder: Path) -> dict[str, Path]:
        """The batch's files from now on. New ones are written into subfolders of `folder`."""
        values, files = self.cleaned_data, {}
        for name in ("samples", *FILES.keys() & options_for(JOBS[values["job"]])):
            if values[name]:
                files[name] = save_attachment(values[name], folder / name)
            elif name in self.batch.files and not values[f"remove_{name}"]:
                files[name] = self.batch.folder / self.batch.files[name]
        return files

    def _try_out(self, files: dict[str, Any]) -> None:
        """Read the files and analyse an empty photo, to refuse what would fail every photo."""
        for name, path in files.items():
            try:
                (load_samples if name == "samples" else resolve_name(FILES[name].reader))(path)
            except SeedscopeError as error:
                raise forms.ValidationError({name: for_browser(error)}) from None
        values, job = self.cleaned_data, JOBS[self.cleaned_data["job"]]
        options = {name: path for name, path in files.items() if name in FILES} | self._options()
        for option, field in (("classes", "classes"), ("model", "detector")):
            if model := self._models.get(values[field]):
                options[option] = model.path
        if "samples" in files:  # Rules may name what follows from the sheet's weights.
            options = {n: v for n, v in _ANY_WEIGHING.items() if n in options_for(job)} | options
        try:
            tried = Settings(job=job.name, **options)
            if job.video:
                VideoCounter(tried)
            else:
                describe(Photo(np.zeros((8, 8, 3), np.uint8)), Found(Outlines.certain([])), tried)
        except UsageError as error:
            raise forms.ValidationError(for_browser(error)) from None
        except SeedscopeError:
            pass  # It is the empty photo's fault.


def scale_of(batch: Batch) -> dict[str, Any]:
    """The batch's option that gives millimetres, if it has one."""
    return {name: value for name, value in batch.options.items() if name in SCALES}


@transaction.atomic
def replace_scale(batch_id: UUID, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Analyse the batch again with the new scale, provided that it still has the old one."""
    batch = Batch.objects.select_for_update().get(pk=batch_id)
    if scale_of(batch) != old:
        raise SeedscopeError("The batch's scale has been changed since. Set it in its settings.")
    batch.options = {name: v for name, v in batch.options.items() if name not in SCALES} | new
    batch.save(update_fields=["options"])
    tasks.run_with_new_settings(batch)


def _analysis_settings(batch: Batch) -> tuple:
    return batch.job, batch.options, batch.files, batch.classes_id, batch.detector_id


def _initial(batch: Batch) -> dict[str, Any]:
    """A new batch starts with the job and the scale of the project's last one."""
    if batch._state.adding:
        last = batch.project.batches.order_by("created").last()
        known = {k: v for k, v in (_initial(last) if last else {}).items() if k in _MAIN[:-1]}
        name = f"Batch {batch.project.batches.count() + 1}, {timezone.now():%d %B %Y}"
        return {"job": batch.job, "scale": "none"} | known | {"name": name}
    values = {
        "name": batch.name,
        "job": batch.job,
        "classes": str(batch.classes_id or ""),
        **batch.options,
    }
    values["scale"] = next((name for name in SCALES if name in batch.options), "none")
    if values.get("dpi") == "file":
        values |= {"scale": "file", "dpi": None}
    return values | {"detector": str(batch.detector_id or "")}
