"""From a model file to a detector that is ready on a device."""

from __future__ import annotations

import hashlib
import threading
from functools import lru_cache
from pathlib import Path

import onnxruntime

from seedscope.core.errors import UsageError
from seedscope.detect import head
from seedscope.detect.detection import Detector
from seedscope.detect.detector import OutlineDetector
from seedscope.detect.tuning import Tuning

SHIPPED_MODEL = Path(__file__).parents[1] / "weights" / "detector.onnx"
PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}
_LOADING = threading.Lock()


def load_detector(model: Path | None = None, device: str = "cpu", threads: int = 0) -> Detector:
    """The shipped detector, or the one in a file. Each is loaded once, until its file changes.

    With `threads=0` it uses every core. Several threads may call one detector at once.
    """
    path = Path(model or SHIPPED_MODEL).resolve()
    if not path.is_file():
        raise UsageError(f"The model {model} is not a file. Give one that `seedscope train` wrote.")
    with _LOADING:
        return _load(path, path.stat().st_mtime_ns, device, threads)


@lru_cache(maxsize=8)
def _load(path: Path, changed_ns: int, device: str, threads: int) -> Detector:
    usable = [
        name for name in PROVIDERS if PROVIDERS[name] in onnxruntime.get_available_providers()
    ]
    if device not in usable:
        raise UsageError(
            f"The installed ONNX Runtime has no device '{device}'. It has: {', '.join(usable)}."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Idle threads would otherwise spin, and take the cores from decoding and measuring.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A memory plan is kept for each input size, and ours are seldom the same.
    options.enable_mem_pattern = False
    content = path.read_bytes()
    checksum = hashlib.sha256(content).hexdigest()
    try:
        if device != "cpu":
            from seedscope.detect.gpu import for_gpu

            content = for_gpu(content)
        session = onnxruntime.InferenceSession(content, options, [PROVIDERS[device]])
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise UsageError(f"{path} is not an ONNX model that can run here: {error}") from error
    notes = session.get_modelmeta().custom_metadata_map
    if head.FORMAT_KEY not in notes:
        from seedscope.detect.external_models import ExternalDetector

        return ExternalDetector(
            session, checksum, path, lambda: load_detector(None, device, threads)
        )
    if notes[head.FORMAT_KEY] != str(head.FORMAT):
        raise UsageError(f"{path} comes from a later Seedscope. Upgrade to use it.")
    detector = OutlineDetector(session, checksum, Tuning.read(notes))
    if head.LABELLER_KEY not in notes:
        return detector
    from seedscope.detect.labeller import Labeller, LabellingDetector

    labeller = Labeller.from_json(notes[head.LABELLER_KEY])
    return LabellingDetector(detector, labeller, checksum, detector.provider)
