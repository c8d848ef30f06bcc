"""What a model costs: its parameters, its arithmetic for one pass, and its time."""

from __future__ import annotations

import json
import math
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime

from seedscope.core.result import Summary
from seedscope.core.settings import Settings
from seedscope.detect.loading import SHIPPED_MODEL
from seedscope.io.photos import read_photo
from seedscope.jobs.pipeline import analyse
from seedscope.results.section import Section

SIDE_PX = 640
"""The input size at which papers state FLOPs."""

_CONVERSIONS = ("QuantizeLinear", "DequantizeLinear")
_TIMED_PHOTOS = 5
_TYPES = {"tensor(uint8)": np.uint8, "tensor(float16)": np.float16, "tensor(float)": np.float32}


def cost_section(settings: Settings, photos: Sequence[Path]) -> Section:
    """The detector's size, and the job's time on a few of the photos."""
    figures: Summary = {}
    if not settings.crops:
        model = settings.model or SHIPPED_MODEL
        flops, side_px = count_flops(model)
        figures = {"Parameters": count_parameters(model), f"GFLOPs at {side_px} px": flops / 1e9}
    seconds = []
    for path in photos[:: math.ceil(len(photos) / _TIMED_PHOTOS)]:
        start = time.perf_counter()
        analyse(read_photo(path), settings)
        seconds.append(time.perf_counter() - start)
    figures["Seconds a photo"] = statistics.median(seconds)
    text = f"The time is from file to result on {settings.device}, the median of {len(seconds)}."
    return Section("Size and speed", text, figures)


def count_parameters(model: Path) -> int:
    """The numbers in the graph's weights, in which batch norm is already folded."""
    graph = onnx.load_from_string(model.read_bytes()).graph
    # An 8-bit graph's scales and zero points are no parameters.
    inputs = (node.input[:1] if node.op_type in _CONVERSIONS else node.input for node in graph.node)
    read = {name for names in inputs for name in names}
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
    return 2 * sum(_multiplications(event.get("args", {})) for event in events) // images, max(
        shape
    )


def _multiplications(node: dict[str, Any]) -> int:
    if node.get("op_name") not in {"Conv", "Gemm", "MatMul"} or "input_type_shape" not in node:
        return 0
    inputs, outputs = (
        [next(iter(port.values())) for port in node[f"{side}_type_shape"]]
        for side in ("input", "output")
    )
    each = math.prod(inputs[1][1:]) if node["op_name"] == "Conv" else inputs[0][-1]
    return each * math.prod(outputs[0])
