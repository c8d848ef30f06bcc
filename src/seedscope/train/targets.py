"""From scenes with known outlines to what each cell of the network should say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from seedscope.core.outlines import Outlines
from seedscope.detect import head
from seedscope.simulate.canvas import STALK
from seedscope.simulate.scenes import Scene

OUTLINED_PX = (3.5, 64.0)
"""Objects of other widths are only reported through the cover and width channels."""
_KIND_WEIGHTS = (1.0, 1.5, 3.5, 3.0)
"""Nearly all objects are whole seeds, so the rarer kinds need more weight to be learnt."""


@dataclass(frozen=True)
class Batch:
    """Pixels and their targets. From `cells` on, there is a row for each cell on an object."""

    pixels: Tensor
    stalk: Tensor
    """(all cells, 4)."""
    cells: Tensor
    """Indices into all cells."""
    score: Tensor
    score_weight: Tensor
    outline_weight: Tensor
    offset: Tensor
    inverse: Tensor
    """(2, 2) from an offset to the object's own frame, in which it is a unit circle."""
    shape: Tensor
    rays: Tensor
    kind: Tensor
    visible: Tensor
    width: Tensor

    def to(self, device: torch.device) -> Batch:
        return Batch(*(getattr(self, field.name).to(device) for field in fields(self)))


def augment(scene: Scene, rng: np.random.Generator) -> Scene:
    """A square scene turned or mirrored, in other colours."""
    pixels, owner, points = scene.pixels, scene.owner, scene.outlines.points.copy()
    if rng.random() < 0.5:
        pixels, owner, points = cv2.transpose(pixels), cv2.transpose(owner), points[:, ::-1, ::-1]
    for axis in (0, 1):
        if rng.random() < 0.5:
            pixels, owner = cv2.flip(pixels, 1 - axis), cv2.flip(owner, 1 - axis)
            points[..., axis] = len(owner) - points[..., axis]
            points = points[:, ::-1]
    saturation = 0 if rng.random() < 0.04 else rng.uniform(0.6, 1.35)
    mixing = np.eye(3) * saturation + (1 - saturation) / 3
    if saturation:
        mixing += rng.normal(0, 0.035, (3, 3))
    if rng.random() < 0.12:  # coloured lamps, under which a channel may be empty or clipped
        mixing = mixing[rng.permutation(3)] * np.exp(rng.normal(0, (0.15, 0.6, 1.1)))[:, None]
        mixing = mixing[rng.permutation(3)]
    gamma, black = np.exp(rng.normal(0, 0.2)), rng.normal(0, 0.03)
    curve = np.linspace(0, 1, 256) ** gamma * np.exp(rng.normal(0, 0.1)) * (1 - black) + black
    pixels = cv2.LUT(cv2.transform(pixels, mixing), (curve.clip(0, 1) * 255).astype(np.uint8))
    return replace(
        scene, pixels=pixels, outlines=replace(scene.outlines, points=points), owner=owner
    )


def mosaic(scenes: Sequence[Scene]) -> Scene:
    """Four scenes as one, so that the network also learns far from a picture's border."""
    side = len(scenes[0].owner)
    pixels = np.empty((2 * side, 2 * side, 3), np.uint8)
    owner = np.empty(pixels.shape[:2], np.int16)
    parts: list[Outlines] = []
    for scene, (x, y) in zip(scenes, [(0, 0), (side, 0), (0, side), (side, side)], strict=True):
        window = np.s_[y : y + side, x : x + side]
        pixels[window] = scene.pixels
        owner[window] = scene.owner + (scene.owner >= 0) * np.int16(sum(map(len, parts)))
        parts.append(scene.outlines.moved(shift=(x, y)))
    return Scene(pixels, Outlines.join(parts), owner)


def make_batch(scenes: Sequence[Scene]) -> Batch:
    """The targets of scenes that have one size."""
    outlines = Outlines.join([scene.outlines for scene in scenes])
    starts = np.cumsum([0, *(len(scene.outlines) for scene in scenes)])
    owners = np.stack([_cell_owners(scene.owner) for scene in scenes])
    image, row, column = np.nonzero(owners >= 0)
    of = owners[image, row, column] + starts[image]

    ellipses = outlines.ellipses
    offset = ellipses.centre[of] - (np.stack([column, row], axis=1) + 0.5) * head.STRIDE
    # A thin seed still gets a core that is a cell wide.
    inverse = np.linalg.inv(
        ellipses.shape + np.eye(2) * np.maximum(4 - ellipses.width / 2, 0)[:, None, None]
    )
    radius = np.linalg.norm(np.einsum("nij,nj->ni", inverse[of], offset), axis=1)
    nearest = np.full(len(outlines), np.inf)
    np.minimum.at(nearest, of, radius)
    # Where the middle is hidden, the core moves out to the nearest part that shows.
    core = np.clip((0.9 - radius + np.maximum(nearest[of] - 0.5, 0)) / 0.4, 0, 1)

    too_wide = ellipses.width > OUTLINED_PX[1]
    outlined = (ellipses.width >= OUTLINED_PX[0]) & ~too_wide & (outlines.visible >= 0.12)
    # Each object counts about alike, whatever the number of its cells.
    share = (3 / np.maximum(np.bincount(of, core, len(outlines)), 1.5)) ** 0.7
    share *= np.clip(ellipses.width / 8, 0, 1) ** 2 * (0.3 + 0.7 * outlines.visible)
    share *= outlines.kinds @ _KIND_WEIGHTS
    stalk = np.stack([_stalk_quarters(scene.owner) for scene in scenes])
    per_cell = {
        "stalk": stalk.reshape(-1, 4),
        "score": core * outlined[of],
        "score_weight": np.where(outlined, np.maximum(share, 0.3), too_wide * 0.3)[of],
        "outline_weight": (share * outlined)[of] * (core + 0.03),
        "offset": offset / head.UNIT_PX,
        "inverse": inverse[of] * head.UNIT_PX,
        "shape": head.encode_shape(ellipses)[of],
        "rays": head.encode_rays(outlines.points, ellipses)[of],
        "kind": outlines.kinds[of],
        "visible": outlines.visible[of],
        "width": np.log(np.maximum(ellipses.width, 0.5) / (2 * head.UNIT_PX))[of],
    }
    return Batch(
        pixels=torch.from_numpy(np.stack([scene.pixels for scene in scenes])),
        cells=torch.from_numpy(np.flatnonzero(owners >= 0)),
        **{name: torch.from_numpy(value.astype(np.float32)) for name, value in per_cell.items()},
    )


def _cell_owners(owner: np.ndarray) -> np.ndarray:
    """The object at each cell's centre or, failing that, anywhere in the cell."""
    centres = np.s_[head.STRIDE // 2 :: head.STRIDE, head.STRIDE // 2 :: head.STRIDE]
    anywhere = cv2.dilate(owner.astype(np.int16), np.ones((head.STRIDE,) * 2, np.uint8))
    return np.where(owner[centres] >= 0, owner[centres], anywhere[centres])


def _stalk_quarters(owner: np.ndarray) -> np.ndarray:
    half = cv2.dilate((owner == STALK).view(np.uint8), np.ones((2, 2), np.uint8))[1::2, 1::2]
    return half.reshape(len(half) // 2, 2, -1, 2).transpose(0, 2, 1, 3)
