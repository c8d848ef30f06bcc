"""Geometry from known grains and stalks, so that the detector plays no part."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope.calibrate.scale import Scale
from seedscope.core.outlines import Outlines, unit_circle
from seedscope.jobs.panicles.curves import arc_length, smooth
from seedscope.jobs.panicles.grouping import find_plants
from seedscope.jobs.panicles.routes import Routes
from seedscope.simulate.panicle_photos import render_panicles
from seedscope.simulate.panicle_plans import HABITS, plan_panicle
from seedscope.simulate.panicles import Look


def point(result, name):
    return complex(result.summary[f"{name}_x_px"], result.summary[f"{name}_y_px"])


@pytest.mark.parametrize("kind", HABITS)
def test_length_runs_from_the_neck_to_the_furthest_tip(shoot, from_truth, kind):
    errors = []
    for seed in range(5):
        photo = shoot(kind, seed=seed)
        length = from_truth(photo).summary["panicle_length_px"]
        errors.append(abs(length / photo.plans[0].length - 1))
    assert np.median(errors) < 0.01
    assert np.mean(errors) < 0.02


def test_length_is_the_same_in_every_direction(shoot, from_truth):
    photos = [shoot("loose", angle=angle) for angle in np.radians([0, 22, 45, 90, 200])]
    lengths = [from_truth(photo).summary["panicle_length_px"] for photo in photos]
    assert lengths == pytest.approx([photos[0].plans[0].length] * 5, rel=0.015)


def test_the_stem_below_the_neck_and_the_awns_add_no_length(shoot, from_truth):
    photos = (shoot("loose", seed=seed, look=Look(awn=3)) for seed in range(20))
    photo = next(p for p in photos if abs(np.diff(p.plans[0].stalks[0].path)) > 12 * 12)
    result = from_truth(photo)
    assert abs(point(result, "neck") - photo.plans[0].axis[0]) < 12
    assert abs(point(result, "tip") - photo.plans[0].axis[-1]) < 12


def test_a_staircase_of_pixels_measures_as_its_diagonal():
    stairs = np.arange(401)[:, None] // 2 + np.arange(401)[:, None] % 2 * (1, 0)
    assert arc_length(smooth(stairs, 8)) == pytest.approx(200 * 2**0.5, rel=0.002)


def test_a_route_keeps_to_its_own_branch_where_another_crosses_it():
    # The way over the second branch and the crossing is shorter, but has one more corner.
    own = np.array([[20, 300], [100, 300], [180, 150], [330, 90], [560, 140]])
    crossing = np.array([[100, 300], [260, 300], [350, 215], [450, 30]])
    stalks = np.zeros((360, 640), np.uint8)
    cv2.polylines(stalks, [own, crossing], False, 255, 3)
    centres = [(575, 143), (300, 307), (60, 307)]
    grains = Outlines.certain([unit_circle() * (16, 6) + centre for centre in centres])
    [plant] = find_plants(np.dstack([stalks] * 3), grains, stalks)
    [route] = Routes(plant, own[0]).to(own[-1:])
    assert arc_length(smooth(route, 12)) == pytest.approx(arc_length(own), rel=0.02)
    assert np.hypot(*(route - own[2]).T).min() < 12


def test_a_gap_in_the_stalk_map_does_not_split_a_panicle(shoot, from_truth):
    photo = shoot("spread", seed=2)
    stalks, gap = photo.stalks.copy(), photo.plans[0].axis[6]
    cv2.circle(stalks, (int(gap.real), int(gap.imag)), 8, 0, -1)
    summary = from_truth(photo, stalks=stalks).summary
    assert (summary["panicles"], summary["count"]) == (1, len(photo.outlines))


def test_a_neck_and_tip_that_a_person_placed_are_kept(shoot, from_truth):
    photo = shoot("loose")
    neck, tip = photo.plans[0].axis[[10, 50]]
    result = from_truth(photo, necks=((neck.real, neck.imag),), tips=((tip.real, tip.imag),))
    assert (point(result, "neck"), point(result, "tip")) == pytest.approx((neck, tip), abs=0.01)
    assert result.summary["panicle_length_px"] == pytest.approx(40 * 12, rel=0.02)


def test_a_neck_that_lies_off_the_panicle_is_not_used(shoot, from_truth):
    photo = shoot("loose")
    result = from_truth(photo, necks=((5.0, 5.0),))
    assert abs(point(result, "neck") - photo.plans[0].axis[0]) < 12
    assert "off the panicle" in result.row["message"]


def test_millimetres_follow_a_scale_that_differs_across_and_down(shoot, from_truth):
    photo = shoot("loose", angle=0.8)
    steps = np.diff(photo.plans[0].axis)
    result = from_truth(photo, scale=Scale.from_dpi(254, 127))
    true_mm = np.hypot(steps.real * 0.1, steps.imag * 0.2).sum()
    assert result.summary["panicle_length_mm"] == pytest.approx(true_mm, rel=0.02)


def test_a_panicle_that_leaves_the_frame_gets_a_warning(shoot, from_truth):
    photo = shoot("loose", angle=0)
    right = int(photo.plans[0].axis[-12].real)
    cut = replace(
        photo,
        pixels=photo.pixels[:, :right].copy(),
        stalks=photo.stalks[:, :right].copy(),
        outlines=photo.outlines[photo.outlines.ellipses.centre[:, 0] < right],
    )
    assert from_truth(photo).status == "ok"
    assert "edge" in from_truth(cut).messages[0]


def test_stalks_that_the_detector_missed_are_followed_in_the_photo(shoot, from_truth):
    photo = shoot("spread", seed=2)
    stalks, gap = photo.stalks.copy(), photo.plans[0].axis[20]
    cv2.circle(stalks, (int(gap.real), int(gap.imag)), 100, 0, -1)
    summary = from_truth(photo, stalks=stalks).summary
    assert (summary["panicles"], summary["count"]) == (1, len(photo.outlines))
    assert summary["panicle_length_px"] == pytest.approx(photo.plans[0].length, rel=0.02)


def test_a_grain_seen_in_the_stems_cut_end_is_not_counted_nor_taken_for_the_tip(shoot, from_truth):
    photo = shoot("loose", angle=0)
    end = photo.plans[0].stalks[0].path[-1]
    stub = Outlines.certain([unit_circle() * (14, 5) + (end.real + 12, end.imag)])
    seen = Outlines.join([photo.outlines, replace(stub, score=np.array([0.7]))])
    result = from_truth(photo, outlines=seen)
    assert result.summary["count"] == len(photo.outlines)
    assert abs(point(result, "neck") - photo.plans[0].axis[0]) < 12


def test_two_panicles_that_cross_get_a_warning(from_truth):
    rng = np.random.default_rng(0)
    first, second = (plan_panicle(rng, HABITS["normal"]) for _ in range(2))
    second = second.moved(-1j, first.axis[45] + 1j * second.axis[45])
    both = replace(
        first,
        stalks=first.stalks + second.stalks,
        **{
            name: np.append(getattr(first, name), getattr(second, name))
            for name in ("grain_base", "grain_span", "grain_layer")
        },
    )
    result = from_truth(render_panicles([both], rng, width_px=12, look=Look()))
    assert "two stems" in result.row["message"]
