from pathlib import Path
from typing import Annotated

from typer import Argument

from seedscope.cli.jobs import conclude
from seedscope.cli.options import Out, OutputOptions, Overwrite


def pool(
    results: Annotated[Path, Argument(help="A results folder, of this or an earlier release.")],
    out: Out,
    options: OutputOptions,
    overwrite: Overwrite = False,
) -> None:
    """Pool earlier results into samples again, without their photos."""
    from seedscope.batch.repool import repool

    conclude(repool(results, out, options.outputs(), overwrite=overwrite))
