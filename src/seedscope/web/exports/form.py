"""What goes into an export."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from django.db import transaction

from seedscope.core.label_formats import LabelFormat
from seedscope.web.common.files import Attachment, save_attachment
from seedscope.web.exports import tasks
from seedscope.web.models import Batch, Export, State

_MOST_WAITING_EXPORTS = 3
_FORMATS = {
    "xlsx": "Excel workbook",
    "parquet": "Parquet",
    "breedbase": "Breedbase sheet",
    "brapi": "BrAPI observations",
    "certificates": "A certificate for each sample",
    "crops": "A picture of each seed",
}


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
        help_text="Columns of the sample sheet, with commas between. genotype*site crosses two.",
    )
    trait_ids = Attachment(
        label="Your database's variables", help_text="For Breedbase and BrAPI, if they differ."
    )
    rice = forms.BooleanField(label="Use the rice ontology's variables", required=False)

    def __init__(self, batch: Batch, *data: Any) -> None:
        super().__init__(*data)
        self.batch = batch
        missing = set() if find_spec("pyarrow") else {"parquet"}
        if batch.definition.video:
            missing.add("crops")
            self.fields["overlays"].label = "Videos with outlines"
        self.fields["formats"].choices = {k: v for k, v in _FORMATS.items() if k not in missing}

    def clean(self) -> None:
        if not self.batch.tally[State.DONE]:
            raise forms.ValidationError("There is no result to export yet.")
        if self.batch.exports.filter(state=State.WAITING).count() >= _MOST_WAITING_EXPORTS:
            raise forms.ValidationError("Wait for the exports that are being made.")

    @transaction.atomic
    def start(self, author: User, id: UUID) -> Export:
        export = Export(id=id, batch=self.batch, author=author, options=dict(self.cleaned_data))
        options = export.options
        options["by"] = [
            name.strip().replace("*", ",") for name in options["by"].split(",") if name.strip()
        ]
        if file := options["trait_ids"]:
            options["trait_ids"] = f"in/{save_attachment(file, export.folder / 'in').name}"
        export.save()
        tasks.write_export.enqueue(str(export.pk))
        return export
