"""The bodies of four published detectors. At width 1 each has its paper's channel counts.

Each maps (B, 3, H, W) pixels to one map of `channels` features at stride 4, for the shared head.
"""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from torch import Tensor, nn

from seedscope.train.backbones.attention import C2PSA, CBAM, ECA
from seedscope.train.backbones.blocks import (
    SPPF,
    C2f,
    Chain,
    CrossStage,
    bottleneck,
    c3k2,
    convolution,
    scaled,
    separable,
)
from seedscope.train.backbones.pyramids import PathAggregation, Stages, TopDown

FEWEST_CHANNELS = 32
"""The shared head needs this many features, however narrow the body is."""


class Yolo11La(nn.Module):
    """YOLOv11-LA: a slimmed YOLO11n with separable downsampling, and CBAM on its neck."""

    def __init__(self, width: float) -> None:
        super().__init__()
        c16, c24, c32, c64, c128 = scaled(width, 16, 24, 32, 64, 128)
        self.backbone = Stages(
            [
                nn.Sequential(
                    convolution(3, c16, 3, 2), separable(c16, c24, 3, 2), c3k2(c24, c32, share=0.25)
                ),
                nn.Sequential(convolution(c32, c32, 3, 2), c3k2(c32, c64, share=0.25)),
                nn.Sequential(separable(c64, c64, 3, 2), c3k2(c64, c64, nested=True)),
                nn.Sequential(
                    convolution(c64, c128, 3, 2),
                    c3k2(c128, c128, nested=True),
                    SPPF(c128),
                    C2PSA(c128),
                ),
            ]
        )
        self.neck = PathAggregation([c64, c64, c128], [c64, c128, c128], c3k2)
        self.attention = nn.ModuleList([CBAM(c64), CBAM(c128), nn.Identity()])
        self.channels = max(c64, FEWEST_CHANNELS)
        self.merge = TopDown([c32, c64, c128, c128], self.channels)

    def forward(self, pixels: Tensor) -> Tensor:
        finest, *levels = self.backbone(pixels)
        weighed = zip(self.attention, self.neck(levels), strict=True)
        return self.merge([finest, *(attend(level) for attend, level in weighed)])


class OpgYolov8(nn.Module):
    """OPG-YOLOv8: YOLOv8x with CBAM on its shallow features and a neck level at stride 4."""

    def __init__(self, width: float) -> None:
        super().__init__()
        widths = scaled(width, 80, 160, 320, 640, 640)
        stages = [
            nn.Sequential(convolution(fine, coarse, 3, 2), self._c2f(coarse, coarse, depth))
            for (fine, coarse), depth in zip(pairwise(widths), (3, 6, 6, 3), strict=True)
        ]
        stages[0].insert(0, convolution(3, widths[0], 3, 2))
        stages[0].append(CBAM(widths[1]))
        stages[1].append(CBAM(widths[2]))
        stages[3].append(SPPF(widths[4]))
        self.backbone = Stages(stages)
        self.neck = PathAggregation(widths[1:], widths[1:], partial(self._c2f, shortcut=False))
        self.channels = max(widths[1], FEWEST_CHANNELS)
        self.merge = TopDown(widths[1:], self.channels)

    @staticmethod
    def _c2f(inputs: int, outputs: int, depth: int = 3, shortcut: bool = True) -> nn.Module:
        half = outputs // 2
        return C2f(inputs, outputs, half, [bottleneck(half, half, shortcut) for _ in range(depth)])

    def forward(self, pixels: Tensor) -> Tensor:
        return self.merge(self.neck(self.backbone(pixels)))


class DeYolo(nn.Module):
    """DE-YOLO: YOLOX-s with separable convolutions throughout, and ECA in its backbone."""

    def __init__(self, width: float) -> None:
        super().__init__()
        widths = scaled(width, 32, 64, 128, 256, 512)
        stages = [
            nn.Sequential(
                separable(fine, coarse, 3, 2), self._csp(coarse, coarse, depth), ECA(coarse)
            )
            for (fine, coarse), depth in zip(pairwise(widths), (1, 3, 3, 1), strict=True)
        ]
        focus = nn.Sequential(nn.PixelUnshuffle(2), convolution(12, widths[0], 3))
        stages[0].insert(0, focus)
        stages[3].insert(1, SPPF(widths[4]))
        self.backbone = Stages(stages)
        self.neck = PathAggregation(
            widths[2:], widths[2:], partial(self._csp, shortcut=False), separable, narrowed=True
        )
        # Most of the paper's head is four convolutions on each level. Here they lie in a row.
        tower = widths[3]
        self.towers = nn.ModuleList(
            nn.Sequential(
                convolution(level, tower), Chain(*(separable(tower, tower) for _ in range(4)))
            )
            for level in widths[2:]
        )
        self.channels = max(widths[2], FEWEST_CHANNELS)
        self.merge = TopDown([widths[1], tower, tower, tower], self.channels, separable)

    @staticmethod
    def _csp(inputs: int, outputs: int, depth: int = 1, shortcut: bool = True) -> nn.Module:
        half = outputs // 2
        units = [
            Chain(convolution(half, half), separable(half, half), shortcut=shortcut)
            for _ in range(depth)
        ]
        return CrossStage(inputs, outputs, units)

    def forward(self, pixels: Tensor) -> Tensor:
        finest, *levels = self.backbone(pixels)
        towered = zip(self.towers, self.neck(levels), strict=True)
        return self.merge([finest, *(tower(level) for tower, level in towered)])


_rectified = partial(convolution, activation=nn.ReLU)


class ResidualUnit(nn.Module):
    """ResNet's bottleneck of 1 x 1, 3 x 3 and 1 x 1 convolutions."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        hidden = outputs // 4
        self.through = nn.Sequential(
            _rectified(inputs, hidden),
            _rectified(hidden, hidden, 3, stride),
            convolution(hidden, outputs, activation=nn.Identity),
        )
        self.round = (
            nn.Identity()
            if inputs == outputs and stride == 1
            else convolution(inputs, outputs, 1, stride, activation=nn.Identity)
        )

    def forward(self, features: Tensor) -> Tensor:
        return (self.through(features) + self.round(features)).relu()


class ResNetFpn(nn.Module):
    """ResNet-50 under a feature pyramid, of which the finest level is read."""

    def __init__(self, width: float) -> None:
        super().__init__()
        widths = scaled(width, 64, 256, 512, 1024, 2048)
        stages = [
            nn.Sequential(
                ResidualUnit(fine, coarse, stride),
                *(ResidualUnit(coarse, coarse) for _ in range(depth - 1)),
            )
            for (fine, coarse), depth, stride in zip(
                pairwise(widths), (3, 4, 6, 3), (1, 2, 2, 2), strict=True
            )
        ]
        stages[0].insert(0, nn.Sequential(_rectified(3, widths[0], 7, 2), nn.MaxPool2d(3, 2, 1)))
        self.backbone = Stages(stages)
        self.channels = max(widths[1], FEWEST_CHANNELS)
        self.pyramid = TopDown(widths[1:], self.channels, _rectified)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.pyramid(self.backbone(pixels))
