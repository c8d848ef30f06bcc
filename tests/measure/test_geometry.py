"""Properties that hold for any outline, against brute force or an independent reference."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from seedscope.calibrate.disc.rim import fit_rim
from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import Scale
from seedscope.core.order import reading_order
from seedscope.core.outlines import POINTS, Ellipses, Outlines, resample, unit_circle
from seedscope.measure import closed_curves
from seedscope.measure.edges import snap
from seedscope.measure.sampling import inside, sample
from seedscope.measure.shape import measure_shapes
from seedscope.simulate.gauges import draw_ellipses
from seedscope.simulate.random import rotation

generators = st.integers(0, 2**32).map(np.random.default_rng)
angles = st.floats(0, 2 * np.pi)


@st.composite
def seeds(draw):
    """(1, POINTS, 2) lumpy outlines, round to slender, at any angle."""
    rng, turns = draw(generators), np.arange(POINTS)[:, None] * (2 * np.pi / POINTS)
    waves = rng.uniform(0, 0.07, 4) * np.cos(np.arange(3, 7) * turns + rng.uniform(0, 7, 4))
    points = unit_circle() * (1 + waves.sum(axis=1, keepdims=True)) * (draw(st.floats(1, 6)), 1)
    return (points @ rotation(draw(angles)) * draw(st.floats(4, 300)))[None]


@given(seeds())
def test_length_is_the_longest_of_all_chords(points):
    assert measure_shapes(points).length[0] == pytest.approx(pdist(points[0]).max(), rel=0.005)


@given(seeds())
def test_no_rectangle_round_an_outline_is_smaller_than_the_one_reported(points):
    shapes = measure_shapes(points)
    turned = [points[0] @ rotation(angle) for angle in np.linspace(0, np.pi / 2, 400)]
    least = np.ptp(turned, axis=1).prod(axis=1).min()
    assert 0.99 * least < shapes.rect_length[0] * shapes.rect_width[0] < 1.0001 * least
    assert shapes.area[0] / shapes.solidity[0] == pytest.approx(ConvexHull(points[0]).volume, 1e-4)
    assert shapes.width[0] <= 1.005 * shapes.length[0]
    assert 0 < shapes.roundness[0] < 1


@given(seeds(), angles, st.sampled_from([1, -1]), st.floats(0, 30_000), st.integers(0, POINTS))
def test_sizes_ignore_a_turn_a_mirror_a_shift_and_the_first_point(points, angle, side, shift, roll):
    moved = np.roll(points * (side, 1) @ rotation(angle) + shift, roll, axis=1)
    before, after = measure_shapes(points), measure_shapes(moved)
    for size in ("length", "area", "perimeter", "solidity"):
        assert getattr(after, size) == pytest.approx(getattr(before, size), rel=0.005)


@given(seeds(), st.floats(50, 4800))
def test_a_uniform_scale_is_the_same_as_measuring_in_millimetres(points, dpi):
    scale = Scale.from_dpi(dpi, dpi)
    quick = measure_shapes(points).scaled(scale.mm_per_px)
    direct = measure_shapes(scale.to_mm(points))
    assert scale.is_uniform
    assert not Scale.from_dpi(dpi, 1.01 * dpi).is_uniform
    for size in ("length", "area", "perimeter"):
        assert getattr(quick, size) == pytest.approx(getattr(direct, size), rel=1e-4)


@given(seeds(), st.floats(0, 30_000))
def test_an_outlines_ellipse_has_its_moments(points, shift):
    ellipses, moments = Ellipses.of(points + shift), cv2.moments(points[0].astype(np.float32))
    area = moments["m00"]
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    centre = np.array([moments["m10"], moments["m01"]]) / area + shift
    assert ellipses.area[0] == pytest.approx(area, rel=1e-4)
    assert ellipses.centre[0] == pytest.approx(centre, abs=0.01)
    assert ellipses.axes[0] == pytest.approx(4 * np.sqrt(np.linalg.eigvalsh(spread / area)), 1e-3)


@given(seeds(), st.sampled_from([1, -1]))
def test_a_resampled_polygon_runs_clockwise_and_keeps_its_area(points, direction):
    again = resample(points[0, ::direction])
    area = cv2.contourArea(points[0].astype(np.float32))
    assert cv2.contourArea(again, oriented=True) == pytest.approx(area, rel=0.02)


@given(st.floats(2, 500))
def test_a_circles_normals_point_outwards_and_its_curvature_is_one_over_its_radius(radius):
    directions = unit_circle().view(np.complex64).T
    assert closed_curves.normals(radius * directions + 100) == pytest.approx(directions, abs=1e-3)
    assert closed_curves.curvature(radius * directions) == pytest.approx(1 / radius, rel=0.01)
    assert directions[:, ::2] @ closed_curves.doubling() == pytest.approx(directions, abs=1e-3)


@given(generators, st.booleans())
def test_points_inside_a_convex_polygon_are_those_that_opencv_finds(rng, clockwise):
    polygon = cv2.convexHull(rng.random((8, 2), np.float32), clockwise=clockwise)[:, 0]
    points = rng.random((40, 2))
    expected = [cv2.pointPolygonTest(polygon, point, False) >= 0 for point in points.tolist()]
    assert inside(polygon, points).tolist() == expected


@given(generators)
def test_sampling_a_ramp_gives_the_place_on_it(rng):
    ramp = np.mgrid[:20, :30].transpose(1, 2, 0).astype(np.float32) + 0.5
    x, y = rng.uniform(0.5, 29.5, (3, 5)), rng.uniform(0.5, 19.5, (3, 5))
    assert sample(ramp, x, y) == pytest.approx(np.stack([y, x], axis=2), abs=1 / 60)


@given(generators, st.integers(1, 40))
def test_seeds_get_the_same_numbers_in_whatever_order_they_are_found(rng, count):
    outlines = Outlines.certain(unit_circle() * (9, 4) + rng.uniform(0, 200, (count, 1, 2)))
    shuffle = rng.permutation(count)
    assert shuffle[reading_order(outlines[shuffle])].tolist() == reading_order(outlines).tolist()


@given(generators, st.floats(-0.2, 0.2), st.floats(0.1, 3))
def test_a_lens_acts_alike_sideways_and_at_any_resolution(rng, k1, factor):
    points, lens = rng.uniform(0, 3000, (5, 2)), Lens(k1, 0.01, 3000, 4000)
    sideways = lens.for_photo(4000 * factor, 3000 * factor)
    expected = lens.undistort(points)[:, ::-1] * factor
    assert sideways.undistort(points[:, ::-1] * factor) == pytest.approx(expected)


def drawn(rng, axes_px):
    scene = np.full((160, 160, 3), 30, np.float32)
    truth = draw_ellipses(scene, rng.uniform(75, 85, (1, 2)), axes_px, rng.uniform(0, 4, 1), 200)
    return cv2.GaussianBlur(scene, (0, 0), 0.8).astype(np.uint8), truth


@settings(max_examples=25)
@given(generators, st.floats(12, 60), st.floats(1, 2), st.floats(0.93, 1.07))
def test_an_outline_snaps_to_the_same_size_in_a_mirrored_photo(rng, width_px, aspect, error):
    pixels, truth = drawn(rng, (aspect * width_px, width_px))
    rough = truth.moved(error, truth.ellipses.centre[0] * (1 - error))
    mirrored = Outlines.certain(rough.points[:, ::-1] * (-1, 1) + (160, 0))
    length = measure_shapes(snap(pixels, rough).points).length
    assert length == pytest.approx(aspect * width_px, abs=0.35)
    assert measure_shapes(snap(cv2.flip(pixels, 1), mirrored).points).length == pytest.approx(
        length, abs=0.1
    )


@settings(max_examples=25)
@given(generators, st.floats(50, 120), st.floats(0.85, 1), st.floats(0.9, 1.1))
def test_a_rim_is_found_from_a_rough_circle(rng, diameter_px, circularity, error):
    pixels, truth = drawn(rng, (diameter_px, circularity * diameter_px))
    radius = diameter_px * circularity**0.5 / 2
    rim = fit_rim(
        pixels, truth.ellipses.centre[0] + rng.uniform(-1, 1, 2), np.eye(2) * radius * error
    )
    assert (rim.radius, rim.circularity) == pytest.approx((radius, circularity), rel=0.005)
