"""A model file: an ONNX graph to run, and inside it the weights from which training goes on."""

from __future__ import annotations

import copy
import json
import warnings
from io import BytesIO
from pathlib import Path

import onnx
import safetensors.torch
import torch
from google.protobuf.message import DecodeError

from seedscope.core.errors import UsageError
from seedscope.detect import head
from seedscope.detect.labeller import Labeller
from seedscope.detect.tuning import Tuning
from seedscope.train.designs import Design
from seedscope.train.network import Network

_STATE = "seedscope_state"
"""An initializer that no node reads, holding the bytes of a safetensors file."""
_DESIGN_KEY = "seedscope_design"


def traced(
    network: torch.nn.Module, example: torch.Tensor, axes: dict[str, dict[int, str]]
) -> bytes:
    """An ONNX file's bytes. `axes` names the input and then the output, and their free axes."""
    file, (source, result) = BytesIO(), axes
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            (example,),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=[source],
            output_names=[result],
            dynamic_axes=axes,
        )
    return file.getvalue()


def to_onnx(network: Network) -> onnx.ModelProto:
    """The graph from (1, H, W, 3) uint8 `pixels` to `cells`, marked as one of ours."""
    example = torch.zeros(1, 2 * head.GRID, 2 * head.GRID, 3, dtype=torch.uint8)
    axes = {"pixels": {1: "height", 2: "width"}, "cells": {2: "rows", 3: "columns"}}
    model = onnx.load_from_string(traced(network, example, axes))
    design = network.design
    notes = {
        head.FORMAT_KEY: str(head.FORMAT),
        _DESIGN_KEY: json.dumps({"network": design.network, "width": design.width}),
    }
    onnx.helper.set_model_props(model, notes | network.tuning.metadata())
    return model


def save_model(network: Network, path: Path, graph: onnx.ModelProto | None = None) -> None:
    """Write a model file. A `graph` that was made from `to_onnx` runs in place of the plain one."""
    model = graph or to_onnx(network)
    # Kernels are nearly all of the size. Batch statistics need the range of float32.
    state = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    packed = safetensors.torch.save(state)
    model.graph.initializer.append(
        onnx.helper.make_tensor(_STATE, onnx.TensorProto.UINT8, [len(packed)], packed, raw=True)
    )
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.write_bytes(model.SerializeToString())
    unfinished.replace(path)


def with_labeller(path: Path, labeller: Labeller | None) -> bytes:
    """A model file's contents, with a lab's classes in place of any that it had."""
    model = onnx.load_from_string(path.read_bytes())
    notes = {e.key: e.value for e in model.metadata_props if e.key != head.LABELLER_KEY}
    if labeller:
        notes[head.LABELLER_KEY] = labeller.to_json()
    onnx.helper.set_model_props(model, notes)
    return model.SerializeToString()


def load_network(path: Path) -> Network:
    """The network in a file from `save_model`."""
    try:
        model = onnx.load_from_string(path.read_bytes())
        notes = {entry.key: entry.value for entry in model.metadata_props}
        network = Network(Design(**json.loads(notes[_DESIGN_KEY])))
        network.tuning = Tuning.read(notes)
        state = {tensor.name: tensor for tensor in model.graph.initializer}[_STATE]
        network.load_state_dict(safetensors.torch.load(state.raw_data))
    except (DecodeError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise UsageError(
            f"Training cannot go on from {path.name}, which is not a whole Seedscope model. Leave "
            "out --model to start from the shipped one."
        ) from error
    return network.eval()
