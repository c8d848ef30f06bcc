import json

import numpy as np
import pytest

from seedscope.classify import load_classes
from seedscope.classify.cutouts import patches_of
from seedscope.classify.features import describe_seeds, shipped_network
from seedscope.core.errors import UsageError
from seedscope.core.outlines import Outlines, unit_circle
from seedscope.core.settings import Settings
from seedscope.io.photos import read_photo
from seedscope.jobs.pipeline import analyse


def altered(source, target, **changes):
    with np.load(source) as stored:
        arrays = dict(stored)
    about = json.loads(arrays["about"].item()) | changes.pop("about", {})
    with target.open("wb") as file:
        np.savez(file, **arrays | changes | {"about": np.array(json.dumps(about))})
    return target


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"about": {"version": 99}}, "later Seedscope"),
        ({"about": {"names": ["one"]}}, "damaged"),
        ({"about": {"size": [48, 100_000]}}, "damaged"),
        ({"votes": np.zeros((2, 3))}, "damaged"),
        ({"network": np.zeros(9, np.uint8)}, "damaged"),
        ({"mean": np.array([{"a": "pickle"}])}, "damaged"),
    ],
)
def test_a_file_that_cannot_work_is_refused_when_opened(taught, tmp_path, changes, message):
    with pytest.raises(UsageError, match=message):
        load_classes(altered(taught[0], tmp_path / "model", **changes))


def test_a_cut_or_missing_file_is_named(taught, tmp_path):
    (tmp_path / "half").write_bytes(taught[0].read_bytes()[:50_000])
    with pytest.raises(UsageError, match="half is not a class model"):
        load_classes(tmp_path / "half")
    with pytest.raises(UsageError, match="shipped one: rice-varieties"):
        load_classes(tmp_path / "absent")


def test_features_stay_as_saved_models_know_them():
    """If this fails, keep the old features for version 1 and raise VERSION for the new ones."""
    y, x = np.mgrid[:60, :90]
    pixels = np.dstack([100 + x, 60 + 2 * y, (x * y) % 97]).astype(np.uint8)
    circle = unit_circle()
    seed = Outlines.certain((45, 30) + circle * (36, 17) * (1 + 0.2 * circle[:, :1] * (0, 1)))
    network = shipped_network((48, 80))
    [features] = describe_seeds(patches_of(pixels, seed, network.size), network)
    assert len(features) == 2341
    parts = [features[:2304].mean(), *features[[2307, 2314, 2321, 2328, 2329, 2330, 2331]]]
    np.testing.assert_allclose(
        parts, [0.744, 51.19, 1.516, 41.65, 0.731, 0.814, 1.0, 0.769], rtol=0.01
    )


def test_the_shipped_model_names_real_rice(real_data):
    settings = Settings(classes="rice-varieties", crops=True)
    folder = real_data / "classes" / "rice-varieties" / "test"
    files = [file for name in folder.iterdir() for file in sorted(name.iterdir())[:8]]
    given = [analyse(read_photo(file), settings).summary["main_class"] for file in files]
    assert np.mean(np.array(given) == [file.parent.name for file in files]) >= 0.95
