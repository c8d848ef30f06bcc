"""The form of a detector's graph that GPUs run.

A model file holds an 8-bit graph for processors. TensorRT refuses two things in it: zero points
other than 0, and any step but a cast on the 8-bit pixels. The graph is rewritten as it is loaded,
so one file serves every device.
"""

from __future__ import annotations

import numpy as np
import onnx
from onnx import helper, numpy_helper

from seedscope.detect import head


def for_gpu(content: bytes) -> bytes:
    """One of our ONNX files as a graph of float32 throughout. Others' files are left alone."""
    model = onnx.load_from_string(content)
    if all(entry.key != head.FORMAT_KEY for entry in model.metadata_props):
        return content
    graph = model.graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = _cast_first(_dequantised(list(graph.node), arrays))
    used = sorted(arrays.keys() & {name for node in nodes for name in node.input})
    tensors = [numpy_helper.from_array(arrays[name], name) for name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))
    return model.SerializeToString()


def _dequantised(
    nodes: list[onnx.NodeProto], arrays: dict[str, np.ndarray]
) -> list[onnx.NodeProto]:
    """The nodes without quantisation. The float weights that they need are added to `arrays`."""
    unquantised = {n.output[0]: n.input[0] for n in nodes if n.op_type == "QuantizeLinear"}
    kept = []
    for node in nodes:
        if node.op_type == "DequantizeLinear":
            (source, scale, zero), [result] = node.input, node.output
            if source in arrays:
                # Weights have a scale for each output channel, which is their first axis.
                levels = arrays[source].T.astype(np.float32) - arrays[zero]
                arrays[result] = (levels * arrays[scale]).T.astype(np.float32)
                continue
            # Quantising also clips to the range of 8 bits, which is what stands in for each ReLU.
            span = np.iinfo(arrays[zero].dtype)
            limits = {f"{result}_min": span.min, f"{result}_max": span.max}
            for name, level in limits.items():
                arrays[name] = np.array((level - int(arrays[zero])) * arrays[scale], np.float32)
            kept.append(helper.make_node("Clip", [unquantised[source], *limits], [result]))
        elif node.op_type != "QuantizeLinear":
            kept.append(node)
    return kept


def _cast_first(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """The network's own cast, which follows a transpose, then has nothing left to do."""
    for node in nodes:
        node.input[:] = ["float_pixels" if name == "pixels" else name for name in node.input]
    cast = helper.make_node("Cast", ["pixels"], ["float_pixels"], to=onnx.TensorProto.FLOAT)
    return [cast, *nodes]
