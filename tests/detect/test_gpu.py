import numpy as np
import onnx
import pytest

from seedscope.detect import load_detector, loading
from seedscope.detect.gpu import for_gpu
from seedscope.simulate.samples import render_sample


def test_the_graph_for_gpus_holds_nothing_that_tensorrt_refuses():
    model = onnx.load_from_string(for_gpu(loading.SHIPPED_MODEL.read_bytes()))
    onnx.checker.check_model(model, full_check=True)
    nodes = model.graph.node
    assert not [node.op_type for node in nodes if "Linear" in node.op_type]
    assert [node.op_type for node in nodes if "pixels" in node.input] == ["Cast"]
    assert onnx.TensorProto.UINT8 not in {tensor.data_type for tensor in model.graph.initializer}


def test_a_gpu_finds_the_seeds_that_a_processor_finds(monkeypatch):
    monkeypatch.setitem(loading.PROVIDERS, "mock gpu", "CPUExecutionProvider")
    pixels = render_sample({"wheat": 20}, size_px=(400, 300), mm_per_px=0.2, touching=0).pixels
    detectors = load_detector(), load_detector(device="mock gpu")
    cpu, gpu = (np.sort(each.detect(pixels).outlines.ellipses.length) for each in detectors)
    assert len(cpu) == 20
    assert gpu == pytest.approx(cpu, rel=0.03)
    assert not np.array_equal(gpu, cpu)
    assert detectors[0].checksum == detectors[1].checksum
