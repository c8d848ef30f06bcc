"""What a reader must know of a sample's pooled figures: the doubts, and what they leave out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from seedscope.io.tables import fold
from seedscope.results.pooling.sums import PhotoRow, Pooled, Resolution, in_one_unit
from seedscope.results.wording import listed, once_each

GROUPS = ("treatment", "variety", "genotype", "accession_name", "accession")
"""The sheet's columns that get a summary unasked."""
_IDENTITY = {fold(name) for name in (*GROUPS, "site", "location", "year", "lot", "customer")}
_MOST_TOLD = 3

UNCORRECTED = (
    "The model's errors are not known, so the shares are not corrected for them, and their "
    "intervals leave them out. Classes that are taught again hold their errors."
)


def of_photos(photos: Sequence[PhotoRow]) -> list[str]:
    """The photos' own messages, each once."""
    said = [(photo.name, str(text)) for photo in photos if (text := photo.row.get("message"))]
    if len(photos) == 1:
        return [text for _, text in said]
    messages = once_each(said)
    told = [f"{listed(names)}: {text}" for text, names in messages[:_MOST_TOLD]]
    if more := {name: None for _, names in messages[_MOST_TOLD:] for name in names}:
        told.append(f"There are further messages on {listed(more)}.")
    return told


def of_scales(photos: Sequence[PhotoRow], resolution: Resolution | None) -> list[str]:
    if _unscaled(photos):
        return ["Some photos have no scale, and are left out of the sizes in millimetres."]
    if resolution is None and not any(photo.in_mm or photo.odd_scale for photo in photos):
        return ["The photos differ in size and have no scale, so sizes are not pooled."]
    return []


def of_weighings(weighings: Sequence[tuple[float, Sequence[PhotoRow]]], photos: int) -> list[str]:
    """`photos` is the number that the sample has."""
    weighed = [photo for _, group in weighings for photo in group]
    if any(len(group) > 1 and photo.failed for _, group in weighings for photo in group):
        return ["A photo of the weighed seeds has no result, so they get no thousand-seed weight."]
    advice = "If it is that of the whole sample, give the sample one row in a sample sheet."
    if len(weighings) == 1 and len(weighed) < photos:
        return [f"The weight is taken as that of only the photos on its row. {advice}"]
    if len(weighings) > 1 and len(weights := {grams for grams, _ in weighings}) == 1:
        return [f"{weights.pop():g} g is taken as the weight of each photo's seeds. {advice}"]
    return []


def of_sheet(conflicts: Iterable[str]) -> list[str]:
    """For the sheet's columns in which a sample's photos differ."""
    if not (named := [column for column in conflicts if fold(column) in _IDENTITY]):
        return []
    return [f"Its photos differ in {listed(named)}. If they show several samples, name each apart."]


def left_out(photos: Sequence[PhotoRow], pooled: Pooled) -> list[str]:
    done = [photo for photo in photos if not photo.failed]
    reasons = {
        "Of all figures: {}, with no result.": [photo for photo in photos if photo.failed],
        "Of millimetres: {}, with no scale.": _unscaled(done),
        "Of millimetres: {}, with an odd scale.": [photo for photo in done if photo.odd_scale],
    }
    notes = [text.format(_names(group)) for text, group in reasons.items() if group]
    count, measured = (int(pooled.figures.get(name, 0)) for name in ("count", "measured"))
    if count > measured:
        notes.append(
            f"Of sizes and colour: {count - measured} of {count} seeds, not wholly seen or broken."
        )
    if pooled.resolution is None:
        notes.append("Of pixels: all photos, as they differ in resolution.")
    if not in_one_unit(done, pooled.resolution):
        notes.append("Shares by area and mass take whole seeds to be alike in all photos.")
    return notes


def _unscaled(photos: Sequence[PhotoRow]) -> list[PhotoRow]:
    """Those with seeds but no scale, where others have one."""
    if not any(photo.in_mm for photo in photos):
        return []
    return [p for p in photos if p.row.get("measured") and not (p.in_mm or p.odd_scale)]


def _names(photos: Iterable[PhotoRow]) -> str:
    return listed(photo.name for photo in photos)
