"""The Python API with the shipped detector, on simulated frames."""

import gc
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope import SeedscopeError, Settings, UsageError, VideoCounter
from seedscope.classify.teaching import Examples, teach
from seedscope.core.outlines import Kind
from seedscope.jobs.video.incremental import IncrementalDetector
from seedscope.jobs.video.seed import TrackedSeed
from seedscope.jobs.video.totals import MAX_INTERVALS, Moments, Rate
from seedscope.measure.edges import snap
from seedscope.measure.shape import measure_shapes
from seedscope.simulate.belts import belt, film
from seedscope.simulate.samples import render_sample

VIEW = (320, 192)


def count(frames, **settings):
    counter = VideoCounter(Settings(**settings), threads=1)
    for pixels in frames:
        counter.add(pixels)
    return counter.finish()


def passing(counts, **options):
    strip, path = belt(counts, size_px=VIEW, **options)
    return strip, [shot.pixels for shot in film(strip.pixels, strip.outlines, path, VIEW)]


@pytest.fixture(scope="module")
def tray():
    return render_sample({"wheat": 12}, size_px=VIEW, mm_per_px=0.2, touching=0)


def test_each_seed_gets_one_row_with_its_size_and_times():
    strip, frames = passing({"paddy": 30}, lengths_a_frame=0.2)
    result = count(frames, mm_per_px=0.16, fps=10)
    seeds, rate = result.tables["seeds"], result.tables["rate"]
    assert result.summary["count"] == len(set(seeds["track"])) == pytest.approx(30, abs=1)
    true_mm = 0.16 * measure_shapes(strip.outlines.points).length.mean()
    assert result.summary["mean_length_mm"] == pytest.approx(true_mm, rel=0.04)
    assert (seeds["first_seen_s"] <= seeds["counted_s"]).all()
    assert (seeds["counted_s"] <= seeds["last_seen_s"]).all()
    assert rate["total"][-1] == result.summary["count"]
    assert rate["end_s"][-1] == pytest.approx(len(frames) / 10)


def test_the_detector_sees_a_small_part_of_a_slow_belt():
    strip, path = belt({"paddy": 150}, lengths_a_frame=0.2)
    counter = VideoCounter(threads=1)
    for shot in film(strip.pixels, strip.outlines, path[60:100]):
        counter.add(shot.pixels)
    assert counter._frame_tracker.detector.detected_frames < 15


def test_sizes_come_from_the_sharp_frames(tray):
    blurred = cv2.blur(tray.pixels, (9, 9))
    seeds = count([blurred] * 12 + [tray.pixels] * 40 + [blurred] * 12).tables["seeds"]
    assert len(seeds["frame"]) == pytest.approx(12, abs=1)
    assert np.mean((seeds["frame"] > 12) & (seeds["frame"] <= 52)) > 0.8


def test_a_seed_that_drops_among_still_ones_counts_and_one_of_a_single_frame_does_not(tray):
    fewer = tray.pixels.copy()
    for points in tray.outlines.points[:2]:
        middle = points.mean(axis=0)
        patch = np.rint(middle + 1.4 * (points - middle)).astype(np.int32)
        cv2.fillConvexPoly(fewer, patch, np.median(fewer, axis=(0, 1)).tolist())
    before = count([fewer] * 20).summary["count"]
    assert count([fewer] * 10 + [tray.pixels] + [fewer] * 10).summary["count"] == before
    assert count([fewer] * 10 + [tray.pixels] * 12).summary["count"] == before + 2


def test_seeds_that_come_in_with_the_very_last_frames_count():
    strip, path = belt({"wheat": 60}, size_px=VIEW, lengths_a_frame=0.3, cover=0.25)
    shots = list(film(strip.pixels, strip.outlines, path[30:46], VIEW))
    for end in (14, 15, 16):
        shown = [{*shot.identities[shot.outlines.visible > 0.6]} for shot in shots[:end]]
        assert count(shot.pixels for shot in shots[:end]).summary["count"] >= len(set.union(*shown))


