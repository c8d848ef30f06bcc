"""Train a detector on a lab's data set, and compare it with the one that it replaces."""

from __future__ import annotations

import glob
import hashlib
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

import seedscope
from seedscope.core.errors import UsageError
from seedscope.core.settings import Settings
from seedscope.detect import load_detector
from seedscope.detect.loading import SHIPPED_MODEL
from seedscope.evaluate.matching import Scores
from seedscope.evaluate.objects import compare
from seedscope.io.labels.datasets import Dataset, open_dataset
from seedscope.io.labels.shapes import PLAIN_LABEL, LabelledPhoto
from seedscope.io.labels.splitting import split
from seedscope.train.blending import Trial, best_share, blended
from seedscope.train.designs import OUR_NETWORK, Design
from seedscope.train.export import load_network, save_model, with_labeller
from seedscope.train.lab_photos import LabPhoto
from seedscope.train.labelling import LabelledDetections, fit_labeller
from seedscope.train.loop import Trainer
from seedscope.train.network import Network
from seedscope.train.outcome import Outcome, TrainingProgress
from seedscope.train.quantise import save_quantised
from seedscope.train.rounds import Rounds
from seedscope.train.sampler import BatchSampler

MAX_CLASSES = 200
_FEWEST_MINUTES, _MINUTES_A_PHOTO, _MOST_MINUTES = 3.0, 0.05, 60.0
_READING_SHARE, _LEARNING_SHARE = 0.05, 0.9


@dataclass(frozen=True)
class TrainingOptions:
    model: Path | None = None
    """The model to start from and to compare with; by default the shipped one."""
    minutes: float | None = None
    """The most time to spend on learning, apart from reading and scoring the photos."""
    network: str | None = None
    """Train this network from nothing, unless it is the model's own."""
    width: float | None = None
    from_nothing: bool = False
    """Do not start from the model's weights, even with its own network."""

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < np.inf:
            raise UsageError(f"--minutes must be a number above 0, not {self.minutes}.")


def fine_tune(
    dataset: Path | str,
    out: Path | str,
    options: TrainingOptions | None = None,
    progress: Callable[[TrainingProgress], None] = lambda _: None,
    clock: Callable[[], float] = time.perf_counter,
    *,
    kinds_only: bool = False,
) -> Outcome:
    """Write a model to `out`. After an interruption, the same call goes on where it stopped.

    With `kinds_only`, the data set's names are no classes of a lab's, so the model gives no labels.
    """
    options, out = options or TrainingOptions(), Path(out)
    detector = load_detector(options.model)
    with open_dataset(Path(dataset)) as labelled:
        learn, held_out = split(labelled.photos)
        if len(classes := labelled.classes) > MAX_CLASSES:
            raise UsageError(
                f"{len(classes)} classes are over the limit of {MAX_CLASSES}. Give the seeds of "
                "one class one name."
            )
        network, pretrained = _first_network(options)
        usual = max(_MINUTES_A_PHOTO * len(learn), _FEWEST_MINUTES) if pretrained else np.inf
        seconds = 60 * (options.minutes or min(usual, _MOST_MINUTES))
        run = _fingerprint(labelled, detector.checksum, network.design, seconds)
        work = out.with_name(f".{out.name}.{run}.training")
        work.mkdir(parents=True, exist_ok=True)

        prepared = []
        for number, photo in enumerate([*learn, *held_out]):
            progress(
                TrainingProgress(
                    _READING_SHARE * number / len(labelled.photos), "Reading the photos"
                )
            )
            prepared.append(LabPhoto.prepare(photo, detector, classes, work / f"{number}.npy"))
        before = scores_of(options.model, held_out, classes)
        sampler = BatchSampler(prepared[: len(learn)], prepared[len(learn) :])
        trainer = Trainer(network, seconds, work / "last.pt", clock=clock, pretrained=pretrained)
        # From nothing, the held-out loss can stall long before the simulated scenes are learned.
        rounds = Rounds(trainer, sampler, work, stop_early=pretrained)
        for message in rounds.run():
            share = _READING_SHARE + _LEARNING_SHARE * min(trainer.spent / seconds, 1)
            progress(TrainingProgress(share, message))

        progress(
            TrainingProgress(
                _READING_SHARE + _LEARNING_SHARE,
                "Checking the new weights, and learning the classes",
            )
        )
        plain, new = work / "plain.onnx", work / "new.onnx"
        if pretrained:
            trial = partial(Trial.of, learn=learn, held_out=held_out, classes=classes)
            start = Path(options.model or SHIPPED_MODEL)
            kept = _export_what_helps(start, rounds.kept_network(), sampler, trial, plain)
        else:
            kept = 1.0
            _export(rounds.kept_network(), sampler, plain)
        names = [] if kinds_only or classes == [PLAIN_LABEL] else classes
        if names:
            trained = load_detector(plain)
            detections = [
                LabelledDetections.of(photo, trained, names) for photo in learn if len(names) > 1
            ]
            new.write_bytes(with_labeller(plain, fit_labeller(detections, names)))
        else:
            plain.replace(new)
        after = scores_of(new, held_out, classes)
    new.replace(out)
    for folder in out.parent.glob(f".{glob.escape(out.name)}.{'?' * len(run)}.training"):
        shutil.rmtree(folder)
    return Outcome(
        before,
        after,
        worse=after.f1 < before.f1,
        kept_share=kept,
        labels=names,
        learned_from=len(learn),
        held_out=[photo.name for photo in held_out],
        rounds=rounds.done,
        stopped_early=trainer.spent < seconds,
        notes=[*labelled.notes, *_one_sided_classes(names, learn, held_out)],
    )


