import shutil

import pytest

from seedscope.simulate.examples import save_photo
from seedscope.simulate.samples import render_sample


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    for name, count in {"a": 6, "b": 12, "c": 18}.items():
        sample = render_sample({"wheat": count}, size_px=(400, 300), mm_per_px=0.2, touching=0)
        save_photo(folder / f"{name}.jpg", sample.pixels)
    return folder


@pytest.fixture
def photos(rendered, tmp_path):
    """A folder with a.jpg, b.jpg and c.jpg, of 6, 12 and 18 seeds."""
    return shutil.copytree(rendered, tmp_path / "photos")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def tables():
    return lambda folder: {path.name: path.read_bytes() for path in folder.glob("*.csv")}
