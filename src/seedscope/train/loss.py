"""The loss that every network is trained on."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from seedscope.detect import head
from seedscope.train.network import Network
from seedscope.train.targets import Batch

_DENSE = [head.SCORE, head.COVER, *range(head.STALK.start, head.STALK.stop)]
_CELLS_A_UNIT = 40
"""Sums are divided by the size of the batch and not by its seeds, so that clutter always counts."""


def detection_loss(network: Network, features: Tensor, batch: Batch) -> dict[str, Tensor]:
    """The parts of the loss, to be summed. The full head runs only on the cells of objects."""
    features = features.permute(0, 2, 3, 1).flatten(0, 2)
    weight, bias = network.head.weight.flatten(1), network.head.bias
    assert bias is not None
    dense = functional.linear(features, weight[_DENSE].to(features.dtype)).float() + bias[_DENSE]
    predicted = functional.linear(features.index_select(0, batch.cells).float(), weight, bias)

    miss = (batch.inverse * (predicted[:, head.OFFSET] - batch.offset)[:, None]).sum(dim=2)
    centre_error = (miss.square().sum(dim=1) + 1e-4).sqrt()
    shape_error = ((predicted[:, head.SHAPE] - batch.shape).square().sum(dim=1) + 1e-4).sqrt()
    ray_error = (predicted[:, head.RAYS] - batch.rays).abs().mean(dim=1)

    # A cell between two seeds cannot know which it is on. Its score says so.
    quality = torch.exp(-1.5 * (centre_error**2 + shape_error**2)).detach()
    score = torch.zeros_like(dense[:, 0]).index_put((batch.cells,), batch.score * quality)
    score_weight = torch.ones_like(score).index_put((batch.cells,), batch.score_weight)
    focus = (dense[:, 0].sigmoid() - score).abs() + 0.05
    cover = torch.zeros_like(score).index_fill(0, batch.cells, 1)
    cover_weight = torch.ones_like(score).index_put((batch.cells,), batch.width_weight)

    outlined = batch.outline_weight
    kind = functional.cross_entropy(predicted[:, head.KINDS], batch.kind, reduction="none")
    visible = cross_entropy(predicted[:, head.VISIBLE], batch.visible, reduction="none")
    parts = {
        "score": 4 * (cross_entropy(dense[:, 0], score, reduction="none") * focus) @ score_weight,
        "centre": 1.5 * centre_error @ outlined,
        "shape": 2.5 * shape_error @ outlined,
        "rays": 1.5 * ray_error @ outlined,
        "kind": 1.2 * kind @ (outlined + 0.02),
        "visible": 0.5 * visible @ outlined,
        "cover": 0.08 * cross_entropy(dense[:, 1], cover, cover_weight, reduction="sum"),
        "width": 0.08 * (predicted[:, head.WIDTH] - batch.width).abs() @ batch.width_weight,
        "stalk": 0.15 * cross_entropy(dense[:, 2:], batch.stalk, reduction="sum"),
    }
    return {name: part * (_CELLS_A_UNIT / len(score)) for name, part in parts.items()}
