import numpy as np
import pytest

from seedscope.calibrate.setup import read_setup
from seedscope.core.errors import UsageError
from seedscope.core.settings import OPTIONS, Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import analyse
from seedscope.measure.shape import measure_shapes
from seedscope.simulate.references import BANK_CARD_MM, SEED_MM, draw_card, photograph_reference

CARD = Settings(card_mm=BANK_CARD_MM)


def shoot(seed, size_mm=BANK_CARD_MM, **options):
    rng = np.random.default_rng(seed)
    return photograph_reference(draw_card(rng, size_mm), rng, **options)


@pytest.mark.parametrize(("seed", "tilt_deg"), [(1, 0), (2, 8), (3, 15), (4, 15)])
def test_a_cards_corners_give_the_scale_and_correct_the_tilt(seed, tilt_deg):
    shot = shoot(seed, tilt_deg=tilt_deg)
    setup = read_setup(Photo(shot.pixels), Settings(card_mm=BANK_CARD_MM[::-1]))
    lengths = measure_shapes(setup.scale.to_mm(shot.seeds.points)).length
    assert lengths == pytest.approx([SEED_MM[0]] * 12, rel=0.005)
    assert setup.messages(shot.seeds) == []


@pytest.mark.parametrize("tilt_deg", [0, 15])
def test_a_rectangle_of_other_proportions_is_not_the_card(tilt_deg):
    setup = read_setup(Photo(shoot(1, (74, 52.5), tilt_deg=tilt_deg).pixels), CARD)
    assert setup.scale is None
    assert "No rectangle of 85.6 x 54 mm" in setup.messages()[0]


@pytest.mark.parametrize("size", [(1, 1, 3), (300, 400, 3)])
def test_a_blank_photo_holds_no_card(size):
    assert read_setup(Photo(np.full(size, 90, np.uint8)), CARD).scale is None


def test_the_digits_on_a_card_are_no_seeds():
    result = analyse(shoot(5, tilt_deg=10).pixels, CARD)
    assert (result.status, result.summary["count"]) == ("ok", 12)
    assert result.summary["scale_source"] == "card"


@pytest.mark.parametrize("size_mm", [(148, 105), (100, 62)])
def test_seeds_that_were_poured_on_the_rectangle_are_counted(size_mm):
    paper = np.full((size_mm[1] * 10, size_mm[0] * 10, 4), (0.93, 0.93, 0.93, 1), np.float32)
    shot = photograph_reference(paper, np.random.default_rng(0), seeds_on_it=True)
    result = analyse(shot.pixels, Settings(card_mm=size_mm))
    assert (result.status, result.summary["count"]) == ("ok", 12)


def test_a_cards_size_is_two_numbers():
    assert OPTIONS["card_mm"].parse("85.6 X 54") == BANK_CARD_MM
    for text in ("85.6", "85.6x0", "85,6x54"):
        with pytest.raises(UsageError, match=r"such as 85\.6x54"):
            OPTIONS["card_mm"].parse(text)
