"""An 8-bit copy of a detector, which a CPU runs about twice as fast."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnxruntime.quantization import (
    CalibrationDataReader,
    QuantType,
    quant_pre_process,
    quantize_static,
)

from seedscope.train.export import save_model, to_onnx
from seedscope.train.network import Network


class _Pictures(CalibrationDataReader):
    def __init__(self, pictures: Iterable[np.ndarray]) -> None:
        self._inputs = ({"pixels": pixels[None]} for pixels in pictures)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def save_quantised(network: Network, pictures: Iterable[np.ndarray], path: Path) -> None:
    """Write a model file that runs in 8 bits, with each layer's range taken from the pictures."""
    with TemporaryDirectory() as folder:
        graph = Path(folder) / "graph.onnx"
        _quantise(to_onnx(network), pictures, graph)
        save_model(network, path, onnx.load_from_string(graph.read_bytes()))


def _quantise(model: onnx.ModelProto, pictures: Iterable[np.ndarray], out: Path) -> None:
    # The head's channels differ too much in range to share 256 levels.
    head = [model.graph.node[-1].name]
    out.write_bytes(model.SerializeToString())  # ONNX Runtime 1.20 fails on a model in memory.
    quant_pre_process(out, out, skip_optimization=True, skip_symbolic_shape=True)
    quantize_static(
        out,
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
