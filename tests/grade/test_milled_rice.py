"""Chalk, discolouring and yield, on painted kernels whose truth is exact."""

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from seedscope.batch import run
from seedscope.core.outlines import Outlines, unit_circle
from seedscope.core.outputs import Outputs
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import analyse, describe
from seedscope.simulate.examples import save_photo
from seedscope.simulate.samples import render_sample

MILLED = Settings(job="grade", milled=True)
CENTRES = np.mgrid[60:500:110, 40:240:60].T.reshape(-1, 2)


def lot(chalky=0, exposure=1.0, ground=(20, 20, 20), tint=(1, 1, 1), settings=MILLED):
    """16 kernels with bright rims. The cores are dark, or white for so many chalky ones."""
    pixels = np.full((260, 450, 3), ground, np.uint8)
    for row, centre in enumerate(CENTRES):
        for share, level in ((1, 160), (0.78, 200 if row < chalky else 135)):
            polygon = centre + unit_circle() * (42 * share, 14 * share)
            cv2.fillPoly(pixels, [np.rint(polygon).astype(np.int32)], [level * t for t in tint])
    found = Found(Outlines.certain(CENTRES[:, None] + 0.5 + unit_circle() * (42, 14)))
    return describe(Photo(cv2.convertScaleAbs(pixels, alpha=exposure)), found, settings)


@pytest.mark.parametrize("exposure", [0.5, 1, 1.25])
@pytest.mark.parametrize("chalky", [0, 4, 16])
def test_chalk_depends_on_neither_the_lot_nor_the_exposure(chalky, exposure):
    result = lot(chalky, exposure)
    assert result.summary["chalky_percent_count"] == 100 * chalky / 16
    assert result.summary["not_judged"] == ""
    drawn = np.reshape([mark.points.mean(axis=0) for mark in result.marks], (-1, 2))
    distance, nearest = KDTree(CENTRES).query(drawn)
    assert sorted(nearest) == list(range(chalky))
    assert (distance < 8).all()


@pytest.mark.parametrize(
    ("light", "reason"),
    [
        ({"ground": (120, 120, 120)}, "not dark"),
        ({"exposure": 1.7}, "overexposed"),
        ({"exposure": 0.2}, "underexposed"),
    ],
)
def test_light_that_hides_chalk_leaves_its_cells_empty_and_says_why(light, reason):
    result = lot(4, **light)
    assert np.isnan(result.summary["chalkiness_percent_area"])
    assert reason in result.summary["not_judged"]
    assert not result.marks


def test_a_lot_that_is_all_yellow_is_told_from_yellow_light():
    def discoloured(**light):
        return lot(**light).summary["discoloured_percent_count"]

    assert discoloured(tint=(1, 0.95, 0.6)) == 100
    assert discoloured(tint=(1, 0.95, 0.65), ground=(40, 38, 29)) == 0
    assert np.isnan(discoloured(tint=(1, 0.95, 0.6), ground=(10, 20, 70)))


def test_a_yield_needs_the_weight_of_all_the_milled_rice():
    paddy = MILLED.changed(paddy_weight_g=125)
    assert lot(settings=paddy.changed(weight_g=85)).summary["head_rice_yield_percent"] == 68
    part = lot(settings=paddy.changed(weight_g=0.4))
    assert np.isnan(part.summary["head_rice_yield_percent"])
    assert "milled_weight_g" in part.messages[0]


def test_a_sample_has_the_yield_of_its_pooled_head_rice(tmp_path):
    for pieces in (3, 14):
        counts = {"milled rice": 16, "broken milled rice": pieces}
        sample = render_sample(counts, size_px=(420, 320), mm_per_px=0.15, touching=0)
        save_photo(tmp_path / "in" / "A" / f"{pieces}.jpg", sample.pixels)
    (sheet := tmp_path / "s.csv").write_text(
        "sample,Paddy weight (g),milled_weight_g\nA,125,87.5\n"
    )
    saved = run(tmp_path / "in", tmp_path / "out", MILLED, Outputs(samples=sheet))
    row = {name: cells[0] for name, cells in saved.table("summary_by_sample").items()}
    head = row["head_rice_percent_mass"]
    assert 60 < head < 95
    assert row["brokens_percent_mass"] == pytest.approx(100 - head, abs=1e-3)
    clean = 1 - row["impurity_percent_mass"] / 100
    assert row["head_rice_yield_percent"] == pytest.approx(0.7 * head * clean, abs=1e-3)


def test_a_bed_that_is_outlined_only_round_its_rim_has_no_rates():
    bed = render_sample({"paddy": 300}, size_px=(360, 300), mm_per_px=0.18, touching=0, overlap=1)
    rim = (abs(bed.outlines.ellipses.centre / (360, 300) - 0.5) > 0.4).any(axis=1)
    full, part = (
        describe(Photo(bed.pixels), Found(outlines), Settings(job="grade"))
        for outlines in (bed.outlines, bed.outlines[rim])
    )
    assert full.summary["broken_percent_count"] < 3
    assert np.isnan([part.summary[f"{x}_percent_count"] for x in ("broken", "impurity")]).all()
    assert "no rates" in part.messages[0]


def test_real_chalky_rice_ranks_above_steamed_rice(real_data):
    photos = sorted((real_data / "look" / "chalk").glob("*.jpeg"))
    results = (analyse(photo, Settings(job="grade")) for photo in photos)
    *chalky, steamed = (result.summary["chalkiness_percent_area"] for result in results)
    assert min(chalky) > steamed + 10
