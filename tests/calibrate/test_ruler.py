import cv2
import numpy as np
import pytest

from seedscope.calibrate.setup import read_setup
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import analyse
from seedscope.measure.shape import measure_shapes
from seedscope.simulate.references import (
    SEED_MM,
    draw_millimetre_paper,
    draw_ruler,
    photograph_reference,
)

RULER = Settings(ruler=True)


def shoot(reference, seed=0, **options):
    return photograph_reference(reference, np.random.default_rng(seed), **options)


def read(shot):
    """The seeds' mean length over the true one, and the warnings."""
    setup = read_setup(Photo(shot.pixels, focal_px=shot.focal_px), RULER)
    lengths = setup.scale and measure_shapes(setup.scale.to_mm(shot.seeds.points)).length.mean()
    return lengths and lengths / SEED_MM[0], " ".join(setup.messages(shot.seeds))


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        ("mm", "1/16 inch"),
        ("1/10 inch", "mm"),
        ("half mm", "1/32 inch"),
        ("mm, numbered only", None),
        ("2 mm", None),
    ],
)
def test_every_metric_graduation_is_read_for_what_it_is(top, bottom):
    size_px = (1500, 1500) if top == "half mm" else (900, 900)
    shot = shoot(draw_ruler(top, bottom), len(top), size_px=size_px)
    assert read(shot) == (pytest.approx(1, abs=0.002), "")


@pytest.mark.parametrize("graduation", ["1/16 inch", "1/32 inch"])
def test_fractions_of_an_inch_give_no_scale(graduation):
    ratio, warning = read(shoot(draw_ruler(graduation)))
    assert ratio is None
    assert "fractions of an inch" in warning


@pytest.mark.parametrize("side_px", [700, 1000])
def test_tenths_of_an_inch_are_not_taken_for_millimetres_without_a_word(side_px):
    ratio, warning = read(shoot(draw_ruler("1/10 inch"), size_px=(side_px, side_px)))
    assert ("No ruler" if ratio is None else "also fits inches") in warning


def test_centimetres_are_not_read_as_millimetres_when_those_are_blurred():
    pixels = cv2.GaussianBlur(shoot(draw_ruler(), size_px=(500, 500)).pixels, (0, 0), 1.5)
    assert read_setup(Photo(pixels), RULER).scale is None


@pytest.mark.parametrize(
    "reference",
    [draw_ruler, draw_millimetre_paper, lambda: draw_ruler(ground=0.05, ink=0.9)],
    ids=["ruler", "paper", "white on black"],
)
def test_a_tilt_of_15_degrees_is_corrected_at_the_seeds(reference):
    assert read(shoot(reference(), 3, tilt_deg=15)) == (pytest.approx(1, abs=0.005), "")


def test_the_ticks_on_a_bevel_are_not_taken_for_a_tilt():
    flat = shoot(draw_ruler(), size_px=(1200, 1200))
    ruler = draw_ruler("mm", "1/16 inch")
    # From above, the ticks of a bevel lean away from the ruler's middle as they climb it.
    height, width = ruler.shape[:2]
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    rise = np.minimum(np.minimum(y, height - y), 80) - 15
    bevelled = cv2.remap(ruler, x - (x - width / 2) * rise * 1e-4, y, cv2.INTER_LINEAR)
    assert read(shoot(bevelled)) == (pytest.approx(read(flat)[0], abs=0.003), "")


@pytest.mark.parametrize("size", [(1, 1), (40, 900), (300, 400)])
def test_cloth_and_scraps_hold_no_ruler(size):
    y, x = np.indices(size)
    weave = (120 + 40 * np.sin(x * 1.1) + 40 * np.sin(y * 1.1)).astype(np.uint8)
    setup = read_setup(Photo(np.dstack([weave] * 3)), RULER)
    assert setup.scale is None
    assert "No ruler was found" in setup.messages()[0]


@pytest.mark.parametrize("on_paper", [False, True])
def test_numerals_are_no_seeds_and_seeds_on_millimetre_paper_are(on_paper):
    reference = draw_millimetre_paper((130, 110)) if on_paper else draw_ruler("mm", "1/16 inch")
    result = analyse(shoot(reference, seeds_on_it=on_paper).pixels, RULER)
    assert (result.status, result.summary["count"]) == ("ok", 12)
    assert result.summary["scale_source"] == "ruler"
    assert result.summary["mean_length_mm"] == pytest.approx(SEED_MM[0], rel=0.02)


def test_a_real_tape_with_a_tick_every_two_millimetres(real_data):
    result = analyse(real_data / "look/seed-on-soil/image01.jpeg", RULER)
    # Its marks for 30 and 70 cm lie 1,128 px apart.
    assert result.summary["mm_per_px"] == pytest.approx(400 / 1128, rel=0.01)
