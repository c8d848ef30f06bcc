"""Grading from true outlines whose kinds are withheld, so that the photo alone must decide."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from seedscope.calibrate.scale import Scale
from seedscope.core.outlines import Kind, Outlines, unit_circle
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.grade.debris import with_debris
from seedscope.jobs.pipeline import analyse, describe
from seedscope.simulate.examples import save_photo
from seedscope.simulate.samples import render_sample

GRADE = Settings(job="grade")


def render(counts, **options):
    return render_sample(counts, **{"size_px": (640, 480), "mm_per_px": 0.14} | options)


def withheld(outlines):
    return Outlines.certain(outlines.points, visible=outlines.visible)


def grade(sample, outlines=None, **options):
    """The result, and the true name of each of its rows."""
    found = Found(outlines or withheld(sample.outlines), Scale.uniform(sample.mm_per_px))
    result = describe(Photo(sample.pixels), found, replace(GRADE, **options))
    nearest = KDTree(sample.outlines.ellipses.centre).query(result.outlines.ellipses.centre)[1]
    return result, sample.names[nearest]


@pytest.mark.parametrize("grain", ["milled rice", "paddy", "wheat"])
def test_whole_broken_and_foreign_are_told_apart(grain):
    result, names = grade(render({grain: 45, f"broken {grain}": 15, "stone": 3, "straw": 3}))
    seeds, summary = result.tables["seeds"], result.summary
    label = seeds["label"]
    assert (label[names == grain] == "whole").mean() >= 0.95
    assert (label[names == f"broken {grain}"] == "broken").mean() >= 0.85
    for matter in ("stone", "straw"):
        assert (seeds["matter"][names == matter] == matter).sum() >= 2
    assert summary["grain"] == ("milled" if grain == "milled rice" else "not milled")
    assert bool(summary["irri_size"]) == any(seeds["irri_shape"]) == (grain == "milled rice")
    assert summary["count"] == (label != "impurity").sum()
    assert summary["broken_percent_count"] == pytest.approx(
        100 * (label == "broken").sum() / summary["count"]
    )
    assert summary["impurity_percent_count"] == pytest.approx(100 * (label == "impurity").mean())
    assert summary["broken_percent_mass"] < summary["broken_percent_count"]
    whole_mm = seeds["length_mm"][names == grain].mean()
    assert summary["kernel_length_mm"] == pytest.approx(whole_mm, rel=0.03)


@pytest.mark.parametrize("grain", ["milled rice", "paddy", "wheat"])
def test_pieces_alone_do_not_become_the_reference_kernel(grain):
    result, _ = grade(render({f"broken {grain}": 60}))
    assert result.summary["broken_percent_area"] > 85
    assert "Hardly any kernels are whole" in result.messages[0]


def test_a_few_kernels_among_pieces_are_the_reference_kernel():
    result, _ = grade(render({"milled rice": 8, "broken milled rice": 70}))
    assert result.summary["kernel_length_mm"] == pytest.approx(6.6, rel=0.07)


@pytest.mark.parametrize("grain", ["wheat", "soybean"])
def test_a_sound_lot_has_nothing_wrong(grain):
    summary = grade(render({grain: 30}))[0].summary
    assert (summary["broken"], summary["impurities"]) == (0, 0)


def test_size_classes_follow_the_ratio_and_the_head_rice_setting():
    shares = [1] * 12 + [0.78, 0.6, 0.4, 0.24]
    pixels = np.full((360, 400, 3), 20, np.uint8)
    polygons = []
    for row, share in enumerate(shares):
        kernel = unit_circle(256) * (45, 7 if share < 0.3 else 14)
        polygon = kernel[kernel[:, 0] <= 90 * share - 45] + (60 + row % 3 * 120, 40 + row // 3 * 55)
        cv2.fillPoly(pixels, [polygon.astype(np.int32)], (190, 190, 185))
        polygons.append(polygon)
    found = Found(Outlines.from_polygons(polygons), Scale.uniform(0.08))
    result = describe(Photo(pixels), found, GRADE)
    seeds, summary = result.tables["seeds"], result.summary
    rows = np.argsort(-seeds["length_px"])
    assert list(seeds["broken_size"][rows]) == [""] * 12 + ["head", "large", "medium", "small"]
    assert (summary["irri_size"], summary["irri_shape"]) == ("long", "slender")
    parts = ("head_rice", "large_broken", "medium_broken", "small_broken")
    assert sum(summary[f"{part}_percent_mass"] for part in parts) == pytest.approx(100)
    assert summary["brokens_percent_mass"] == pytest.approx(100 - summary["head_rice_percent_mass"])
    assert 0 < summary["brokens_percent_mass"] < summary["broken_percent_mass"]
    # The piece of 0.78 is head rice by the default cut-off, but not by the Crop Ontology's.
    by_ontology = describe(Photo(pixels), found, replace(GRADE, head_rice_ratio=0.8)).summary
    assert summary["head_rice_80_percent_mass"] == pytest.approx(
        by_ontology["head_rice_percent_mass"]
    )
    assert summary["head_rice_80_percent_mass"] < summary["head_rice_percent_mass"] - 3
    stricter = describe(Photo(pixels), found, replace(GRADE, head_rice_ratio=0.85))
    assert stricter.tables["seeds"]["broken_size"][rows[12]] == "large"
    given = describe(Photo(pixels), found, replace(GRADE, kernel_length_mm=12))
    assert given.summary["whole"] == 0


def test_chalky_discoloured_and_unhulled_kernels_are_found():
    pixels = np.full((400, 640, 3), 20, np.uint8)
    centres = np.mgrid[70:640:125, 50:400:75].T.reshape(-1, 2)
    axes = np.array([(52, 17)] + [(42, 14)] * 24)
    colours = [(200, 160, 85), (175, 150, 90), (225, 225, 220)] + [(165, 165, 160)] * 22
    points = centres[:, None] + unit_circle() * axes[:, None]
    for polygon, colour in zip(points.astype(np.int32), colours, strict=True):
        cv2.fillPoly(pixels, [polygon], colour)
    cv2.ellipse(pixels, centres[3] + (18, 0), (14, 10), 0, 0, 360, (225, 225, 220), -1)
    found = Found(Outlines.certain(points))
    result = describe(Photo(pixels), found, GRADE)
    seeds, summary = result.tables["seeds"], result.summary
    rows = KDTree(result.outlines.ellipses.centre).query(centres)[1]
    assert list(seeds["defect"][rows[:5]]) == ["unhulled", "discoloured", "chalky", "none", "none"]
    assert seeds["chalk_percent"][rows[3]] == pytest.approx(100 * 14 * 10 / (42 * 14), abs=8)
    assert summary["chalky_percent_count"] == pytest.approx(100 / 24)
    assert summary["chalkiness_percent_area"] == pytest.approx(124 / 24, abs=0.5)
    assert summary["unhulled_percent_count"] == summary["discoloured_percent_count"] == 4

    pixels[(pixels == 20).all(axis=2)] = 240
    assert np.isnan(describe(Photo(pixels), found, GRADE).summary["chalkiness_percent_area"])


def test_a_persons_label_and_a_class_that_names_a_kind_decide():
    sample = render({"wheat": 20})
    outlines = withheld(sample.outlines)
    outlines.by_person[:3] = True
    outlines.label[:3], outlines.confidence[:3] = (
        ["impurity", "Broken wheat", "durum"],
        [1, 0.8, 0.9],
    )
    seeds = grade(sample, outlines)[0].tables["seeds"]
    assert set(zip(seeds["label"], seeds["class"], strict=True)) == {
        ("impurity", ""), ("broken", "Broken wheat"), ("whole", "durum"), ("whole", "")
    }  # fmt: skip


def test_a_class_named_whole_decides_in_any_case():
    sample = render({"wheat": 20, "broken wheat": 5})
    outlines = withheld(sample.outlines)
    outlines.label[:], outlines.confidence[:] = "Whole", 0.9
    assert set(grade(sample, outlines)[0].tables["seeds"]["label"]) == {"whole"}


def test_an_empty_photo_has_the_same_columns_and_a_message():
    sample = render({"wheat": 1})
    full, empty = (
        grade(sample)[0],
        describe(Photo(sample.pixels), Found(Outlines.certain([])), GRADE),
    )
    assert list(empty.summary) == list(full.summary)
    assert list(empty.tables["seeds"]) == list(full.tables["seeds"])
    assert (empty.summary["count"], empty.messages) == (0, ("No grain was found.",))


def test_white_kernel_in_a_bed_is_found_without_the_detector():
    counts = {"paddy": 600, "broken milled rice": 30}
    sample = render(counts, size_px=(480, 360), touching=0, overlap=1, ground=(0.1, 0.08, 0.05))
    grains = withheld(sample.outlines[sample.names == "paddy"])
    result, _ = grade(sample, with_debris(sample.pixels, grains, []))
    white = sample.outlines[sample.names != "paddy"]
    found = result.outlines[result.tables["seeds"]["label"] == "broken"].ellipses.centre
    assert result.summary["layout"] == "bed"
    assert (KDTree(found).query(white[white.visible > 0.5].ellipses.centre)[0] < 12).mean() >= 0.9
    assert (KDTree(white.ellipses.centre).query(found)[0] < 15).mean() >= 0.9


def test_debris_without_an_outline_gets_one_and_the_disc_does_not():
    counts = {"wheat": 40, "straw": 3}
    sample = render(counts, touching=0, disc_mm=9, seed=1)
    grains = withheld(sample.outlines[sample.names == "wheat"])
    outlines = with_debris(sample.pixels, grains, sample.outlines.points[:1])
    added = outlines[outlines.kind == Kind.FOREIGN].ellipses.centre
    nearest = KDTree(sample.outlines.ellipses.centre).query(added)[1]
    assert list(sample.names[nearest]) in (["straw"] * 2, ["straw"] * 3)
    assert len(outlines) - len(added) == len(grains)


def test_the_command_grades_by_the_rules_and_raises_alerts(cli, read_csv, tmp_path):
    for name, pieces in (("good", 0), ("poor", 30)):
        sample = render({"milled rice": 30, "broken milled rice": pieces}, touching=0)
        save_photo(tmp_path / "in" / f"{name}.jpg", sample.pixels)
    limit = "broken_percent_count = { max = 20 }\n"
    (tmp_path / "rules.toml").write_text(f'[[sample]]\ngrade = "A"\n{limit}[alerts]\n{limit}')
    out = tmp_path / "out"
    said = cli("grade", tmp_path / "in", "-o", out, "--rules", tmp_path / "rules.toml").output
    assert "poor.jpg: broken_percent_count is" in said
    assert [row["grade"] for row in read_csv(out / "images.csv")] == ["A", "off-grade"]
    assert "Samples by grade" in (out / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("tray", "low", "high"), [("full", 0, 10), ("broken", 85, 100)])
def test_real_trays_of_whole_and_of_broken_rice(real_data, tray, low, high):
    [file] = (real_data / "look" / "rice-trays" / tray).glob("*.jpg")
    assert low <= analyse(read_photo(file), GRADE).summary["broken_percent_area"] <= high
