from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope.core.messages import Cause
from seedscope.core.outlines import Kind, Outlines, unit_circle
from seedscope.core.settings import Settings
from seedscope.detect.detection import Detection
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import analyse, find_in
from seedscope.measure.shape import measure_shapes
from seedscope.simulate.camera import photograph
from seedscope.simulate.canvas import Canvas, Light
from seedscope.simulate.gauges import draw_ellipses
from seedscope.simulate.objects import disc_sprite
from seedscope.simulate.round_things import IMPOSTORS, REFERENCE_MM, REFERENCES, render_round_thing
from seedscope.simulate.species import SPECIES
from seedscope.simulate.sprites import seed_sprite

DISC_PX, DISC_MM = 160, 20
CENTRE = np.array([130.3, 150.6])
SEEDS = np.array([(x, y) for x in (330, 420, 510) for y in (80, 220)], float)


def scene_with_seeds(ground=(0.2, 0.25, 0.3), axes_px=(60, 28)):
    scene = np.full((300, 600, 3), ground, np.float32)
    return scene, draw_ellipses(scene, SEEDS, axes_px, np.arange(6.0), (0.8, 0.7, 0.4))


def draw_disc(scene, colour=(0.8, 0.1, 0.1), axes_px=(DISC_PX, DISC_PX), centre=CENTRE):
    return draw_ellipses(scene, np.array([centre]), axes_px, np.array([0.5]), colour)


def proposed(outlines, belief):
    """As a detector would give them: a little off, and with this probability of being a disc."""
    kinds = np.tile(np.float32([1 - belief, 0, 0, belief]), (len(outlines), 1))
    middle = outlines.ellipses.centre[:, None]
    points = middle + (outlines.points - middle) * (0.93, 0.96) + (2, -1)
    return replace(outlines, points=points.astype(np.float32), kinds=kinds)


def run(scene, *parts, disc_mm=DISC_MM):
    photo = Photo(photograph(scene, np.random.default_rng(0), 0.9, 0.01, 85))
    return find_in(photo, Detection(Outlines.join(parts)), Settings(disc_mm=disc_mm))


@pytest.mark.parametrize("belief", [0.95, 0.3, 0.0, None])
@pytest.mark.parametrize(
    ("colour", "ground"),
    [((0.8, 0.1, 0.1), (0.05,) * 3), ((0.03,) * 3, (0.09,) * 3), ((0.1, 0.2, 0.7), (0.9,) * 3)],
)
def test_a_disc_of_any_colour_gives_the_scale_whatever_the_detector_thinks(colour, ground, belief):
    scene, seeds = scene_with_seeds(ground)
    disc = draw_disc(scene, colour)
    found = run(scene, seeds, *([] if belief is None else [proposed(disc, belief)]))
    assert found.scale.mm_per_px == pytest.approx(DISC_MM / DISC_PX, rel=0.002)
    assert (len(found.outlines), found.messages) == (6, ())


def test_embossed_coins_with_shadows_are_measured_at_their_rim():
    errors = []
    for seed in range(9):
        canvas = Canvas(np.full((300, 300, 3), (0.3, 0.4, 0.55), np.float32))
        canvas.place(disc_sprite(DISC_PX, np.random.default_rng(seed)), CENTRE)
        found = run(canvas.render(Light((0.7, 0.6), shadow=0.6)), proposed(canvas.truth(), 0.9))
        errors.append(abs(found.scale.mm_per_px * DISC_PX / DISC_MM - 1))
    assert np.median(errors) < 0.005
    assert max(errors) < 0.04


def test_a_coin_and_the_marks_on_it_are_no_seeds_even_if_no_scale_is_asked_for():
    scene, seeds = scene_with_seeds()
    disc = proposed(draw_disc(scene), 0.2)
    found = run(scene, seeds, disc, draw_disc(scene, (0.6, 0, 0), (40, 20)), disc_mm=None)
    assert (len(found.outlines), found.scale) == (6, None)


def test_a_round_seed_among_its_like_is_not_the_disc():
    scene, seeds = scene_with_seeds(axes_px=(70, 70))
    found = run(scene, proposed(seeds[:1], 0.95), seeds[1:])
    assert found.scale is None
    assert found.outlines.kind.tolist() == [Kind.SEED] * 6
    assert "No disc or coin was found" in found.messages[0]


@pytest.mark.parametrize("company", [0, 6])
def test_a_lone_round_seed_is_counted_although_the_detector_calls_it_a_disc(company):
    scene, seeds = scene_with_seeds(axes_px=(80, 60))
    lumps = 1 + 0.05 * np.cos(3 * np.linspace(0, 2 * np.pi, 64, endpoint=False))[:, None]
    pea = Outlines.certain(CENTRE + 32 * lumps * unit_circle())
    cv2.fillPoly(scene, np.rint(pea.points).astype(np.int32), (0.3, 0.7, 0.2))
    found = run(scene, proposed(pea, 0.95), seeds[:company], disc_mm=None)
    assert found.outlines.kind.tolist() == [Kind.SEED] * (company + 1)


@pytest.mark.parametrize("belief", [0.15, None])
def test_a_hole_in_a_tag_does_not_displace_the_disc(belief):
    scene, seeds = scene_with_seeds()
    scene = np.pad(scene, ((0, 0), (0, 500), (0, 0)), mode="edge")
    hole, disc = draw_disc(scene, (0.9,) * 3, (36, 36), (800.0, 100.0)), draw_disc(scene)
    parts = [] if belief is None else [proposed(disc, belief)]
    found = run(scene, seeds, proposed(hole, 0.97), *parts)
    assert found.scale.mm_per_px == pytest.approx(DISC_MM / DISC_PX, rel=0.002)
    assert found.messages == ()


