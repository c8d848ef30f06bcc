"""Carrying outlines between frames, on true outlines, so that nothing depends on the detector."""

import cv2
import numpy as np
import pytest

from seedscope.simulate.belts import film
from seedscope.simulate.samples import render_sample
from seedscope.track.alignment import Templates, Thumbnail
from seedscope.track.changes import EntryStrips, area, changed, windows
from seedscope.track.motion import AffineField


@pytest.fixture(scope="module")
def tray():
    return render_sample({"paddy": 25}, size_px=(640, 360), mm_per_px=0.16)


def small(pixels):
    return Thumbnail.of(pixels, 17)


def moved(tray, x, y, turn=0.0):
    path = np.array([[320 - x, 180 - y, turn]] * 2, float)
    return next(film(tray.pixels, tray.outlines, path))


def test_outlines_follow_a_shift_and_a_turn_from_a_rough_guess(tray):
    later = moved(tray, 12, -5, 0.04)
    templates = Templates.of(tray.outlines[later.identities], small(tray.pixels))
    guess = later.outlines.ellipses.centre - templates.outlines.ellipses.centre + (2, -1.5)
    aligned, found = templates.aligned(small(later.pixels), guess)
    assert found.all()
    assert np.abs(aligned.outlines.points - later.outlines.points).mean() < 0.4


def test_an_outline_is_not_carried_onto_bare_ground_or_a_seed_of_another_colour(tray):
    templates = Templates.of(tray.outlines, small(tray.pixels))
    for pixels in (np.full_like(tray.pixels, tray.pixels[0, 0]), tray.pixels[..., ::-1].copy()):
        assert not templates.aligned(small(pixels), np.zeros((len(templates), 2)))[1].any()


def test_only_what_did_not_come_with_the_belt_is_a_change(tray):
    shift, pixels = AffineField(np.array([12.0, -5])), moved(tray, 12, -5).pixels
    assert not len(changed(small(tray.pixels), small(pixels), shift, 30))
    cv2.circle(pixels, (25, 25), 8, (255, 255, 255), -1)
    boxes = changed(small(tray.pixels), small(pixels), shift, 30)
    assert len(boxes)
    assert np.abs(boxes - 25).max() < 25


def test_a_slow_belt_adds_up_to_a_strip_at_the_border_where_it_comes_in():
    borders, shift = EntryStrips(np.array([640, 360])), AffineField(np.array([-4.0, 0]))
    strips = [borders.strips(shift, 10).tolist() for _ in range(4)]
    assert strips == [[], [], [[628, 0, 640, 360]], []]


def test_two_borders_get_a_window_each_and_not_the_whole_frame():
    boxes = np.array([[0, 0, 40, 360], [0, 0, 640, 40], [10, 200, 60, 250]])
    parts = windows(boxes, overhead=5000)
    assert sum(map(area, parts)) < 0.25 * 640 * 360
    for box in boxes:
        assert any((part[:2] <= box[:2]).all() and (part[2:] >= box[2:]).all() for part in parts)
