from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope.calibrate.scale import Scale
from seedscope.classify import load_classes
from seedscope.classify.teaching import teach
from seedscope.core.errors import SeedscopeError
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import describe
from seedscope.simulate.lot_examples import cover_crop_mix


@pytest.fixture(scope="module")
def mixed():
    return cover_crop_mix({"flax": 30, "red clover": 6, "rye": 4, "hairy vetch": 10}, seed=7)


def labels(path, pixels, outlines, mm_per_px):
    model = load_classes(path)
    chances = model.probabilities(pixels, outlines, mm_per_px)
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-4)
    return np.array(model.labels)[chances.argmax(axis=1)]


@pytest.mark.parametrize("mm_per_px", [0.1, None])
def test_taught_species_are_named_and_another_is_unknown(taught, mixed, mm_per_px):
    given = labels(taught[0], mixed.pixels, mixed.outlines, mm_per_px)
    stranger = mixed.names == "hairy vetch"
    assert (given[stranger] == "unknown").all()
    assert (given == mixed.names)[~stranger].mean() >= 0.95


def test_labels_survive_a_mirror_and_another_distance(taught, mixed):
    pixels = cv2.resize(mixed.pixels[:, ::-1], None, fx=1.6, fy=1.6)
    outlines = mixed.outlines.moved((-1.6, 1.6), (pixels.shape[1], 0))
    outlines = replace(outlines, points=outlines.points[:, ::-1])
    truth = np.where(mixed.names == "hairy vetch", "unknown", mixed.names)
    assert (labels(taught[0], pixels, outlines, None) == truth).mean() >= 0.9


def test_a_lookalike_of_thrice_the_size_is_unknown(taught, mixed):
    flax = mixed.outlines[mixed.names == "flax"]
    assert (labels(taught[0], mixed.pixels, flax, 0.3) == "flax").mean() < 0.1


def test_purity_counts_off_types_and_keeps_a_persons_label(taught, mixed):
    outlines = mixed.outlines[mixed.names != "hairy vetch"]
    row = np.flatnonzero(mixed.names[mixed.names != "hairy vetch"] == "flax")[0]
    outlines.label[row], outlines.confidence[row] = "weed", 1
    outlines.by_person[row] = True
    found = Found(outlines, Scale.uniform(0.1))
    summary = describe(Photo(mixed.pixels), found, Settings(classes=taught[0])).summary
    assert (summary["main_class"], summary["count_weed"], summary["count_rye"]) == ("flax", 1, 4)
    assert summary["off_types"] == pytest.approx(11, abs=1)
    assert summary["purity_percent"] == pytest.approx(100 - summary["off_types"] / 0.4)


def test_one_photo_a_class_is_split_by_seed_and_says_so(taught):
    lesson = taught[1]
    assert lesson.split == "seed"
    assert "only one photo of flax, red clover, rye" in lesson.notes[0]
    assert np.sum(lesson.confusion) == 36
    assert load_classes(taught[0]).confusion.tolist() == lesson.confusion
    assert lesson.accuracy > 0.9


def test_classes_that_differ_only_by_their_photos_get_a_low_accuracy(lots, tmp_path):
    """Held out by seed, each photo's tint would give its class away."""
    flax = lots[0]
    tints = [("a", (1, 0.6, 0.6)), ("a", (0.6, 0.6, 1)), ("b", (0.6, 1, 0.6)), ("b", (1, 1, 0.5))]
    photos = [
        replace(
            flax,
            pixels=(flax.pixels * np.float32(tint)).astype(np.uint8),
            outlines=flax.outlines[3 * i : 3 * i + 3],
            labels=[name] * 3,
        )
        for i, (name, tint) in enumerate(tints)
    ]
    lesson = teach(photos, tmp_path / "model")
    assert (lesson.split, lesson.notes) == ("photo", [])
    assert lesson.accuracy <= 0.75


def test_too_few_seeds_or_classes_write_nothing(lots, tmp_path):
    few = replace(lots[1], outlines=lots[1].outlines[:2], labels=["red clover"] * 2)
    with pytest.raises(SeedscopeError, match="'red clover' has 2"):
        teach([lots[0], few], tmp_path / "model")
    with pytest.raises(SeedscopeError, match="found 1"):
        teach(lots[:1], tmp_path / "model")
    assert not list(tmp_path.iterdir())
