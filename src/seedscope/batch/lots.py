"""Labelled seeds from a folder that holds a folder of photos for each class."""

from __future__ import annotations

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from seedscope.batch.discovery import PhotoFile, discover
from seedscope.classify.labelling import local_scales
from seedscope.classify.teaching import Examples
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.kinds import UNKNOWN, kind_of
from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Outlines
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.pipeline import find
from seedscope.measure.quality import HIDDEN_BELOW, cut_by_frame


def find_examples(
    folder: Path, settings: Settings, note: Callable[[Message], None] = warnings.warn
) -> Iterator[Examples]:
    """The seeds of each photo in turn. `note` gets a line on each photo that needs one."""
    for name, sources in _class_folders(folder, note).items():
        seeds = 0
        for source in sources:
            try:
                photo = read_photo(source.path, source.page)
            except SeedscopeError as error:
                note(Message(f"Skipped {source.name}: {error}", Cause.SOURCE))
                continue
            found = find(photo, settings)
            if not settings.crops:
                found = replace(found, outlines=typical_of_lot(photo, found.outlines, name))
                counted = f"{source.name}: {len(found.outlines)} seeds."
                note(Message(" ".join([counted, *found.messages])))
            elif not len(found.outlines):
                note(Message(f"Skipped {source.name}: it shows no object.", Cause.SOURCE))
            seeds += len(found.outlines)
            labels = [name] * len(found.outlines)
            yield Examples(photo.pixels, found.outlines, labels, local_scales(found))
        if not seeds:
            advice = "" if settings.crops else " If each image is one seed, add --crops."
            raise UsageError(f"No seeds were found in {folder / name}.{advice}")


def _class_folders(folder: Path, note: Callable[[Message], None]) -> dict[str, list[PhotoFile]]:
    sources, notes = discover([folder])
    classes = defaultdict(list)
    for source in sources:
        name, in_folder, _ = source.name.partition("/")
        # macOS hands out accents as separate characters, and people type them joined.
        classes[unicodedata.normalize("NFC", name).strip() if in_folder else ""].append(source)
    if loose := classes.pop("", None):
        notes.append(f"Skipped {len(loose)} photos that lie in no class's folder.")
    if len(classes) < 2:
        raise UsageError(f"{folder} must hold a folder of photos for each of two or more classes.")
    if any(name.casefold() == UNKNOWN for name in classes):
        raise UsageError(f"'{UNKNOWN}' is the label of untaught seeds. Rename that folder.")
    for text in notes:
        note(Message(text, Cause.SOURCE))
    return classes


def typical_of_lot(photo: Photo, outlines: Outlines, name: str) -> Outlines:
    """The objects that stand for a lot: not its dirt and debris, and in full view if enough are."""
    if not len(outlines):
        return outlines
    kinds, size = outlines.kind, np.sqrt(outlines.ellipses.area)
    common = np.bincount(kinds)[kinds] >= len(kinds) / 4
    # Weighted by area, so that any number of specks cannot pass for the lot.
    usual = np.quantile(size, 0.5, weights=size**2, method="inverted_cdf")
    of_lot = (common | (kinds == kind_of(name))) & (size > usual / 3)
    clear = of_lot & (outlines.visible >= HIDDEN_BELOW) & ~cut_by_frame(photo.pixels, outlines)
    return outlines[clear if clear.sum() >= min(20, of_lot.sum() / 2) else of_lot]
