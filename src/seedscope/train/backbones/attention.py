"""The attention blocks of the published networks."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn

from seedscope.train.backbones.blocks import Chain, convolution


class CBAM(nn.Module):
    """Convolutional block attention: weighs the channels, then the places."""

    def __init__(self, channels: int, reduction: int = 16, kernel: int = 7) -> None:
        super().__init__()
        hidden = max(channels // reduction, 2)
        self.by_channel = nn.Sequential(
            nn.Conv2d(channels, hidden, 1, bias=False),
            nn.ReLU(),
            nn.Conv2d(hidden, channels, 1, bias=False),
        )
        self.by_place = nn.Conv2d(2, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        mean, peak = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        features = features * (self.by_channel(mean) + self.by_channel(peak)).sigmoid()
        places = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], 1)
        return features * self.by_place(places).sigmoid()


class ECA(nn.Module):
    """Efficient channel attention: one short convolution along the channels' means."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        kernel = int((math.log2(channels) + 1) / 2) | 1
        self.along = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        weights = self.along(features.mean((2, 3))[:, None]).sigmoid()
        return features * weights[:, 0, :, None, None]


class SelfAttention(nn.Module):
    """One head over all places. A depthwise convolution stands in for a position code."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.sizes = [channels // 2, channels // 2, channels]
        self.project = convolution(channels, sum(self.sizes), activation=nn.Identity)
        self.position = convolution(channels, channels, 3, groups=channels, activation=nn.Identity)
        self.join = convolution(channels, channels, activation=nn.Identity)

    def forward(self, features: Tensor) -> Tensor:
        query, key, value = self.project(features).split(self.sizes, 1)
        likeness = key.flatten(2).transpose(1, 2) @ query.flatten(2) / math.sqrt(self.sizes[0])
        gathered = value.flatten(2) @ likeness.softmax(1)
        return self.join(gathered.reshape(value.shape) + self.position(value))


class C2PSA(nn.Module):
    """A cross-stage block with self-attention and a feed-forward layer on half of its channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.split = convolution(channels, channels)
        self.attend = nn.Sequential(
            Chain(SelfAttention(half)),
            Chain(convolution(half, channels), convolution(channels, half, activation=nn.Identity)),
        )
        self.join = convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        plain, attended = self.split(features).chunk(2, 1)
        return self.join(torch.cat([plain, self.attend(attended)], 1))
