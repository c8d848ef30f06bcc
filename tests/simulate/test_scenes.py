import numpy as np
import pytest

from seedscope.core.outlines import Kind
from seedscope.simulate.canvas import STALK, Canvas, Light
from seedscope.simulate.cutouts import Cutout, Cutouts
from seedscope.simulate.objects import disc_sprite
from seedscope.simulate.samples import render_sample
from seedscope.simulate.scenes import random_scene
from seedscope.simulate.species import SPECIES
from seedscope.simulate.sprites import seed_sprite


@pytest.mark.parametrize("name", ["paddy", "bean", "buckwheat"])
@pytest.mark.parametrize("scale", [(1, 1), (1.2, -0.9)])
def test_the_true_outline_has_the_area_and_centre_of_what_is_drawn(name, scale):
    canvas = Canvas(np.zeros((160, 160, 3)))
    canvas.place(seed_sprite(SPECIES[name], 30, np.random.default_rng(1)), (80.3, 77.6), 0.7, scale)
    rows, columns = np.nonzero(canvas.owner == 0)
    truth = canvas.truth().ellipses
    assert truth.area[0] == pytest.approx(len(rows), rel=0.02)
    assert truth.centre[0] == pytest.approx([columns.mean() + 0.5, rows.mean() + 0.5], abs=0.2)


def test_a_covered_or_cut_object_knows_how_much_of_it_shows():
    canvas = Canvas(np.zeros((100, 100, 3)))
    disc = disc_sprite(40, np.random.default_rng(0))
    for centre in [(60, 50), (60, 50), (0, 50), (-90, 0)]:
        canvas.place(disc, centre)
    assert canvas.truth().visible == pytest.approx([0, 1, 0.5, 0], abs=0.02)


def test_a_shadow_falls_away_from_the_lamp():
    canvas = Canvas(np.ones((100, 100, 3)))
    canvas.place(seed_sprite(SPECIES["soybean"], 30, np.random.default_rng(0)), (50, 50))
    picture = canvas.render(Light(direction=(-1, 0), shadow=0.6, occlusion=0))
    assert picture[50, 72].mean() < 0.8 < 0.98 < picture[50, 28].mean()


def test_a_sample_has_its_crops_at_their_true_size():
    sample = render_sample({"flax": 40, "broken wheat": 3, "stone": 2}, disc_mm=20)
    length_mm = sample.outlines.ellipses.length * sample.mm_per_px
    assert length_mm[sample.names == "flax"].mean() == pytest.approx(4.8, rel=0.08)
    assert length_mm[sample.names == "disc"] == pytest.approx(20, rel=0.003)
    assert np.bincount(sample.outlines.kind).tolist() == [40, 3, 2, 1]


def test_scenes_repeat_from_their_seed_and_show_every_kind_and_stalks():
    scenes = [random_scene(seed) for seed in range(40)]
    assert np.array_equal(scenes[7].pixels, random_scene(7).pixels)
    assert {kind for scene in scenes for kind in scene.outlines.kind} == set(Kind)
    assert any((scene.owner == STALK).any() for scene in scenes)
    assert any(not len(scene.outlines) for scene in scenes)


def test_a_cut_out_seed_keeps_its_shape_and_leaves_its_ground_behind():
    sample = render_sample({"wheat": 1}, size_px=(200, 200), mm_per_px=0.08, ground=(0, 0, 1))
    original = sample.outlines.ellipses
    cutout = Cutout.of(sample.pixels, sample.outlines.points[0])
    sprite = cutout.sprite(20, np.ones(3))
    length, width = np.ptp(sprite.outline, axis=0)
    assert length / width == pytest.approx(original.length[0] / original.width[0], rel=0.08)
    assert sprite.paint[..., 2].sum() < 0.55 * sprite.paint[..., 0].sum()
    assert Cutouts([[cutout]], [sample.pixels]).ground(
        (64, 64), np.random.default_rng(0)
    ).shape == (64, 64, 3)
