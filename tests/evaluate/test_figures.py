from pathlib import Path

import numpy as np
import pytest
import torch

from seedscope.core.outlines import Kind, Outlines, unit_circle
from seedscope.evaluate.agreement import agreement, repeatability
from seedscope.evaluate.cost import count_flops, count_parameters
from seedscope.evaluate.matching import EXTRA, MISSED, Comparison, Scores, named_as, rates
from seedscope.evaluate.ranking import average_precision, by_cut_off
from seedscope.io.labels.shapes import LabelledPhoto, Shape


def comparison(true, found):
    """Circles of radius 10 in a row, from (x, label) and (x, label, score)."""
    shapes = tuple(Shape.of_box(label, x - 10, 0, x + 10, 20) for x, label in true)
    outlines = Outlines.certain([10 * unit_circle() + (x, 10) for x, *_ in found])
    outlines.label[:] = [label for _, label, _ in found]
    outlines.score[:] = [score for *_, score in found]
    return Comparison(LabelledPhoto(Path("a"), "a", (9999, 20), shapes), outlines)


MIXED = comparison(
    [(10, "rye"), (40, "rye"), (70, "oat"), (100, "oat")],
    [(10, "rye", 0.9), (12, "rye", 0.8), (40, "oat", 0.7), (70, "oat", 0.6), (300, "oat", 0.2)],
)


def test_each_object_is_paired_once_and_the_rest_are_missed_or_extra():
    assert MIXED.confusion == dict.fromkeys(
        [
            ("rye", "rye"),
            ("rye", "oat"),
            ("oat", "oat"),
            ("oat", MISSED),
            (EXTRA, "rye"),
            (EXTRA, "oat"),
        ],
        1,
    )
    oat = {"labelled": 2, "found": 3, "precision": 1 / 3, "recall": 1 / 2, "f1": 2 / 5}
    assert rates(MIXED.confusion, "oat") == pytest.approx(oat)
    assert Scores.of([MIXED]) == Scores(f1=6 / 9, count_error_percent=25, label_accuracy=2 / 3)


def test_average_precision_equals_the_area_under_the_curve():
    # Precision is 1 up to a recall of 0.25, then 0.75 up to 0.75, read at 101 points.
    assert average_precision([MIXED])["map50"] == pytest.approx((26 + 50 * 0.75) / 101)
    assert average_precision([MIXED], "rye")["map50"] == pytest.approx(51 / 101)
    curves = by_cut_off([MIXED])
    assert curves["found"][np.isin(curves["cut_off"], [0.1, 0.5, 0.85])].tolist() == [5, 4, 1]


def test_average_precision_has_no_cap_and_falls_with_the_overlap():
    places = range(10, 9000, 30)
    shifted = comparison([(x, "rye") for x in places], [(x + 3, "rye", 0.9) for x in places])
    # An overlap of 17 / 23 passes five of the ten thresholds.
    assert average_precision([shifted]) == pytest.approx({"map50": 1, "map50_95": 0.5})


def test_a_photo_with_nothing_found_scores_zero():
    nothing = comparison([(10, "rye")], [])
    assert average_precision([nothing]) == {"map50": 0, "map50_95": 0}
    assert Scores.of([nothing]) == Scores(0, 100, None)


def test_a_model_without_labels_names_objects_by_their_kind_where_that_tells():
    found = Outlines.certain([unit_circle()] * 2, [Kind.SEED, Kind.BROKEN])
    assert named_as(found, ["Broken rice", "whole"]).label.tolist() == ["whole", "Broken rice"]
    assert named_as(found, ["rye"]).label.tolist() == ["rye", "rye"]
    assert named_as(found, ["oat", "rye"]).label.tolist() == ["(no label)"] * 2


def test_agreement_equals_a_worked_example():
    rmse = np.sqrt(13 / 3)
    assert agreement([10, 20, 30], [12, 20, 27]) == pytest.approx(
        {"n": 3, "r2": 1 - 13 / 200, "rmse": rmse, "relative_rmse_percent": 5 * rmse}
        | {"mae": 5 / 3, "mape_percent": 10, "bias": -1 / 3}
    )
    assert agreement([10, 20, 30], [20, 30, 40])["r2"] < 0


def test_repeatability_pools_the_spread_within_samples():
    figures = repeatability([[10, 12], [100, 101, 105]])
    assert figures["sd"] == pytest.approx(np.sqrt((2 + 14) / 3))
    assert figures["cv_percent"] == pytest.approx(100 * figures["sd"] / 65.6)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_parameters_and_flops_equal_those_of_known_layers(tmp_path):
    layers = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3, 2, 1), torch.nn.Conv2d(8, 8, 1, groups=2))
    torch.onnx.export(layers, (torch.zeros(1, 3, 64, 64),), tmp_path / "m", dynamo=False)
    assert count_parameters(tmp_path / "m") == 8 * 28 + 8 * 5
    assert count_flops(tmp_path / "m") == (2 * 32 * 32 * 8 * (27 + 4), 64)
