"""A batch's job, scale and options: a form whose fields are named like those of Settings."""

from __future__ import annotations

import math
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.html import format_html

from seedscope.core.errors import SeedscopeError
from seedscope.core.settings import Settings
from seedscope.web.common.files import Attachment, keep
from seedscope.web.common.forms import SharedForm
from seedscope.web.common.wording import without_folders
from seedscope.web.models import (
    Batch,
    Job,
    Model,
)
from seedscope.web.photos import tasks

SCALES = ("disc_mm", "dpi", "mm_per_px", "sheet")
_MAIN = ("name", "job", "scale", "disc_mm", "dpi", "mm_per_px")
_WEIGHTS = Path(__file__).parents[2] / "weights"
_SHIPPED_CLASSES = {path.stem: f"{path.stem} (shipped)" for path in _WEIGHTS.glob("*.classes")}
_JOB_NOTES = {
    "seeds": "Size, shape and colour of loose seeds",
    "mix": "The share of each taught species",
    "grade": "Whole, broken and impurities",
    "panicles": "Grains, length and maturity",
    "video": "Seeds on a belt or a chute",
}
_READERS = {
    "samples": "seedscope.results.samples.load_samples",
    "rules": "seedscope.jobs.rules.load_rules",
    "recipe": "seedscope.jobs.mix.recipes.load_recipe",
    "profile": "seedscope.jobs.panicles.profile.load_profile",
    "camera": "seedscope.calibrate.lens.Lens.load",
}
"""The core's reader of each kind of file, so that a bad one is refused before any photo waits."""
_JOBS_OF = {
    "recipe": ("mix",),
    "weight_g": ("seeds", "mix"),
    "moisture": ("seeds", "mix"),
    "standard_moisture": ("seeds", "mix"),
    "crops": ("seeds", "grade"),
    "head_rice_ratio": ("grade",),
    "kernel_length_mm": ("grade",),
    "milled": ("grade",),
    "profile": ("panicles",),
    "grey_at": ("panicles",),
    "line": ("video",),
    "grading": ("video",),
    "fps": ("video",),
}


class Numbers(forms.CharField):
    """As many numbers as the example has, with commas between."""

    def __init__(self, example: str, **options: Any) -> None:
        super().__init__(required=False, **options)
        self.example = self.widget.attrs["placeholder"] = example

    def to_python(self, text: str) -> list[float] | None:
        if not text:
            return None
        with suppress(ValueError):
            numbers = [float(part) for part in str(text).split(",")]
            if len(numbers) == len(self.example.split(",")) and all(map(math.isfinite, numbers)):
                return numbers
        raise forms.ValidationError(f"Give numbers in this form: {self.example}")

    def prepare_value(self, value: Any) -> Any:
        return ",".join(f"{part:g}" for part in value) if isinstance(value, list) else value


def _number(label: str, help_text: str = "", most: float = 1e5) -> forms.FloatField:
    return forms.FloatField(
        label=label, help_text=help_text, required=False, min_value=1e-6, max_value=most
    )