def test_the_dish_that_holds_the_seeds_is_not_the_disc():
    scene = np.full((600, 600, 3), 0.2, np.float32)
    draw_disc(scene, (0.9,) * 3, (500, 500), (300.0, 300.0))
    seeds = draw_ellipses(
        scene, SEEDS + np.array([-120, 150]), (60, 28), np.arange(6.0), (0.5, 0.3, 0.1)
    )
    found = run(scene, seeds)
    assert (len(found.outlines), found.scale) == (6, None)


def test_a_square_is_not_the_disc():
    scene, seeds = scene_with_seeds()
    cv2.rectangle(scene, (60, 80), (200, 220), (0.8, 0.1, 0.1), cv2.FILLED)
    assert run(scene, seeds, proposed(draw_disc(scene.copy()), 0.9)).scale is None


def test_an_oval_disc_corrects_for_tilt_and_says_so():
    scene, seeds = scene_with_seeds()
    disc = draw_disc(scene, axes_px=(DISC_PX, 0.9 * DISC_PX))
    found = run(scene, seeds, proposed(disc, 0.9))
    in_mm = measure_shapes(found.scale.to_mm(disc.points))
    assert [*in_mm.length, *in_mm.width] == pytest.approx([DISC_MM] * 2, rel=0.004)
    assert "10% narrower than long, so the camera was tilted" in found.messages[0]


def test_discs_of_two_sizes_get_a_message():
    scene, seeds = scene_with_seeds()
    small = draw_disc(scene, (0.8,) * 3, (70, 70), (250.0, 50.0))
    found = run(scene, seeds, proposed(draw_disc(scene), 0.9), proposed(small, 0.9))
    assert len(found.outlines) == 6
    assert "different sizes" in found.messages[0]


def shoot(thing, seed):
    shot = render_round_thing(thing, np.random.default_rng(seed))
    return shot, analyse(shot.pixels, Settings(disc_mm=REFERENCE_MM))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("thing", IMPOSTORS)
def test_no_round_seed_or_dish_gives_a_scale_without_a_warning(thing, seed):
    assert Cause.SCALE in [message.cause for message in shoot(thing, seed)[1].messages]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("thing", REFERENCES)
def test_coins_caps_and_stickers_give_the_scale_and_are_not_counted(thing, seed):
    shot, result = shoot(thing, seed)
    assert result.summary["mm_per_px"] == pytest.approx(shot.mm_per_px, rel=0.03)
    assert result.summary["scale_source"] == "disc"
    assert np.hypot(*(result.outlines.ellipses.centre - shot.centre).T).min() > 11 / shot.mm_per_px


def test_the_ring_on_a_white_cap_on_white_gives_no_scale_without_a_warning():
    shot = render_round_thing("cap", np.random.default_rng([1, 58]))
    result = analyse(shot.pixels, Settings(disc_mm=REFERENCE_MM))
    right = result.summary["mm_per_px"] == pytest.approx(shot.mm_per_px, rel=0.03)
    assert right or Cause.SCALE in [message.cause for message in result.messages]


@pytest.mark.parametrize("width_px", [60, 130])
def test_a_true_ball_is_a_seed_although_the_detector_calls_it_a_disc(width_px):
    scene, seeds = scene_with_seeds()
    canvas = Canvas(scene)
    pea = replace(SPECIES["soybean"], length_mm=6.5, lumps=0.002, hilum=0)
    canvas.place(seed_sprite(pea, width_px, np.random.default_rng(0)), CENTRE)
    parts = canvas.render(), seeds, proposed(canvas.truth(), 0.95)
    assert len(run(*parts, disc_mm=None).outlines) == 7
    assert Cause.SCALE in [message.cause for message in run(*parts).messages]


def test_a_coin_of_two_metals_is_measured_at_its_outer_rim():
    scene, seeds = scene_with_seeds()
    draw_disc(scene, (0.75, 0.75, 0.75))
    core = draw_disc(scene, (0.85, 0.65, 0.1), (0.7 * DISC_PX,) * 2)
    found = run(scene, seeds, proposed(core, 0.95))
    assert found.scale.mm_per_px == pytest.approx(DISC_MM / DISC_PX, rel=0.003)
    assert (len(found.outlines), found.messages) == (6, ())


def test_a_dish_under_a_few_of_the_seeds_is_not_the_disc_and_they_are_counted():
    scene, seeds = scene_with_seeds()
    draw_disc(scene, (0.1, 0.2, 0.7), (220, 220))
    held = draw_ellipses(
        scene, CENTRE + np.array([[-30, 0], [40, 30]]), (60, 28), [0, 1], (0.8, 0.7, 0.4)
    )
    found = run(scene, seeds, held)
    assert (len(found.outlines), found.scale) == (8, None)
    assert "taken for a dish" in found.messages[0]


def test_round_things_of_one_colour_and_unequal_size_may_be_seeds():
    scene, seeds = scene_with_seeds()
    one = draw_disc(scene, (0.8, 0.65, 0.4), (100, 100), (70.0, 150.0))
    other = draw_disc(scene, (0.8, 0.65, 0.4), (112, 112), (200.0, 150.0))
    found = run(scene, seeds, proposed(one, 0.9), proposed(other, 0.9))
    assert Cause.SCALE in [message.cause for message in found.messages]
