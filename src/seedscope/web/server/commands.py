"""Start and stop the database, the workers and the web server."""

from __future__ import annotations

import secrets
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import waitress
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse

from seedscope.core.errors import UsageError
from seedscope.web.common.access import setup_key
from seedscope.web.server.supervisor import Supervisor


def serve(host: str, port: int, workers: int | None, *, browser: bool) -> None:
    _check_device()
    listener = _listen(host, port)
    if _schema_is_old():
        call_command("migrate", verbosity=0)
    call_command("clearsessions")
    reverse("home")  # Loads every view now, so that the first visitor does not wait for that.
    server = waitress.create_server(get_wsgi_application(), sockets=[listener], **_options())
    address = _address(host, listener.getsockname()[1])
    with Supervisor(workers):
        print(f"Seedscope is at {address}\nData: {settings.DATA}\nCtrl-C stops it.", flush=True)
        if browser and settings.PRIVATE and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        _stop_on_signal()
        server.run()


def work(workers: int | None) -> None:
    _check_device()
    _require_current_schema()
    with Supervisor(workers) as supervisor, suppress(KeyboardInterrupt):
        print(f"Working on {settings.DATA}\nCtrl-C stops it.", flush=True)
        _stop_on_signal()
        supervisor.wait()


def reset_password(name: str) -> str:
    from axes.utils import reset

    _require_current_schema()
    user = User.objects.filter(username=name).first()
    if not user:
        names = ", ".join(User.objects.values_list("username", flat=True)) or "none"
        raise UsageError(f"{settings.DATA} has no account named {name}. It has: {names}.")
    password = secrets.token_urlsafe(12)
    user.set_password(password)
    user.save()
    reset(username=name)
    return password


def _check_device() -> None:
    from seedscope.detect import load_detector

    try:
        load_detector(None, settings.DEVICE)
    except UsageError as error:
        raise UsageError(f"SEEDSCOPE_DEVICE cannot be used. {error}") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "If Seedscope is not running already, choose another --port."
        ) from None


def _schema_is_old() -> bool:
    try:
        executor = MigrationExecutor(connection)
    except DatabaseError as error:
        raise UsageError(f"Cannot open the database: {error}") from None
    loader = executor.loader
    unknown = set(loader.applied_migrations) - set(loader.disk_migrations)
    if any(app == "seedscope" for app, _ in unknown):
        raise UsageError("A newer Seedscope has written this database. Upgrade this one.")
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _require_current_schema() -> None:
    if _schema_is_old():
        raise UsageError(f"Run 'seedscope serve' on {settings.DATA} first, to set it up.")


def _options() -> dict:
    options = {
        "ident": None,
        "threads": 8,
        "connection_limit": 500,
        "asyncore_use_poll": True,
        "recv_bytes": 1 << 20,
        # A little over the limit, so that a near miss gets the app's own message.
        "max_request_body_size": (settings.MAX_UPLOAD_MB + 16) * 10**6,
    }
    if settings.PUBLIC_URL:
        options["url_scheme"] = settings.PUBLIC_URL.scheme
        options["trusted_proxy"] = settings.PROXY
        options["trusted_proxy_headers"] = "x-forwarded-for"
    return options


def _address(host: str, port: int) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    local = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    address = settings.PUBLIC_URL.geturl().rstrip("/") if settings.PUBLIC_URL else local
    if settings.PRIVATE or User.objects.exists():
        return f"{address}/"
    return f"{address}/setup/?key={setup_key()}"


def _stop_on_signal() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
