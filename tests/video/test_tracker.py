"""The tracker on made-up detections, so that no test here depends on the detector."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from seedscope.core.outlines import Outlines, unit_circle
from seedscope.simulate.belts import belt, chute, film
from seedscope.track.gates import Gate
from seedscope.track.matching import assign
from seedscope.track.tracker import Tracker

VIEW = (640, 360)
LINE = Gate(np.array([[320.0, 0], [320, 200]]))
BOX = Gate(np.array([[300.0, 0], [340, 0], [340, 200], [300, 200]]))


def grains(*centres):
    """Grains of 40 x 14 px at those of the centres that are in view."""
    centres = np.reshape(centres, (-1, 2))
    centres = centres[((centres > 0) & (centres < VIEW)).all(axis=1)]
    return Outlines.certain(centres[:, None] + unit_circle() * (20, 7))


def count(frames, gate=None):
    tracker = Tracker(*VIEW, gate)
    for outlines in frames:
        tracker.update(outlines)
    tracker.finish()
    return tracker.count


def follow(shots, view=VIEW, keep=1.0):
    """The count's error and the identity switches, under a detector that misses and wavers."""
    rng = np.random.default_rng(0)
    tracker, last = Tracker(*view), -1
    identity, serials, shown = {}, defaultdict(list), set()
    for number, shot in enumerate(shots):
        shown |= set(shot.identities[shot.outlines.visible > 0.3])
        if rng.random() > keep:
            continue
        found = rng.random(len(shot.outlines)) > np.maximum(0.9 - 2 * shot.outlines.visible, 0.03)
        outlines = shot.outlines[found]
        error = outlines.ellipses.shape @ rng.normal(size=(len(outlines), 2, 1))
        error = error.transpose(0, 2, 1) * (0.45 - 0.4 * outlines.visible)[:, None, None]
        outlines = replace(outlines, points=outlines.points + error)
        speck = Outlines.certain(unit_circle() * 8 + rng.random(2) * view)
        step = tracker.update(Outlines.join([outlines, speck]), shot.pixels, number - last)
        identity |= step.confirmed
        last = number
        plain = outlines.visible > 0.5
        for seed, serial in zip(
            shot.identities[found][plain], step.serial[:-1][plain], strict=True
        ):
            serials[seed].append(serial)
    identity |= tracker.finish().confirmed
    tracks = [[identity[s] for s in own if s in identity] for own in serials.values()]
    return tracker.count - len(shown), sum(np.count_nonzero(np.diff(own)) for own in tracks)


@pytest.mark.parametrize(
    ("name", "mm_per_px", "cover", "lengths_a_frame"),
    [("paddy", 0.16, 0.25, 1.5), ("paddy", 0.16, 0.25, 0.4), ("soybean", 0.35, 0.4, 1.5)],
)
def test_each_seed_on_a_belt_counts_once(name, mm_per_px, cover, lengths_a_frame):
    strip, path = belt(
        {name: 400}, mm_per_px=mm_per_px, cover=cover, lengths_a_frame=lengths_a_frame
    )
    error, switches = follow(film(strip.pixels, strip.outlines, path))
    assert abs(error) <= 2
    assert switches <= 2


def test_seeds_that_speed_up_and_pass_each_other_count_once():
    error, switches = follow(chute("paddy", 150, size_px=(320, 480)), (320, 480))
    assert abs(error) <= 1
    assert switches <= 1


def test_dropped_frames_lose_no_seed():
    strip, path = belt({"wheat": 400}, lengths_a_frame=0.5)
    error, switches = follow(film(strip.pixels, strip.outlines, path), keep=0.5)
    assert abs(error) <= 2
    assert switches <= 2


def test_a_belt_that_is_full_and_fast_from_first_to_last_frame_loses_no_seed():
    strip, path = belt({"paddy": 400}, lengths_a_frame=1.5)
    assert abs(follow(film(strip.pixels, strip.outlines, path[15:35]))[0]) <= 2


