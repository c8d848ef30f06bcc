"""The options of a run."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from seedscope.core.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that decides a photo's result. It holds paths, never loaded models.

    Every field is a JSON value, a tuple or a Path, so that settings can be stored with a run
    and sent to other processes.
    """

    job: str = "seeds"

    disc_mm: float | None = None
    """Diameter of a coin or disc that lies beside the seeds."""
    dpi: float | Literal["file"] | None = None
    mm_per_px: float | None = None
    sheet: bool = False
    """The seeds lie on the printed sheet."""
    camera: Path | None = None
    """A camera profile, which corrects lens distortion."""
    region: tuple[float, float, float, float] | None = None
    """Left, top, right and bottom of the part to search: pixels, or shares if none is over 1."""
    codes: bool = False
    """Search the whole photo for a QR code or barcode, not just the likeliest places."""

    model: Path | None = None
    """A detector, in place of the shipped one."""
    classes: Path | None = None
    crops: bool = False
    """Each image is one object."""
    device: str = "cpu"

    rules: Path | None = None
    """Limits that give grades and alerts."""
    weight_g: float | None = None
    """Of all that lies in the photo, for thousand-seed weight."""
    moisture: float | None = None
    """Of the weighed seeds, in percent."""
    standard_moisture: float = 14.0
    recipe: Path | None = None
    """For mix: each species' thousand-seed weight and target share."""
    head_rice_ratio: float = 0.75
    """For grade: a piece with at least this share of a whole kernel's length is head rice."""
    kernel_length_mm: float | None = None
    """For grade: the length of a whole kernel, where the sample cannot show it."""
    milled: bool | None = None
    """For grade: whether the grain is milled rice. By default its colour decides."""

    profile: Path | None = None
    """For panicles: a lab's own lines and maturity cut-offs."""
    grey_at: tuple[float, float] | None = None
    """For panicles: a pixel on a grey or white reference, by which colour is corrected."""

    line: tuple[float, float, float, float] | None = None
    """For video: x and y of both ends of the line that seeds count on crossing, as in `region`."""
    grading: bool = False
    """For video: sort objects into whole, broken and impurity, as the grade job does."""
    fps: float | None = None
    """For video: the true frame rate, where the source states none or a wrong one."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None and str(field.type).startswith("Path"):
                object.__setattr__(self, field.name, Path(value))
            elif isinstance(value, list):
                object.__setattr__(self, field.name, tuple(value))
        self._check_scale()
        self._check_region()
        self._check_amounts()
        self._check_video()

    def to_json(self) -> dict[str, Any]:
        """Plain JSON values, from which `Settings(**values)` gives the same settings."""
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)}

    def to_shared_json(self) -> dict[str, Any]:
        """For other people's eyes: files go by name, without the folders that they lie in."""
        names = {key: value.name for key, value in vars(self).items() if isinstance(value, Path)}
        return self.to_json() | names

    def _check_scale(self) -> None:
        scales = {"--disc-mm": self.disc_mm, "--dpi": self.dpi, "--mm-per-px": self.mm_per_px}
        given = {option: value for option, value in scales.items() if value is not None}
        if len(given) + self.sheet > 1:
            raise UsageError("Give one scale only: --disc-mm, --dpi, --mm-per-px or --sheet.")
        for option, value in given.items():
            if (option, value) == ("--dpi", "file"):
                continue
            if isinstance(value, str) or not 0 < value < math.inf:
                raise UsageError(f"{option} must be a number above 0, not {value}.")

    def _check_video(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise UsageError(f"--fps must be a number above 0, not {self.fps}.")
        if (line := self.line) is None:
            return
        if len(line) != 4 or line[:2] == line[2:] or not all(0 <= v < math.inf for v in line):
            raise UsageError("--line is X1,Y1,X2,Y2 of two different points, such as 0,0.5,1,0.5.")
        if self.region is not None:
            raise UsageError("Give --line or --region, not both.")

    def _check_amounts(self) -> None:
        for name in ("weight_g", "kernel_length_mm"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be above 0, not {value}.")
        for name in ("moisture", "standard_moisture"):
            if (value := getattr(self, name)) is not None and not (value == 0 or 1 <= value < 100):
                raise UsageError(
                    f"--{name.replace('_', '-')} is a percentage such as 14, not {value}."
                )
        if not 0.5 < self.head_rice_ratio <= 0.9:
            raise UsageError("--head-rice-ratio must be over 0.5 and at most 0.9.")

    def _check_region(self) -> None:
        match self.region:
            case None:
                return
            case (left, top, right, bottom) if (
                0 <= left < right < math.inf and 0 <= top < bottom < math.inf
            ):
                return
        raise UsageError("--region is LEFT,TOP,RIGHT,BOTTOM, such as 100,50,1900,1200.")


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    return list(value) if isinstance(value, tuple) else value
