from dataclasses import replace

import numpy as np
import pytest

from seedscope.core.errors import SeedscopeError
from seedscope.core.settings import Settings
from seedscope.core.srgb import to_linear, to_srgb
from seedscope.jobs.panicles.maturity import stage, yellowness
from seedscope.simulate.panicles import Look


def test_plants_that_lie_apart_get_a_row_each_and_strays_none(shoot, from_truth):
    photo = shoot("branch", "loose", "branch", strays=4, disc_mm=30, angle=-1.5)
    result = from_truth(photo)
    table, true = result.tables["panicles"], np.bincount(photo.plant[photo.plant >= 0])
    assert table["part"].tolist() == ["branch", "panicle", "branch"]
    assert table["grains_visible"].tolist() == true.tolist()
    assert np.bincount(result.tables["seeds"]["panicle"])[1:].tolist() == true.tolist()
    assert table["panicle_length_px"] == pytest.approx([p.length for p in photo.plans], rel=0.04)
    assert result.summary["count"] == len(result.outlines) == len(photo.outlines) - 4
    assert result.summary["grains_estimated"] == table["grains_estimated"].sum()
    assert "panicle_length_px" not in result.summary
    assert [mark.text for mark in result.marks if mark.text][2:4] == ["neck 2", "tip 2"]


@pytest.mark.parametrize("fault", ["no stalk", "no stalk map", "no grain"])
def test_without_a_panicle_there_is_a_message_and_no_numbers(shoot, from_truth, fault):
    photo = shoot("loose")
    changes = {
        "no stalk": {"stalks": np.zeros_like(photo.stalks)},
        "no stalk map": {"stalks": None},
        "no grain": {"outlines": photo.outlines[:0]},
    }
    result = from_truth(photo, **changes[fault])
    assert (result.status, result.summary["count"]) == ("warning", 0)
    assert "panicle" in result.messages[0]
    assert "panicles" not in result.tables
    assert "grains_estimated" not in result.summary


def test_sizes_come_only_from_grains_that_are_whole_in_view_and_sure(shoot, from_truth):
    photo = shoot("normal")
    grains = photo.outlines
    score = np.where(np.arange(len(grains)) % 2, 0.4, 0.95)
    result = from_truth(photo, outlines=replace(grains, score=score))
    seeds = result.tables["seeds"]
    used = (result.outlines.visible >= 0.9) & (seeds["score"] > 0.9)
    assert 0 < result.summary["grains_measured"] == used.sum() < len(grains) / 2
    assert result.summary["grain_length_mm"] == pytest.approx(seeds["length_mm"][used].mean())


def test_seed_setting_is_the_filled_share_of_filled_and_empty_grains(shoot, from_truth):
    photo = shoot("loose")
    labels = np.full(len(photo.outlines), "unknown", object)
    labels[:15], labels[15:20] = "Filled", "empty"
    result = from_truth(photo, outlines=replace(photo.outlines, label=labels))
    assert result.summary["seed_setting_percent"] == 75
    assert np.isnan(from_truth(photo).summary["seed_setting_percent"])


def test_yellowness_has_its_reference_values():
    colours = [(255, 255, 255), (150, 175, 110), (180, 180, 90), (205, 170, 85), (165, 115, 50)]
    assert yellowness(colours) == pytest.approx([0, 44.0, 70.3, 88.5, 110.5], abs=0.06)


@pytest.mark.parametrize(
    ("green_percent", "stages"),
    [
        (95, ["milk"] * 4),
        (70, ["milk", "dough", "dough", "dough"]),
        (48, ["dough"] * 4),
        (18, ["dough", "dough", "full", "full"]),
        (11, ["full"] * 4),
        (0, ["full", "full", "full", "over-ripe"]),
        (np.nan, [""] * 4),
    ],
)
def test_yellowness_chooses_only_among_stages_that_the_green_share_allows(green_percent, stages):
    assert [stage(value, green_percent, [50, 75, 100]) for value in (49.9, 50, 75, 100)] == stages


def test_a_green_panicle_is_less_yellow_than_a_ripe_one(shoot, from_truth):
    green, ripe = (from_truth(shoot("loose", look=Look(r, 0.03))).summary for r in (0.05, 0.75))
    assert green["yellowness"] + 20 < ripe["yellowness"]
    assert green["green_percent"] > 90 > 10 > ripe["green_percent"]
    assert green["maturity"] == "milk"
    assert ripe["maturity"] in ("full", "over-ripe")


def test_a_grey_reference_undoes_a_colour_cast(shoot, from_truth):
    photo = shoot("loose", ground="concrete")
    cast = to_srgb(to_linear(photo.pixels) * (1, 0.8, 0.55)).round().astype(np.uint8)
    warm, corrected = replace(photo, pixels=cast), Settings(job="panicles", grey_at=(20, 20))
    true = from_truth(photo, corrected).summary["yellowness"]
    assert from_truth(warm).summary["yellowness"] > true + 15
    assert from_truth(warm, corrected).summary["yellowness"] == pytest.approx(true, abs=2)


@pytest.mark.parametrize(("point", "cause"), [((20, 20), "too dark"), ((9000, 20), "outside")])
def test_a_point_that_is_no_grey_reference_is_refused(shoot, from_truth, point, cause):
    with pytest.raises(SeedscopeError, match=cause):
        from_truth(shoot("branch"), Settings(job="panicles", grey_at=point))


@pytest.mark.parametrize(
    ("tint", "ground", "cause"),
    [
        ((2.2,) * 3, "cloth", "overexposed"),
        ((0.2,) * 3, "paper", "against the light"),
        ((0.1,) * 3, "cloth", "too dark"),
        ((0.56, 0.64, 1.07), "cloth", "no colour"),
    ],
)
def test_colour_that_cannot_be_read_gives_no_stage(shoot, from_truth, tint, ground, cause):
    result = from_truth(shoot("branch", ground=ground, look=Look(0.5, 0.01, tint=tint)))
    assert cause in result.row["message"]
    assert result.summary["maturity"] == ""
    assert np.isnan([result.summary["yellowness"], result.summary["green_percent"]]).all()
    assert result.totals["n_green_percent"] == 0


def test_partly_overexposed_grains_keep_their_stage_with_a_warning(shoot, from_truth):
    result = from_truth(shoot("loose", look=Look(0.75, 0.03, tint=(1.35,) * 3)))
    assert "overexposed" in result.row["message"]
    assert result.summary["maturity"] == "full"


def test_a_few_doubtful_grains_beside_a_panicle_are_not_a_second_one(shoot, from_truth):
    photo = shoot("normal", "branch")
    doubtful = replace(photo.outlines, score=np.where(photo.plant == 1, 0.55, 0.9))
    assert from_truth(photo).summary["panicles"] == 2
    assert from_truth(photo, outlines=doubtful).summary["count"] == (photo.plant == 0).sum()
