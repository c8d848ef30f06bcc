"""Time the peers on one photo, and print seconds a photo as JSON.

This runs in the peers' own environment, which docs/speed.md sets up. Seedscope is not in it.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import openvino

CACHE = Path(sys.prefix) / "networks"
LONG_SIDE_PX = 1760

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": sys.prefix}


def yolo11_la():
    """YOLO11n with the paper's widths, two depthwise downsamplings, and CBAM on the neck."""
    from torch import nn
    from ultralytics.nn.modules import CBAM
    from ultralytics.nn.tasks import DetectionModel, yaml_model_load

    plan = yaml_model_load("yolo11n.yaml")
    layers = plan["backbone"] + plan["head"]
    widths = {1: 24, 2: 32, 3: 32} | dict.fromkeys([4, 5, 6, 13, 19], 64)
    widths |= dict.fromkeys([7, 8, 9, 10, 22], 128)
    for index, width in widths.items():
        layers[index][3][0] = 4 * width  # The nano scale takes a quarter.
    layers[1][2] = layers[5][2] = "DWConv"
    model = DetectionModel(plan, nc=1, verbose=False).eval().fuse(verbose=False)
    for index in (16, 19):
        layer = model.model[index]
        model.model[index] = attended = nn.Sequential(layer, CBAM(64))
        attended.i, attended.f = layer.i, layer.f
    return model


def yolo11n_seg():
    from ultralytics.nn.tasks import SegmentationModel

    return SegmentationModel("yolo11n-seg.yaml", nc=1, verbose=False).eval().fuse(verbose=False)


def exported(build, shape):
    path = CACHE / f"{build.__name__}-{shape[2]}x{shape[3]}.onnx"
    if not path.exists():
        import onnx
        import onnxslim
        import torch

        model = build().eval()
        model.model[-1].export, model.model[-1].format = True, "onnx"
        millions = sum(weights.numel() for weights in model.parameters()) / 1e6
        print(f"Exporting {build.__name__}: {millions:.2f} M parameters", file=sys.stderr)
        CACHE.mkdir(exist_ok=True)
        torch.onnx.export(model, torch.zeros(shape), path, opset_version=17, dynamo=False)
        onnx.save(onnxslim.slim(onnx.load(path)), path)
    return path


def on_onnx_runtime(path, pixels, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return partial(session.run, None, {session.get_inputs()[0].name: pixels})


def on_openvino(path, pixels, threads):
    options = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()
    return partial(request.infer, pixels, share_inputs=True, share_outputs=True)


def fastest(runtime, path, pixels, cores, repeats):
    """The better of all cores on one photo and a photo on each core."""
    times = []
    for at_once in {1, cores}:
        networks = [runtime(path, pixels, cores // at_once) for _ in range(at_once)]
        with ThreadPoolExecutor(at_once) as pool:
            for _ in range(repeats + 1):
                start = time.perf_counter()
                list(pool.map(lambda network: network(), networks))
                times.append((time.perf_counter() - start) / at_once)
    return min(times)


def plantcv(photo):
    """Threshold, split touching seeds, and measure sizes. Colours and pictures are left out."""
    from plantcv import plantcv as pcv

    pcv.params.verbose = False
    start = time.perf_counter()
    image = pcv.readimage(photo)[0]
    mask = pcv.fill(pcv.threshold.binary(pcv.rgb2gray_lab(image, "b"), 138, "light"), 200)
    labels = pcv.watershed_segmentation(image, mask, distance=30)
    pcv.analyze.size(image, labels, n_labels=int(labels.max()))
    return time.perf_counter() - start, int(labels.max())


def main(photo, cores, repeats):
    size = np.array(cv2.imread(photo).shape[:2])
    shape = (1, 3, *(32 * np.ceil(size * LONG_SIDE_PX / size.max() / 32).astype(int)).tolist())
    pixels = np.random.default_rng(0).random(shape, np.float32)
    times = {}
    for network, build in {"YOLOv11-LA": yolo11_la, "YOLO11n-seg": yolo11n_seg}.items():
        path = exported(build, shape)
        for name, runtime in {"ONNX Runtime": on_onnx_runtime, "OpenVINO": on_openvino}.items():
            times[f"{network} alone, {name}"] = fastest(runtime, path, pixels, cores, repeats)
    seconds, count = plantcv(photo)
    print(json.dumps(times | {f"PlantCV ({count} objects)": seconds}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
