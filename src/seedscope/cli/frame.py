"""What all commands share: groups of options, and errors as plain messages with exit status 2."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from seedscope.core.errors import SeedscopeError, missing_extra
from seedscope.core.options import Option, Value
from seedscope.core.settings import Settings

_TYPES: dict[Value, Any] = {Value.FILE: Path | None, Value.SWITCH: bool, Value.YES_NO: bool | None}


def command(
    function: Callable[..., None], options: Mapping[str, Option] = {}, job: str = Settings.job
) -> Callable[..., None]:
    """Wrap a function for Typer. A parameter that is a dataclass stands for all its fields.

    A parameter that is Settings stands for the `options`, and gets the settings of that `job`.
    """
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        group = parameter.annotation
        if group is Settings:
            parameters += map(_parameter, options.values())
        elif isinstance(group, type) and dataclasses.is_dataclass(group):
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
            if options:
                given = {name: _parsed(each, values.pop(name)) for name, each in options.items()}
                values["settings"] = Settings(job=job, **given)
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


def _parameter(option: Option) -> inspect.Parameter:
    kind, flag, default = _TYPES.get(option.value, str | None), option.flag, option.default
    if option.value is Value.YES_NO:
        flag += f"/--not-{flag[2:]}"
    elif " " in (option.metavar or ""):  # Two words on the command line, as in --grey-at X Y.
        kind = tuple[float, float] | None
    elif option.value is Value.NUMBER and default is not None:
        default = f"{default:g}"
    details = typer.Option(
        flag,
        help=option.help,
        metavar=option.metavar or ("FILE" if option.value is Value.FILE else None),
        rich_help_panel=option.panel,
        show_default=bool(default),
        exists=bool(option.reader),
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind, details],
    )


def _parsed(option: Option, value: Any) -> Any:
    numeric = option.value in (Value.NUMBER, Value.NUMBERS)
    return option.parse(value) if numeric and isinstance(value, str) else value


def _stop(message: str) -> typer.Exit:
    typer.echo(f"Error: {message}", err=True)
    return typer.Exit(2)
