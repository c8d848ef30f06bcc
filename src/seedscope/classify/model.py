"""A taught model and its file: a zip of plain arrays, with the feature network inside."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import numpy as np
from onnxruntime.capi import onnxruntime_pybind11_state as onnx_errors

from seedscope.classify.calibration import ClassCalibration
from seedscope.classify.cutouts import patches_of
from seedscope.classify.features import WEIGHTS, FeatureNetwork, describe_seeds
from seedscope.classify.head import Head
from seedscope.core.errors import UsageError
from seedscope.core.kinds import UNKNOWN
from seedscope.core.outlines import Outlines, unit_circle

FORMAT = "seedscope-classes"
VERSION = 1
"""It must rise if cut-outs, colours or shapes are made in another way, too."""
MAX_BYTES = 200_000_000

_MAX_CUTOUT_PX = 512
_HALF_PRECISION = ("components", "examples", "nuisances")
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, IndexError),
    *(onnx_errors.InvalidProtobuf, onnx_errors.InvalidArgument, onnx_errors.InvalidGraph),
    *(onnx_errors.Fail, onnx_errors.NotImplemented, onnx_errors.RuntimeException),
)


@dataclass(frozen=True, eq=False)
class ClassModel:
    names: tuple[str, ...]
    network: FeatureNetwork
    views: int
    """Mirror images of each seed that the network looks at."""
    head: Head
    calibration: ClassCalibration
    checksum: str = ""
    """SHA-256 of the file."""
    confusion: np.ndarray | None = None
    """Held-out seeds: a row for each name, a column for each label. The first release kept none."""

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.names, UNKNOWN)

    def probabilities(
        self, pixels: np.ndarray, outlines: Outlines, mm_per_px: float | np.ndarray | None = None
    ) -> np.ndarray:
        """(N, len(labels)) for the seeds of one photo, with one scale for all or one for each."""
        if not len(outlines):
            return np.zeros((0, len(self.labels)))
        patches = patches_of(pixels, outlines, self.network.size)
        scores, distances = self.head.predict(describe_seeds(patches, self.network, self.views))
        scale = mm_per_px if self.calibration.in_mm else None
        return self.calibration.probabilities(
            scores, distances, log_sizes(outlines, scale), scale is not None, outlines.visible
        )

    def save(self, path: Path) -> None:
        about = {"format": FORMAT, "version": VERSION, "names": self.names, "views": self.views}
        about["size"] = self.network.size
        arrays = vars(self.head) | vars(self.calibration)
        arrays |= {name: arrays[name].astype(np.float16) for name in _HALF_PRECISION}
        arrays["about"] = np.array(json.dumps(about))
        arrays["network"] = np.frombuffer(self.network.onnx, np.uint8)
        if self.confusion is not None:
            arrays["confusion"] = self.confusion
        partial = path.with_name(f"{path.name}.part")
        with partial.open("wb") as file:
            np.savez_compressed(file, **arrays)
        partial.replace(path)


def log_sizes(outlines: Outlines, mm_per_px: float | np.ndarray | None) -> np.ndarray:
    """(N,) log of the square root of each area: in millimetres, or without a scale in pixels."""
    side_px = np.sqrt(np.maximum(outlines.ellipses.area, 1))
    return np.log(side_px if mm_per_px is None else side_px * mm_per_px)


def load_classes(path: Path | str) -> ClassModel:
    """The model in a file, or a shipped one by its name. It is read once a process."""
    path = Path(path)
    shipped = {file.stem: file for file in WEIGHTS.glob("*.classes")}
    if not path.is_file():
        if str(path) not in shipped:
            raise UsageError(
                f"There is no class model at {path}. Make one with 'seedscope teach', or name a "
                f"shipped one: {', '.join(shipped)}."
            )
        path = shipped[str(path)]
    status = path.stat()
    return _read(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _read(path: Path, _changed_ns: int, size: int) -> ClassModel:
    too_large = UsageError(f"{path} is over the {MAX_BYTES // 10**6} MB limit for a class model.")
    if size > MAX_BYTES:
        raise too_large
    try:
        content = path.read_bytes()
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as stored:
            if stored.zip and sum(part.file_size for part in stored.zip.infolist()) > MAX_BYTES:
                raise too_large
            about = json.loads(stored["about"].item())
            if about["version"] > VERSION:
                raise UsageError(f"{path} was made by a later Seedscope. Update Seedscope.")
            head, calibration = (
                {field.name: stored[field.name].astype(np.float32) for field in fields(kind)}
                for kind in (Head, ClassCalibration)
            )
            confusion = stored["confusion"].astype(int) if "confusion" in stored else None
            height, width = about["size"]
            network = FeatureNetwork(stored["network"].tobytes(), (height, width))
        checksum = hashlib.sha256(content).hexdigest()
        names = tuple(map(str, about["names"]))
        return _validated(
            ClassModel(
                names,
                network,
                about["views"],
                Head(**head),
                ClassCalibration(**calibration),
                checksum,
                confusion,
            )
        )
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise UsageError(
            f"{path} is not a class model, or is damaged. Make one with 'seedscope teach'; "
            "a detector from 'seedscope train' goes to --model."
        ) from error


def _validated(model: ClassModel) -> ClassModel:
    """Parts that do not fit together must fail now, and not on every photo."""
    if model.views < 1 or not all(0 < side <= _MAX_CUTOUT_PX for side in model.network.size):
        raise ValueError("the cut-outs cannot be made")
    seed = Outlines.certain(8 + unit_circle() * (6, 4))
    if model.probabilities(np.zeros((16, 16, 3), np.uint8), seed).shape[1] != len(model.labels):
        raise ValueError("the names do not match the classes")
    if (counts := model.confusion) is not None and not (
        counts.shape == (len(model.names), len(model.labels)) and 0 <= counts.min() < counts.sum()
    ):
        raise ValueError("the confusion does not match the classes")
    return model
