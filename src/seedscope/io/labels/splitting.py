"""Photos to learn from and photos to hold out, with all copies of a photo on one side."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from seedscope.core.errors import UsageError
from seedscope.io.labels.shapes import LabelledPhoto

HELD_OUT_SHARE = 0.2
_HELD_OUT_FOLDERS = {"val", "valid", "validation", "val2017", "test"}
_FRAME = re.compile(r"_(?:mp4|mov|avi|frame)-(\d+)")
_COPY = re.compile(
    rf"([_.](jpe?g|png|tiff?|bmp|webp|heic)|\.rf\.[0-9a-z]+|{_FRAME.pattern}"
    r"|[-_ ]+(aug(mented)?|[hv]?flip(ped)?|mirror(ed)?|rot(ated?)?|blur(red)?|noise|copy)"
    r"([-_ ]?\d+)?)+$"
)
"""What Roboflow and augmentation scripts add to a photo's name, and a video frame's number."""
_TELLING_OBJECTS = 6
"""Fewer could lie alike by chance."""
_SAME_LAYOUT = 0.01


def split(photos: Sequence[LabelledPhoto]) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """The data set's own split if it has one, or else the same fifth on every run."""
    source_of = dict(zip(photos, _sources(photos), strict=True))
    classes: dict[str, set[str]] = defaultdict(set)
    for photo, source in source_of.items():
        classes[source].update(photo.labels)
    if sum(map(bool, classes.values())) < 2:
        raise UsageError(
            "Training needs labels on two different photos or more, since one is held out for "
            "scoring. Copies count as one: photos of one file name, or with the same labels in "
            "the same places."
        )
    held = {s for p, s in source_of.items() if _HELD_OUT_FOLDERS & set(p.name.lower().split("/"))}
    if not all(any(classes[source] for source in part) for part in (held, classes.keys() - held)):
        held = _drawn_by_lot(classes)
    learn = [photo for photo in photos if source_of[photo] not in held]
    return learn, [photo for photo in photos if source_of[photo] in held]


def _sources(photos: Sequence[LabelledPhoto]) -> list[str]:
    """A name for each photo that it shares with its copies, and with its video's other frames."""
    stems = [photo.path.stem.lower() for photo in photos]
    names = [_COPY.sub("", stem) for stem in stems]
    if len(set(names)) == 1:
        # In a lone video, stretches of time stand in for photos.
        frames = [int([0, *_FRAME.findall(stem)][-1]) for stem in stems]
        place = np.unique(frames, return_inverse=True)[1]
        names = [str(int(n / (place.max() + 1) / HELD_OUT_SHARE)) for n in place]
    sources = DisjointSet(names)
    for first, second in _laid_out_alike(photos):
        sources.merge(names[first], names[second])
    return [sources[name] for name in names]


def _laid_out_alike(photos: Sequence[LabelledPhoto]) -> list[tuple[int, int]]:
    """Pairs whose labels differ only by a turn, mirroring or resizing, whatever their names."""
    by_labels = defaultdict(list)
    for number, photo in enumerate(photos):
        if len(photo.shapes) >= _TELLING_OBJECTS:
            by_labels[tuple(sorted(photo.labels))].append(number)
    pairs = []
    for numbers in by_labels.values():
        centres = np.array([photos[n].boxes.reshape(-1, 2, 2).mean(axis=1) for n in numbers])
        radii = np.sort(np.linalg.norm(centres - centres.mean(axis=1, keepdims=True), axis=2))
        layouts = KDTree(radii / np.maximum(radii.mean(axis=1, keepdims=True), 1e-9))
        pairs += [(numbers[a], numbers[b]) for a, b in layouts.query_pairs(_SAME_LAYOUT, np.inf)]
    return sorted(pairs)


def _drawn_by_lot(classes: dict[str, set[str]]) -> set[str]:
    """Of sources with these classes, those to hold out: never the last one that shows a class."""
    order = sorted(classes, key=lambda s: (not classes[s], hashlib.sha256(s.encode()).digest()))
    left = Counter(label for labels in classes.values() for label in labels)
    held: set[str] = set()
    wanted = max(round(HELD_OUT_SHARE * len(classes)), 1)
    for source in order:
        if len(held) < wanted and all(left[label] > 1 for label in classes[source]):
            held.add(source)
            left.subtract(classes[source])
    if not any(classes[source] for source in held):
        raise UsageError(
            "No photo can be held out for scoring, since each labelled one is the only photo of a "
            "class. Label a second photo of at least one class."
        )
    return held
