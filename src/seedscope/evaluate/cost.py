"""What a model costs: its parameters, and its arithmetic for one pass."""

from __future__ import annotations

import json
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime

SIDE_PX = 640
"""The input size at which papers state FLOPs."""

_TYPES = {"tensor(uint8)": np.uint8, "tensor(float16)": np.float16, "tensor(float)": np.float32}


def count_parameters(model: Path) -> int:
    """The numbers in the graph's weights, in which batch norm is already folded."""
    graph = onnx.load_from_string(model.read_bytes()).graph
    read = {name for node in graph.node for name in node.input}
    weights = [w for w in graph.initializer if w.name in read]
    return sum(math.prod(w.dims) for w in weights if w.data_type != onnx.TensorProto.INT64)


def count_flops(model: Path) -> tuple[int, int]:
    """Twice the multiplications in convolutions and matrix products, and the input's long side.

    Shapes are taken from a real run, since those of a two-stage detector depend on the data.
    """
    with TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_profiling, options.profile_file_prefix = True, str(Path(scratch) / "run")
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        [port] = session.get_inputs()
        shape = [size if isinstance(size, int) else SIDE_PX for size in port.shape]
        if len(shape) == 4 and not isinstance(port.shape[0], int):
            shape[0] = 1
        session.run(None, {port.name: np.zeros(shape, _TYPES[port.type])})
        events = json.loads(Path(session.end_profiling()).read_text("utf-8"))
    images = shape[0] if len(shape) == 4 else 1
    return 2 * sum(_multiplications(event.get("args", {})) for event in events) // images, max(shape)


def _multiplications(node: dict[str, Any]) -> int:
    if node.get("op_name") not in {"Conv", "Gemm", "MatMul"} or "input_type_shape" not in node:
        return 0
    inputs, outputs = (
        [next(iter(port.values())) for port in node[f"{side}_type_shape"]]
        for side in ("input", "output")
    )
    each = math.prod(inputs[1][1:]) if node["op_name"] == "Conv" else inputs[0][-1]
    return each * math.prod(outputs[0])