def test_a_disc_gives_the_scale_and_a_zoom_is_noticed():
    sample = render_sample({"wheat": 14}, size_px=(480, 300), mm_per_px=0.2, disc_mm=20)
    result = count([sample.pixels] * 12, disc_mm=20)
    assert result.summary["mm_per_px"] == pytest.approx(0.2, rel=0.02)
    assert result.summary["count"] == pytest.approx(14, abs=1)
    closer = cv2.resize(sample.pixels, None, fx=1.06, fy=1.06)[:300, :480]
    assert "scale changed" in " ".join(count([sample.pixels] + [closer] * 60, disc_mm=20).messages)


def test_classes_are_voted_and_totalled_and_overrule_the_detector(tmp_path, monkeypatch):
    strip, path = belt({"paddy": 28, "wheat": 14}, size_px=VIEW)
    lot = Examples(strip.pixels, snap(strip.pixels, strip.outlines), list(strip.names), None)
    teach([lot], model := tmp_path / "two.classes")
    frames = [shot.pixels for shot in film(strip.pixels, strip.outlines, path, VIEW, exposure=0)]
    result = count(frames, classes=model)
    assert result.summary["count_paddy"] > result.summary["count_wheat"] > 0
    assert result.tables["rate"]["count_wheat"].sum() == result.summary["count_wheat"]

    def all_foreign(*arguments, real=IncrementalDetector.outlines):
        outlines = real(*arguments)
        return replace(outlines, kinds=np.eye(len(Kind))[np.full(len(outlines), Kind.FOREIGN)])

    monkeypatch.setattr(IncrementalDetector, "outlines", all_foreign)
    assert count(frames).summary["count"] == 0
    assert count(frames, classes=model).summary["count"] > result.summary["count"] / 3


def test_a_unanimous_vote_does_not_pass_for_a_persons_label():
    seed = TrackedSeed(0, 0)
    seed.vote({"whole": 1.0}, whole=True)
    assert 0.99 < seed.confidence < 1


def test_rows_taken_on_the_way_leave_memory_flat():
    strip, _ = belt({"wheat": 12}, size_px=(160, 96), mm_per_px=0.25)
    loop, counter, used, rows = np.hstack([strip.pixels] * 2), VideoCounter(threads=1), [], 0
    for frame in range(130):
        if frame == 50:
            tracemalloc.start()
        counter.add(loop[:, 30 * frame % strip.pixels.shape[1] :][:, :160])
        rows += len((counter.take_rows() or {}).get("seed", ()))
        if frame in (89, 129):
            gc.collect()
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert rows > 100
    assert used[1] - used[0] < 100_000


def test_frames_must_keep_their_size_and_order(tray):
    counter = VideoCounter(threads=1)
    counter.add(tray.pixels, time_s=1.7e9)
    with pytest.raises(SeedscopeError, match="not later"):
        counter.add(tray.pixels, time_s=1.7e9)
    with pytest.raises(SeedscopeError, match="another size"):
        counter.add(tray.pixels[:100])
    assert counter.finish().summary["duration_s"] < 1


def test_a_line_outside_the_frame_is_a_wrong_call(tray):
    with pytest.raises(UsageError, match="320 x 192"):
        count([tray.pixels], line=(500, 0, 500, 100))


def test_no_frames_give_an_empty_result():
    assert count([]).summary["count"] == 0


def test_totals_in_parts_equal_those_of_the_whole():
    values, moments = np.random.default_rng(0).normal(50, 2, 90), Moments(["x"])
    for part in np.split(values, [1, 1, 40]):
        moments.add({"x": part}, np.ones(len(part), bool))
    assert moments.summary() == pytest.approx({"mean_x": values.mean(), "sd_x": values.std(ddof=1)})


def test_the_rate_of_a_long_run_has_longer_intervals_and_loses_no_seed():
    rate = Rate()
    for times_s in np.split(np.arange(20_000.0), 10):
        rate.add(times_s, ["a"] * len(times_s))
    table = rate.table(20_000, ["a"])
    assert len(table["count"]) <= MAX_INTERVALS
    assert (table["total"][-1], set(table["seeds_per_s"])) == (20_000, {1})
