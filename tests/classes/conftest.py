import pytest

from seedscope.classify.teaching import Examples, teach
from seedscope.simulate.lot_examples import pure_lot


@pytest.fixture(scope="session")
def lots():
    """The first 12 true outlines in a photo of each of three species."""
    samples = {name: pure_lot(name) for name in ("flax", "red clover", "rye")}
    return [Examples(s.pixels, s.outlines[:12], [name] * 12, 0.1) for name, s in samples.items()]


@pytest.fixture(scope="session")
def taught(lots, tmp_path_factory):
    """The model's path, and its lesson."""
    path = tmp_path_factory.mktemp("taught") / "three.classes"
    return path, teach(lots, path)