def test_a_hand_held_camera_that_returns_to_still_seeds_counts_them_once():
    strip, _ = belt({"paddy": 400})
    time = np.arange(220)
    path = np.column_stack(
        [1200 + 700 * np.sin(time / 20), 180 + 40 * np.sin(time / 9), 0.1 * np.sin(time / 17)]
    )
    path += np.random.default_rng(0).normal(0, (4, 4, 0.004), path.shape)
    assert abs(follow(film(strip.pixels, strip.outlines, path))[0]) <= 2


def test_a_speck_of_one_frame_is_no_seed():
    assert count([grains(), grains((100, 100)), *[grains()] * 5, grains((300, 200))]) == 0


def test_a_seed_that_hides_for_some_frames_is_one_seed():
    frames = [grains() if 12 < k < 22 else grains((15 * k, 100)) for k in range(45)]
    assert count(frames) == 1


def test_seeds_that_touch_and_part_are_two_seeds():
    frames = []
    for k in range(60):
        gap = 14 + max(abs(k - 30) - 3, 0) * 2
        pair = grains((10 * k, 180 - gap / 2), (10 * k, 180 + gap / 2))
        as_one = Outlines.certain(unit_circle() * (20, 14) + (10 * k, 180))
        frames.append(as_one if gap == 14 else pair)
    assert count(frames) == 2


def test_the_ends_of_a_seed_that_another_crosses_are_no_further_seeds():
    frames = []
    for k in range(40):
        upper = Outlines.certain(unit_circle() * (7, 20) + (15 * k, 100 + 4 * k))
        ends = [unit_circle() * (9, 7) + (15 * k + side, 180) for side in (-12, 12)]
        lower = Outlines.certain(ends) if abs(k - 20) < 3 else grains((15 * k, 180))
        frames.append(Outlines.join([upper, lower]))
    assert count(frames[1:]) == 2


def test_a_seed_that_bounces_is_one_seed():
    assert count(grains((30 * min(k, 24 - k), 100 + 5 * k)) for k in range(1, 24)) == 1


def test_fast_seeds_count_beside_many_that_lie_still():
    still = [(30 + 50 * k, 330) for k in range(12)]
    falling = [[(55 * (k - 6 * n), 40 + 50 * (n % 5)) for n in range(10)] for k in range(70)]
    assert count(grains(*still, *now) for now in falling) == 22


def test_seeds_that_come_one_at_a_time_to_the_same_place_each_count():
    assert count(grains((10 + 60 * (k % 12), 100)) for k in range(120)) == 10


def test_a_repeated_frame_changes_no_count():
    strip, path = belt({"paddy": 200}, lengths_a_frame=1)
    repeats = 1 + (np.arange(len(path)) % 4 == 0)
    assert abs(follow(film(strip.pixels, strip.outlines, path.repeat(repeats, axis=0)))[0]) <= 1


def test_a_seed_that_jitters_on_the_line_counts_once():
    xs = [*range(200, 320, 10), *[316, 324] * 15, *range(330, 500, 10)]
    assert count((grains((x, 100)) for x in xs), LINE) == 1


@pytest.mark.parametrize("gate", [LINE, BOX])
@pytest.mark.parametrize("speed", [7, 59, -59])
def test_only_seeds_that_pass_the_gate_count(gate, speed):
    frames = [grains((x, 100), (x, 300)) for x in range(5, 640, abs(speed))[:: np.sign(speed)]]
    assert (count(frames, gate), count(frames)) == (1, 2)


def test_a_seed_that_stops_short_of_the_line_does_not_count():
    assert count([*(grains((x, 100)) for x in range(10, 300, 20)), *[grains()] * 20], LINE) == 0


def test_a_seed_at_rest_in_the_region_counts():
    assert count([grains((320, 100), (100, 100))] * 10, BOX) == 1


def test_a_line_at_the_very_edge_counts_fast_seeds():
    frames = [grains((x, 100)) for x in range(5, 900, 60)]
    assert count(frames, Gate(np.array([[630.0, 0], [630, 360]]))) == 1


def test_assignment_minimises_the_total_and_not_each_pair():
    left, right = np.array([0, 0, 1, 2, 3]), np.array([0, 1, 0, 2, 3])
    assert sorted(assign(left, right, np.array([-5.0, -4, -4, -1, 1]))) == [1, 2, 3]
