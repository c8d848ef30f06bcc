import cv2
import numpy as np
import pypdfium2
import pytest

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import project
from seedscope.calibrate.setup import read_setup
from seedscope.calibrate.sheet.locate import locate_sheet
from seedscope.calibrate.sheet.pdf import sheet_pdf
from seedscope.core.outlines import Outlines
from seedscope.core.settings import Settings
from seedscope.core.srgb import to_linear, to_srgb
from seedscope.detect.detection import Detection
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import describe, find, find_in
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import PhoneCamera, draw_ellipses

PX_PER_MM = 7
SIZE_PX = (1500, 2000)
SEED_MM = np.array([9.0, 4.0])
SEED_COLOUR = np.array([0.7, 0.5, 0.25])


def printed(pdf, page=0):
    with pypdfium2.PdfDocument(pdf) as document:
        bitmap = document[page].render(PX_PER_MM * 25.4 / 72)
        return np.asarray(bitmap.to_pil().convert("RGB")) / np.float32(255)


def with_seeds(page):
    """Twelve seeds across the field, and a stray one in the margin."""
    middle = np.array(page.shape[1::-1]) / 2
    places = [(x, y) for y in (-80, -25, 35, 95) for x in (-62, 0, 62)] + [(40, 131)]
    centres = middle + np.array(places) * PX_PER_MM
    return draw_ellipses(page, centres, SEED_MM * PX_PER_MM, np.arange(13.0), SEED_COLOUR)


def shoot(page, view, light=0.8):
    lit = to_srgb(to_linear(page * 255) * np.float32(light)) / 255
    return photograph(view.capture(lit), np.random.default_rng(0))


def measured(page, view, light=0.8, **options):
    """The result when the outlines arrive a little off, as a detector's do."""
    points = project(with_seeds(page).points, view.homography(page))
    if view.k1:
        ideal = points.copy()
        for _ in range(5):
            points += ideal - Lens(view.k1, 0, *view.size_px).undistort(points)
    photo, settings = Photo(shoot(page, view, light)), Settings(sheet=True, **options)
    detection = Detection(Outlines.certain(points + 1.2))
    return describe(photo, find_in(photo, detection, settings), settings)


@pytest.mark.parametrize(
    ("paper", "dark", "view"),
    [
        ("a4", False, PhoneCamera(SIZE_PX, 25, 0, 4, 0.8)),
        ("letter", True, PhoneCamera(SIZE_PX[::-1], 25, 60, 93, 0.75)),
    ],
)
def test_a_tilted_tinted_photo_gives_true_sizes_colours_and_the_name(paper, dark, view):
    page = printed(sheet_pdf(["plot 007 稻"], paper=paper, dark=dark))
    result = measured(page, view, light=(0.85, 0.6, 0.4))
    seeds = result.tables["seeds"]
    assert (result.messages, result.summary["sample"]) == ((), "plot 007 稻")
    assert result.summary["count"] == 12
    assert np.ptp(seeds["length_px"]) > 0.15 * seeds["length_px"].mean()
    assert np.abs(seeds["length_mm"] - SEED_MM[0]).mean() < 0.03
    assert seeds["length_mm"].std() < 0.005 * SEED_MM[0]
    colour = [seeds[channel].mean() for channel in ("red", "green", "blue")]
    assert colour == pytest.approx(SEED_COLOUR * 255, abs=5)


def test_the_detector_sees_only_the_field():
    page = printed(sheet_pdf(["a"]))
    with_seeds(page)
    found = find(Photo(shoot(page, PhoneCamera(SIZE_PX, 15, 30, 8, 0.8))), Settings(sheet=True))
    assert len(found.outlines) == 12


def test_a_hand_over_some_markers_does_no_harm_but_one_side_is_not_enough():
    pixels = shoot(printed(sheet_pdf()), PhoneCamera(SIZE_PX))
    whole = locate_sheet(pixels).scale.mm_per_px
    pixels[1100:, :400] = 150
    assert locate_sheet(pixels).scale.mm_per_px == pytest.approx(whole, rel=0.001)
    pixels[:, :400] = 150
    assert locate_sheet(pixels) is None


def test_a_shadow_over_half_the_sheet_gets_a_message_and_leaves_the_scale():
    pixels = shoot(printed(sheet_pdf()), PhoneCamera((750, 1000)))
    lit = read_setup(Photo(pixels), Settings(sheet=True))
    pixels[500:] //= 2
    shaded = read_setup(Photo(pixels), Settings(sheet=True))
    assert lit.messages() == []
    assert "in shadow" in shaded.messages()[0]
    assert shaded.scale.mm_per_px == pytest.approx(lit.scale.mm_per_px, rel=0.001)


def test_a_photo_without_the_sheet_gets_no_scale_and_says_why():
    photo = Photo(np.full((300, 400, 3), 200, np.uint8))
    found = find_in(photo, Detection(Outlines.certain([])), Settings(sheet=True))
    assert found.scale is None
    assert "sheet was not found" in found.messages[0]


def test_a_camera_profile_undoes_lens_distortion(cli, tmp_path):
    page = printed(sheet_pdf())
    for n, (tilt, turn, fill) in enumerate([(0, 0, 1.0), (15, 5, 0.9), (12, 183, 0.8)]):
        pixels = shoot(page, PhoneCamera((900, 1200), tilt, 100 * n, turn, fill, k1=0.08))
        cv2.imwrite(tmp_path / f"{n}.jpg", pixels)
    (tmp_path / "3.jpg").touch()
    profile = tmp_path / "new" / "phone.json"
    assert "3.jpg is an empty file" in cli("camera", tmp_path, "-o", profile).output

    view = PhoneCamera(SIZE_PX[::-1], 10, 0, 90, 0.95, k1=0.08)
    before, after = measured(page.copy(), view), measured(page, view, camera=profile)
    assert "out of place" in before.messages[0]
    assert np.abs(before.tables["seeds"]["length_mm"] - SEED_MM[0]).max() > 0.15
    assert after.messages == ()
    assert np.abs(after.tables["seeds"]["length_mm"] - SEED_MM[0]).max() < 0.05


def test_too_few_photos_give_no_profile(cli, tmp_path):
    cv2.imwrite(tmp_path / "blank.png", np.zeros((50, 50), np.uint8))
    assert "needs 3 photos" in cli("camera", tmp_path, "-o", tmp_path / "a.json", status=2).output
    assert not (tmp_path / "a.json").exists()


def test_the_command_writes_a_page_for_each_sample_and_overwrites_nothing(cli, tmp_path):
    out = tmp_path / "sheets.pdf"
    cli("sheet", "-o", out, "--paper", "Letter", "--sample", "007", "--sample", "=Süd (2)")
    cli("sheet", "-o", out, status=2)
    pages = [(printed(out.read_bytes(), n) * 255).astype(np.uint8) for n in (0, 1)]
    assert [locate_sheet(page).sample for page in pages] == ["007", "=Süd (2)"]
    assert pages[0].shape[0] == pytest.approx(279.4 * PX_PER_MM, abs=2)


def test_a_name_too_long_for_its_code_is_refused(cli, tmp_path):
    cli("sheet", "-o", tmp_path / "a.pdf", "--sample", "x" * 61, status=2)
