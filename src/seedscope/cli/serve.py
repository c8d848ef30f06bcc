from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from seedscope.cli.frame import command

Data = Annotated[
    Path,
    Option(metavar="FOLDER", envvar="SEEDSCOPE_DATA", help="Where photos and results are kept."),
]
Workers = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Photos at a time. By default, one for two cores, up to 4."),
]
_DATA = Path("~/Seedscope")


def serve(
    data: Data = _DATA,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets in phones on your network.")
    ] = "127.0.0.1",
    workers: Workers = None,
    browser: Annotated[bool, Option(help="Open the app, when started from a terminal.")] = True,
) -> None:
    """Start the web app."""
    from seedscope.web.environment import start_django

    start_django(data, host)
    from seedscope.web.server.commands import serve

    serve(host, port, workers, browser=browser)


server = typer.Typer(no_args_is_help=True, help="Look after the web app.")


@server.command()
@command
def worker(data: Data = _DATA, workers: Workers = None) -> None:
    """Add workers to a server, on this machine or another."""
    from seedscope.web.environment import start_django

    start_django(data)
    from seedscope.web.server.commands import work

    work(workers)


@server.command()
@command
def password(
    user: Annotated[str, Argument(help="The account's user name.")], data: Data = _DATA
) -> None:
    """Give an account a new password, and lift its lock-out."""
    from seedscope.web.environment import start_django

    start_django(data)
    from seedscope.web.server.commands import reset_password

    typer.echo(f"The password of {user} is now: {reset_password(user)}")
