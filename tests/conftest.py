import csv
import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from typer.testing import CliRunner

from seedscope.cli import app

# Tests run side by side, so these libraries' own threads would only spin on each other's cores.
for library in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real photos, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real photos in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run `seedscope` in this process, and check its exit status."""

    def call(*arguments, status=0):
        result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call


@pytest.fixture(scope="session")
def read_csv():
    """The rows of a result table, as dicts of text."""

    def read(path):
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(scope="session")
def examples(cli, tmp_path_factory):
    """What `seedscope examples` writes, rendered once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "examples"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            cli("examples", folder)
    return folder
