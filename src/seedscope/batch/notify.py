"""Tell a URL or a command of each alert, without holding up the count."""

from __future__ import annotations

import json
import logging
import os
import shlex
import shutil
import subprocess
import urllib.request
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from http.client import HTTPException
from typing import Any, Self
from urllib.parse import urlsplit

from seedscope.core.errors import UsageError
from seedscope.core.outputs import Outputs
from seedscope.results.alerts import Alert

_TIMEOUT_S = 10


class Notifier:
    """Calls go out in order, on a thread for each receiver. None that fails stops the run."""

    def __init__(self, outputs: Outputs, has_alerts: bool) -> None:
        """`has_alerts` says whether the run can raise any."""
        calls: dict[str, Callable[[bytes], None]] = {}
        if outputs.alert_url:
            calls["--alert-url"] = partial(_post, _checked_url(outputs.alert_url))
        if outputs.alert_command:
            calls["--alert-command"] = partial(_execute, _checked_command(outputs.alert_command))
        if calls and not has_alerts:
            raise UsageError(
                f"{min(calls)} needs a video or --watch, and --rules with [alerts] on a share, "
                "a mean or a photo's count."
            )
        self._receivers = [(name, call, ThreadPoolExecutor(1)) for name, call in calls.items()]
        self._pending: list[Future[None]] = []
        self._failures: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for *_receiver, thread in self._receivers:
            thread.shutdown(cancel_futures=True)

    def send(self, alerts: Sequence[Alert], source: str) -> None:
        self._pending = [call for call in self._pending if not call.done()]
        for alert in alerts:
            cells = {name: c if c == c and c != "" else None for name, c in alert.row.items()}
            event = {"event": "end" if alert.end else "start", "source": source, "text": alert.news}
            body = json.dumps(event | cells).encode() + b"\n"
            for name, call, thread in self._receivers:
                self._pending.append(thread.submit(self._deliver, name, call, body))

    def notes(self) -> list[str]:
        """Wait a while for the last calls, and say what did not get through."""
        late = wait(self._pending, _TIMEOUT_S + 1).not_done
        failures = self._failures + ["The run ended first."] * len(late)
        if not failures:
            return []
        return [f"Calls for alerts that did not get through: {len(failures)}. {failures[0]}"]

    def _deliver(self, name: str, call: Callable[[bytes], None], body: bytes) -> None:
        try:
            call(body)
        except (OSError, ValueError, HTTPException) as error:
            # The address and the arguments may hold a password, so neither is repeated.
            self._failures.append(f"{name} failed: {error}.")
            logging.getLogger(__name__).warning(self._failures[-1])


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST becomes a GET, which would lose the alert and seem to have worked."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        plain = url.isascii() and url.isprintable() and " " not in url and "@" not in parts.netloc
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise UsageError(
        "--alert-url must be such as https://mill.example/hook, with no space and no user's name."
    )


def _checked_command(command: str) -> list[str]:
    try:
        # On Windows, a backslash is part of a path.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise UsageError(f"--alert-command cannot be read: {error}.") from error
    if not words or not (program := shutil.which(words[0])):
        raise UsageError(f"--alert-command: there is no program '{''.join(words[:1])}' to run.")
    return [program, *words[1:]]


def _post(url: str, body: bytes) -> None:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    try:
        urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_S).close()
    except urllib.request.HTTPError as answer:
        answer.close()
        raise


def _execute(words: list[str], body: bytes) -> None:
    """There is no shell, and the alert is the input only, so no text in it can become a command."""
    try:
        status = subprocess.run(words, input=body, timeout=_TIMEOUT_S).returncode
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"it was stopped after {_TIMEOUT_S} s") from None
    if status:
        raise ChildProcessError(f"its exit status was {status}")
