"""Passing features between the levels of a network. Lists of levels run from fine to coarse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from seedscope.train.backbones.blocks import Convolution, convolution, doubled


class Stages(nn.ModuleList):
    """A backbone that returns the output of each of its stages."""

    def forward(self, features: Tensor) -> list[Tensor]:
        levels = []
        for stage in self:
            features = stage(features)
            levels.append(features)
        return levels


class PathAggregation(nn.Module):
    """The YOLO neck: from the coarsest level down to the finest, and up again."""

    def __init__(
        self,
        inputs: Sequence[int],
        outputs: Sequence[int],
        block: Callable[[int, int], nn.Module],
        halve: Convolution = convolution,
        *,
        narrowed: bool = False,
    ) -> None:
        """With `narrowed`, as in YOLOX, a level takes the next one's width before it goes down."""
        super().__init__()
        coarse = [*outputs[1:-1], inputs[-1]]
        sent = outputs[:-1] if narrowed else coarse
        self.narrow = nn.ModuleList(
            convolution(wide, slim) if narrowed else nn.Identity()
            for wide, slim in zip(coarse, sent, strict=True)
        )
        self.down = nn.ModuleList(
            block(own + given, out) for own, given, out in zip(inputs, sent, outputs, strict=False)
        )
        self.halve = nn.ModuleList(halve(fine, fine, 3, 2) for fine in outputs[:-1])
        self.up = nn.ModuleList(
            block(fine + own, out) for (fine, out), own in zip(pairwise(outputs), sent, strict=True)
        )

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        features, sent = levels[-1], []
        for level in reversed(range(len(self.down))):
            sent.append(self.narrow[level](features))
            features = self.down[level](torch.cat([doubled(sent[-1]), levels[level]], 1))
        outputs = [features]
        for halve, up in zip(self.halve, self.up, strict=True):
            outputs.append(up(torch.cat([halve(outputs[-1]), sent.pop()], 1)))
        return outputs


class TopDown(nn.Module):
    """A feature pyramid's top-down path: every level is summed into the finest, then smoothed."""

    def __init__(self, inputs: Sequence[int], channels: int, smooth: Convolution = convolution):
        super().__init__()
        self.lateral = nn.ModuleList(
            convolution(count, channels, activation=nn.Identity) for count in inputs
        )
        self.smooth = smooth(channels, channels, 3, 1)

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        features = self.lateral[-1](levels[-1])
        for level in reversed(range(len(levels) - 1)):
            features = self.lateral[level](levels[level]) + doubled(features)
        return self.smooth(features)
