"""The small forms. The API checks its input with the same ones."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from seedscope.io.labels.formats import LabelFormat
from seedscope.web import tasks
from seedscope.web.models import Batch, Export, Job, Model, Project, Role, State
from seedscope.web.uploads import safe_name

MAX_ATTACHMENT_MB = 10
_MOST_WAITING_EXPORTS = 3
_FORMATS = {
    "xlsx": "Excel workbook",
    "parquet": "Parquet",
    "breedbase": "Breedbase sheet",
    "brapi": "BrAPI observations",
    "crops": "A picture of each seed",
}


class Attachment(forms.FileField):
    """A small file that goes with a batch or an export."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, max_length=100, **options)

    def validate(self, file: UploadedFile | None) -> None:
        if file and file.size > MAX_ATTACHMENT_MB * 10**6:
            raise forms.ValidationError(f"{file.name} is over {MAX_ATTACHMENT_MB} MB.")


def keep(file: UploadedFile, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (safe_name(file.name).name or "file")
    path.write_bytes(b"".join(file.chunks()))
    return path


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ("name", "notes")
        widgets = {"notes": forms.Textarea({"rows": 2})}  # noqa: RUF012

    @transaction.atomic
    def create(self, owner: User) -> Project:
        project = self.save()
        project.members.create(user=owner, role=Role.OWNER)
        return project


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices,
        coerce=int,
        initial=Role.ANALYST,
        help_text="Viewers look and export. Analysts also upload, correct and teach. "
        "Owners also manage people and delete batches.",
    )


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="What will use it, such as 'scanner PC'.")


class ExportForm(forms.Form):
    overlays = forms.BooleanField(label="Photos with outlines", required=False, initial=True)
    formats = forms.MultipleChoiceField(
        label="Besides CSV", required=False, initial=["xlsx"], widget=forms.CheckboxSelectMultiple
    )
    labels = forms.ChoiceField(
        label="Outlines as a data set",
        required=False,
        choices={"": "No", **{form.value: form.name for form in LabelFormat}},
    )
    by = forms.CharField(
        label="Summarise by",
        required=False,
        help_text="Columns of the sample sheet, with commas between. By default, the sample.",
    )
    trait_ids = Attachment(
        label="Your database's variables", help_text="For Breedbase and BrAPI, if they differ."
    )
    rice = forms.BooleanField(label="Use the rice ontology's variables", required=False)

    def __init__(self, batch: Batch, *data: Any) -> None:
        super().__init__(*data)
        self.batch = batch
        missing = set() if find_spec("pyarrow") else {"parquet"}
        if batch.job == Job.VIDEO:
            missing.add("crops")
            self.fields["overlays"].label = "Videos with outlines"
        self.fields["formats"].choices = {k: v for k, v in _FORMATS.items() if k not in missing}

    def clean(self) -> None:
        if not self.batch.tally[State.DONE]:
            raise forms.ValidationError("There is no result to export yet.")
        if self.batch.exports.filter(state=State.WAITING).count() >= _MOST_WAITING_EXPORTS:
            raise forms.ValidationError("Wait for the exports that are being made.")

    @transaction.atomic
    def start(self, author: User) -> Export:
        export = Export(batch=self.batch, author=author, options=dict(self.cleaned_data))
        options = export.options
        options["by"] = [name.strip() for name in options["by"].split(",") if name.strip()]
        if file := options["trait_ids"]:
            options["trait_ids"] = f"in/{keep(file, export.folder / 'in').name}"
        export.save()
        tasks.write_export.enqueue(str(export.pk))
        return export


class ModelForm(forms.Form):
    name = forms.CharField(max_length=120)
    source = forms.ChoiceField(label="Learn", widget=forms.RadioSelect, initial="samples")
    batches = forms.ModelMultipleChoiceField(
        None, label="From these batches", widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, project: Project, can_train: bool, *data: Any) -> None:
        super().__init__(*data)
        self.project = project
        sources = {
            "samples": "Classes from pure lots, named by their photos' sample or folder",
            "labels": "Classes from the seeds that people have labelled",
            **({"detector": "A detector from corrected and checked photos"} if can_train else {}),
        }
        self.fields["source"].choices = sources
        self.fields["batches"].queryset = project.batches.exclude(job=Job.VIDEO).order_by(
            "-created"
        )

    @transaction.atomic
    def start(self, author: User) -> Model:
        name, source, batches = (self.cleaned_data[key] for key in ("name", "source", "batches"))
        model = self.project.models.create(
            author=author,
            name=name,
            kind=Model.Kind.DETECTOR if source == "detector" else Model.Kind.CLASSES,
            options={"batches": [str(b.pk) for b in batches], "by_sample": source == "samples"},
        )
        tasks.learn_model.enqueue(str(model.pk))
        return model