def _switch(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


class BatchForm(SharedForm, forms.Form):
    name = forms.CharField(max_length=120)
    job = forms.ChoiceField(
        label="What to do",
        widget=forms.RadioSelect,
        choices={
            job: format_html("{}<small>{}</small>", Job(job).label, note)
            for job, note in _JOB_NOTES.items()
        },
    )
    scale = forms.ChoiceField(
        label="Where millimetres come from",
        widget=forms.RadioSelect,
        choices={
            "disc_mm": "A coin or disc in view",
            "sheet": "The printed sheet",
            "dpi": "A scanner's DPI",
            "file": "Each scan's own DPI tag",
            "mm_per_px": "A known scale",
            "none": "Pixels, or a line that I draw",
        },
    )
    disc_mm = _number("Diameter of the coin or disc, mm")
    dpi = _number("Dots per inch")
    mm_per_px = _number("Millimetres per pixel")

    classes = forms.ChoiceField(
        required=False, help_text="Varieties, species or defects. Teach them under Models."
    )
    detector = forms.ChoiceField(required=False)
    samples = Attachment(label="Sample sheet", help_text="CSV or XLSX, by file name or code.")
    rules = Attachment(label="Grading rules", help_text="TOML, for grades and alerts.")
    recipe = Attachment(help_text="CSV with species, tsw_g and target_percent.")
    profile = Attachment(label="Panicle profile", help_text="From seedscope fit-panicles.")
    camera = Attachment(label="Camera profile", help_text="From seedscope camera.")
    region = Numbers("0,0,1,1", help_text="Left, top, right, bottom: pixels, or shares of 1.")
    line = Numbers("0.5,0,0.5,1", label="Counting line", help_text="x, y of each of its ends.")
    grey_at = Numbers("120,80", label="Grey card", help_text="x, y of a pixel on it.")
    weight_g = _number("Weight of each photo's seeds, g", "Or a column of the sample sheet.")
    moisture = _number("Moisture, %", most=99)
    standard_moisture = _number("Moisture to convert to, %", "By default 14.", most=99)
    milled = forms.NullBooleanField(
        label="Milled rice",
        widget=forms.Select(choices={"": "Tell by its colour", "True": "Yes", "False": "No"}),
    )
    head_rice_ratio = _number("Head rice from this share of a kernel", "By default 0.75.", most=1)
    kernel_length_mm = _number("Length of a whole kernel, mm", "For lots that are mostly broken.")
    fps = _number("True frames a second", "For video saved in slow motion.")
    codes = _switch("Search the whole photo for a QR code or barcode")
    crops = _switch("Each image is one seed")
    grading = _switch("Sort into whole, broken and impurity")

    def __init__(self, batch: Batch, *data: Any) -> None:
        super().__init__(*data, initial=_initial(batch))
        self.batch, self.is_new = batch, batch._state.adding
        self._models = {str(m.pk): m for m in batch.project.models.filter(accepted=True)}
        for kind, none in ((Model.Kind.CLASSES, "None"), (Model.Kind.DETECTOR, "The shipped one")):
            own = {
                pk: f"{model}, {model.created:%d %b %Y, %H:%M} UTC"
                for pk, model in self._models.items()
                if model.kind == kind
            }
            shipped = _SHIPPED_CLASSES if kind == Model.Kind.CLASSES else {}
            self.fields[kind].choices = {"": none, **own, **shipped}
        for name in ("disc_mm", "dpi", "mm_per_px"):
            self.fields[name].widget.attrs["data-when"] = f"scale:{name}"
        for name, jobs in _JOBS_OF.items():
            self.fields[name].widget.attrs["data-when"] = f"job:{','.join(jobs)}"
        for name, path in batch.files.items():
            self.fields[name].help_text = f"Now: {Path(path).name}"
            self.fields[f"remove_{name}"] = _switch(f"Remove {Path(path).name}")

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in (*_MAIN, "classes")]

    def further_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in (*_MAIN, "classes")]

    def takes(self, option: str) -> bool:
        """Whether this is a plain option of the chosen job."""
        others = (*_MAIN, *_READERS, "classes", "detector")
        plain = option in self.base_fields and option not in others
        return plain and self.data.get("job") in _JOBS_OF.get(option, _JOB_NOTES)

    def further_errors(self) -> bool:
        return any(field.errors for field in self.further_fields())

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get("scale") in self.fields and not values.get(values["scale"], True):
            self.add_error(values["scale"], "Give this number, or choose another scale.")
        for name in _READERS:
            if values.get(name):
                self._check_file(name)
        if self.errors:
            return
        was_video, is_video = self.batch.job == Job.VIDEO, values["job"] == Job.VIDEO
        if was_video != is_video and not self.is_new and self.batch.photos.exists():
            raise forms.ValidationError("Photos and videos need batches of their own.")
        if values["job"] == Job.MIX and not values["classes"]:
            reason = "A mix needs classes. Teach them under Models, from a batch of pure lots."
            raise forms.ValidationError({"classes": reason})
        try:
            Settings(job=values["job"], **self._options())
        except SeedscopeError as error:
            raise forms.ValidationError(str(error)) from None

    def create(self, id: UUID) -> Batch:
        self.batch.pk = id
        return self.save()

    @transaction.atomic
    def save(self) -> Batch:
        batch, values = self.batch, self.cleaned_data
        before = _deciding(batch)
        batch.name, batch.job, batch.options = values["name"], values["job"], self._options()
        batch.classes = self._models.get(values["classes"])
        batch.detector = self._models.get(values["detector"])
        files = {}
        for name in _READERS:
            if batch.job not in _JOBS_OF.get(name, _JOB_NOTES):
                continue
            if values[name]:
                # A folder of its own, as a worker may still be reading the file that it replaces.
                path = keep(values[name], batch.folder / "files" / secrets.token_hex(4))
                files[name] = path.relative_to(batch.folder).as_posix()
            elif name in batch.files and not values[f"remove_{name}"]:
                files[name] = batch.files[name]
        batch.files = files
        batch.save()
        if not self.is_new and _deciding(batch) != before:
            tasks.run_with_new_settings(batch)
        return batch

    def _options(self) -> dict[str, Any]:
        values = self.cleaned_data
        options = {name: value for name, value in values.items() if value and self.takes(name)}
        if values["milled"] is False and self.takes("milled"):
            options["milled"] = False
        scales = {name: {name: values.get(name, True)} for name in SCALES}
        options |= (scales | {"file": {"dpi": "file"}, "none": {}})[values["scale"]]
        if values["classes"] in _SHIPPED_CLASSES:
            options["classes"] = values["classes"]
        return options

    def _check_file(self, name: str) -> None:
        with tempfile.TemporaryDirectory(dir=settings.DATA) as scratch:
            try:
                resolve_name(_READERS[name])(keep(self.cleaned_data[name], Path(scratch)))
            except SeedscopeError as error:
                self.add_error(name, without_folders(error))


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


def _deciding(batch: Batch) -> tuple:
    return batch.job, batch.options, batch.files, batch.classes_id, batch.detector_id


def _initial(batch: Batch) -> dict[str, Any]:
    """A new batch starts with the job and the scale of the project's last one."""
    if batch._state.adding:
        last = batch.project.batches.order_by("created").last()
        known = {k: v for k, v in (_initial(last) if last else {}).items() if k in _MAIN}
        name = f"Batch {batch.project.batches.count() + 1}, {timezone.now():%d %B %Y}"
        return {"job": Job.SEEDS, "scale": "none"} | known | {"name": name}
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
