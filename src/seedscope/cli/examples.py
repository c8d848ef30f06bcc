from pathlib import Path
from typing import Annotated

import typer

from seedscope.core.errors import UsageError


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
    written = folder / ".seedscope-examples"
    if not written.is_dir() and any(folder.glob("[!.]*")):
        raise UsageError(f"{folder} is not empty. Choose another folder.")
    written.mkdir(parents=True, exist_ok=True)
    for name in only or EXAMPLES:
        if not (written / name).exists():
            EXAMPLES[name](folder)
            (written / name).touch()
    typer.echo(f"{folder} holds {', '.join(sorted(path.name for path in folder.glob('[!.]*')))}")
