from pathlib import Path
from typing import Annotated

import typer

from seedscope.errors import UsageError


def examples(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Just these examples, such as seeds.")
    ] = None,
) -> None:
    """Render example photos to try every job on."""
    from seedscope.simulate.examples import EXAMPLES

    if unknown := set(only or ()) - EXAMPLES.keys():
        raise UsageError(f"No example is named {min(unknown)}. Choose from {', '.join(EXAMPLES)}.")
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in only or EXAMPLES:
        EXAMPLES[name](folder)
    typer.echo(f"Wrote {', '.join(sorted(path.name for path in folder.iterdir()))} in {folder}")
