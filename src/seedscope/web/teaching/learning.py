"""Hand a project's photos to the core's teaching and fine-tuning."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from seedscope.batch.lots import typical_of_lot
from seedscope.classify.labelling import local_scales
from seedscope.classify.teaching import Examples, teach
from seedscope.core.errors import SeedscopeError
from seedscope.core.label_formats import LabelFormat
from seedscope.core.outlines import Outlines
from seedscope.io.labels.export import add_photo, finish
from seedscope.web.common.tasks import ReportProgress
from seedscope.web.models import Model
from seedscope.web.photos import analysis, pictures
from seedscope.web.teaching.sources import Sources, find_sources

_KIND_NAMES = ("seed", "broken", "impurity", "disc")
_READING_SHARE = 0.8
"""Of the time that teaching takes, the part spent on the photos."""


def learn(model: Model, report: ReportProgress) -> None:
    """Write the model's file, and save its scores and what it learnt from."""
    batches = list(model.source_batches())
    sources = find_sources(batches, model.source, model.options.get("class_from", ""))
    model.folder.mkdir(parents=True, exist_ok=True)
    work = _teach if model.kind == Model.Kind.CLASSES else _fine_tune
    outcome = work(model, sources, report)
    outcome |= {"sources": sources.summary(), "notes": [*outcome["notes"], *sources.notes]}
    # PostgreSQL's JSON has no NaN.
    outcome = json.loads(json.dumps(outcome), parse_constant=lambda _: None)
    Model.objects.filter(pk=model.pk).update(report=outcome)


def _teach(model: Model, sources: Sources, report: ReportProgress) -> dict:
    return asdict(teach(_examples(sources, model.source == "samples", report), model.path))


def _examples(sources: Sources, pure_lots: bool, report: ReportProgress) -> Iterator[Examples]:
    """Never a model's own predictions: only people's labels, and the names of pure lots."""
    group_of = {photo: name for name, photos in sources.groups.items() for photo in photos}
    empty = []
    for done, (photo, name) in enumerate(group_of.items()):
        picture, found = pictures.read(photo), analysis.corrected_in(photo)
        labelled = found.outlines.by_person
        outlines = found.outlines[labelled]
        if pure_lots:
            lot = found.outlines[~labelled]
            lot = lot if photo.batch.settings.crops else typical_of_lot(picture, lot, name)
            named = replace(lot, label=np.full(len(lot), name, object))
            outlines = Outlines.join([outlines, named])
        if len(outlines):
            scales = local_scales(replace(found, outlines=outlines))
            yield Examples(picture.pixels, outlines, outlines.label, scales)
        else:
            empty.append(photo)
        report(_READING_SHARE * done / len(group_of))
    for name, photos in sources.groups.items():
        photos[:] = [photo for photo in photos if photo not in empty]
        if not photos:
            raise SeedscopeError(f"No seed of “{name}” was found. Replace or delete its photos.")
    sources.leave_out(empty, "as no seed was found in them")


def _fine_tune(model: Model, sources: Sources, report: ReportProgress) -> dict:
    from seedscope.train.finetune import fine_tune  # Needs the train extra.

    [photos] = sources.groups.values()
    dataset = model.folder / "dataset"
    shutil.rmtree(dataset, ignore_errors=True)
    for photo in photos:
        outlines = analysis.corrected_in(photo).outlines
        labels = [_KIND_NAMES[kind] for kind in outlines.kind]
        pixels = pictures.read(photo).pixels
        add_photo(dataset, LabelFormat.COCO, f"{photo.pk.hex}.jpg", pixels, outlines, labels)
        report(0)
    finish(dataset, LabelFormat.COCO)
    outcome = fine_tune(
        dataset, model.path, progress=lambda progress: report(progress.share), kinds_only=True
    )
    shutil.rmtree(dataset)
    text = json.dumps(asdict(outcome))
    for photo in photos:  # The data set knows each photo by its id, and people by its name.
        text = text.replace(f"images/{photo.pk.hex}.jpg", json.dumps(photo.name)[1:-1])
    return json.loads(text)
