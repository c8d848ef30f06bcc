import pytest

from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import describe
from seedscope.simulate.samples import render_sample

LOTS_G = [0.2224, 0.2134, 0.2130, 0.2116, 0.2145, 0.2071, 0.2116, 0.2125]


def test_replicates_give_the_weight_and_a_verdict(cli):
    said = cli("replicates", *LOTS_G).output
    assert "2.133 g" in said
    assert "2.01%, within" in said
    assert "OVER" in cli("replicates", 1, 1.07).output
    assert "within" in cli("replicates", 1, 1.07, "--chaffy").output


def test_the_seeding_rate_is_given_in_both_units(cli):
    said = cli("rate", "--tsw-g", 53, "--plants-per-m2", 280, "--germination", 85).output
    assert "174.6 kg/ha (155.8 lb/acre)" in said
    said = cli("rate", "--tsw-g", 40, "--plants-per-ft2", 25, "--emergence", 80).output
    assert f"({9.6 * 25 * 40 / 80:.1f} lb/acre)" in said


@pytest.mark.parametrize(
    "test",
    [
        "--grams 283.495 --spacing-cm 19.05 --wheel-cm 76.2 --target-kg-ha 112.085",
        "--ounces 10 --spacing-in 7.5 --wheel-in 30 --target-lb-acre 100",
    ],
)
def test_a_catch_test_is_the_same_in_either_unit(cli, test):
    said = cli("drill", "--rows", 3, "--turns", 20, *test.split()).output
    assert "27.36 m2" in said
    assert "Delivered: 103.6 kg/ha" in said
    assert "-7.6%" in said


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("rate --tsw-g 40 --plants-per-m2 300 --germination 0.9", "such as 85"),
        ("rate --tsw-g 40 --plants-per-m2 300 --plants-per-ft2 25", "Give one of"),
        ("rate --tsw-g nan --plants-per-m2 300", "above 0"),
        ("replicates 0.2", "at least two"),
    ],
)
def test_a_doubtful_number_is_refused(cli, call, message):
    assert message in cli(*call.split(), status=2).output


def test_a_weighing_gives_the_thousand_seed_weight_without_the_pieces():
    sample = render_sample({"wheat": 20, "broken wheat": 6}, size_px=(500, 400), touching=0)
    whole = sample.names == "wheat"

    def summary(outlines, **options):
        return describe(Photo(sample.pixels), Found(outlines), Settings(**options)).summary

    clean = summary(sample.outlines[whole], weight_g=0.8, moisture=20)
    assert clean["tsw_g"] == pytest.approx(40)
    assert clean["tsw_standard_g"] == pytest.approx(40 * 80 / 86)
    area = sample.outlines.ellipses.area
    with_pieces = summary(sample.outlines, weight_g=0.8 * area.sum() / area[whole].sum())
    assert with_pieces["tsw_g"] == pytest.approx(40, rel=0.04)
