"""What a new model learns from."""

from __future__ import annotations

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db import transaction

from seedscope.web.models import (
    Job,
    Model,
    Project,
)
from seedscope.web.teaching import tasks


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
