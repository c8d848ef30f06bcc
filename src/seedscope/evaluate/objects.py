"""A model scored on labelled photos."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from seedscope import plots
from seedscope.analyses.common import find, find_in
from seedscope.analyses.labelling import label_found
from seedscope.detect import load_detector
from seedscope.evaluate import ranking
from seedscope.evaluate.agreement import agreement_section
from seedscope.evaluate.matching import (
    EXTRA,
    MISSED,
    UNNAMED,
    Comparison,
    Confusion,
    Scores,
    comparable,
    rates,
    total_confusion,
)
from seedscope.images import read_photo
from seedscope.kinds import kind_of
from seedscope.labels.datasets import Dataset
from seedscope.labels.shapes import Form, LabelledPhoto
from seedscope.measure.shape import measure_shapes
from seedscope.outlines import Kind
from seedscope.result import Summary, Table
from seedscope.results.rows import table_of
from seedscope.results.section import Section
from seedscope.settings import Settings


def compare(
    labelled: LabelledPhoto, settings: Settings, classes: Sequence[str], least_score: float | None = None
) -> Comparison:
    """Set what a job would find against the labels. As in every job, a disc is no object."""
    photo = read_photo(labelled.path)
    if least_score is None:
        found = find(photo, settings)
    else:
        detector = load_detector(settings.model, settings.device)
        found = find_in(photo, detector.detect(photo.pixels, least_score=least_score), settings)
    shapes = tuple(shape for shape in labelled.shapes if kind_of(shape.label) != Kind.DISC)
    outlines = label_found(photo, found, settings).outlines
    return Comparison(replace(labelled, shapes=shapes), comparable(outlines, classes))


def object_sections(dataset: Dataset, settings: Settings, done: Callable[[int, int], None]) -> list[Section]:
    classes = [name for name in dataset.classes if kind_of(name) != Kind.DISC]
    counted, ranked = [], []
    for photo in dataset.photos:
        counted.append(compare(photo, settings, classes))
        ranked.append(compare(photo, settings, classes, ranking.LEAST_SCORE))
        done(len(counted), len(dataset.photos))
    confusion, curves = total_confusion(counted), ranking.by_cut_off(ranked)
    return [
        _detection(counted, ranked, classes, dataset.notes),
        Section("Confusion", "Rows are true classes.", table=confusion_table(confusion), save_as="confusion"),
        Section(
            "By confidence cut-off",
            plots=[
                plots.scatter(curves["recall"], curves["precision"], "Recall", "Precision", joined=True),
                *(
                    plots.scatter(curves["cut_off"], curves[rate], "Cut-off", rate.capitalize(), joined=True)
                    for rate in ("precision", "recall", "f1")
                ),
            ],
            table=curves,
            save_as="cut_offs",
        ),
        agreement_section("Agreement with the labels", _paired_values(counted), "label_agreement"),
    ]


def confusion_table(confusion: Confusion) -> Table:
    def in_order(names: set[str]) -> list[str]:
        return sorted(names, key=lambda name: (name in (UNNAMED, MISSED, EXTRA), name))

    true = in_order({truth for truth, _ in confusion})
    given = in_order({label for _, label in confusion} | set(true) - {EXTRA})
    counts = {label: np.array([confusion[truth, label] for truth in true]) for label in given}
    return {"true class": np.array(true, object), **counts}


def _detection(
    counted: Sequence[Comparison], ranked: Sequence[Comparison], classes: Sequence[str], notes: Sequence[str]
) -> Section:
    confusion, scores = total_confusion(counted), Scores.of(counted)

    def row(name: str, label: str | None) -> Summary:
        return {"class": name, **rates(confusion, label), **ranking.average_precision(ranked, label)}

    rows = [row("(all objects)", None)]
    figures: Summary = {"Photos": len(counted), "Count error, %": scores.count_error_percent}
    if scores.label_accuracy is None:
        notes = [*notes, "The model gives no labels, so classes are not scored."]
    elif len(classes) > 1:
        by_class = [row(name, name) for name in classes]
        # A class that is never found has no precision, and must not raise the mean by that.
        mean = {
            rate: float(np.nan_to_num([each[rate] for each in by_class]).mean())
            for rate in ("precision", "recall", "f1", "map50", "map50_95")
        }
        rows += [*by_class, {"class": "(mean of classes)", **mean}]
        figures["Labels right, %"] = 100 * scores.label_accuracy
    return Section("Detection", " ".join(notes), figures, table=table_of(rows), save_as="detection")


def _paired_values(counted: Sequence[Comparison]) -> dict[str, list[tuple[float, float]]]:
    """Counts, and the sizes of objects whose outline was drawn."""
    values = {"count": [(float(len(c.photo.shapes)), float(len(c.found))) for c in counted]}
    for each in counted:
        drawn = [each.photo.shapes[row].form == Form.OUTLINE for row in each.pairs[:, 0]]
        if any(drawn):
            rows, columns = each.pairs[drawn].T
            true = measure_shapes(each.photo.outlines.points[rows])
            found = measure_shapes(each.found.points[columns])
            values.setdefault("length_px", []).extend(zip(true.length, found.length, strict=True))
            values.setdefault("width_px", []).extend(zip(true.width, found.width, strict=True))
    return values
