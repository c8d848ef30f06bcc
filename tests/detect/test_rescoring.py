from dataclasses import replace

import cv2
import numpy as np
import pytest

from seedscope.core.outlines import Kind, Outlines, unit_circle
from seedscope.detect.joining import join_parts
from seedscope.detect.merging import merge
from seedscope.detect.prediction import Prediction
from seedscope.detect.rescoring import rescore

GROUND, TAN, RED = (30, 30, 30), (200, 160, 90), (170, 40, 40)


def oval(x, y, length=40, width=20, score=0.93):
    outlines = Outlines.certain(unit_circle() * (length / 2, width / 2) + (x, y))
    return replace(outlines, score=np.float32([score]))


def paint(pixels, outlines, colour):
    for points in outlines.points:
        cv2.fillPoly(pixels, [np.rint(points).astype(np.int32)], colour)
    return outlines


@pytest.fixture
def pixels():
    return np.full((600, 800, 3), GROUND, np.uint8)


@pytest.fixture
def sample(pixels):
    ovals = [oval(x, y) for x in range(50, 750, 70) for y in (50, 110)]
    return paint(pixels, Outlines.join(ovals), TAN)


def kinds_beside(sample, pixels, *others):
    kept = rescore(pixels, Outlines.join([sample, *others]), 0.45)
    assert (kept.kind[: len(sample)] == Kind.SEED).all()
    return kept.kind[len(sample) :].tolist()


def test_one_clear_odd_seed_stays(pixels, sample):
    weed = paint(pixels, oval(300, 300, 18, 16), RED)
    assert kinds_beside(sample, pixels, weed) == [Kind.SEED]


def test_a_second_species_stays_however_small(pixels, sample):
    clover = [paint(pixels, oval(x, 300, 8, 6, score=0.9), RED) for x in range(100, 400, 50)]
    assert kinds_beside(sample, pixels, *clover) == [Kind.SEED] * 6


def test_a_crumb_is_foreign_matter_and_dust_is_nothing(pixels, sample):
    crumb = paint(pixels, oval(300, 300, 14, 11, score=0.75), TAN)
    dust = paint(pixels, oval(400, 300, 6, 5, score=0.75), TAN)
    assert kinds_beside(sample, pixels, crumb, dust) == [Kind.FOREIGN]


def test_a_stain_and_the_writing_on_a_label_are_nothing(pixels, sample):
    stain = paint(pixels, oval(200, 300, score=0.8), (42, 40, 38))
    pixels[400:, 400:] = 240
    nought = paint(pixels, oval(600, 500, score=0.8), (20, 20, 120))
    assert kinds_beside(sample, pixels, stain, nought) == []


def test_the_two_halves_of_a_pod_are_one_seed(pixels, sample):
    halves = paint(pixels, Outlines.join([oval(300, 300, 90, 60), oval(360, 300, 90, 60)]), RED)
    joined = join_parts(pixels, Outlines.join([sample, halves]))
    assert len(joined) == len(sample) + 1
    assert np.ptp(joined.points[-1], axis=0) == pytest.approx((150, 60), abs=3)


def test_two_usual_seeds_that_overlap_stay_two(pixels, sample):
    pair = paint(pixels, Outlines.join([oval(300, 300), oval(326, 300)]), TAN)
    assert len(join_parts(pixels, Outlines.join([sample, pair]))) == len(sample) + 2


def test_a_coarse_view_adds_a_large_seed_with_its_spots_but_no_blob_round_a_usual_one(
    pixels, sample
):
    bean = paint(pixels, oval(400, 400, 260, 150), RED)
    spot = paint(pixels, oval(420, 400, 30, 28, score=0.7), (240, 240, 240))
    blob = oval(50, 50, 90, 80, score=0.8)
    views = [
        Prediction(0.65, Outlines.join([sample, spot]), None, None),
        Prediction(0.12, Outlines.join([bean, blob]), None, None),
    ]
    assert sorted(merge(pixels, views).ellipses.width.round()) == [20] * len(sample) + [150]


def test_odd_grains_that_lie_end_to_end_in_a_heap_stay_two(pixels, sample):
    pair = paint(pixels, Outlines.join([oval(300, 300, 90, 30), oval(360, 300, 90, 30)]), RED)
    heap = [oval(x, y, 40, 24) for x in range(250, 420, 40) for y in (277, 323)]
    everything = Outlines.join([sample, pair, paint(pixels, Outlines.join(heap), TAN)])
    assert len(join_parts(pixels, everything)) == len(everything)
    assert len(join_parts(pixels, Outlines.join([sample, pair]))) == len(sample) + 1


def test_a_sample_that_looks_like_stones_is_seeds_and_the_real_stone_is_not(pixels, sample):
    stone = paint(pixels, oval(300, 300, 50, 45), (120, 120, 120))
    points = Outlines.join([sample, stone]).points
    kinds = rescore(pixels, Outlines.certain(points, Kind.FOREIGN), 0.45).kind
    assert kinds.tolist() == [Kind.SEED] * len(sample) + [Kind.FOREIGN]
