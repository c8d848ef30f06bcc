"""The work on one photo, from its file to its record. It runs wherever the executor puts it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from seedscope.batch.discovery import PhotoFile
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.outputs import Outputs
from seedscope.core.result import Result
from seedscope.core.settings import Settings, job_of, options_for
from seedscope.detect import load_detector
from seedscope.io.photos import read_photo
from seedscope.jobs.pipeline import describe, find
from seedscope.measure.weighing import thousand_seed_weight
from seedscope.results.record import Record, make_record
from seedscope.results.samples import load_samples


def settings_for(settings: Settings, sheet: Path | None, name: str, sample: str = "") -> Settings:
    """One photo's settings, given the sample sheet and any code that was read in the photo."""
    if not sheet:
        return settings
    samples = load_samples(sheet)
    if (row := samples.row_of(name, sample)) is None:
        return replace(settings, codes=True)  # Only a code can join this photo.
    settings = replace(settings, listed_mm_per_px=samples.mm_per_px(row))
    if "weight_g" in (taken := options_for(job_of(settings))):
        return settings.changed(**{n: v for n, v in samples.weighing(row).items() if n in taken})
    if samples.table.find("weight_g"):
        raise UsageError(
            f"The {settings.job} job takes no weight_g. To carry that column of {sheet.name} into "
            "the tables, give it another name."
        )
    return settings


def weigh_by_sheet(result: Result, settings: Settings, sheet: Path | None, name: str) -> Result:
    """The result with the weight on its row of the sheet, which its `sample` may name."""
    own = settings_for(settings, sheet, name, str(result.summary["sample"]))
    summary = result.summary | thousand_seed_weight(result.totals, own)
    if not own.paddy_weight_g:
        return replace(result, summary=summary)
    derived = job_of(own).hooks.derive(summary, result.totals, own)
    messages = tuple(dict.fromkeys((*result.messages, *derived.messages)))
    return replace(result, summary=summary | derived.figures, messages=messages)


@dataclass(frozen=True)
class PhotoTask:
    settings: Settings
    outputs: Outputs
    threads: int
    model_checksum: str
    timed: bool = False
    """Whether rows give their file's time, as in the log of a watched folder."""

    def __call__(self, source: PhotoFile) -> tuple[Record, str]:
        """The photo's record, and its file's checksum."""
        self.provider()
        checksum = source.checksum()
        photo = read_photo(source.path, source.page)
        settings_of = partial(settings_for, self.settings, self.outputs.samples, source.name)
        found = find(photo, settings_of(), threads=self.threads)
        result = describe(photo, found, settings_of(found.sample))
        return self._record(source, photo.pixels, result), checksum

    def provider(self) -> str:
        """What the detector runs on here, once it is known to be the run's detector."""
        detector = load_detector(self.settings.model, self.settings.device, self.threads)
        if detector.checksum != self.model_checksum:
            raise UsageError("A worker has another detector. Install one version everywhere.")
        return detector.provider

    def failure(self, source: PhotoFile, error: BaseException) -> Record:
        """The error row of a photo. Whatever went wrong, the other photos go on."""
        if isinstance(error, SeedscopeError):
            message = str(error)
        elif isinstance(error, MemoryError):
            message = "Out of memory. Try again with --workers 1."
        elif type(error).__name__ == "KilledWorker":  # Dask's, which may not be installed.
            message = "Each worker that took this photo died. Give the workers more memory."
        else:
            message = f"Seedscope failed on this photo ({type(error).__name__}: {error})."
        return self._record(source, None, Result.error(message))

    def _record(self, source: PhotoFile, pixels: np.ndarray | None, result: Result) -> Record:
        if self.timed:
            result = replace(result, summary=result.summary | {"time": source.time})
        return make_record(source.name, pixels, result, self.outputs)
