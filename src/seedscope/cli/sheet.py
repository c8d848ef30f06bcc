from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from seedscope.cli.options import claim


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"


_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]


def sheet(
    out: Annotated[Path, typer.Option("--out", "-o", help="The PDF to write.")] = Path("sheet.pdf"),
    paper: Annotated[Paper, typer.Option(case_sensitive=False)] = Paper.A4,
    dark: Annotated[bool, typer.Option("--dark", help="A black field, for pale seeds.")] = False,
    sample: Annotated[
        list[str] | None, typer.Option(help="A name for a QR code. Repeat it for more pages.")
    ] = None,
    overwrite: _Overwrite = False,
) -> None:
    """Write a sheet to print, which gives scale, tilt and colour to --sheet."""
    from seedscope.calibrate.sheet.pdf import sheet_pdf

    claim(out, overwrite)
    out.write_bytes(sheet_pdf(sample or (), paper=paper, dark=dark))
    typer.echo(f"Wrote {out}. Print it at actual size, and check its 100 mm line with a ruler.")


def camera(
    photos: Annotated[list[Path], typer.Argument(help="Photos of the sheet, or their folder.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The profile to write.")],
    overwrite: _Overwrite = False,
) -> None:
    """Measure a camera's lens distortion from three or more photos of the sheet."""
    from seedscope.batch.discovery import discover
    from seedscope.calibrate.sheet.calibrate import calibrate

    claim(out, overwrite)
    calibration = calibrate(source.path for source in discover(photos)[0])
    for reason in calibration.skipped:
        typer.echo(f"Left out: {reason}", err=True)
    calibration.lens.save(out)
    typer.echo(
        f"Wrote {out} from {calibration.photos} photos. The markers were "
        f"{calibration.before_mm:.2f} mm out of place, and are now {calibration.after_mm:.2f} mm."
    )
