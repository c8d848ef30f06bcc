from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from seedscope.core.outlines import Kind, Outlines, boxes_round, unit_circle
from seedscope.detect.detection import Detection
from seedscope.io.labels.shapes import LabelledPhoto, Shape
from seedscope.simulate.samples import render_sample
from seedscope.train.lab_photos import LabPhoto, targets_for


@pytest.fixture(scope="module")
def sample():
    counts = {"paddy": 20, "stone": 2}
    return render_sample(counts, size_px=(600, 450), mm_per_px=0.15, disc_mm=16, seed=2)


def boxed(points, size, path=Path("a.png")):
    shapes = tuple(Shape.of_box("paddy", *box) for box in boxes_round(points))
    return LabelledPhoto(path, path.name, size, shapes)


@pytest.mark.parametrize(("detected", "tolerance"), [(slice(None), 0.04), (slice(0), 0.1)])
def test_boxes_teach_the_outlines_of_seeds_and_not_those_of_boxes(sample, detected, tolerance):
    seeds = sample.outlines[sample.names == "paddy"]
    photo = boxed(seeds.points, (600, 450))
    targets = targets_for(photo, sample.pixels, seeds[detected], ["paddy"])
    assert np.abs(targets.ellipses.axes / seeds.ellipses.axes - 1).mean() < tolerance
    assert np.abs(photo.outlines.ellipses.axes / seeds.ellipses.axes - 1).mean() > 0.25


def test_a_coin_is_kept_and_other_unlabelled_objects_become_foreign_matter(sample):
    seeds = sample.outlines[sample.names == "paddy"]
    photo, doubled = boxed(seeds.points[1:], (600, 450)), seeds[1:2].moved(shift=2)
    detected = Outlines.join([sample.outlines, doubled])
    kinds = targets_for(photo, sample.pixels, detected, ["paddy"]).kind
    assert np.bincount(kinds).tolist() == [len(photo.shapes), 0, 3, 1]
    # With a class for them, the lab has said where the stones are.
    kinds = targets_for(photo, sample.pixels, detected, ["paddy", "stone"]).kind
    assert Kind.FOREIGN not in kinds


def test_the_outlines_of_a_window_lie_on_its_pixels(tmp_path):
    class Blind:
        def detect(self, pixels, **_):
            return Detection(Outlines.certain([]), stalks=np.zeros((8, 8), np.uint8))

    y, x = np.mgrid[:700, :900] + 0.5
    white = np.hypot((x - 400) / 60, (y - 300) / 30) < 1
    Image.fromarray(white).save(tmp_path / "a.png")
    shape = Shape.of_polygon("paddy", unit_circle() * (60, 30) + (400, 300))
    photo = LabelledPhoto(tmp_path / "a.png", "a.png", (900, 700), (shape,))
    prepared, rng = (
        LabPhoto.prepare(photo, Blind(), ["paddy"], tmp_path / "a.npy"),
        np.random.default_rng(0),
    )
    windows = [
        w for w in (prepared.window(rng) for _ in range(20)) if w.outlines.visible.sum() == 1
    ]
    assert len(windows) > 10
    for window in windows:
        bright = window.pixels[..., 1] > 0.75 * window.pixels[..., 1].max()
        centre = np.argwhere(bright).mean(axis=0)[::-1] + 0.5
        np.testing.assert_allclose(window.outlines.ellipses.centre[0], centre, atol=0.4)
        assert (window.owner[bright] == 0).mean() > 0.97
