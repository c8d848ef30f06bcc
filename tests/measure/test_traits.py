from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.calibrate.scale import Scale
from seedscope.core.flags import Flag, has_flag, set_flag
from seedscope.core.outlines import Kind, Outlines, resample, unit_circle
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.seeds.analysis import describe
from seedscope.measure.colour import to_lab
from seedscope.measure.shape import measure_shapes
from seedscope.simulate.random import rotation

PHOTO = Photo(np.full((200, 300, 3), (205, 170, 85), np.uint8))


def ellipses(*centres, **known):
    return Outlines.certain([unit_circle() * (20, 8) + centre for centre in centres], **known)


@given(st.floats(1, 179), st.floats(0, 30_000), st.sampled_from([1, -1]))
def test_an_ellipse_measures_the_same_wherever_and_however_it_lies(angle_deg, shift, direction):
    points = (unit_circle() * (40, 10))[::direction] @ rotation(np.radians(angle_deg)) + shift
    shapes = measure_shapes(points[None].astype(np.float32))
    expected = {"length": 80, "width": 20, "area": 1256.6, "perimeter": 171.57, "solidity": 1}
    expected |= {"roundness": 0.5365, "rect_length": 80, "rect_width": 20, "aspect_ratio": 4}
    assert {k: getattr(shapes, k)[0] for k in expected} == pytest.approx(expected, rel=0.003)
    assert shapes.angle_deg[0] == pytest.approx(angle_deg, abs=0.01)


def test_a_notched_square_has_a_diagonal_for_its_length_and_is_not_solid():
    notched = [(0, 0), (12, 0), (12, 12), (6, 12), (6, 6), (3, 6), (3, 12), (0, 12)]
    shapes = measure_shapes(resample(notched)[None])
    assert shapes.length[0] == pytest.approx(12 * 2**0.5, rel=0.03)
    assert (shapes.rect_length[0], shapes.solidity[0]) == pytest.approx((12, 0.875), rel=0.02)


def test_cielab_matches_published_values():
    expected = np.array([[100, 0, 0], [53.24, 80.09, 67.20], [32.30, 79.19, -107.86], [0, 0, 0]])
    lab = to_lab([(255, 255, 255), (255, 0, 0), (0, 0, 255), (0, 0, 0)])
    assert lab == pytest.approx(expected, abs=0.05)


def test_seeds_are_numbered_in_reading_order_although_their_rows_waver():
    found = Found(ellipses((150, 131), (50, 62), (250, 55), (50, 140), (150, 48)))
    seeds = describe(PHOTO, found, Settings()).tables["seeds"]
    assert seeds["x_px"] == pytest.approx([50, 150, 250, 50, 150])
    assert seeds["seed"].tolist() == [1, 2, 3, 4, 5]


def test_cut_hidden_and_broken_seeds_count_but_stay_out_of_the_means():
    others = [
        ellipses((10, 200)),
        ellipses((200, 200), visible=0.6),
        ellipses((300, 200), kind=Kind.BROKEN),
        ellipses((400, 200), kind=Kind.FOREIGN),
    ]
    outlines = Outlines.join([ellipses((50, 50)), Outlines.join(others).moved(0.5)])
    result = describe(PHOTO, Found(outlines, Scale.uniform(0.1)), Settings())
    assert result.tables["seeds"]["flags"].tolist() == ["", "cut", "hidden", "broken"]
    assert (result.summary["count"], result.summary["measured"]) == (4, 1)
    assert result.summary["mean_length_mm"] == pytest.approx(4)


def test_unequal_dpi_changes_millimetres_and_leaves_pixels():
    found = Found(ellipses((50, 50)), Scale.from_dpi(508, 254))
    seeds = describe(PHOTO, found, Settings()).tables["seeds"]
    columns = ("length_px", "width_px", "length_mm", "width_mm", "aspect_ratio")
    assert [seeds[name][0] for name in columns] == pytest.approx([40, 16, 2, 1.6, 1.25], rel=1e-3)


def test_the_scales_uncertainty_adds_to_the_lengths():
    found = Found(ellipses((50, 50)), Scale.uniform(0.1, relative_error=0.05))
    seeds = describe(PHOTO, found, Settings()).tables["seeds"]
    expected = np.hypot(0.1 * seeds["length_uncertainty_px"], 40 * 0.005)
    assert seeds["length_uncertainty_mm"] == pytest.approx(expected)


def test_cells_stay_empty_without_a_scale_or_without_colour():
    found = Found(ellipses((50, 50)))
    coloured = describe(PHOTO, found, Settings()).tables["seeds"]
    grey = describe(replace(PHOTO, grey=True), found, Settings()).tables["seeds"]
    assert [coloured[name][0] for name in ("red", "green", "blue")] == pytest.approx([205, 170, 85])
    assert np.isnan([grey[name] for name in ("red", "lab_l", "length_mm", "area_mm2")]).all()


def test_a_photo_with_no_seeds_has_the_same_columns():
    some, none = (
        describe(PHOTO, Found(outlines, Scale.uniform(0.1)), Settings())
        for outlines in (ellipses((50, 50)), ellipses())
    )
    assert none.summary["count"] == 0
    assert list(none.summary) == list(some.summary)
    assert list(none.tables["seeds"]) == list(some.tables["seeds"])


def test_setting_a_flag_leaves_the_others():
    table = {"flags": np.array(["cut;broken", "", "hidden"], object)}
    set_flag(table, Flag.BROKEN, np.array([False, True, True]))
    assert table["flags"].tolist() == ["cut", "broken", "hidden;broken"]
    assert has_flag(table, Flag.CUT | Flag.HIDDEN).tolist() == [True, False, True]
