"""Hand a project's photos to the core's teaching and fine-tuning."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from django.db.models import Q, QuerySet

from seedscope.analyses.traits import measurable
from seedscope.classify.teaching import Examples, teach
from seedscope.errors import SeedscopeError
from seedscope.web import analysis
from seedscope.web.edits import places_of, rows_at
from seedscope.web.models import Job, Model, Photo, State
from seedscope.web.tasks import Report

_KIND_NAMES = ("seed", "broken", "impurity", "disc")


def learn(model: Model, report: Report) -> None:
    batches = model.project.batches.filter(pk__in=model.options["batches"]).exclude(job=Job.VIDEO)
    photos = Photo.objects.filter(batch__in=batches, state=State.DONE).order_by("created")
    model.folder.mkdir(parents=True, exist_ok=True)
    if model.kind == Model.Kind.CLASSES:
        outcome = asdict(teach(_examples(photos, model.options["by_sample"], report), model.path))
    else:
        outcome = _fine_tune(model, photos, report)
    Model.objects.filter(pk=model.pk).update(report=_without_nan(outcome))


def _examples(photos: QuerySet, by_sample: bool, report: Report) -> Iterator[Examples]:
    """Never a model's own predictions: only people's labels, and the names of pure lots."""
    for done, photo in enumerate(photos):
        result = analysis.result_of(photo)
        seeds = result.tables["seeds"]
        labels = np.full(len(result.outlines), "", object)
        if by_sample:
            labels[measurable(seeds) & (seeds["label"] != "impurity")] = photo.sample
        found = analysis.found_in(photo).outlines
        stated = found[(found.confidence == 1) & (found.label != "")]
        for place, label in zip(places_of(stated), stated.label, strict=True):
            labels[rows_at(result.outlines, [place])] = label
        if (used := labels != "").any():
            pixels, scale = analysis.read(photo).pixels, photo.summary.get("mm_per_px")
            yield Examples(pixels, result.outlines[used], labels[used], scale)
        report(0.8 * done / len(photos))


def _fine_tune(model: Model, photos: QuerySet, report: Report) -> dict:
    from seedscope.labels.export import add_photo, finish
    from seedscope.labels.formats import LabelFormat
    from seedscope.learn.finetune import fine_tune

    corrected = Q(corrections__isnull=False, corrections__undone=None)
    photos = photos.filter(Q(reviewed=True) | corrected).distinct()
    if len(photos) < 3:
        raise SeedscopeError(
            f"Fine-tuning needs 3 corrected or checked photos, and there are {len(photos)}."
        )
    dataset = model.folder / "dataset"
    for photo in photos:
        outlines = analysis.found_in(photo).outlines
        labels = [_KIND_NAMES[kind] for kind in outlines.kind]
        pixels = analysis.read(photo).pixels
        add_photo(dataset, LabelFormat.COCO, f"{photo.pk.hex}.jpg", pixels, outlines, labels)
        report(0)
    finish(dataset, LabelFormat.COCO)
    outcome = fine_tune(dataset, model.path, progress=lambda progress: report(progress.share))
    shutil.rmtree(dataset)
    return asdict(outcome)


def _without_nan(outcome: dict) -> dict:
    """PostgreSQL's JSON has no NaN."""
    return json.loads(json.dumps(outcome), parse_constant=lambda _: None)
