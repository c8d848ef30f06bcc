import json

import cv2
import numpy as np
import pytest
import zxingcpp

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.setup import read_setup
from seedscope.core.errors import SeedscopeError, UsageError
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import analyse, find
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import gauge_grid
from seedscope.simulate.samples import render_sample

BLANK = np.full((300, 400, 3), 120, np.uint8)


@pytest.mark.parametrize(
    "options",
    [
        {"disc_mm": 0},
        {"mm_per_px": float("nan")},
        {"dpi": "auto"},
        {"dpi": 300, "sheet": True},
        {"region": (10, 10, 5, 20)},
        {"region": (1, 2, 3)},
    ],
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(UsageError):
        Settings(**options)


def test_settings_survive_json(tmp_path):
    settings = Settings(dpi="file", region=(0, 0, 0.5, 1), model=tmp_path / "m.onnx")
    assert Settings(**json.loads(json.dumps(settings.to_json()))) == settings


def test_a_files_dpi_is_used_only_when_asked_for():
    scan = Photo(BLANK, dpi=(254, 254))
    assert read_setup(scan, Settings()).scale is None
    assert read_setup(scan, Settings(dpi="file")).scale.mm_per_px == pytest.approx(0.1)
    assert read_setup(scan, Settings(dpi=508)).scale.mm_per_px == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (Photo(BLANK), "no DPI tag"),
        (Photo(BLANK, dpi=(72, 72)), "is a default"),
        (Photo(BLANK, dpi=(300, 300), from_camera=True), "from a camera"),
    ],
)
def test_a_meaningless_dpi_tag_gives_no_scale(photo, cause):
    setup = read_setup(photo, Settings(dpi="file"))
    assert setup.scale is None
    assert cause in setup.messages()[0]


def test_unequal_dpi_that_is_not_corrected_gets_a_message():
    scan = Photo(BLANK, dpi=(300, 600))
    assert "--dpi file" in read_setup(scan, Settings(dpi=600)).messages()[0]
    assert read_setup(scan, Settings(dpi="file")).messages() == []


@pytest.mark.parametrize("region", [(400, 0, 9000, 600), (0.5, 0, 1, 1)])
def test_a_region_keeps_the_seeds_centred_in_it_and_the_disc_beside_it(region):
    sample = render_sample({"wheat": 30}, size_px=(800, 600), disc_mm=20, touching=0)
    x = sample.outlines.ellipses.centre[sample.names == "wheat", 0]
    found = find(Photo(sample.pixels), Settings(region=region, disc_mm=20))
    assert (x > 403).sum() <= len(found.outlines) <= (x > 397).sum()
    assert found.scale.mm_per_px == pytest.approx(sample.mm_per_px, rel=0.01)


def test_a_region_beyond_the_photo_is_an_error():
    with pytest.raises(SeedscopeError, match="covers none of this photo"):
        read_setup(Photo(BLANK), Settings(region=(500, 0, 600, 100)))


@pytest.mark.parametrize(
    ("kind", "module_px", "turn_deg"),
    [("QRCode", 4, 30), ("QRCode", 18, 10), ("DataMatrix", 8, 0), ("Code128", 3, 50)],
)
def test_a_code_in_view_names_the_sample(kind, module_px, turn_deg):
    code = zxingcpp.create_barcode("plot 007", getattr(zxingcpp.BarcodeFormat, kind))
    label = np.pad(np.asarray(code.to_image(module_px)), 30, constant_values=255) * 0.7 + 30
    placing = cv2.getRotationMatrix2D(np.divide(label.shape[::-1], 2), turn_deg, 1)
    placing[:, 2] += (900, 500)
    grey = cv2.warpAffine(label.astype(np.uint8), placing, (2000, 1500), borderValue=90)
    photo = Photo(cv2.cvtColor(cv2.GaussianBlur(grey, (0, 0), 0.7), cv2.COLOR_GRAY2RGB))
    for thorough in (False, True):
        assert read_setup(photo, Settings(codes=thorough)).sample == "plot 007"


def test_a_crop_is_one_object_even_if_it_fills_the_image():
    scene, _ = gauge_grid((120, 50), (0.8, 0.6, 0.4), (0, 0, 1), side=1)
    pixels = photograph(scene[140:212, 108:244], np.random.default_rng(0))
    result = analyse(Photo(pixels), Settings(crops=True))
    assert result.summary["count"] == 1
    assert result.summary["mean_length_px"] == pytest.approx(120, abs=0.5)
    assert analyse(Photo(BLANK), Settings(crops=True)).summary["count"] == 0


def test_a_version_1_camera_profile_opens_and_fits_only_its_own_proportions(tmp_path):
    lens = {"k1": 0.05, "k2": 0.0, "width_px": 3000, "height_px": 4000}
    path = tmp_path / "phone.json"
    path.write_text(json.dumps({"format": "seedscope camera", "version": 1, "lens": lens}))
    settings = Settings(camera=path, mm_per_px=1)
    corner = read_setup(Photo(BLANK), settings).scale.to_mm(np.array([[400.0, 300.0]]))
    assert corner[0] == pytest.approx([410, 307.5])
    assert "other proportions" in read_setup(Photo(BLANK[:200]), settings).messages()[0]


@pytest.mark.parametrize("text", ["", "[]", '{"format": "seedscope camera", "version": 2}'])
def test_a_file_that_is_no_camera_profile_of_ours_is_refused(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(UsageError, match=r"a\.json"):
        Lens.load(tmp_path / "a.json")


def test_a_dpi_that_the_scanner_contradicts_gets_a_message():
    scan = Photo(BLANK, dpi=(300, 300))
    assert "tagged 300 DPI, not 600" in read_setup(scan, Settings(dpi=600)).messages()[0]
    assert read_setup(scan, Settings(dpi=300)).messages() == []
    for untagged in (Photo(BLANK, dpi=(96, 96)), Photo(BLANK, dpi=(300, 300), from_camera=True)):
        assert read_setup(untagged, Settings(dpi=600)).messages() == []
