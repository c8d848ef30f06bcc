"""Training in rounds, each judged on the held-out photos, and kept on disk to go on from."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from seedscope.train.loop import Trainer
from seedscope.train.network import Network
from seedscope.train.outcome import Round, kept_round
from seedscope.train.sampler import BatchSampler

PATIENCE = 5
"""Training stops after this many rounds without a better held-out loss."""
_ROUNDS = 15
_ROUND_S = (2, 120)


class Rounds:
    def __init__(
        self, trainer: Trainer, sampler: BatchSampler, work: Path, *, stop_early: bool
    ) -> None:
        self._trainer, self._sampler, self._stop_early = trainer, sampler, stop_early
        self._file = work / "rounds.pt"
        saved: dict[str, Any] = {"rounds": [], "best": {}}
        if self._file.exists():
            saved = torch.load(self._file, map_location="cpu", weights_only=True)
        self.done = [Round(*row) for row in saved["rounds"]]
        self._best = dict(saved["best"])

    def run(self) -> Iterator[str]:
        """Train to the end, with a line for the user after each round."""
        trainer = self._trainer
        if trainer.step:
            yield f"Going on after {trainer.spent:.0f} s of earlier training"
            if not self.done or self.done[-1].seconds < trainer.spent:
                yield self._judge(np.nan)
        rounds = trainer.rounds(
            lambda rng: self._sampler.batch(trainer.step, rng),
            float(np.clip(trainer.seconds / _ROUNDS, *_ROUND_S)),
        )
        while not self._stalled() and (losses := next(rounds, None)):
            yield self._judge(sum(losses.values()))

    def kept_network(self) -> Network:
        network = copy.deepcopy(self._trainer.averaged).cpu()
        network.load_state_dict(self._best)
        return network.eval()

    def _rounds_since_best(self) -> int:
        return len(self.done) - 1 - int(np.argmin([done.held_out_loss for done in self.done]))

    def _stalled(self) -> bool:
        return self._stop_early and bool(self.done) and self._rounds_since_best() >= PATIENCE

    def _judge(self, loss: float) -> str:
        trainer = self._trainer
        held_out = float(np.mean([trainer.loss_on(batch) for batch in self._sampler.held_out]))
        self.done.append(Round(trainer.spent, loss, held_out))
        if self.done[-1] is kept_round(self.done):
            self._best = {name: v.clone() for name, v in trainer.averaged.state_dict().items()}
        unfinished = self._file.with_suffix(".part")
        torch.save({"rounds": [tuple(done) for done in self.done], "best": self._best}, unfinished)
        unfinished.replace(self._file)
        return (
            f"{trainer.spent:.0f} of {trainer.seconds:.0f} s on {trainer.device.type.upper()}: "
            f"loss {loss:.3f}, on held-out photos {held_out:.3f}"
        )
