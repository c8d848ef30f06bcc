import numpy as np
import pytest

from seedscope.calibrate.chart import locate_chart, true_colours
from seedscope.io.photos import read_photo
from seedscope.jobs.pipeline import analyse
from seedscope.measure.colour import to_lab
from seedscope.simulate.references import SEED_COLOUR, draw_chart, photograph_reference


def shoot(light, seed=0, colours=None):
    chart = draw_chart(true_colours() if colours is None else colours)
    return photograph_reference(chart, np.random.default_rng(seed), light=light, tilt_deg=10)


@pytest.mark.parametrize(("light", "seed"), [((1, 0.85, 0.62), 0), ((0.6, 0.68, 0.8), 1)])
def test_a_chart_corrects_the_colour_and_is_not_counted(light, seed):
    result = analyse(shoot(light, seed).pixels)
    assert (result.status, result.summary["count"]) == ("ok", 12)
    lab = np.array([result.summary[f"mean_lab_{axis}"] for axis in "lab"])
    true = 255 * np.array(SEED_COLOUR)
    assert np.linalg.norm(to_lab(true * light) - to_lab(true)) > 12
    assert np.linalg.norm(lab - to_lab(true)) < 2.5


@pytest.mark.parametrize("fault", ["overexposed", "another layout"])
def test_a_chart_that_cannot_be_trusted_corrects_nothing_and_says_so(fault):
    shuffled = np.random.default_rng(0).permutation(true_colours())
    result = analyse((shoot(1.45) if fault == "overexposed" else shoot(1, 0, shuffled)).pixels)
    assert result.summary["count"] == 12
    assert "does not correct the colour" in " ".join(result.messages)


def test_a_chart_in_a_dim_corner_does_not_brighten_the_seeds():
    chart = draw_chart(true_colours())
    shot = photograph_reference(chart, np.random.default_rng(0), ground=(0.45, 0.6, 0.8))
    y, x = np.indices(shot.pixels.shape[:2])
    lamp = shot.seeds.ellipses.centre.mean(axis=0)
    light = 0.7 + 0.3 / (1 + (np.hypot(x - lamp[0], y - lamp[1]) / 290) ** 10)
    result = analyse((shot.pixels * light[..., None]).astype(np.uint8))
    true = to_lab(255 * np.array(SEED_COLOUR))
    assert result.summary["mean_lab_l"] == pytest.approx(true[0], abs=3)


def test_a_clip_of_three_greys_is_no_chart(real_data):
    assert (
        locate_chart(read_photo(real_data / "look/panicles-in-hand/20230529081335.jpg").pixels)
        is None
    )
