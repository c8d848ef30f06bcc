"""What a server's keeper sets through SEEDSCOPE_* variables. A wrong value stops the start."""

from __future__ import annotations

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url

from seedscope.core.errors import UsageError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
DATABASE_FILE = "seedscope.sqlite3"


def start_django(data: Path, host: str = "127.0.0.1") -> None:
    """Set Django up on a data folder, in a way that worker processes inherit."""
    import django

    os.environ["SEEDSCOPE_DATA"] = str(data.expanduser().resolve())
    os.environ["SEEDSCOPE_HOST"] = host
    os.environ["DJANGO_SETTINGS_MODULE"] = "seedscope.web.settings"
    django.setup()


def data_folder() -> Path:
    folder = Path(os.environ["SEEDSCOPE_DATA"])
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot use {folder} as the data folder: {error.strerror}.") from None
    return folder


def secret_key(folder: Path) -> str:
    """The folder's own secret, made on first use."""
    path = folder / "secret.key"
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()


def database(folder: Path) -> dict[str, Any]:
    address = os.environ.get("SEEDSCOPE_DATABASE_URL")
    if not address:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / DATABASE_FILE,
            "CONN_MAX_AGE": None,
            # Writers queue up instead of failing, and never hold up a reader.
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL",
            },
        }
    if not address.startswith(("postgres://", "postgresql://")):
        raise UsageError("SEEDSCOPE_DATABASE_URL must be like postgres://user:password@host/name.")
    try:
        return dict(dj_database_url.parse(address, conn_max_age=600, conn_health_checks=True))
    except ValueError as error:
        raise UsageError(f"SEEDSCOPE_DATABASE_URL: {error}") from None


def public_url() -> SplitResult | None:
    """The address that people type, where a proxy stands in front."""
    if not (text := os.environ.get("SEEDSCOPE_URL")):
        return None
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise UsageError(f"SEEDSCOPE_URL must be like https://seeds.example.org, not {text}.")
    return url


def number(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or not int(text):
        raise UsageError(f"{name} must be a whole number above 0, not {text}.")
    return int(text)


def switch(name: str) -> bool:
    text = os.environ.get(name) or "0"
    if text not in ("0", "1"):
        raise UsageError(f"{name} must be 0 or 1, not {text}.")
    return text == "1"
