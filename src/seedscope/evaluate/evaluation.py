"""Evaluate a model on whichever truth a lab has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from seedscope.batch import run
from seedscope.batch.discovery import discover
from seedscope.batch.lots import find_examples
from seedscope.classify import load_classes
from seedscope.core.errors import UsageError
from seedscope.core.messages import Cause, Message
from seedscope.core.outputs import Outputs
from seedscope.core.result import Summary, table_of
from seedscope.core.settings import Settings
from seedscope.detect import load_detector
from seedscope.evaluate.cost import cost_section
from seedscope.evaluate.matching import Confusion, rates
from seedscope.evaluate.objects import confusion_section, object_sections
from seedscope.evaluate.readings import Readings, folders_of, repeatability_sections
from seedscope.io.labels.datasets import NoLabelsError, open_dataset
from seedscope.results.section import Section


def evaluate(
    dataset: Path | str,
    settings: Settings | None = None,
    *,
    truth: Path | str | None = None,
    repeats: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Section]:
    """Score on a data set's labels; or else on plain photos.

    Those come with a `truth` table, as folders of `repeats`, or in a folder for each taught class.
    """
    dataset, settings = Path(dataset), settings or Settings()
    load_detector(settings.model, settings.device)
    if truth or repeats:
        readings = Readings(Path(truth)) if truth else None
        return _on_results(dataset, settings, readings, repeats, progress)
    try:
        with open_dataset(dataset) as labelled:
            sections = object_sections(labelled, settings, progress)
            return [*sections, cost_section(settings, [photo.path for photo in labelled.photos])]
    except NoLabelsError as error:
        if not settings.classes:
            raise UsageError(f"{error} For plain photos, add --truth or --repeats.") from error
    return _on_pure_lots(dataset, settings, settings.classes)


def _on_results(
    photos: Path,
    settings: Settings,
    readings: Readings | None,
    repeats: bool,
    progress: Callable[[int, int], None],
) -> list[Section]:
    with TemporaryDirectory() as scratch:
        saved = run(
            photos,
            scratch,
            settings,
            Outputs(overlays=False),
            progress=lambda step: progress(step.done, step.total),
        )
        images = saved.table("images")
        failed = images["status"] == "error"
        notes = [f"Left out: {message}" for message in images["message"][failed]]
        if failed.all():
            raise UsageError(images["message"][0])
        images = {name: column[~failed] for name, column in images.items()}
        sections = readings.sections(saved, images, notes) if readings else []
    samples = readings.samples_of(images) if readings and not repeats else folders_of(images)
    repeated = repeatability_sections(images, samples, () if sections else notes)
    if not repeated and (repeats or not sections):
        raise UsageError("No sample has two photos. Put the photos of each sample in one folder.")
    names = set(images["image"])
    paths = [source.path for source in discover([photos])[0] if source.name in names]
    return [*sections, *repeated, cost_section(settings, paths)]


def _on_pure_lots(folder: Path, settings: Settings, classes: Path) -> list[Section]:
    """Each seed's true class is the name of its photo's folder."""
    model, messages = load_classes(classes), list[Message]()
    confusion: Confusion = Counter()
    for lot in find_examples(folder, settings, messages.append):
        chances = model.probabilities(lot.pixels, lot.outlines, lot.mm_per_px)
        given = [model.labels[best] for best in chances.argmax(axis=1)]
        confusion.update(zip(lot.labels, given, strict=True))
    names = sorted({true for true, _ in confusion})
    notes = [str(message) for message in messages if message.cause == Cause.SOURCE]
    if untaught := set(names) - set(model.names):
        notes.append(f"The model was not taught {', '.join(sorted(untaught))}.")
    right = sum(confusion[name, name] for name in names)
    figures: Summary = {
        "Seeds": confusion.total(),
        "Labels right, %": 100 * right / confusion.total(),
    }
    table = table_of([{"class": name, **rates(confusion, name)} for name in names])
    return [
        Section("Classes", " ".join(notes), figures, table=table, save_as="classes"),
        confusion_section(confusion),
    ]
