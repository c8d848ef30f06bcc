"""What all commands share: groups of options, and errors as plain messages with exit status 2."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import typer

from seedscope.core.errors import SeedscopeError, missing_extra


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Wrap a function for Typer. A parameter that is a dataclass stands for all its fields."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        group = parameter.annotation
        if isinstance(group, type) and dataclasses.is_dataclass(group):
            groups[name] = group
            parameters += inspect.signature(group).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(function)
    def wrapper(**values: Any) -> None:
        try:
            for name, group in groups.items():
                fields = dataclasses.fields(group)
                values[name] = group(**{field.name: values.pop(field.name) for field in fields})
            function(**values)
        except ModuleNotFoundError as error:
            raise _stop(str(missing_extra(error))) from error
        except SeedscopeError as error:
            raise _stop(str(error)) from error
        except OSError as error:
            raise _stop(f"{error.strerror or error}: {error.filename or ''}".strip(": ")) from error

    named = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    wrapper.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in named}
    return wrapper


def _stop(message: str) -> typer.Exit:
    typer.echo(f"Error: {message}", err=True)
    return typer.Exit(2)
