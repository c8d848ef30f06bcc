"""Hand a project's photos to the core's teaching and fine-tuning."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import PurePosixPath

import numpy as np
from django.db.models import Q, QuerySet

from seedscope.batch.lots import typical_of_lot
from seedscope.classify.labelling import local_scales
from seedscope.classify.teaching import Examples, teach
from seedscope.core.errors import SeedscopeError
from seedscope.core.outlines import Outlines
from seedscope.io.labels.export import add_photo, finish
from seedscope.io.labels.formats import LabelFormat
from seedscope.web.common.tasks import Report
from seedscope.web.models import (
    Job,
    Model,
    Photo,
    State,
)
from seedscope.web.photos import analysis
from seedscope.web.photos.edits import ON_OBJECTS

_KIND_NAMES = ("seed", "broken", "impurity", "disc")
_FEWEST_PHOTOS = 3


def learn(model: Model, report: Report) -> None:
    batches = model.project.batches.filter(pk__in=model.options["batches"]).exclude(job=Job.VIDEO)
    photos = Photo.objects.filter(batch__in=batches, state=State.DONE).order_by("created")
    model.folder.mkdir(parents=True, exist_ok=True)
    work = _teach if model.kind == Model.Kind.CLASSES else _fine_tune
    # PostgreSQL's JSON has no NaN.
    outcome = json.loads(json.dumps(work(model, photos, report)), parse_constant=lambda _: None)
    Model.objects.filter(pk=model.pk).update(report=outcome)


def _teach(model: Model, photos: QuerySet, report: Report) -> dict:
    by_sample, notes = model.options["by_sample"], []
    if not by_sample:
        photos = photos.filter(corrections__edit__action="label").distinct()
    elif unnamed := sum(not _lot_of(photo) for photo in photos):
        if unnamed == len(photos):
            raise SeedscopeError(
                "No photo says which lot it shows. Drop in a folder for each lot, or give each "
                "photo its lot's name as its sample."
            )
        notes.append(f"Photos left out for having neither a sample nor a folder: {unnamed}.")
    lesson = teach(_examples(photos, by_sample, report), model.path)
    return asdict(replace(lesson, notes=[*lesson.notes, *notes]))


def _lot_of(photo: Photo) -> str:
    return photo.sample or PurePosixPath(photo.name).parent.name


def _examples(photos: QuerySet, by_sample: bool, report: Report) -> Iterator[Examples]:
    """Never a model's own predictions: only people's labels, and the names of pure lots."""
    for done, photo in enumerate(photos):
        picture, found = analysis.read(photo), analysis.found_in(photo)
        labelled = found.outlines.by_person
        outlines = found.outlines[labelled]
        if by_sample and (name := _lot_of(photo)):
            lot = found.outlines[~labelled]
            lot = lot if photo.batch.settings.crops else typical_of_lot(picture, lot, name)
            named = replace(lot, label=np.full(len(lot), name, object))
            outlines = Outlines.join([outlines, named])
        if len(outlines):
            scales = local_scales(replace(found, outlines=outlines))
            yield Examples(picture.pixels, outlines, outlines.label, scales)
        report(0.8 * done / len(photos))


def _fine_tune(model: Model, photos: QuerySet, report: Report) -> dict:
    # Whoever draws a scale or moves a neck has not vouched for the outlines.
    corrected = Q(corrections__edit__action__in=ON_OBJECTS, corrections__undone=None)
    photos = photos.filter(Q(reviewed=True) | corrected).distinct()
    # The seeds outside a region have no outlines, and would be learned as background.
    whole = [photo for photo in photos if not analysis.has_region(photo)]
    if len(whole) < _FEWEST_PHOTOS:
        raise SeedscopeError(
            f"Fine-tuning needs {_FEWEST_PHOTOS} corrected or checked photos that are not limited "
            f"to a region, and there are {len(whole)}."
        )
    dataset = model.folder / "dataset"
    shutil.rmtree(dataset, ignore_errors=True)
    for photo in whole:
        outlines = analysis.found_in(photo).outlines
        labels = [_KIND_NAMES[kind] for kind in outlines.kind]
        pixels = analysis.read(photo).pixels
        add_photo(dataset, LabelFormat.COCO, f"{photo.pk.hex}.jpg", pixels, outlines, labels)
        report(0)
    finish(dataset, LabelFormat.COCO)
    from seedscope.train.finetune import fine_tune  # Needs the train extra.

    outcome = fine_tune(
        dataset, model.path, progress=lambda progress: report(progress.share), kinds_only=True
    )
    shutil.rmtree(dataset)
    if left_out := len(photos) - len(whole):
        outcome.notes.append(f"Photos left out for being limited to a region: {left_out}.")
    return asdict(outcome)
