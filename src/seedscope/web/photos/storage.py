"""A Found or a Result as bytes for the database: arrays and JSON, with nothing that runs code.

Fields are stored by name. One that a later release adds takes its default, and one that it drops
is passed over.
"""

from __future__ import annotations

import json
import zlib
from dataclasses import fields
from typing import Any

import numpy as np
import safetensors.numpy

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import Scale
from seedscope.core.errors import SeedscopeError
from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Outlines
from seedscope.core.result import Found, Mark, Result
from seedscope.core.srgb import ColourCorrection

VERSION = 2
_TYPES: dict[str, Any] = {
    t.__name__: t for t in (Found, Result, Outlines, Mark, Scale, Lens, ColourCorrection)
}


def pack(value: Found | Result) -> bytes:
    arrays: dict[str, np.ndarray] = {}

    def plain(part: Any) -> Any:
        if isinstance(part, np.ndarray) and part.dtype.kind in "OU":
            return {"texts": part.tolist()}
        if isinstance(part, np.ndarray):
            arrays[name := str(len(arrays))] = np.ascontiguousarray(part)
            return {"array": name}
        if isinstance(part, Message):
            return {"message": [str(part), part.cause]}
        if isinstance(part, dict):
            return {"dict": {key: plain(item) for key, item in part.items()}}
        if isinstance(part, tuple | list):
            return [plain(item) for item in part]
        if (kind := type(part).__name__) in _TYPES:
            return {kind: {field.name: plain(getattr(part, field.name)) for field in fields(part)}}
        return part.item() if isinstance(part, np.generic) else part

    about = json.dumps({"version": VERSION, "value": plain(value)})
    arrays["about"] = np.frombuffer(about.encode(), np.uint8)
    return zlib.compress(safetensors.numpy.save(arrays), 1)


def unpack(content: bytes) -> Any:
    arrays = safetensors.numpy.load(zlib.decompress(content))
    about = json.loads(arrays["about"].tobytes())
    if about["version"] > VERSION:
        raise SeedscopeError("A newer Seedscope stored this result. Upgrade this one.")

    def rich(part: Any) -> Any:
        if isinstance(part, list):
            return tuple(rich(item) for item in part)
        if not isinstance(part, dict):
            return part
        [(kind, inner)] = part.items()
        if kind == "texts":
            return np.array(inner, object)
        if kind == "message":
            return Message(*inner)
        if kind == "array":
            return arrays[inner]
        values = {key: rich(item) for key, item in inner.items()}
        if kind == "dict":
            return values
        if about["version"] == 1:
            values |= _since_version_1(values)
        if "white_balance" in values:
            values["colour"] = ColourCorrection.from_gains(values["white_balance"])
        known = values.keys() & {field.name for field in fields(_TYPES[kind])}
        return _TYPES[kind](**{name: values[name] for name in known})

    return rich(about["value"])


def _since_version_1(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 listed messages on the scale apart, and marked a person's label by a 1."""
    if "closed" in old:  # A mark. Its only rings were bounds and the coin.
        return {"bounds": old["closed"] and old["text"] != "scale"}
    if "confidence" in old:
        return {"by_person": old["confidence"] == 1}
    causes = dict.fromkeys(old.get("messages", ()), Cause.ANALYSIS)
    causes |= dict.fromkeys(causes.keys() & old.get("scale_messages", ()), Cause.SCALE)
    return {"messages": tuple(Message(*pair) for pair in causes.items())}
