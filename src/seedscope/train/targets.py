"""From scenes with known outlines to what each cell of the network should say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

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
_WEIGHT_BY_CROWD = ((0.1, 0.4, 0.9), (2.0, 1.1, 0.6))
"""Shares of the nearby cells that objects cover, and the weight of an object that lies there."""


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
    width_weight: Tensor

    def to(self, device: torch.device) -> Batch:
        return Batch(*(getattr(self, field.name).to(device) for field in fields(self)))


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
    # A miss costs more in a photo of ten seeds than in a bed, which has far more to be missed.
    crowd = np.stack([cv2.blur((cells >= 0).astype(np.float32), (21, 21)) for cells in owners])
    alone = np.interp(crowd[image, row, column], *_WEIGHT_BY_CROWD)
    # Nothing may be found in the pattern of a coat that is seen from near.
    inside_large = np.interp(ellipses.width, (OUTLINED_PX[1], 90), (0.3, 1)) * too_wide
    stalk = np.stack([_stalk_quarters(scene.owner) for scene in scenes])
    per_cell = {
        "stalk": stalk.reshape(-1, 4),
        "score": core * outlined[of],
        "score_weight": np.where(
            outlined[of], np.maximum(share[of] * alone, 0.3), inside_large[of]
        ),
        "outline_weight": (share * outlined)[of] * alone * (core + 0.03),
        "offset": offset / head.UNIT_PX,
        "inverse": inverse[of] * head.UNIT_PX,
        "shape": head.encode_shape(ellipses)[of],
        "rays": head.encode_rays(outlines.points, ellipses)[of],
        "kind": outlines.kinds[of],
        "visible": outlines.visible[of],
        "width": np.log(np.maximum(ellipses.width, 0.5) / (2 * head.UNIT_PX))[of],
        "width_weight": np.minimum(25 / np.maximum(ellipses.width, 1), 1)[of],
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
