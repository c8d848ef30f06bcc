import os

import pytest
from filelock import FileLock


@pytest.fixture(scope="session")
def examples(cli, tmp_path_factory):
    """What `seedscope examples` writes, rendered once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "examples"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            cli("examples", folder)
    return folder
