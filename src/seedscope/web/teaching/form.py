"""What a new model learns from."""

from __future__ import annotations

from importlib.util import find_spec
from itertools import chain, count
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet

from seedscope.core.errors import SeedscopeError
from seedscope.jobs import JOBS
from seedscope.web.common.forms import NOT_ON_OFFER
from seedscope.web.models import Model, Project
from seedscope.web.teaching import tasks
from seedscope.web.teaching.sources import FOLDER, SHEET, find_sources


class SourcesForm(forms.Form):
    """Once it is valid, `sources` holds the photos and classes that were chosen."""

    source = forms.ChoiceField(label="Learn", widget=forms.RadioSelect, initial="samples")
    class_from = forms.ChoiceField(
        label="A lot's class is",
        required=False,
        widget=forms.Select({"data-when": "source:samples"}),
    )
    batches = forms.ModelMultipleChoiceField(
        None,
        label="From these batches",
        widget=forms.CheckboxSelectMultiple,
        error_messages=NOT_ON_OFFER,
    )

    def __init__(self, project: Project, *data: Any) -> None:
        super().__init__(*data)
        self.project, self.can_train = project, find_spec("torch") is not None
        detector = {"detector": "A detector from corrected and checked photos"}
        self.fields["source"].choices = {
            "samples": "Classes from pure lots",
            "labels": "Classes from the seeds that people have labelled",
            **(detector if self.can_train else {}),
        }
        batches = project.batches.exclude(
            job__in=[name for name, job in JOBS.items() if job.video]
        ).order_by("-created")
        self.fields["batches"].queryset = batches
        self.fields["class_from"].choices = {
            "": "Its sample name, or else its folder",
            FOLDER: "Its folder",
            **{SHEET + name: f"The sample sheet's “{name}”" for name in _sheet_columns(batches)},
        }

    def clean(self) -> None:
        if not self.errors:
            chosen = (self.cleaned_data[name] for name in ("batches", "source", "class_from"))
            try:
                self.sources = find_sources(*chosen)
            except SeedscopeError as error:
                raise forms.ValidationError(str(error)) from None


class ModelForm(SourcesForm):
    name = forms.CharField(max_length=120)
    field_order = ("name",)

    def start(self, author: User, id: UUID) -> Model:
        values = self.cleaned_data
        # Numbered like a file, so that a batch's settings never offer two models of one name.
        numbered = (f"{values['name'][:110]} ({number})" for number in count(2))
        taken = {model.name.casefold() for model in self.project.models.only("project", "name")}
        model = self.project.models.create(
            id=id,
            author=author,
            name=next(n for n in chain([values["name"]], numbered) if n.casefold() not in taken),
            kind=Model.Kind.DETECTOR if values["source"] == "detector" else Model.Kind.CLASSES,
            options={
                "batches": [str(batch.pk) for batch in values["batches"]],
                "by_sample": values["source"] == "samples",
                "class_from": values["class_from"],
            },
        )
        tasks.learn_model.enqueue(str(model.pk))
        return model


def _sheet_columns(batches: QuerySet) -> list[str]:
    with_sheet = batches.filter(files__has_key="samples")
    rows = (b.photos.exclude(sheet={}).values_list("sheet", flat=True).first() for b in with_sheet)
    return sorted({column for row in rows for column in row or ()})
