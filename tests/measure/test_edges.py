from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope.core.outlines import Outlines
from seedscope.measure.edges import snap
from seedscope.measure.quality import heap_messages, picture_messages
from seedscope.measure.sampling import sample
from seedscope.measure.shape import measure_shapes
from seedscope.measure.sharpness import length_uncertainty
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import draw_ellipses, gauge_grid
from seedscope.simulate.samples import render_sample

PALE, BROWN, BLACK, WHITE = (0.85, 0.75, 0.5), (0.45, 0.28, 0.1), (0.1,) * 3, (0.92,) * 3


def shoot(scene, blur_px=1.0):
    return photograph(scene, np.random.default_rng(0), blur_px, 0.01, 85)


def roughly(outlines):
    """As a detector gives them: off by a few percent in size and place."""
    rng = np.random.default_rng(1)
    centre, count = outlines.ellipses.centre[:, None], len(outlines)
    shift = rng.uniform(-0.05, 0.05, (count, 1, 2)) * outlines.ellipses.width[:, None, None]
    points = centre + shift + (outlines.points - centre) * rng.uniform(0.95, 1.05, (count, 1, 1))
    return replace(outlines, points=points.astype(np.float32))


def errors_px(pixels, truth):
    """Mean absolute error of length and of width."""
    found, true = measure_shapes(snap(pixels, roughly(truth)).points), measure_shapes(truth.points)
    return np.abs([found.length - true.length, found.width - true.width]).mean(axis=1)


@pytest.mark.parametrize("colours", [(PALE, BLACK), (BROWN, WHITE)])
@pytest.mark.parametrize("size_mm", [(9, 2.4), (4, 3.5), (3, 1.6)])
@pytest.mark.parametrize("blur_px", [0.7, 1.5])
def test_known_shapes_measure_within_three_hundredths_of_a_millimetre(colours, size_mm, blur_px):
    scene, truth = gauge_grid(np.multiply(size_mm, 12), *colours)
    assert errors_px(shoot(scene, blur_px), truth).max() / 12 < 0.03


def test_a_cast_shadow_is_not_part_of_the_seed():
    scene, truth = gauge_grid((80, 36), BROWN, WHITE)
    cover = (WHITE[0] - scene[..., 0]) / (WHITE[0] - BROWN[0])
    shadow = cv2.GaussianBlur(np.roll(cover, (4, 3), (0, 1)), (0, 0), 1.5)
    scene *= (1 - 0.55 * shadow * (1 - cover))[..., None]
    assert errors_px(shoot(scene), truth).max() < 1.3


def test_an_awn_is_not_length():
    scene, truth = gauge_grid((90, 30), PALE, BLACK)
    for centre, tip in zip(truth.ellipses.centre, truth.points[:, 0], strict=True):
        ends = np.rint([tip, tip + 0.5 * (tip - centre)]).astype(int).tolist()
        cv2.line(scene, *ends, PALE, 2)
    assert errors_px(shoot(scene), truth)[0] < 2


def test_a_seed_keeps_its_outline_where_it_merges_with_a_neighbour():
    scene = np.full((140, 140, 3), WHITE, np.float32)
    centres = np.array([(70.0, 53), (70, 87)])
    truth = draw_ellipses(scene, centres, (90, 38), np.zeros(2), BLACK)
    assert np.abs(snap(shoot(scene), truth).points - truth.points).max() < 1.5


def test_without_any_edge_the_outline_stays_as_predicted():
    scene, truth = gauge_grid((80, 36), BLACK, BLACK)
    assert np.abs(snap(shoot(scene), truth).points - truth.points).mean() < 0.5


@pytest.mark.parametrize("species", ["sunflower", "flax", "paddy", "wheat"])
def test_stripes_gloss_and_touching_neighbours_do_not_pull_the_outline(species):
    seeds = render_sample({species: 20}, size_px=(600, 600), mm_per_px=0.1, ground=(0.3, 0.5, 0.8))
    assert (
        errors_px(seeds.pixels, seeds.outlines) / seeds.outlines.ellipses.axes.mean(axis=0)[::-1]
    ).max() < 0.03


def test_a_seed_snaps_the_same_alone_as_among_hundreds():
    scene, truth = gauge_grid((20, 12), PALE, BLACK, side=18)
    pixels, rough = shoot(scene), roughly(truth)
    assert snap(pixels, rough).points[-1:] == pytest.approx(
        snap(pixels, rough[-1:]).points, abs=0.02
    )


def test_more_points_than_opencv_takes_at_once_can_be_sampled():
    x = np.linspace(0.5, 255.5, 70_000)[:, None]
    ramp = np.tile(np.arange(256, dtype=np.uint8), (2, 1))
    assert np.abs(sample(ramp, x, np.ones_like(x)) - (x - 0.5)).max() < 0.6


def test_blur_makes_a_length_less_certain():
    scene, truth = gauge_grid((90, 50), PALE, BLACK)
    tips = measure_shapes(truth.points).tips
    sharp, soft = (length_uncertainty(shoot(scene, blur), truth, tips).mean() for blur in (0.6, 4))
    assert soft > 1.5 * sharp


@pytest.mark.parametrize(
    ("axes_px", "colours", "blur_px", "word"),
    [
        ((60, 30), (PALE, BLACK), 1.2, None),
        ((60, 30), ((0, 0, 0), (1, 1, 1)), 1.2, None),
        ((22, 12), (BROWN, WHITE), 0.8, None),
        ((60, 30), (PALE, BLACK), 4.0, "blurred"),
        ((14, 7), (PALE, BLACK), 0.6, "too small"),
        ((60, 30), ((1.3, 1.2, 1.1), BLACK), 1.2, "overexposed"),
        ((60, 30), ((0.09, 0.07, 0.04), (0.01,) * 3), 1.2, "underexposed"),
    ],
)
def test_only_a_poor_picture_gets_a_message(axes_px, colours, blur_px, word):
    scene, truth = gauge_grid(axes_px, *colours)
    messages = picture_messages(shoot(scene, blur_px), truth)
    assert [word in message for message in messages] == ([True] if word else [])


def test_a_shaken_camera_counts_as_blur():
    scene, truth = gauge_grid((50, 36), PALE, BLACK)
    assert "blurred" in picture_messages(shoot(cv2.blur(scene, (11, 1))), truth)[0]


def test_a_heap_gets_a_message_and_touching_seeds_do_not():
    heap = render_sample({"wheat": 150}, size_px=(300, 300), touching=0, overlap=1)
    spread = render_sample({"wheat": 30}, size_px=(400, 400), touching=0.9)
    assert "on top of each other" in heap_messages(heap.pixels, heap.outlines)[0]
    assert heap_messages(spread.pixels, spread.outlines) == []
    assert heap_messages(spread.pixels, Outlines.certain([])) == ["No seeds were found."]


def test_a_blurred_round_seed_keeps_a_round_outline():
    scene, truth = gauge_grid((50, 50), PALE, BLACK)
    noisy = photograph(cv2.GaussianBlur(scene, (0, 0), 6), np.random.default_rng(0), noise=0.02)
    snapped = snap(noisy, truth)
    radii = np.linalg.norm(snapped.points - snapped.ellipses.centre[:, None], axis=2)
    assert np.median(np.ptp(radii, axis=1)) < 1.5
