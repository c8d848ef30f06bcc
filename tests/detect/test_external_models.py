"""Each model here gives fixed boxes, in the tensor layout of one kind of export."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from seedscope import Settings, UsageError, analyse
from seedscope.core.outlines import boxes_round
from seedscope.detect import load_detector
from seedscope.detect.boxes import same_boxes
from seedscope.simulate.samples import render_sample

SIDE, ZOOM, TOP = 320, 0.5, 40
"""A photo of 640 x 480 px is halved, and lies 40 px down in the network's square."""
NAMES = ["wheat", "flax"]


@pytest.fixture(scope="module")
def sample():
    return render_sample({"wheat": 8, "flax": 6}, size_px=(640, 480), touching=0, seed=1)


def table(corners, score, number, *, objectness):
    """Rows of centre, size and scores, among 1700 that hold nothing."""
    low, high = np.hsplit(in_square(corners), 2)
    chances = np.eye(2)[number]
    scores = [score, chances] if objectness else [score[:, None] * chances]
    return np.pad(np.column_stack([(low + high) / 2, high - low, *scores]), ((0, 1700), (0, 0)))


def in_square(corners):
    return corners * ZOOM + (0, TOP, 0, TOP)


def with_masks(rows):
    return [np.pad(rows, ((0, 0), (0, 32)), constant_values=3).T[None], np.ones((1, 32, 8, 8))]


LAYOUTS = {
    "v5 and v7": lambda c, s, n: [table(c, s, n, objectness=True)[None]],
    "v7 end2end": lambda c, s, n: [np.column_stack([0 * s, in_square(c), n, s])],
    "v8 and v11": lambda c, s, n: [table(c, s, n, objectness=False).T[None]],
    "v8 segment": lambda c, s, n: with_masks(table(c, s, n, objectness=False)),
    "v8 nms": lambda c, s, n: [np.pad(np.c_[in_square(c), s, n], ((0, 200), (0, 0)))[None]],
    "faster r-cnn": lambda c, s, n: [c, n, s],
}


def save(path, outputs, shape=(1, 3, SIDE, SIDE), **notes):
    arrays = [
        array.astype(np.float32 if array.dtype.kind == "f" else np.int64) for array in outputs
    ]
    tensors = [numpy_helper.from_array(array, f"out{n}") for n, array in enumerate(arrays)]
    graph = helper.make_graph(
        [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in tensors],
        "fixed",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, notes)
    onnx.save(model, path)
    return path


def candidates(sample):
    """Each seed's box, then three that must go: a shifted one, a nested one and a faint one."""
    boxes = boxes_round(sample.outlines.points)
    middle = np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2)
    corners = np.vstack([boxes, boxes + 3, (boxes + middle) / 2, boxes + 60])
    number = np.array([NAMES.index(name) for name in sample.names])
    return (
        corners,
        np.repeat([0.9, 0.8, 0.7, 0.3], len(boxes)),
        np.r_[number, 1 - number, number, number],
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_boxes_round_every_export_become_measured_and_labelled_seeds(tmp_path, sample, layout):
    shape = (3, "height", "width") if layout == "faster r-cnn" else (1, 3, SIDE, SIDE)
    outputs = LAYOUTS[layout](*candidates(sample))
    model = save(tmp_path / "m.onnx", outputs, shape, names=str(dict(enumerate(NAMES))))
    result = analyse(sample.pixels, Settings(model=model))
    assert result.summary["count"] == len(sample.names)
    true, found = same_boxes(
        boxes_round(sample.outlines.points), boxes_round(result.outlines.points), 0.7
    )
    assert result.tables["seeds"]["label"][found].tolist() == sample.names[true].tolist()
    error = result.outlines.ellipses.axes[found] / sample.outlines.ellipses.axes[true] - 1
    assert len(error) == len(sample.names)
    assert np.abs(error).mean() < 0.04


def test_a_names_file_names_the_classes_and_changes_the_checksum(tmp_path, sample):
    outputs = LAYOUTS["v5 and v7"](*candidates(sample))
    (tmp_path / "named.names").write_text("\ufeffblé \r\nlin\r\n", "utf-8")
    plain, named = (
        load_detector(save(tmp_path / f"{n}.onnx", outputs)) for n in ("plain", "named")
    )
    assert set(plain.detect(sample.pixels).outlines.label) == {"class 0", "class 1"}
    assert set(named.detect(sample.pixels).outlines.label) == {"blé", "lin"}
    assert plain.checksum != named.checksum


def test_an_export_that_stops_at_its_own_limit_gets_a_message(tmp_path, sample):
    full = LAYOUTS["v7 end2end"](
        np.tile([10.0, 10, 50, 50], (100, 1)), np.full(100, 0.9), [0] * 100
    )
    [message] = load_detector(save(tmp_path / "m.onnx", full)).detect(sample.pixels).messages
    assert "limit of 100" in message


@pytest.mark.parametrize(
    ("output", "notes", "cause"),
    [
        (np.zeros((1, 1000)), {}, r"shape \(1, 1000\)"),
        (np.zeros((1, 3, 40, 40, 7)), {}, "--grid"),
        (np.full((1, 6, 2100), 5.0), {}, "between 0 and 1"),
        (np.zeros((1, 7, 2100)), {"task": "obb"}, "'obb'"),
    ],
)
def test_another_kind_of_model_is_refused_with_the_cause(tmp_path, output, notes, cause):
    with pytest.raises(UsageError, match=cause):
        load_detector(save(tmp_path / "m.onnx", [output], **notes))
