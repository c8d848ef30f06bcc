import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.core.outlines import Ellipses, Outlines, unit_circle
from seedscope.detect import head
from seedscope.detect.decoding import centres_inside, non_max_suppression
from seedscope.simulate.random import rotation
from seedscope.simulate.samples import render_sample


def ellipse(x, y, length, width, angle=0.0):
    return unit_circle() * (length / 2, width / 2) @ rotation(angle).T + (x, y)


@given(st.floats(2, 200), st.floats(1, 10), st.floats(0, 7), st.floats(0, 10_000))
def test_an_ellipse_is_recovered_from_its_points_and_its_code(width, aspect, angle, x):
    found = Outlines.certain(ellipse(x, 50, width * aspect, width, angle)).ellipses
    assert found.centre[0] == pytest.approx([x, 50], abs=0.01)
    assert found.axes[0] == pytest.approx([width, width * aspect], rel=0.003)
    assert head.decode_shape(head.encode_shape(found)) == pytest.approx(found.shape, abs=1e-3)


def test_few_rays_keep_the_shape_of_slender_bent_and_broken_seeds():
    truth = render_sample({"paddy": 9, "bean": 9, "maize": 9, "broken wheat": 9}).outlines
    rays = head.encode_rays(truth.points, truth.ellipses)
    again = Ellipses.of(head.decode_points(truth.ellipses.centre, truth.ellipses.shape, rays))
    assert again.axes == pytest.approx(truth.ellipses.axes, rel=0.03)
    assert np.abs(rays).max() > 0.3


@given(st.integers(0, 1000))
def test_the_banded_search_finds_the_pairs_that_trying_all_finds(seed):
    rng = np.random.default_rng(seed)
    rows = rng.uniform((-20, -20, 4, 2, 0), (200, 200, 90, 20, 3), (40, 5))
    found = Outlines.certain([ellipse(*row) for row in rows]).ellipses
    apart = (found.centre[None] - found.centre[:, None]) @ np.linalg.inv(found.shape)
    expected = (np.linalg.norm(apart, axis=2) < 1.5) & ~np.eye(40, dtype=bool)
    first, second, _ = centres_inside(found, 1.5)
    assert sorted(zip(first, second, strict=True)) == sorted(
        zip(*np.nonzero(expected), strict=True)
    )


def test_a_double_goes_and_a_neighbour_or_a_crossing_seed_stays():
    seeds = [ellipse(50, 50, 40, 10), ellipse(54, 51, 38, 10), ellipse(50, 59, 40, 10)]
    outlines = Outlines.certain([*seeds, ellipse(50, 50, 40, 10, 1.5)])
    assert non_max_suppression(outlines, np.array([3, 4, 2, 1])).tolist() == [
        False,
        True,
        True,
        True,
    ]
