"""A model scored on labelled photos."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from seedscope.classify.labelling import label_found, labelled_seeds
from seedscope.core.errors import UsageError
from seedscope.core.kinds import UNKNOWN, kind_of
from seedscope.core.outlines import Kind
from seedscope.core.result import Summary, Table, table_of
from seedscope.core.settings import Settings
from seedscope.detect import load_detector
from seedscope.evaluate import ranking
from seedscope.evaluate.agreement import Pair, agreement_sections
from seedscope.evaluate.matching import (
    EXTRA,
    MISSED,
    UNNAMED,
    Comparison,
    Confusion,
    Scores,
    named_as,
    rates,
    total_confusion,
)
from seedscope.io.labels.datasets import Dataset
from seedscope.io.labels.shapes import Form, LabelledPhoto
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import find, find_in
from seedscope.measure.quality import HIDDEN_BELOW
from seedscope.measure.shape import measure_shapes
from seedscope.results import plots
from seedscope.results.section import Section


def compare(
    photo: Photo,
    labelled: LabelledPhoto,
    settings: Settings,
    classes: Sequence[str],
    least_score: float | None = None,
) -> Comparison:
    """Set what a job would count against the labels.

    As in every job, a disc is no object. Foreign matter is one only if a class stands for it.
    """
    if least_score is None or settings.crops:
        found = find(photo, settings)
    else:
        detector = load_detector(settings.model, settings.device)
        found = find_in(photo, detector.detect(photo.pixels, least_score=least_score), settings)
    objects = label_found if Kind.FOREIGN in map(kind_of, classes) else labelled_seeds
    outlines = named_as(objects(photo, found, settings).outlines, classes)
    shapes = tuple(shape for shape in labelled.shapes if kind_of(shape.label) != Kind.DISC)
    return Comparison(replace(labelled, shapes=shapes), outlines)


def object_sections(
    dataset: Dataset, settings: Settings, progress: Callable[[int, int], None]
) -> list[Section]:
    classes = [name for name in dataset.classes if kind_of(name) != Kind.DISC]
    if not classes:
        raise UsageError("The data set's label files hold no seeds.")
    counted, ranked = [], []
    for labelled in dataset.photos:
        photo = labelled.read()
        counted.append(compare(photo, labelled, settings, classes))
        ranked.append(compare(photo, labelled, settings, classes, ranking.LEAST_SCORE))
        progress(len(counted), len(dataset.photos))
    return [
        _detection(counted, ranked, classes, dataset.notes),
        confusion_section(total_confusion(counted)),
        _curves(ranking.by_cut_off(ranked)),
        *agreement_sections("Agreement with the labels", [*_counts(counted), *_sizes(counted)]),
    ]


def confusion_section(confusion: Confusion) -> Section:
    def in_order(names: set[str]) -> list[str]:
        return sorted(names, key=lambda name: (name in (UNNAMED, MISSED, EXTRA), name))

    true = in_order({truth for truth, _ in confusion})
    given = in_order({label for _, label in confusion} | set(true) - {EXTRA})
    counts = {label: np.array([confusion[truth, label] for truth in true]) for label in given}
    table = {"true class": np.array(true, object), **counts}
    text = "Each row is a true class, and each column what the model took it for."
    return Section("Confusion", text, table=table, save_as="confusion")


def _detection(
    counted: Sequence[Comparison],
    ranked: Sequence[Comparison],
    classes: Sequence[str],
    notes: Sequence[str],
) -> Section:
    confusion, scores = total_confusion(counted), Scores.of(counted)

    def row(name: str, label: str | None) -> Summary:
        precision = ranking.average_precision(ranked, label)
        return {"class": name, **rates(confusion, label), **precision}

    rows = [row("(all objects)", None)]
    figures: Summary = {"Photos": len(counted), "Count error, %": scores.count_error_percent}
    if strangers := {given for _, given in confusion} - {*classes, MISSED, UNNAMED, UNKNOWN}:
        notes = [*notes, f"No class of the data set is named {', '.join(sorted(strangers))}."]
    if len(classes) > 1 and scores.label_accuracy is None:
        notes = [*notes, "The model gives no labels, so classes are not scored."]
    elif len(classes) > 1 and scores.label_accuracy is not None:
        by_class = [row(name, name) for name in classes]
        # A class that is never found has no precision, and must not raise the mean by that.
        mean = {
            rate: float(np.nan_to_num([each[rate] for each in by_class]).mean())
            for rate in ("precision", "recall", "f1", "map50", "map50_95")
        }
        rows += [*by_class, {"class": "(mean of classes)", **mean}]
        figures["Labels right, %"] = 100 * scores.label_accuracy
    return Section("Detection", " ".join(notes), figures, table=table_of(rows), save_as="detection")


def _curves(table: Table) -> Section:
    axes = [("recall", "precision"), *(("cut_off", y) for y in ("precision", "recall", "f1"))]
    curves = [
        plots.scatter(table[x], table[y], x.replace("_", "-"), y, joined=True) for x, y in axes
    ]
    return Section("By confidence cut-off", plots=curves, table=table, save_as="cut_offs")


def _counts(counted: Sequence[Comparison]) -> list[Pair]:
    return [Pair("count", c.photo.name, len(c.photo.shapes), len(c.found)) for c in counted]


def _sizes(counted: Sequence[Comparison]) -> Iterator[Pair]:
    """Of the objects whose outline was drawn, and which are in full view."""
    for each in counted:
        drawn = np.array([each.photo.shapes[row].form for row in each.pairs[:, 0]]) == Form.OUTLINE
        clear = each.found.visible[each.pairs[:, 1]] >= HIDDEN_BELOW
        rows, columns = each.pairs[drawn & clear].T
        if not len(rows):
            continue
        true = measure_shapes(each.photo.outlines.points[rows])
        found = measure_shapes(each.found.points[columns])
        for size in ("length", "width"):
            for both in zip(getattr(true, size), getattr(found, size), strict=True):
                yield Pair(f"{size}_px", each.photo.name, *both)
