"""A box detector that a user already has: an ONNX export of YOLO or of Faster R-CNN."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from scipy.spatial import KDTree

from seedscope.core.errors import UsageError
from seedscope.core.kinds import MOST_CONFIDENT, kind_of
from seedscope.core.outlines import Outlines
from seedscope.detect.boxes import outlines_in_boxes
from seedscope.detect.detection import Detection, Detector
from seedscope.detect.external_layouts import Boxes, read_faster_rcnn, read_yolo

LEAST_SCORE = 0.5
NMS_OVERLAP = 0.45
MERGE_WITHIN = 0.2
"""Centres nearer than this share of a box's short side belong to one seed."""

_USUAL_SIDE_PX = 640
_PADDING = 114
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class ExternalDetector:
    least_score = LEAST_SCORE

    def __init__(
        self,
        session: onnxruntime.InferenceSession,
        checksum: str,
        path: Path,
        shipped: Callable[[], Detector],
    ) -> None:
        """The `shipped` detector is asked for stalks, which no box detector gives.

        The lines of a .names file beside the model name its classes, and count in its checksum.
        """
        self.checksum, self.provider = checksum, session.get_providers()[0]
        self._session, self._shipped = session, shipped
        self._two_stage = [len(port.shape) for port in session.get_outputs()[:3]] == [2, 1, 1]
        try:
            self._read_description()
            if (listed := path.with_suffix(".names")).is_file():
                text = listed.read_text("utf-8-sig")
                self._names = dict(enumerate(map(str.strip, text.splitlines())))
                self.checksum = hashlib.sha256((checksum + text).encode()).hexdigest()
            self._boxes(np.zeros((_USUAL_SIDE_PX, _USUAL_SIDE_PX, 3), np.uint8))
        except Exception as error:  # ONNX Runtime's errors share no other base class
            raise UsageError(
                f"{path.name} is not a Seedscope, YOLO or Faster R-CNN detector that can be used: "
                f"{error}."
            ) from error

    def _read_description(self) -> None:
        notes = self._session.get_modelmeta().custom_metadata_map
        if notes.get("task", "detect") not in ("detect", "segment"):
            raise ValueError(f"its task is '{notes['task']}', and not 'detect' or 'segment'")
        self._port, *others = self._session.get_inputs()
        shape = self._port.shape
        if others or shape[-3:-2] != [3] or self._port.type not in _INPUT_TYPES:
            raise ValueError("it does not take one RGB image of floats, channels first")
        self._size = None
        if all(isinstance(side, int) for side in shape[-2:]):
            self._size = np.array(shape[:-3:-1])
        elif not self._two_stage:
            stated = ast.literal_eval(notes.get("imgsz", f"{_USUAL_SIDE_PX}"))
            self._size = np.resize(stated, 2)[::-1]
        names = ast.literal_eval(notes.get("names", "{}"))
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        self._names = {int(number): str(name) for number, name in pairs}

    def detect(
        self,
        pixels: np.ndarray,
        *,
        scales: tuple[float, ...] = (),
        stalks: bool = False,
        least_score: float | None = None,
    ) -> Detection:
        boxes = self._boxes(pixels)
        corners = boxes.corners.clip(0, np.tile(pixels.shape[1::-1], 2))
        sure = boxes.score >= (least_score or LEAST_SCORE)
        rows = np.flatnonzero(sure & (corners[:, 2:] - corners[:, :2] >= 2).all(axis=1))
        rows = rows[_one_box_a_seed(corners[rows], boxes.score[rows])]
        labels = [self._names.get(number) or f"class {number}" for number in boxes.label[rows]]
        outlines = replace(
            Outlines.certain(outlines_in_boxes(pixels, corners[rows]), [*map(kind_of, labels)]),
            score=boxes.score[rows],
            label=np.array(labels, object),
            confidence=np.minimum(boxes.score[rows], MOST_CONFIDENT),
        )
        messages = []
        if 0 < boxes.limit <= sure.sum():
            messages.append(
                f"The model may have stopped at its limit of {boxes.limit} objects, and the count "
                "may be too low. Export it again with a higher limit."
            )
        mask = self._shipped().detect(pixels, stalks=True).stalks if stalks else None
        return Detection(outlines, stalks=mask, messages=tuple(messages))

    def _boxes(self, pixels: np.ndarray) -> Boxes:
        """In pixels of the photo."""
        size = np.array(pixels.shape[1::-1])
        shrunk, corner = size, np.zeros(2, int)
        if self._size is not None:
            # As these networks saw their photos in training: fitted whole into a grey frame.
            shrunk = np.maximum(np.rint(size * (self._size / size).min()), 1).astype(int)
            corner = (self._size - shrunk) // 2
            (left, top), (right, bottom) = corner, self._size - shrunk - corner
            pixels = cv2.copyMakeBorder(
                cv2.resize(pixels, shrunk.tolist()),
                *(top, bottom, left, right),
                cv2.BORDER_CONSTANT,
                value=(_PADDING,) * 3,
            )
        image = pixels.transpose(2, 0, 1).astype(_INPUT_TYPES[self._port.type]) / 255
        if len(self._port.shape) == 4:
            batch = self._port.shape[0]
            image = image[None].repeat(batch if isinstance(batch, int) else 1, axis=0)
        outputs = self._session.run(None, {self._port.name: image})
        boxes = (
            read_faster_rcnn(outputs) if self._two_stage else read_yolo(outputs, pixels.size // 3)
        )
        return boxes._replace(
            corners=(boxes.corners - np.tile(corner, 2)) * np.tile(size / shrunk, 2)
        )


def _one_box_a_seed(corners: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The rows that are left after NMS over all classes, and after merging close centres."""
    sides = corners[:, 2:] - corners[:, :2]
    boxes = np.hstack([corners[:, :2], sides]).tolist()
    rows = np.array(cv2.dnn.NMSBoxes(boxes, score.tolist(), 0, NMS_OVERLAP), np.intp)
    centres = (corners[:, :2] + sides / 2)[rows]
    close = KDTree(centres).query_ball_point(centres, MERGE_WITHIN * sides[rows].min(axis=1))
    keep = np.ones(len(rows), bool)
    for row, others in enumerate(close):
        if keep[row]:
            keep[[other for other in others if other > row]] = False
    return rows[keep]
