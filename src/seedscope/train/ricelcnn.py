"""RiceLCNN, trained end to end on a lab's seeds to stand in for the shipped feature network."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from seedscope.classify.cutouts import MIRRORS, Patch, Size, cut_out, vary
from seedscope.classify.features import FeatureNetwork
from seedscope.train.backbones.blocks import convolution
from seedscope.train.export import traced

_WIDTHS, _POOLS = (16, 32, 64, 64, 128, 224), (4, 4, 4, 2, 2, 2)
_SINGLE_STAGES, _EXCITED_STAGE = (4, 6), 3
_BATCH = 32
_VARIED_SHARE = 0.5


class SqueezeExcitation(nn.Module):
    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        hidden = channels // reduction
        self.gate = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features.mean((2, 3), keepdim=True))


class RiceLcnn(nn.Module):
    """From (N, 224, 224, 3) uint8 cut-outs to the 224 features that its linear layer reads."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = 3
        for stage, (width, pool) in enumerate(zip(_WIDTHS, _POOLS, strict=True), 1):
            for kernel in (3,) if stage in _SINGLE_STAGES else (1, 3, 1):
                stride = 2 if (stage, kernel) == (1, 3) else 1
                layers.append(convolution(inputs, width, kernel, stride, activation=_activation))
                inputs = width
            layers.append(nn.MaxPool2d(pool, ceil_mode=True))
            if stage == _EXCITED_STAGE:
                layers.append(SqueezeExcitation(width))
        self.stages = nn.Sequential(*layers)

    def forward(self, cutouts: Tensor) -> Tensor:
        return self.stages(cutouts.permute(0, 3, 1, 2).float() / 64 - 2).mean((2, 3))


def _activation() -> nn.Module:
    return nn.LeakyReLU(inplace=True)


@dataclass(frozen=True)
class RiceLcnnTrainer:
    epochs: int
    report: Callable[[str], None]
    size: Size = (224, 224)

    def train(self, patches: Sequence[Patch], classes: np.ndarray) -> FeatureNetwork:
        torch.manual_seed(0)
        rng = np.random.default_rng(0)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        body, counts = RiceLcnn(), np.bincount(classes)
        network = nn.Sequential(body, nn.Linear(_WIDTHS[-1], len(counts)))
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        batches = -(-len(patches) // _BATCH)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, self.epochs * batches + 1)
        weights = torch.tensor(1 / counts.clip(1), dtype=torch.float32, device=device)
        for epoch in range(1, self.epochs + 1):
            total = 0.0
            for rows in np.array_split(rng.permutation(len(patches)), batches):
                cutouts = self._varied([patches[row] for row in rows], rng).to(device)
                truth = torch.from_numpy(classes[rows]).to(device)
                loss = functional.cross_entropy(
                    network(cutouts), truth, weights, label_smoothing=0.05
                )
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                total += loss.item()
            self.report(f"Epoch {epoch} of {self.epochs}: loss {total / batches:.3f}")
        example = torch.zeros(1, *self.size, 3, dtype=torch.uint8)
        axes = {"cutouts": {0: "seeds"}, "features": {0: "seeds"}}
        return FeatureNetwork(traced(body, example, axes), self.size)

    def _varied(self, patches: list[Patch], rng: np.random.Generator) -> Tensor:
        patches = [vary(patch, rng) if rng.random() < _VARIED_SHARE else patch for patch in patches]
        mirrors = rng.integers(len(MIRRORS), size=len(patches))
        pairs = zip(cut_out(patches, self.size), mirrors, strict=True)
        return torch.from_numpy(np.array([np.flip(one, MIRRORS[mirror]) for one, mirror in pairs]))
