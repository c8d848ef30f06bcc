import numpy as np
import pytest

from seedscope.calibrate.crosscheck import odd_scales


def photo(length_px=70, mm_per_px=0.1, measured=40):
    return {"mm_per_px": mm_per_px, "mean_length_mm": length_px * mm_per_px, "measured": measured}


def odd(rows, samples=None):
    return list(odd_scales(rows, samples or [""] * len(rows)))


@pytest.mark.parametrize("wrong", [0.29, 0.026])
def test_one_wrong_scale_stands_out_from_its_batch(wrong):
    rows = [photo(66), photo(140, 0.05), photo(mm_per_px=wrong), photo(75)]
    [(row, message)] = odd_scales(rows, [""] * 4).items()
    assert (row, message.cause) == (2, "scale")
    assert "times as long as the others of its batch" in message


def test_larger_seeds_at_the_same_scale_are_odd_only_in_a_samples_scan_of_another_size():
    rows = [photo(), photo(), photo(), photo(140)]
    assert odd(rows) == odd(rows, ["a", "b", "b", "b"]) == []
    rows[3]["photo_px"] = 5000
    assert odd(rows, ["a", "b", "b", "b"]) == [3]


def test_a_batch_of_many_crops_at_many_distances_has_no_odd_photo():
    assert odd([photo(mm_per_px=scale) for scale in (0.02, 0.05, 0.1, 0.15, 0.3)]) == []


def test_of_two_photos_that_disagree_the_batch_picks_the_wrong_one_or_both_are_doubted():
    pair = [photo(), photo(mm_per_px=0.2)]
    assert odd(pair, ["a", "a"]) == [0, 1]
    assert odd([*pair, photo(), photo()], ["a", "a", "b", "c"]) == [1]


def test_single_seeds_may_differ_more_than_means_do():
    assert odd([photo(70, s, measured=1) for s in (0.1, 0.102, 0.14)], ["a"] * 3) == []
    assert odd([photo(70, s) for s in (0.1, 0.102, 0.14)], ["a"] * 3) == [2]


def test_photos_without_a_scale_or_seeds_take_no_part():
    rows = [{}, photo(mm_per_px=np.nan), photo(measured=0), photo()]
    assert odd(rows, ["a"] * 4) == odd([]) == []
