"""The options of a run: those of every job, joined with those that each job declares."""

from __future__ import annotations

from dataclasses import dataclass, make_dataclass, replace
from pathlib import Path
from typing import Any, Literal

from seedscope.core.errors import UsageError
from seedscope.core.job import Job
from seedscope.core.options import FINDING, SCALE, Option, OptionError, Value, option, options_in
from seedscope.jobs import JOBS

_GROUPS = tuple(dict.fromkeys(group for job in JOBS.values() for group in job.options))
_JobOptions: Any = make_dataclass("JobOptions", [], bases=_GROUPS, frozen=True, kw_only=True)


@dataclass(frozen=True, kw_only=True)
class Settings(_JobOptions):
    """All that decides a result: the `job`, and its options as keywords.

    Fields are named as the options are: `--disc-mm` is `disc_mm`. An impossible value raises
    UsageError at once, and an option of another job does so when the settings are used. Files are
    held as paths, so that settings can be stored with a run and sent to other processes.
    """

    job: str = "seeds"
    listed_mm_per_px: float | None = None
    """One photo's scale from its row of the sample sheet. It is no option of a run."""

    disc_mm: float | None = option(
        Value.NUMBER,
        "Diameter of the coin or disc, mm",
        "Diameter of a coin, cap or round sticker in view.",
        metavar="MM",
        panel=SCALE,
    )
    ruler: bool = option(
        Value.SWITCH,
        "A ruler, a tape or millimetre paper",
        "Millimetre ticks are in view: a ruler, a tape or millimetre paper.",
        panel=SCALE,
    )
    card_mm: tuple[float, float] | None = option(
        Value.NUMBERS,
        "Size of the card, mm",
        "Length and width of a rectangle in view. A bank card is 85.6x54.",
        expected="LENGTHxWIDTH, such as 85.6x54",
        example="85.6x54",
        separator="x",
        metavar="LxW",
        panel=SCALE,
    )
    dpi: float | Literal["file"] | None = option(
        Value.NUMBER,
        "Dots per inch",
        "A scan's resolution, or 'file' for its tag.",
        word="file",
        metavar="N|file",
        panel=SCALE,
    )
    mm_per_px: float | None = option(
        Value.NUMBER, "Millimetres per pixel", "A known scale.", metavar="MM", panel=SCALE
    )
    sheet: bool = option(
        Value.SWITCH, "The printed sheet", "The seeds lie on the printed sheet.", panel=SCALE
    )

    camera: Path | None = option(
        Value.FILE,
        "Camera profile",
        "A lens profile from 'seedscope camera'.",
        reader="seedscope.calibrate.lens.Lens.load",
        panel=FINDING,
    )
    region: tuple[float, float, float, float] | None = option(
        Value.NUMBERS,
        "Region",
        "Search only this box: left, top, right and bottom, in pixels or shares of 1.",
        valid=lambda left, top, right, bottom: 0 <= left < right and 0 <= top < bottom,
        expected="LEFT,TOP,RIGHT,BOTTOM, such as 100,50,1900,1200",
        example="0,0,1,1",
        metavar="L,T,R,B",
        panel=FINDING,
    )
    codes: bool = option(
        Value.SWITCH,
        "Search the whole photo for a QR code or barcode",
        "Search harder for a QR code or barcode that names the sample.",
        panel=FINDING,
    )
    model: Path | None = option(
        Value.FILE,
        "Detector",
        "A detector in place of the shipped one.",
        metavar="MODEL",
        panel=FINDING,
    )
    device: str = option(
        Value.TEXT, "Device", "cpu, cuda, tensorrt or coreml.", default="cpu", panel=FINDING
    )

    classes: Path | None = option(
        Value.FILE, "Classes", "Label each seed with a taught model.", metavar="MODEL"
    )
    rules: Path | None = option(
        Value.FILE,
        "Grading rules",
        "Limits for grades and alerts, in TOML.",
        reader="seedscope.results.rules.load_rules",
    )

    def __post_init__(self) -> None:
        for name, declared in OPTIONS.items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))
        given = self.given()
        if len(scales := [each.flag for each in given if each.panel == SCALE]) > 1:
            raise UsageError(f"Give one scale only, not {' and '.join(scales)}.")
        for each in given:
            if each.excludes and (other := OPTIONS[each.excludes]) in given:
                raise OptionError(each, f"does not go with a {other.title.lower()}. Give only one.")

    def changed(self, **options: Any) -> Settings:
        """A copy with other values for these options."""
        return replace(self, **options)

    def given(self) -> list[Option]:
        """The options that differ from their defaults."""
        return [each for name, each in OPTIONS.items() if getattr(self, name) != each.default]

    def to_json(self) -> dict[str, Any]:
        """Plain JSON values, from which `Settings(**values)` gives the same settings."""
        return {name: _plain(getattr(self, name)) for name in ("job", *OPTIONS)}

    def to_shared_json(self) -> dict[str, Any]:
        """`to_json` for other people's eyes: files go by name, without their folders."""
        names = {key: value.name for key, value in vars(self).items() if isinstance(value, Path)}
        return self.to_json() | names


COMMON_OPTIONS = {
    name: each for name, each in options_in(Settings).items() if name not in options_in(_JobOptions)
}
OPTIONS = COMMON_OPTIONS | options_in(_JobOptions)


def options_for(job: Job) -> dict[str, Option]:
    """All that a job takes, by name."""
    own = {name: OPTIONS[name] for group in job.options for name in options_in(group)}
    return COMMON_OPTIONS | own


def job_of(settings: Settings) -> Job:
    if settings.job not in JOBS:
        raise UsageError(f"There is no job '{settings.job}'. Choose from {', '.join(JOBS)}.")
    return JOBS[settings.job]


def check_job(settings: Settings, *, video: bool = False) -> Job:
    """The settings' job, if it suits the input and takes every option that is given."""
    job = job_of(settings)
    if job.video != video:
        raise UsageError(f"The {job.name} job takes {job.noun}s only.")
    for each in settings.given():
        if each.name not in options_for(job):
            raise OptionError(each, f"is no option of the {job.name} job.")
    return job


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    return list(value) if isinstance(value, tuple) else value
