"""A trained network as an ONNX file."""

from __future__ import annotations

import copy
import warnings
from io import BytesIO

import onnx
import torch

from seedscope.detect import head
from seedscope.learn.network import Network


def to_onnx(network: Network) -> onnx.ModelProto:
    """The graph from (1, H, W, 3) uint8 `pixels` to `cells`, marked as one of ours."""
    network = copy.deepcopy(network).cpu().eval()
    example = torch.zeros(1, 2 * head.GRID, 2 * head.GRID, 3, dtype=torch.uint8)
    file = BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            (example,),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["pixels"],
            output_names=["cells"],
            dynamic_axes={"pixels": {1: "height", 2: "width"}, "cells": {2: "rows", 3: "columns"}},
        )
    model = onnx.load_from_string(file.getvalue())
    onnx.helper.set_model_props(model, {head.FORMAT_KEY: str(head.FORMAT)})
    return model
