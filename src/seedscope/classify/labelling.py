"""Taught classes on a photo's seeds."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from seedscope.core.kinds import MOST_CONFIDENT, UNKNOWN, kind_of
from seedscope.core.messages import Message
from seedscope.core.outlines import Ellipses, Kind
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo

_RECOGNISED = 0.95  # The confidence from which a taught class overrules the detector.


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
    """The seeds in reading order, with their classes."""
    return labelled_objects(photo, found, settings).numbered()


def labelled_objects(photo: Photo, found: Found, settings: Settings) -> Found:
    """Seeds and foreign matter, with their classes.

    What the detector takes for foreign matter is a seed after all if it matches a taught class.
    """
    if not settings.classes:
        return found
    found = label_found(photo, found, settings)
    outlines = found.outlines
    rescued = np.array([*map(is_taught_seed, outlines.label, outlines.confidence)], bool)
    kinds = outlines.kinds.copy()
    kinds[rescued & (outlines.kind == Kind.FOREIGN)] = np.eye(len(Kind))[Kind.SEED]
    return replace(found, outlines=replace(outlines, kinds=kinds))


def is_taught_seed(label: str, confidence: float) -> bool:
    """Whether a class model is so sure of a class of seeds that it overrules the detector."""
    return confidence > _RECOGNISED and label != UNKNOWN and kind_of(label) == Kind.SEED


def local_scales(found: Found) -> np.ndarray | None:
    """(N,) millimetres a pixel at each object, which differ under a tilted camera."""
    if not found.scale:
        return None
    area_mm2 = Ellipses.of(found.scale.to_mm(found.outlines.points)).area
    return np.sqrt(np.maximum(area_mm2, 1e-12) / np.maximum(found.outlines.ellipses.area, 1e-9))


def unknown_messages(labels: np.ndarray | Counter[str]) -> tuple[Message, ...]:
    counts = Counter(labels)
    unknown, total = counts[UNKNOWN], counts.total()
    if unknown < max(5, total / 3):
        return ()
    advice = "If they belong to one, teach again with photos taken like this one."
    return (Message(f"{unknown} of {total} seeds are unlike every taught class. {advice}"),)
