"""Each source of scale, through the command line and in video."""

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from seedscope.core.settings import Settings
from seedscope.io.photos import read_photo
from seedscope.jobs.video.counter import VideoCounter
from seedscope.simulate.references import SEED_MM, draw_card, draw_ruler, photograph_reference
from seedscope.simulate.samples import render_sample


@pytest.fixture
def photos(tmp_path):
    """Three photos at 0.15 mm per px, each with a disc of 16 mm."""
    (tmp_path / "photos").mkdir()
    for seed, name in enumerate("abc"):
        shot = render_sample(
            {"wheat": 8}, size_px=(420, 320), mm_per_px=0.15, disc_mm=16, seed=seed
        )
        Image.fromarray(shot.pixels).save(tmp_path / "photos" / f"{name}.jpg", quality=95)
    return tmp_path / "photos"


def test_a_sample_sheet_gives_each_photo_its_scale(cli, read_csv, photos, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text(
        "image;mm_per_px\na.jpg;0,151\nb.jpg;\nc.jpg;0,18\n"
    )
    cli(
        "seeds", photos, "-o", tmp_path / "out", "--samples", sheet, "--disc-mm", 16, "--workers", 1
    )
    a, b, c = read_csv(tmp_path / "out" / "images.csv")
    assert (a["status"], a["scale_source"], float(a["mm_per_px"])) == ("ok", "sample_sheet", 0.151)
    assert float(a["mean_length_mm"]) == pytest.approx(0.151 * float(a["mean_length_px"]), rel=1e-3)
    assert (b["status"], b["scale_source"], a["count"]) == ("ok", "disc", "8")
    assert "sample sheet's 0.18 mm per px, but the disc" in c["message"]


def test_a_sheets_scale_must_be_above_zero(cli, photos, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("image,mm_per_px\na.jpg,0\n")
    refused = cli("seeds", photos, "-o", tmp_path / "out", "--samples", sheet, status=2)
    assert "line 2" in refused.output


def test_a_video_takes_its_scale_from_the_sheet(cli, read_csv, photos, tmp_path):
    frame = cv2.imread(photos / "a.jpg")
    video = cv2.VideoWriter(tmp_path / "belt.avi", cv2.VideoWriter.fourcc(*"MJPG"), 25, (420, 320))
    for _ in range(8):
        video.write(frame)
    video.release()
    (sheet := tmp_path / "sheet.csv").write_text("image,mm_per_px\nbelt.avi,0.15\n")
    cli("video", tmp_path / "belt.avi", "-o", tmp_path / "out", "--samples", sheet)
    [row] = read_csv(tmp_path / "out" / "images.csv")
    assert (row["scale_source"], float(row["mm_per_px"])) == ("sample_sheet", 0.15)


@pytest.mark.parametrize("source", ["ruler", "card"])
def test_a_ruler_or_card_in_a_video_gives_the_scale_and_is_not_counted(source):
    rng = np.random.default_rng(0)
    reference, option = (draw_ruler(), {"ruler": True})
    if source == "card":
        reference, option = draw_card(rng), {"card_mm": (85.6, 54)}
    pixels = photograph_reference(reference, rng, size_px=(900, 900)).pixels
    counter = VideoCounter(Settings(**option))
    for _ in range(10):
        counter.add(pixels)
    summary = counter.finish().summary
    assert (summary["count"], summary["scale_source"]) == (12, source)
    assert summary["mean_length_mm"] == pytest.approx(SEED_MM[0], rel=0.02)


def test_a_phones_focal_length_is_read_from_its_file(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 26
    Image.new("RGB", (360, 240)).save(tmp_path / "a.jpg", exif=exif)
    assert read_photo(tmp_path / "a.jpg").focal_px == pytest.approx(260, rel=1e-3)


def test_a_scale_unlike_the_batchs_puts_a_warning_on_its_row(cli, read_csv, photos, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("image,mm_per_px\na,0.15\nb,0.45\nc,0.15\n")
    cli("seeds", photos, "-o", tmp_path / "out", "--samples", sheet, "--workers", 1)
    rows = read_csv(tmp_path / "out" / "images.csv")
    assert [row["status"] for row in rows] == ["ok", "warning", "ok"]
    assert "left out of pooled sizes" in rows[1]["message"]
