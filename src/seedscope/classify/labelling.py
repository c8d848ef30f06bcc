"""Taught classes on a photo's seeds, and the purity that follows from them."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.kinds import MOST_CONFIDENT, UNKNOWN, kind_of
from seedscope.core.messages import Message
from seedscope.core.outlines import Ellipses, Kind
from seedscope.core.result import Found, Summary
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo

_RECOGNISED = 0.95  # The confidence from which a taught class overrules the detector.

PER_CLASS = (
    Column("count_{}", "The seeds of each class", pool=Pool.SUM, caption="{}"),
    Column(
        "percent_{}", "Their share by count", Unit.PERCENT, Pool.RATIO, "labelled", caption="{}"
    ),
)
CLASS_COLUMNS = (
    Column("main_class", "The commonest class", Unit.TEXT, Pool.DERIVED),
    Column("purity_percent", "Its share of the seeds", Unit.PERCENT, Pool.DERIVED),
    Column("off_types", "The other seeds, `unknown` ones included", pool=Pool.DERIVED),
    Column("unknown", "The seeds that are unlike every taught class", pool=Pool.SUM),
    *PER_CLASS,
)

Labels = np.ndarray | Counter[str]
"""Each seed's label, or how many seeds have each."""


def label_found(photo: Photo, found: Found, settings: Settings) -> Found:
    """The same objects with the labels of `settings.classes`, if any. A person's label stays."""
    if not settings.classes:
        return found
    from seedscope.classify import load_classes

    model, outlines = load_classes(settings.classes), found.outlines
    rows = outlines.label == "" if found.classified else ~outlines.by_person
    asked = replace(found, outlines=outlines[rows])
    chances = model.probabilities(photo.pixels, asked.outlines, local_scales(asked))
    label, confidence = outlines.label.copy(), outlines.confidence.copy()
    label[rows] = np.array(model.labels, object)[chances.argmax(axis=1)]
    confidence[rows] = np.minimum(chances.max(axis=1), MOST_CONFIDENT)
    outlines = replace(outlines, label=label, confidence=confidence)
    return replace(found, outlines=outlines, classified=True)


def labelled_seeds(photo: Photo, found: Found, settings: Settings) -> Found:
    """The seeds in reading order, with their classes.

    What the detector takes for foreign matter is a seed after all if it matches a taught class.
    """
    if not settings.classes:
        return found.numbered()
    found = label_found(photo, found, settings)
    outlines = found.outlines
    rescued = np.array([*map(is_taught_seed, outlines.label, outlines.confidence)], bool)
    kinds = outlines.kinds.copy()
    kinds[rescued & (outlines.kind == Kind.FOREIGN)] = np.eye(len(Kind))[Kind.SEED]
    return replace(found, outlines=replace(outlines, kinds=kinds)).numbered()


def is_taught_seed(label: str, confidence: float) -> bool:
    """Whether a class model is so sure of a class of seeds that it overrules the detector."""
    return confidence > _RECOGNISED and label != UNKNOWN and kind_of(label) == Kind.SEED


def local_scales(found: Found) -> np.ndarray | None:
    """(N,) millimetres a pixel at each object, which differ under a tilted camera."""
    if not found.scale:
        return None
    area_mm2 = Ellipses.of(found.scale.to_mm(found.outlines.points)).area
    return np.sqrt(np.maximum(area_mm2, 1e-12) / np.maximum(found.outlines.ellipses.area, 1e-9))


def class_counts(labels: Labels, settings: Settings) -> dict[str, int]:
    """Seeds by class: every class of the model, even with none, then any other label in use."""
    counts = _tally(labels)
    names: tuple[str, ...] = ()
    if settings.classes:
        from seedscope.classify import load_classes

        names = load_classes(settings.classes).labels
    return {name: counts[name] for name in (*names, *sorted(counts))}


def class_shares(counts: dict[str, int]) -> Summary:
    total = sum(counts.values())
    summary: Summary = {f"count_{name}": count for name, count in counts.items()}
    return summary | {
        f"percent_{n}": 100 * c / total if total else np.nan for n, c in counts.items()
    }


def purity(labels: Labels) -> Summary:
    """The commonest class, and how much of the lot is something else."""
    counts = _tally(labels)
    total, unknown = counts.total(), counts.pop(UNKNOWN, 0)
    main, pure = max(sorted(counts.items()), key=lambda pair: pair[1], default=("", 0))
    return {
        "main_class": main,
        "purity_percent": 100 * pure / total if total else np.nan,
        "off_types": total - pure,
        "unknown": unknown,
    }


def class_summary(labels: Labels, settings: Settings) -> Summary:
    """Purity and the share of each class, or nothing where no classes are in play."""
    if not settings.classes and not (settings.model and _tally(labels)):
        return {}
    return purity(labels) | class_shares(class_counts(labels, settings))


def unknown_messages(labels: Labels) -> tuple[Message, ...]:
    counts = Counter(labels)
    unknown, total = counts[UNKNOWN], counts.total()
    if unknown < max(5, total / 3):
        return ()
    advice = "If they belong to one, teach again with photos taken like this one."
    return (Message(f"{unknown} of {total} seeds are unlike every taught class. {advice}"),)


def _tally(labels: Labels) -> Counter[str]:
    counts = Counter(labels)
    del counts[""]
    return counts
