"""Found objects set against labelled ones: precision, recall, F1 and the confusion of classes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.kinds import kind_of
from seedscope.core.outlines import Kind, Outlines
from seedscope.detect.boxes import one_to_one
from seedscope.io.labels.shapes import LabelledPhoto

MISSED, EXTRA, UNNAMED = "(not found)", "(nothing there)", "(no label)"

Confusion = Counter[tuple[str, str]]
"""Counts by true and given label."""


def pair(true: np.ndarray, radius: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(pairs, 2) rows of `true` and `found` centres: nearest first, within the true radius."""
    near = KDTree(found).query_ball_point(true, radius)
    candidates = sorted(
        (math.dist(true[i], found[j]) / radius[i], i, j) for i, js in enumerate(near) for j in js
    )
    return one_to_one((i, j) for _, i, j in candidates)


def named_as(found: Outlines, classes: Sequence[str]) -> Outlines:
    """The objects under the names of a data set's classes.

    A model without labels still names an object where just one class is of its kind.
    """
    kinds = [kind_of(name) for name in classes]
    only = {k: name for k, name in zip(kinds, classes, strict=True) if kinds.count(k) == 1}
    for kind, other in ((Kind.BROKEN, Kind.SEED), (Kind.SEED, Kind.BROKEN)):
        if kind not in kinds and other in only:
            only[kind] = only[other]
    labels = [
        label or only.get(kind, UNNAMED)
        for label, kind in zip(found.label, found.kind, strict=True)
    ]
    return replace(found, label=np.array(labels, object))


@dataclass(frozen=True, eq=False)
class Comparison:
    """One photo's labels, and the objects that a model found on it."""

    photo: LabelledPhoto
    found: Outlines

    @cached_property
    def pairs(self) -> np.ndarray:
        true = self.photo.outlines.ellipses
        return pair(true.centre, np.sqrt(true.area / np.pi), self.found.ellipses.centre)

    @property
    def confusion(self) -> Confusion:
        true, given = self.photo.labels, self.found.label
        rows, columns = self.pairs.T
        return Counter(
            [
                *zip(true[rows], given[columns], strict=True),
                *((label, MISSED) for label in np.delete(true, rows)),
                *((EXTRA, label) for label in np.delete(given, columns)),
            ]
        )


def total_confusion(comparisons: Sequence[Comparison]) -> Confusion:
    return sum((comparison.confusion for comparison in comparisons), Counter())


def rates(confusion: Confusion, label: str | None = None) -> dict[str, float]:
    """Of one class, or with no `label` of all objects whatever they were called."""
    hits = true = found = 0
    for (truth, given), count in confusion.items():
        is_true = truth == label if label else truth != EXTRA
        is_found = given == label if label else given != MISSED
        true, found = true + count * is_true, found + count * is_found
        hits += count * (is_true and is_found)
    return {
        "labelled": true,
        "found": found,
        "precision": hits / found if found else math.nan,
        "recall": hits / true if true else math.nan,
        "f1": 2 * hits / (true + found) if true + found else math.nan,
    }


@dataclass(frozen=True)
class Scores:
    f1: float
    count_error_percent: float
    """The photos' miscounts, summed, over the number of labelled objects."""
    label_accuracy: float | None
    """Among the objects found, if the model gives labels."""

    @classmethod
    def of(cls, comparisons: Sequence[Comparison]) -> Scores:
        confusion = total_confusion(comparisons)
        overall = rates(confusion)
        miscounted = sum(abs(len(c.found) - len(c.photo.shapes)) for c in comparisons)
        paired = {(t, g): n for (t, g), n in confusion.items() if t != EXTRA and g != MISSED}
        right = sum(n for (truth, given), n in paired.items() if truth == given)
        named = any(given != UNNAMED for _, given in paired)
        return cls(
            f1=overall["f1"],
            count_error_percent=100 * miscounted / max(overall["labelled"], 1),
            label_accuracy=right / sum(paired.values()) if named else None,
        )
