"""An 8-bit copy of a detector, which a CPU runs about twice as fast."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static


class _Pictures(CalibrationDataReader):
    def __init__(self, pictures: Iterable[np.ndarray]) -> None:
        self._inputs = ({"pixels": pixels[None]} for pixels in pictures)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def quantise(model: onnx.ModelProto, pictures: Iterable[np.ndarray], out: Path) -> None:
    """Write the copy, with each layer's range taken from the given pictures."""
    # The head's channels differ too much in range to share 256 levels.
    last = model.graph.node[-1]
    joined = last.input if last.op_type == "Concat" else ()
    head = [last.name, *(node.name for node in model.graph.node if node.output[0] in joined)]
    quantize_static(
        model,
        out,
        _Pictures(pictures),
        per_channel=True,
        # Full 8-bit weights overflow on x86 processors that lack VNNI.
        reduce_range=True,
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
        nodes_to_exclude=head,
        extra_options={"CalibMovingAverage": True},
    )
