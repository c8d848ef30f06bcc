"""The detector's network: a body that ends at stride 4, and the head that all bodies share."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from seedscope.detect import head
from seedscope.detect.tuning import Tuning
from seedscope.train.backbones import published
from seedscope.train.backbones.blocks import scaled
from seedscope.train.designs import OUR_NETWORK, Design

_PLAIN_WIDTHS = (32, 64, 96, 96)


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU. A kernel of even size keeps a strided grid centred."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(conv(channels, channels), conv(channels, channels)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features))


class PlainBody(nn.Module):
    """A pyramid of plain convolutions, which is what a CPU runs fastest for its arithmetic.

    It goes down to stride 32, so that each cell sees enough to tell a sample from a floor.
    """

    def __init__(self, widths: tuple[int, ...] = _PLAIN_WIDTHS) -> None:
        super().__init__()
        steps = list(pairwise(widths))
        self.down = nn.ModuleList([nn.Sequential(conv(3, widths[0], 6, 4), Residual(widths[0]))])
        self.down.extend(
            nn.Sequential(conv(fine, coarse, 3, 2), Residual(coarse)) for fine, coarse in steps
        )
        self.narrow = nn.ModuleList(conv(coarse, fine, 1) for fine, coarse in steps)
        self.merge = nn.ModuleList(conv(fine, fine) for fine, _ in steps)
        self.channels = 2 * widths[0]
        self.last = conv(widths[0], self.channels, 3)

    def forward(self, pixels: Tensor) -> Tensor:
        levels = []
        for stage in self.down:
            levels.append(pixels := stage(pixels))
        features = levels.pop()
        for narrow, merge in zip(self.narrow[::-1], self.merge[::-1], strict=True):
            features = merge(
                levels.pop() + functional.interpolate(narrow(features), scale_factor=2.0)
            )
        return self.last(features)


_BODIES: dict[str, Callable[[float], Any]] = {
    OUR_NETWORK: lambda width: PlainBody(tuple(scaled(width, *_PLAIN_WIDTHS))),
    "yolo11-la": published.Yolo11La,
    "opg-yolov8": published.OpgYolov8,
    "de-yolo": published.DeYolo,
    "resnet-fpn": published.ResNetFpn,
}


class Network(nn.Module):
    """(B, H, W, 3) uint8 pixels to (B, head.CHANNELS, H / 4, W / 4) predictions."""

    def __init__(self, design: Design | None = None) -> None:
        super().__init__()
        self.design = design = design or Design()
        self.tuning = Tuning()
        body = _BODIES[design.network](design.width)
        self.body: nn.Module = body
        self.head = nn.Conv2d(body.channels, head.CHANNELS, 1)
        assert self.head.bias is not None
        with torch.no_grad():
            self.head.weight *= 0.2
            self.head.bias.zero_()
            self.head.bias[[head.SCORE, head.COVER]] = -2.5
            self.head.bias[head.STALK] = -5

    def features(self, pixels: Tensor) -> Tensor:
        return self.body((pixels.permute(0, 3, 1, 2).float() - 128) / 64)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.features(pixels))
