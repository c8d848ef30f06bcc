import numpy as np
import pytest

from seedscope.core.label_formats import LabelFormat
from seedscope.core.outlines import Outlines, unit_circle
from seedscope.io.labels.datasets import read_dataset
from seedscope.io.labels.export import add_photo, finish

PIXELS = np.zeros((60, 100, 3), np.uint8)
OUTLINES = Outlines.certain([unit_circle() * (20, 8) + (30, 20), unit_circle() * 9 + (70, 40)])


@pytest.mark.parametrize("form", LabelFormat)
def test_written_outlines_are_read_back_on_their_own_photos(tmp_path, form):
    labels = {"1/2/a.jpg": "x", "2/1/a.jpg": "y", "a.jpg": "z", "a.png": "blé: 1", "a.tif#2": "no"}
    for name, label in labels.items():
        add_photo(tmp_path, form, name, PIXELS, OUTLINES, [label, ""])
    finish(tmp_path, form)
    dataset = read_dataset(tmp_path)
    assert not dataset.notes
    for photo, label in zip(dataset.photos, labels.values(), strict=True):
        assert list(photo.labels) == [label, "seed"]
        np.testing.assert_allclose(photo.outlines.ellipses.axes, [(16, 40), (18, 18)], rtol=0.02)


@pytest.mark.parametrize("form", LabelFormat)
def test_a_resumed_run_keeps_corrections_and_class_numbers(tmp_path, form):
    add_photo(tmp_path, form, "a.jpg", PIXELS, OUTLINES, ["rye", "rye"])
    finish(tmp_path, form)
    [corrected] = [*tmp_path.rglob("*.json"), *tmp_path.glob("*.yaml")]
    corrected.write_text(corrected.read_text().replace("rye", "vetch"))
    add_photo(tmp_path, form, "b.jpg", PIXELS, OUTLINES[:1], ["flax"])
    add_photo(tmp_path, form, "empty.jpg", PIXELS, OUTLINES[:0], [])
    finish(tmp_path, form)
    labels = [list(photo.labels) for photo in read_dataset(tmp_path).photos]
    assert labels == [["vetch", "vetch"], ["flax"], []]
