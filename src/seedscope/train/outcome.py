"""What training reports, while it runs and at its end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from seedscope.core.result import table_of
from seedscope.evaluate.matching import Scores
from seedscope.results import plots
from seedscope.results.section import Section

WORSE = (
    "The new model is WORSE than the old one at finding the held-out objects. Check that every "
    "seed is labelled, add photos, or train for longer."
)
_KEPT = {
    0.0: "The trained weights found your seeds no better than the old ones, or found others worse, "
    "so the model keeps the old ones. Your classes are learned all the same.",
    0.5: "The model goes half of the way to the trained weights, since more gained nothing or "
    "harmed other seeds.",
}


@dataclass(frozen=True)
class TrainingProgress:
    share: float
    """From 0 to 1."""
    message: str


class Round(NamedTuple):
    seconds: float
    loss: float
    held_out_loss: float


def kept_round(rounds: Sequence[Round]) -> Round:
    """The last whose held-out loss is about the lowest: few photos cannot tell 3% from chance."""
    lowest = min(done.held_out_loss for done in rounds)
    return [done for done in rounds if done.held_out_loss <= 1.03 * lowest][-1]


@dataclass(frozen=True)
class Outcome:
    before: Scores
    """The old model's, on the held-out photos."""
    after: Scores
    worse: bool
    """Whether the new model's F1 is the lower one."""
    kept_share: float
    """How far its weights went from the old model's towards the trained ones: 0, 0.5 or 1."""
    labels: list[str]
    learned_from: int
    held_out: list[str]
    rounds: list[Round]
    stopped_early: bool
    notes: list[str]

    def sections(self) -> list[Section]:
        rows = [
            {"model": name}
            | {key: value for key, value in asdict(scores).items() if value is not None}
            for name, scores in (("old", self.before), ("new", self.after))
        ]
        text = [
            f"Photos learned from: {self.learned_from}. Held out: {len(self.held_out)}.",
            f"Labels: {', '.join(self.labels) or 'none'}.",
            *self.notes,
        ]
        if self.kept_share < 1:
            text.append(_KEPT[self.kept_share])
        if self.worse:
            text.append(WORSE)
        seconds, loss, held_out_loss = zip(*self.rounds, strict=True)
        ending = "stopped early" if self.stopped_early else "ended"
        return [
            Section(
                "Training",
                f"Training {ending} after {seconds[-1]:.0f} s. The best weights are from "
                f"{kept_round(self.rounds).seconds:.0f} s, by their held-out loss.",
                plots=[
                    plots.scatter(seconds, loss, "Seconds", "Training loss", joined=True),
                    plots.scatter(seconds, held_out_loss, "Seconds", "Held-out loss", joined=True),
                ],
            ),
            Section("Scores on the held-out photos", " ".join(text), table=table_of(rows)),
        ]
