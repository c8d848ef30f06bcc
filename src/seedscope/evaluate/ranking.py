"""Figures that look at all confidence cut-offs: mean average precision, and curves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from seedscope.core.outlines import boxes_round
from seedscope.core.result import Table
from seedscope.evaluate.matching import Comparison, rates, total_confusion

LEAST_SCORE = 0.05
"""Candidates are ranked down to this score."""


def average_precision(ranked: Sequence[Comparison], label: str | None = None) -> dict[str, float]:
    """COCO's, on upright boxes: of one class, or of all objects whatever they were called."""

    def collection(parts: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> COCO:
        entries = [
            {
                "image_id": image,
                "category_id": 1,
                "bbox": [left, top, right - left, bottom - top],
                "area": (right - left) * (bottom - top),
                "score": float(score),
                "iscrowd": 0,
            }
            for image, (boxes, labels, scores) in enumerate(parts)
            for (left, top, right, bottom), own, score in zip(
                boxes.tolist(), labels, scores, strict=True
            )
            if label in (None, own)
        ]
        content = {
            "images": [{"id": image} for image in range(len(parts))],
            "categories": [{"id": 1}],
            "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
        }
        return COCO(content)

    true = collection(
        [(c.photo.boxes, c.photo.labels, np.ones(len(c.photo.shapes))) for c in ranked]
    )
    found = collection(
        [(boxes_round(c.found.points), c.found.label, c.found.score) for c in ranked]
    )
    if not true.anns:
        return {"map50": np.nan, "map50_95": np.nan}
    evaluation = COCOeval_faster(true, found, "bbox", print_function=lambda *_: None)
    # COCO scores only the best 100 objects of a photo.
    evaluation.params.maxDets = [max(1, *(len(c.found) for c in ranked))]
    evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, np.inf]], ["all"]
    evaluation.evaluate()
    evaluation.accumulate()
    by_overlap = evaluation.eval["precision"][:, :, 0, 0, 0].mean(axis=1)
    return {"map50": float(by_overlap[0]), "map50_95": float(by_overlap.mean())}


def by_cut_off(ranked: Sequence[Comparison]) -> Table:
    """Precision, recall and F1 of all objects, had the detector kept those above each score."""
    cut_offs = np.arange(LEAST_SCORE, 1, 0.05).round(2)
    rows = [
        rates(total_confusion([Comparison(c.photo, c.found[c.found.score >= cut]) for c in ranked]))
        for cut in cut_offs
    ]
    return {"cut_off": cut_offs} | {key: np.array([row[key] for row in rows]) for key in rows[0]}
