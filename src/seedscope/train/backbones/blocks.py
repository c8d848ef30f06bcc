"""The building blocks that the published networks are described in."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

Convolution = Callable[[int, int, int, int], nn.Module]
"""Makes a layer from input channels, output channels, kernel size and stride."""


def scaled(width: float, *channels: int) -> list[int]:
    """Channel counts times `width`, in the multiples of 8 that processors are fastest with."""
    return [max(8, 8 * round(count * width / 8)) for count in channels]


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def convolution(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    stride: int = 1,
    *,
    groups: int = 1,
    activation: Callable[[], nn.Module] = nn.SiLU,
) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        activation(),
    )


def separable(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    """A depthwise convolution, then a pointwise one."""
    return nn.Sequential(
        convolution(inputs, inputs, kernel, stride, groups=inputs), convolution(inputs, outputs)
    )


class Chain(nn.Sequential):
    """Layers in a row, with the input added to their output if `shortcut`."""

    def __init__(self, *layers: nn.Module, shortcut: bool = True) -> None:
        super().__init__(*layers)
        self.shortcut = shortcut

    def forward(self, features: Tensor) -> Tensor:
        changed = super().forward(features)
        return features + changed if self.shortcut else changed


def bottleneck(channels: int, hidden: int, shortcut: bool = True) -> nn.Module:
    return Chain(
        convolution(channels, hidden, 3), convolution(hidden, channels, 3), shortcut=shortcut
    )


class CrossStage(nn.Module):
    """C3, or CSP layer: half of the channels go through the units and half go round them."""

    def __init__(self, inputs: int, outputs: int, units: Sequence[nn.Module]) -> None:
        super().__init__()
        self.through = nn.Sequential(convolution(inputs, outputs // 2), *units)
        self.round = convolution(inputs, outputs // 2)
        self.join = convolution(outputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        return self.join(torch.cat([self.through(features), self.round(features)], 1))


class C2f(nn.Module):
    """A cross-stage block that keeps the output of every unit, each `hidden` channels wide."""

    def __init__(self, inputs: int, outputs: int, hidden: int, units: Sequence[nn.Module]) -> None:
        super().__init__()
        self.split = convolution(inputs, 2 * hidden)
        self.units = nn.ModuleList(units)
        self.join = convolution((2 + len(units)) * hidden, outputs)

    def forward(self, features: Tensor) -> Tensor:
        kept = list(self.split(features).chunk(2, 1))
        for unit in self.units:
            kept.append(unit(kept[-1]))
        return self.join(torch.cat(kept, 1))


def c3k2(inputs: int, outputs: int, *, nested: bool = False, share: float = 0.5) -> nn.Module:
    """C2f with one unit: a bottleneck, or if `nested` a C3 of two bottlenecks."""
    hidden = int(outputs * share)
    half = hidden // 2
    if nested:
        unit: nn.Module = CrossStage(hidden, hidden, [bottleneck(half, half) for _ in range(2)])
    else:
        unit = bottleneck(hidden, half)
    return C2f(inputs, outputs, hidden, [unit])


class SPPF(nn.Module):
    """Spatial pyramid pooling: three 5 x 5 pools in a row equal pools of 5, 9 and 13."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = convolution(channels, channels // 2)
        self.join = convolution(2 * channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.reduce(features)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        return self.join(torch.cat(pooled, 1))
