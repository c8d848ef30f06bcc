"""Panicles photographed alive, before the crop."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope import Settings, analyse
from seedscope.core.outputs import Outputs
from seedscope.results.folder import ResultsFolder
from seedscope.results.record import make_record
from seedscope.simulate.panicle_photos import before_crop

SEED = 4  # A panicle with a long stem.


@pytest.fixture(scope="module")
def alive(shoot):
    def render(ground="palm", margin=5, blur_px=0.6):
        photo = shoot("normal", seed=SEED, ground=ground, angle=0.7, blur_px=blur_px)
        return before_crop(photo, np.random.default_rng(1), margin)

    return render


@pytest.fixture(scope="module")
def on_palm(alive):
    return alive()


def painted_over(photo, centre, radius, colour):
    """The photo with a round thing lying on it."""
    pixels, stalks = photo.pixels.copy(), photo.stalks.copy()
    for picture, ink in ((pixels, colour), (stalks, 0)):
        cv2.circle(picture, (int(centre.real), int(centre.imag)), radius, ink, -1)
    shown = np.abs(photo.outlines.ellipses.centre @ [1, 1j] - centre) > radius
    return replace(
        photo,
        pixels=pixels,
        stalks=stalks,
        outlines=photo.outlines[shown],
        plant=photo.plant[shown],
    )


@pytest.mark.parametrize("ground", ["palm", "paper", "cloth", "blue"])
def test_only_the_panicle_on_the_palm_or_card_is_measured(alive, from_truth, ground):
    photo = alive(ground)
    result = from_truth(photo)
    assert (photo.plant < 0).sum() > 50
    assert (result.status, result.summary["panicles"]) == ("ok", 1)
    assert result.summary["count"] == (photo.plant == 0).sum()
    assert result.summary["maturity"]
    assert result.summary["panicle_length_px"] == pytest.approx(photo.plans[0].length, rel=0.03)


def test_the_detector_and_the_job_leave_out_the_crop(on_palm):
    summary = analyse(on_palm.pixels, Settings(job="panicles")).summary
    assert summary["panicles"] == 1
    assert summary["count"] == pytest.approx((on_palm.plant == 0).sum(), rel=0.15)


def test_without_its_neck_there_is_no_length_until_a_person_places_it(on_palm, from_truth):
    plan = on_palm.plans[0]
    photo = painted_over(on_palm, plan.axis[0], 6 * 12, (199, 128, 112))
    result = from_truth(photo)
    assert result.summary["count"] == (photo.plant == 0).sum()
    assert np.isnan([result.summary["panicle_length_px"], result.summary["neck_x_px"]]).all()
    assert "no length" in result.row["message"]
    assert not result.marks
    placed = from_truth(photo, necks=((plan.axis[7].real, plan.axis[7].imag),)).summary
    assert placed["panicle_length_px"] == pytest.approx(plan.length - 7 * 12, rel=0.03)


def test_a_run_without_any_length_gets_its_report(on_palm, from_truth, read_csv, tmp_path):
    result = from_truth(painted_over(on_palm, on_palm.plans[0].axis[0], 6 * 12, (199, 128, 112)))
    outputs = Outputs(overlays=False)
    with ResultsFolder(tmp_path, Settings(job="panicles"), outputs) as folder:
        folder.add(make_record("plot.jpg", None, result, outputs))
        folder.finish()
    assert read_csv(tmp_path / "panicles.csv")[0]["panicle_length_mm"] == ""
    assert "Mean visible grains" in (tmp_path / "report.html").read_text("utf-8")


def test_a_panicle_under_a_clip_is_still_one_and_is_said_to_be_covered(on_palm, from_truth):
    middle = on_palm.plans[0].axis[30]
    photo = on_palm
    for step in range(-7, 8):
        photo = painted_over(photo, middle + 12j * step * np.exp(0.7j), 30, (240, 240, 245))
    result = from_truth(photo)
    assert (result.summary["panicles"], result.summary["count"]) == (1, (photo.plant == 0).sum())
    assert "covered" in result.row["message"]


@pytest.mark.parametrize("scene", [{"margin": None}, {"blur_px": 3.5}])
def test_with_no_panicle_in_front_and_in_focus_there_are_no_numbers(alive, from_truth, scene):
    result = from_truth(alive(**scene))
    assert (result.summary["count"], "panicles" in result.tables) == (0, False)
    assert "stands out from the crop" in result.row["message"]


def test_a_green_mat_is_no_crop(shoot, from_truth):
    photo = shoot("loose", ground="concrete")
    on_mat = replace(photo, pixels=(photo.pixels * (0.6, 1, 0.5)).astype(np.uint8))
    assert from_truth(on_mat).summary["count"] == len(photo.outlines)