def _first_network(options: TrainingOptions) -> tuple[Network, bool]:
    """The network to train, and whether it has been trained before."""
    torch.manual_seed(0)
    old = load_network(Path(options.model or SHIPPED_MODEL))
    design = old.design
    if options.network and options.network != design.network:
        design = Design.for_cpu(options.network)
    if options.width is not None:
        design = replace(design, width=options.width)
    if design == old.design and not options.from_nothing:
        return old, True
    return Network(design), False


def _fingerprint(dataset: Dataset, *choices: object) -> str:
    """The same only where one run can go on from another."""
    digest = hashlib.sha256(repr((seedscope.__version__, choices)).encode())
    for photo in dataset.photos:
        digest.update(repr((photo.name, photo.path.stat().st_size, *photo.labels)).encode())
        digest.update(photo.boxes.tobytes())
    return digest.hexdigest()[:10]


def scores_of(
    model: Path | None, photos: Sequence[LabelledPhoto], classes: Sequence[str]
) -> Scores:
    settings = Settings(model=model)
    return Scores.of([compare(p.read(), p, settings, classes) for p in photos])


def _export_what_helps(
    start: Path, trained: Network, sampler: BatchSampler, trial: Callable[[Path], Trial], out: Path
) -> float:
    """Write the old model with as much of the training as helps it, and return that share."""

    def file(share: float) -> Path:
        return out.with_name(f"share-{share}.onnx")

    def try_share(share: float) -> Trial:
        _export(blended(load_network(start), trained, share), sampler, file(share))
        return trial(file(share))

    file(0.0).write_bytes(with_labeller(start, None))
    share = best_share(trial(file(0.0)), try_share)
    file(share).replace(out)
    return share


def _export(network: Network, sampler: BatchSampler, path: Path) -> None:
    # Eight bits suit plain convolutions, and not the gates and attention of the other networks.
    if network.design.network == OUR_NETWORK:
        save_quantised(network, sampler.pictures(), path)
    else:
        save_model(network, path)


def _one_sided_classes(
    classes: Sequence[str], learn: Sequence[LabelledPhoto], held_out: Sequence[LabelledPhoto]
) -> list[str]:
    notes = []
    for photos, fate in ((learn, "cannot be learned"), (held_out, "are not scored")):
        if missing := sorted(set(classes) - {label for photo in photos for label in photo.labels}):
            notes.append(f"These classes lie in one part only, and {fate}: {', '.join(missing)}.")
    return notes
