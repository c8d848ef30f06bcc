"""The whole job, the shipped detector included."""

import json

import numpy as np
import pytest

from seedscope import Settings, analyse
from seedscope.evaluate.matching import pair
from seedscope.simulate.examples import save_photo
from seedscope.simulate.panicles import Look
from seedscope.simulate.samples import render_sample

JOB = Settings(job="panicles")


@pytest.fixture(scope="module")
def uncropped(shoot):
    return shoot("loose", seed=3, width_px=16, angle=-1.2, disc_mm=30, strays=3)


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_an_uncropped_photo_measures_alike_whichever_way_it_is_turned(uncropped, turns):
    pixels = np.ascontiguousarray(np.rot90(uncropped.pixels, turns))
    summary = analyse(pixels, Settings(job="panicles", disc_mm=30)).summary
    plan = uncropped.plans[0]
    assert (summary["panicles"], summary["density"]) == (1, "loose")
    assert summary["count"] == pytest.approx((uncropped.plant == 0).sum(), rel=0.1)
    assert summary["panicle_length_mm"] == pytest.approx(
        plan.length * uncropped.mm_per_px, rel=0.04
    )


def test_the_command_reports_each_branch_and_the_photos_total(shoot, cli, read_csv, tmp_path):
    photo = shoot(*["branch"] * 3, width_px=18, angle=1.5, ground="concrete", light="sun")
    save_photo(tmp_path / "in" / "branches.jpg", photo.pixels)
    cli("panicles", tmp_path / "in", "-o", tmp_path / "out")
    rows, [image] = (read_csv(tmp_path / "out" / f"{n}.csv") for n in ("panicles", "images"))
    counts = [int(row["grains_visible"]) for row in rows]
    assert [row["part"] for row in rows] == ["branch"] * 3
    assert counts == pytest.approx(np.bincount(photo.plant), abs=2)
    assert int(image["count"]) == int(image["grains_visible"]) == sum(counts)
    assert (tmp_path / "out" / "overlays" / "branches.jpg").exists()


def test_the_total_allows_for_more_overlap_in_a_dense_panicle(shoot):
    photos = [shoot(kind, seed=1, width_px=14) for kind in ("loose", "dense")]
    loose, dense = (analyse(photo.pixels, JOB).summary for photo in photos)
    assert loose["overlap_factor"] == pytest.approx(1, abs=0.07)
    assert dense["overlap_factor"] > loose["overlap_factor"] + 0.03
    assert dense["grains_estimated"] == pytest.approx(len(photos[1].plans[0].grain_base), rel=0.2)


def test_loose_grains_and_a_bare_ground_are_no_panicle():
    loose = render_sample({"paddy": 60}, mm_per_px=0.2, seed=1).pixels
    for pixels in (loose, np.full((600, 800, 3), 20, np.uint8), np.zeros((8, 8, 3), np.uint8)):
        result = analyse(pixels, JOB)
        assert (result.summary["count"], result.status) == (0, "warning")
        assert result.messages[-1].startswith("No panicle")


def test_classes_taught_on_filled_and_empty_grains_give_the_seed_setting_rate(shoot, cli, tmp_path):
    looks = {"filled": Look(0.7, 0.04), "empty": Look(0.45, 0.04, pallor=0.8)}
    for name, look in looks.items():
        for seed in (1, 2):
            photo = shoot("branch", "branch", "branch", seed=seed, width_px=16, look=look)
            save_photo(tmp_path / "lots" / f"{name} grains" / f"{seed}.jpg", photo.pixels)
    cli("teach", tmp_path / "lots", "-o", tmp_path / "filling.classes")
    taught = Settings(job="panicles", classes=tmp_path / "filling.classes")
    filled, empty = (
        analyse(shoot("loose", width_px=16, look=look).pixels, taught).summary
        for look in looks.values()
    )
    assert filled["seed_setting_percent"] > 80 > 20 > empty["seed_setting_percent"]


@pytest.mark.parametrize(
    "name", ["black-cloth/images/1379.jpg", "spread-backlit/images/000055.jpg"]
)
def test_a_real_panicle_agrees_with_its_labels(real_data, name):
    path = real_data / "score" / "panicles" / name
    truth = json.loads((path.parents[1] / "truth.json").read_text("utf-8"))["images"][path.name]
    true = np.array([[grain["x"], grain["y"], grain["radius"]] for grain in truth["objects"]])
    result = analyse(path, JOB)
    paired = pair(true[:, :2], true[:, 2], result.outlines.ellipses.centre)
    assert 2 * len(paired) / (len(true) + len(result.outlines)) > 0.85
    assert result.summary["panicle_length_px"] == pytest.approx(
        truth["panicle_length_px"], rel=0.05
    )
