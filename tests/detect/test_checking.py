"""The detector's mistakes are made by hand here, so that the check alone is on trial."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope import Settings, analyse
from seedscope.core.outlines import Kind, Outlines, unit_circle
from seedscope.detect.checking import check
from seedscope.detect.detection import Detection
from seedscope.detect.detector import OutlineDetector
from seedscope.detect.doubts import Reason, doubt_messages
from seedscope.results.overlay import draw_overlay
from seedscope.simulate.samples import render_sample

NONE = Outlines.certain([])


@pytest.fixture(scope="module")
def apart():
    return render_sample({"wheat": 12}, size_px=(700, 500), touching=0, seed=2)


@pytest.fixture(scope="module")
def clumps():
    return render_sample({"wheat": 90}, size_px=(500, 500), touching=0.9)


def checked(sample, outlines, rejected=NONE):
    return check(sample.pixels, Detection(outlines, rejected=rejected))


def reasons(detection):
    return [doubt.reason for doubt in detection.doubts]


def message(detection):
    return " ".join(doubt_messages(detection.doubts, len(detection.outlines)))


def test_right_outlines_are_left_alone(apart, clumps):
    for sample in (apart, clumps):
        result = checked(sample, sample.outlines)
        assert (result.outlines, result.doubts) == (sample.outlines, ())


def test_a_missed_seed_that_is_like_the_rest_is_added(apart):
    result = checked(apart, apart.outlines[1:])
    assert (len(result.outlines), result.doubts) == (12, ())
    assert result.outlines.ellipses.centre[-1] == pytest.approx(
        apart.outlines.ellipses.centre[0], abs=3
    )


def test_another_makers_outlines_are_doubted_and_never_mended(apart):
    result = checked(apart, apart.outlines[1:], rejected=None)
    assert (len(result.outlines), reasons(result)) == (11, [Reason.MISSED])
    assert "low by about 1" in message(result)


def test_a_seed_that_was_taken_for_straw_counts(apart):
    kinds = apart.outlines.kinds.copy()
    kinds[0] = (0.3, 0, 0.7, 0)
    found = replace(apart.outlines, kinds=kinds)
    assert (checked(apart, found, found).outlines.kind == Kind.SEED).sum() == 12


def test_a_thing_of_another_colour_is_doubted_and_not_added(apart):
    pixels = apart.pixels.copy()
    cv2.circle(pixels, (25, 25), 15, (200, 30, 200), -1)
    result = checked(replace(apart, pixels=pixels), apart.outlines)
    assert (len(result.outlines), reasons(result)) == (12, [Reason.MISSED])


def test_an_outline_round_bare_ground_is_doubted(apart):
    ghost = Outlines.certain(unit_circle() * (22, 12) + (30, 20))
    assert reasons(checked(apart, Outlines.join([apart.outlines, ghost]))) == [Reason.EMPTY]


def test_a_seed_in_two_halves_becomes_one(apart):
    seed = apart.outlines[[0]]
    middle = seed.ellipses.centre[0]
    along = np.linalg.eigh(seed.ellipses.shape[0])[1][:, 1]
    side = (seed.points[0] - middle) @ along > 0
    halves = Outlines.from_polygons(
        [cv2.convexHull(seed.points[0, part]) for part in (side, ~side)]
    )
    result = checked(apart, Outlines.join([halves, apart.outlines[1:]]))
    assert (len(result.outlines), result.doubts) == (12, ())
    assert result.outlines.ellipses.length[-1] == pytest.approx(seed.ellipses.length[0], rel=0.05)


def test_seeds_that_were_missed_in_clumps_get_a_message(clumps):
    found = clumps.outlines[np.arange(len(clumps.outlines)) % 3 > 0]
    assert "could not be told apart" in message(checked(clumps, found))


def test_a_doubt_about_one_seed_in_ninety_is_marked_and_gives_no_message(clumps):
    result = checked(clumps, clumps.outlines[1:], rejected=None)
    assert (len(result.doubts), message(result)) == (1, "")


@pytest.mark.parametrize("job", ["seeds", "grade"])
def test_a_bed_in_which_four_grains_are_found_is_never_ok(job, monkeypatch):
    bed = render_sample({"milled rice": 900}, size_px=(500, 400), touching=0, overlap=1)
    four = bed.outlines[-4:]
    monkeypatch.setattr(OutlineDetector, "detect", lambda *_, **__: Detection(four, rejected=NONE))
    result = analyse(bed.pixels, Settings(job=job))
    assert "marked ? on the overlay" in result.row["message"]
    marked = draw_overlay(bed.pixels, result) != draw_overlay(bed.pixels, replace(result, marks=()))
    assert marked.any()
