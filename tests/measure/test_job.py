"""The seeds job from pixels or files to figures, with the shipped detector."""

import json

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from seedscope import Settings, analyse
from seedscope.measure.shape import measure_shapes
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import gauge_grid
from seedscope.simulate.samples import render_sample


@pytest.fixture(scope="module")
def lot():
    return render_sample({"wheat": 24}, size_px=(720, 560), mm_per_px=0.1, disc_mm=16, touching=0.2)


def true_length_mm(lot):
    return measure_shapes(lot.outlines.points[lot.names == "wheat"]).length.mean() * lot.mm_per_px


@pytest.mark.parametrize(
    "change",
    [np.asarray, np.rot90, np.fliplr, lambda pixels: np.asarray(Image.fromarray(pixels).reduce(2))],
    ids=["as taken", "turned", "mirrored", "halved"],
)
def test_seeds_beside_a_disc_are_counted_and_measured_in_millimetres(lot, change):
    result = analyse(change(lot.pixels), Settings(disc_mm=16))
    assert (result.messages, result.summary["count"]) == ((), 24)
    assert result.summary["mean_length_mm"] == pytest.approx(true_length_mm(lot), rel=0.025)


@pytest.mark.parametrize(("colour", "ground"), [((0.85, 0.75, 0.5), 0.1), ((0.35, 0.2, 0.1), 0.9)])
def test_known_shapes_come_out_within_three_hundredths_of_a_millimetre(colour, ground):
    scene, _ = gauge_grid((6.5 * 12, 3 * 12), colour, ground)
    pixels = photograph(scene, np.random.default_rng(0), 1.2, 0.01, 85)
    seeds = analyse(pixels, Settings(mm_per_px=1 / 12)).tables["seeds"]
    assert len(seeds["seed"]) == 16
    assert np.abs([seeds["length_mm"] - 6.5, seeds["width_mm"] - 3]).mean(axis=1).max() < 0.03


@pytest.mark.parametrize("shape", [(480, 640, 3), (1, 1, 3), (3, 900, 3)])
@pytest.mark.parametrize("scale", [{"disc_mm": 23}, {"sheet": True, "codes": True}])
def test_an_empty_surface_of_any_size_gives_no_seeds_and_no_scale(shape, scale):
    pixels = np.random.default_rng(0).normal(150, 3, shape).astype(np.uint8)
    result = analyse(pixels, Settings(**scale))
    assert (result.status, result.summary["count"]) == ("warning", 0)
    assert np.isnan(result.summary["mm_per_px"])


def test_files_as_they_really_come_give_the_same_sizes(lot, cli, read_csv, tmp_path):
    photos, dpi = tmp_path / "photos", 25.4 / lot.mm_per_px
    (photos / "稻 é").mkdir(parents=True)
    image, exif = Image.fromarray(lot.pixels), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image.save(photos / "clean.png", dpi=(dpi, dpi))
    image.rotate(90, expand=True).save(photos / "turned.JPG", exif=exif, dpi=(dpi, dpi), quality=95)
    image.convert("CMYK").save(photos / "稻 é" / "cmyk.tif", dpi=(dpi, dpi))
    image.resize((720, 1120)).save(photos / "stretched.bmp", dpi=(dpi, 2 * dpi))
    grey = cv2.cvtColor(lot.pixels, cv2.COLOR_RGB2GRAY).astype(np.uint16) * 16
    Image.fromarray(grey).save(photos / "12-bit.tif", dpi=(dpi, dpi))

    cli("seeds", photos, "-o", tmp_path / "out", "--dpi", "file", "--no-overlays")
    rows = {row["image"]: row for row in read_csv(tmp_path / "out" / "images.csv")}
    assert len(rows) == 5
    for name, row in rows.items():
        assert row["count"] == "24", name
        assert float(row["mean_length_mm"]) == pytest.approx(true_length_mm(lot), rel=0.025), name
        assert (row["mean_lab_l"] == "") == (name == "12-bit.tif")


def test_a_stretched_scan_keeps_its_own_pixels_for_places_and_the_region(lot, tmp_path):
    Image.fromarray(lot.pixels).resize((720, 1120)).save(tmp_path / "a.png", dpi=(254, 508))
    seeds = analyse(tmp_path / "a.png", Settings(dpi="file", region=(0, 560, 720, 1120)))
    true_y = 2 * lot.outlines.ellipses.centre[lot.names == "wheat", 1]
    assert np.sort(seeds.tables["seeds"]["y_px"]) == pytest.approx(
        np.sort(true_y[true_y > 560]), abs=6
    )


@pytest.mark.parametrize("name", ["seeds/beans-coin", "panicles/black-cloth"])
def test_real_coins_and_discs_give_the_scale(real_data, name):
    folder = real_data / "score" / name
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    settings = Settings(disc_mm=float(truth["options"][1]))
    for file, photo in list(truth["images"].items())[1:3]:
        summary = analyse(folder / "images" / file, settings).summary
        assert summary["mm_per_px"] == pytest.approx(photo["mm_per_px"], rel=0.02)
