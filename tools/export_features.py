"""Rebuild weights/features.onnx: the first third of MobileNetV4, pooled after six of its layers.

    pip install huggingface_hub onnx safetensors
    python tools/export_features.py

Early layers see colour, texture and blemishes. They tell seeds apart better than the last layer,
which knows ImageNet's objects, and cost half as much.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

SOURCE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
MEAN, SD = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Graph:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        names = []
        for value in inputs:
            if isinstance(value, np.ndarray):
                self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def conv(self, x: str, conv: str, norm: str, stride: int = 1, relu: bool = True) -> str:
        """A convolution with its batch norm folded in."""
        kernel = self.weights[f"{conv}.weight"]
        gain, bias, mean, variance = (
            self.weights[f"{norm}.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + 1e-5)
        x = self.op(
            "Conv",
            x,
            kernel * gain[:, None, None, None],
            bias - gain * mean,
            strides=[stride] * 2,
            pads=[kernel.shape[-1] // 2] * 4,
            group=len(kernel) if kernel.shape[1] == 1 else 1,
        )
        self.channels = len(kernel)
        return self.op("Relu", x) if relu else x

    def tap(self, x: str, stride: int) -> None:
        """Output the mean of the whole seed, and the mean and peak of its middle."""
        cell = [16 // stride] * 2
        means, peaks = (
            self.op(kind, x, kernel_shape=cell, strides=cell) if stride < 16 else x
            for kind in ("AveragePool", "MaxPool")
        )
        middle = np.array([1, 1]), np.array([-1, -1]), np.array([2, 3])
        for pooled in (
            self.op("GlobalAveragePool", means),
            self.op("GlobalAveragePool", self.op("Slice", means, *middle)),
            self.op("GlobalMaxPool", self.op("Slice", peaks, *middle)),
        ):
            name = self.op("Sqrt", self.op("Flatten", pooled))
            self.outputs.append(
                helper.make_tensor_value_info(name, TensorProto.FLOAT, ["seeds", self.channels])
            )


def build(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    graph = Graph(weights)
    x = graph.op("Cast", graph.op("Transpose", "cutouts", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    x = graph.op("Mul", graph.op("Sub", x, MEAN[:, None, None]), 1 / SD[:, None, None])
    x = graph.conv(x, "conv_stem", "bn1", 2)
    for block, step, stride in (("0.0", 2, 4), ("0.1", 1, 4), ("1.0", 2, 8), ("1.1", 1, 8)):
        x = graph.conv(x, f"blocks.{block}.conv", f"blocks.{block}.bn1", step)
        if block != "0.1":
            graph.tap(x, stride)

    def layer(x: str, name: str, stride: int = 1, relu: bool = True) -> str:
        return graph.conv(x, f"blocks.2.{name}.conv", f"blocks.2.{name}.bn", stride, relu)

    for block in range(3):
        wide = layer(x if block else layer(x, "0.dw_start", relu=False), f"{block}.pw_exp")
        wide = layer(wide, f"{block}.dw_mid", 1 if block else 2)
        graph.tap(wide, 16)
        if block < 2:
            narrow = layer(wide, f"{block}.pw_proj", relu=False)
            x = graph.op("Add", x, narrow) if block else narrow

    cutouts = helper.make_tensor_value_info(
        "cutouts", TensorProto.UINT8, ["seeds", "height", "width", 3]
    )
    body = helper.make_graph(graph.nodes, "features", [cutouts], graph.outputs, graph.constants)
    return helper.make_model(body, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", help=f"model.safetensors of {SOURCE}, if already downloaded")
    path = parser.parse_args().weights
    if not path:
        from huggingface_hub import hf_hub_download

        path = hf_hub_download(SOURCE, "model.safetensors", revision=REVISION)
    model = build(load_file(path))
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, Path(__file__).parents[1] / "src/seedscope/weights/features.onnx")


if __name__ == "__main__":
    main()
