"""The training loop: a budget of time, a running average of the weights, and checkpoints."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

from seedscope.train.loss import detection_loss
from seedscope.train.muon import Muon
from seedscope.train.network import Network
from seedscope.train.targets import Batch

_WARM_UP_STEPS = 60
_PRETRAINED_PACE = 0.15
_DECAY_SHARE = 0.6
"""The learning rate falls to zero over this last share of the budget."""


class Trainer:
    """Trains a network for `seconds`, and goes on from `checkpoint` if that file exists.

    A `pretrained` detector changes slowly and keeps its batch statistics, so as not to forget.
    """

    def __init__(
        self,
        network: Network,
        seconds: float,
        checkpoint: Path,
        learning_rate: float = 3e-3,
        clock: Callable[[], float] = time.perf_counter,
        pretrained: bool = False,
    ) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.averaged = copy.deepcopy(self.network).eval()
        """The weights to score and to keep."""
        self.seconds, self.spent, self.step = seconds, 0.0, 0
        self._checkpoint, self._learning_rate, self._clock = checkpoint, learning_rate, clock
        kernels = [p for p in network.body.parameters() if p.ndim == 4 and p.shape[1] > 3]
        others = [p for p in network.parameters() if not any(p is k for k in kernels)]
        self._optimisers: list[torch.optim.Optimizer] = [
            Muon(kernels, weight_decay=0.03),
            torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True),
        ]
        self._pretrained = pretrained
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=self.device, weights_only=True)
            self.spent, self.step = state["spent"], state["step"]
            for part, saved in zip(self._parts, state["parts"], strict=True):
                part.load_state_dict(saved)

    @property
    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.network, self.averaged, *self._optimisers]

    def rounds(
        self, next_batch: Callable[[np.random.Generator], Batch], round_seconds: float
    ) -> Iterator[dict[str, float]]:
        """Train to the end of the budget. After each round, save and yield its mean losses."""
        while self.spent < self.seconds:
            end, losses = min(self.spent + round_seconds, self.seconds), []
            self.network.train().body.train(not self._pretrained)
            while self.spent < end:
                start = self._clock()
                losses.append(self._learn(next_batch(np.random.default_rng(self.step))))
                self.spent += self._clock() - start
            self._save()
            yield {name: float(np.mean([loss[name] for loss in losses])) for name in losses[0]}

    @torch.no_grad()
    def loss_on(self, batch: Batch) -> float:
        """The loss of the averaged weights."""
        return float(sum(self._losses(self.averaged, batch).values()))

    def _losses(self, network: Network, batch: Batch) -> dict[str, torch.Tensor]:
        batch = batch.to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=_has_bfloat16(self.device)):
            features = network.features(batch.pixels)
        return detection_loss(network, features, batch)

    def _learn(self, batch: Batch) -> dict[str, float]:
        self.step += 1
        parts = self._losses(self.network, batch)
        self.network.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        left = 1 - self.spent / self.seconds
        rate = self._learning_rate * min(self.step / _WARM_UP_STEPS, left / _DECAY_SHARE, 1)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate * (_PRETRAINED_PACE if self._pretrained else 1)
            optimiser.step()
        self._average(max(0.003, 10 / (self.step + 9)))
        return {name: part.item() for name, part in parts.items()}

    @torch.no_grad()
    def _average(self, share: float) -> None:
        pairs = zip(
            self.averaged.state_dict().values(), self.network.state_dict().values(), strict=True
        )
        for mean, latest in pairs:
            if mean.is_floating_point():
                mean.lerp_(latest, share)

    def _save(self) -> None:
        parts = [part.state_dict() for part in self._parts]
        unfinished = self._checkpoint.with_suffix(".part")
        torch.save({"spent": self.spent, "step": self.step, "parts": parts}, unfinished)
        unfinished.replace(self._checkpoint)


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
