"""The output tensors of YOLO and Faster R-CNN exports, brought to one form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Boxes(NamedTuple):
    corners: np.ndarray
    """(N, 4) left, top, right and bottom, in pixels of the network's input."""
    score: np.ndarray
    label: np.ndarray
    """(N,) class numbers."""
    limit: int = 0
    """The most boxes that the export returns, where it has its own NMS."""


def read_faster_rcnn(outputs: Sequence[np.ndarray]) -> Boxes:
    """torchvision's order: boxes, labels, scores. Class 0 is the background and never appears."""
    corners, label, score = outputs[:3]
    return Boxes(corners, score, label, _limit(len(score)))


def read_yolo(outputs: Sequence[np.ndarray], input_pixels: int) -> Boxes:
    """Raises ValueError, with the reason, for any other layout."""
    table = outputs[0].astype(np.float32)
    if table.ndim == 2 and table.shape[1] == 7:
        # YOLOv7 --end2end: image, corners, class, score.
        return Boxes(table[:, 1:5], table[:, 6], table[:, 5].astype(int), _limit(len(table)))
    if table.ndim == 5:
        raise ValueError("its boxes are not decoded: export it again with --grid")
    if table.ndim != 3 or min(table.shape[1:]) < 5:
        raise ValueError(f"its output has the shape {table.shape}")
    # A segmentation export ends each row with the weights of its mask prototypes.
    masks = outputs[1].shape[1] if len(outputs) > 1 and outputs[1].ndim == 4 else 0
    rows, columns = table.shape[1:]
    if columns > rows:
        # YOLOv8, YOLO11 and YOLOv5u: a column for each cell, with no objectness.
        return _centred(table[0, :4].T, table[0, 4 : rows - masks].T)
    table = table[0, :, : columns - masks]
    if table.shape[1] == 6 and rows < input_pixels / 64:
        # Fewer rows than cells at stride 8, so NMS is inside: corners, score, class.
        return Boxes(table[:, :4], table[:, 4], table[:, 5].astype(int), rows)
    # YOLOv5 and YOLOv7: objectness, then the classes, which one class alone leaves untrained.
    classes = table[:, 5:] if table.shape[1] > 6 else 1
    return _centred(table[:, :4], table[:, 4:5] * classes)


def _centred(boxes: np.ndarray, scores: np.ndarray) -> Boxes:
    if scores.min() < -0.01 or scores.max() > 1.01:
        raise ValueError("its scores do not lie between 0 and 1")
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    return Boxes(corners, scores.max(axis=1), scores.argmax(axis=1))


def _limit(count: int) -> int:
    """These exports do not state their limit, which is 100 unless raised to a multiple of it."""
    return 0 if count % 100 else count
