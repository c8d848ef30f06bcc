"""Train a detector on a lab's data set, and compare it with the one that it replaces."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from seedscope.detect import load_detector
from seedscope.detect.loading import SHIPPED_MODEL
from seedscope.errors import UsageError
from seedscope.evaluate.matching import Scores
from seedscope.evaluate.objects import compare
from seedscope.labels.datasets import Dataset, open_dataset
from seedscope.labels.shapes import LabelledPhoto
from seedscope.learn.designs import Design
from seedscope.learn.export import load_network, save_model
from seedscope.learn.lab_photos import LabPhoto
from seedscope.learn.lessons import Lessons
from seedscope.learn.loop import Trainer
from seedscope.learn.network import Network
from seedscope.learn.outcome import Outcome, Progress, Round
from seedscope.settings import Settings

FINE_TUNING_MINUTES, FROM_NOTHING_MINUTES = 3.5, 60.0
_ROUNDS = 20
_PATIENCE = 6
"""Training stops after this many rounds without a better held-out loss."""
_LONGEST_ROUND_S = 120


@dataclass(frozen=True)
class TrainingOptions:
    model: Path | None = None
    """The model to start from and to compare with; by default the shipped one."""
    minutes: float | None = None
    """The most time to spend on learning, apart from reading and scoring the photos."""
    network: str | None = None
    """Train this network from nothing, unless it is the model's own."""
    width: float | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < np.inf:
            raise UsageError("--minutes must be more than 0.")


def fine_tune(
    dataset: Path,
    out: Path,
    options: TrainingOptions | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Outcome:
    """Write a model to `out`. After an interruption, the same call goes on where it stopped."""
    options, tell = options or TrainingOptions(), progress or (lambda _: None)
    detector = load_detector(options.model)
    with open_dataset(dataset) as labelled:
        learn, held_out = labelled.split()
        network, pretrained = _first_network(options, tuple(labelled.classes))
        minutes = options.minutes or (FINE_TUNING_MINUTES if pretrained else FROM_NOTHING_MINUTES)
        run = _fingerprint(labelled, detector.checksum, network.design, minutes)
        work = out.with_name(f".{out.name}.{run}.training")
        work.mkdir(parents=True, exist_ok=True)

        def scores(model: Path | None) -> Scores:
            settings = Settings(model=model)
            return Scores.of([compare(photo, settings, labelled.classes) for photo in held_out])

        tell(Progress(0, "Scoring the old model"))
        before, prepared = scores(options.model), []
        for number, photo in enumerate([*learn, *held_out]):
            tell(Progress(0.05 * number / len(labelled.photos), f"Reading {photo.name}"))
            prepared.append(LabPhoto.prepare(photo, detector, labelled.classes, work / f"{number}.npy"))
        lessons = Lessons(prepared[: len(learn)], prepared[len(learn) :], labelled.classes)
        trainer = Trainer(network, 60 * minutes, work / "checkpoint.pt", pretrained=pretrained)
        # From nothing, the held-out loss can stall long before the simulated scenes are learned.
        rounds = _train(trainer, lessons, work, tell, stop_early=pretrained)
        tell(Progress(0.97, "Scoring the new model"))
        after = scores(work / "best.onnx")
    (work / "best.onnx").replace(out)
    shutil.rmtree(work)
    return Outcome(
        before,
        after,
        worse=after.f1 < before.f1,
        labels=labelled.classes,
        learned_from=len(learn),
        held_out=[photo.name for photo in held_out],
        rounds=rounds,
        stopped_early=trainer.spent < trainer.seconds,
        notes=[*labelled.notes, *_unseen_classes(labelled.classes, learn, held_out)],
    )


def _first_network(options: TrainingOptions, labels: tuple[str, ...]) -> tuple[Network, bool]:
    """The network to train, and whether it has been trained before."""
    torch.manual_seed(0)
    old = load_network(options.model or SHIPPED_MODEL)
    design = old.design
    if options.network not in (None, design.network):
        design = Design.for_cpu(options.network or "")
    if options.width is not None:
        design = replace(design, width=options.width)
    if design == old.design:
        return old.with_labels(labels), True
    return Network(replace(design, labels=labels)), False


def _fingerprint(dataset: Dataset, *choices: object) -> str:
    """The same only where one run can go on from another."""
    digest = hashlib.sha256(repr(choices).encode())
    for photo in dataset.photos:
        digest.update(repr((photo.name, photo.path.stat().st_size, *photo.labels)).encode())
        digest.update(photo.outlines.points.tobytes())
    return digest.hexdigest()[:10]


def _train(
    trainer: Trainer, lessons: Lessons, work: Path, tell: Callable[[Progress], None], *, stop_early: bool
) -> list[Round]:
    """Leave the weights with the best held-out loss in best.onnx."""
    log = work / "rounds.json"
    rounds = [Round(*row) for row in json.loads(log.read_bytes())] if log.exists() else []

    def best() -> int:
        return int(np.argmin([done.held_out_loss for done in rounds]))

    def finish_round(loss: float) -> None:
        held_out = float(np.mean([trainer.loss_on(batch) for batch in lessons.held_out]))
        rounds.append(Round(trainer.spent, loss, held_out))
        if best() == len(rounds) - 1:
            save_model(trainer.averaged, work / "best.onnx")
        log.with_suffix(".part").write_text(json.dumps(rounds), "utf-8")
        log.with_suffix(".part").replace(log)
        message = f"Loss {loss:.3f}, on held-out photos {held_out:.3f}"
        tell(Progress(0.05 + 0.9 * min(trainer.spent / trainer.seconds, 1), message))

    if trainer.step:
        tell(Progress(0.05, f"Going on after {trainer.spent:.0f} s of earlier training"))
        if not rounds or rounds[-1].seconds < trainer.spent:
            finish_round(np.nan)
    round_s = min(trainer.seconds / _ROUNDS, _LONGEST_ROUND_S)
    for losses in trainer.rounds(lambda rng: lessons.batch(trainer.step, rng), round_s):
        finish_round(sum(losses.values()))
        if stop_early and len(rounds) - 1 - best() >= _PATIENCE:
            break
    return rounds


def _unseen_classes(
    classes: Sequence[str], learn: Sequence[LabelledPhoto], held_out: Sequence[LabelledPhoto]
) -> list[str]:
    notes = []
    for photos, fate in ((learn, "cannot be learned"), (held_out, "are not scored")):
        if missing := sorted(set(classes) - {label for photo in photos for label in photo.labels}):
            notes.append(f"These classes lie in one part only, and {fate}: {', '.join(missing)}.")
    return notes
