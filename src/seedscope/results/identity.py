"""What makes two runs the same: the version, the options, and the files that options name."""

from __future__ import annotations

import hashlib
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any

import seedscope
from seedscope.core.errors import UsageError
from seedscope.core.outputs import Outputs
from seedscope.core.settings import Settings
from seedscope.detect import load_detector
from seedscope.results.saved import FORMAT


def describe_run(settings: Settings, outputs: Outputs, threads: int = 0) -> dict[str, Any]:
    """The start of run.json. It loads the models, so that a bad one stops a run at once."""
    detector = load_detector(settings.model, settings.device, threads)
    paths = {field.name: getattr(settings, field.name) for field in fields(settings)}
    paths |= {"samples": outputs.samples, "model": None, "classes": None}
    checksums = {name: checksum(path) for name, path in paths.items() if isinstance(path, Path)}
    checksums["model"] = detector.checksum
    if settings.classes:
        from seedscope.classify import load_classes

        checksums["classes"] = load_classes(settings.classes).checksum
    return {
        "seedscope_format": FORMAT,
        "version": seedscope.__version__,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "finished": False,
        "options": settings.to_json(),
        "checksums": checksums,
        "provider": detector.provider,
        "notes": [],
        "tables": {},
        "files": {},
    }


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The names of what would make the two runs' results differ."""
    defaults = Settings().to_json()  # For options that came after the earlier run.
    before, after = (
        # A file counts by its contents, wherever it lies.
        defaults
        | facts["options"]
        | facts["checksums"]
        | {"version": facts["version"], "device": None}
        for facts in (old, new)
    )
    return [name for name in before | after if before.get(name) != after.get(name)]


def checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
