"""The certificate, the gallery of strays, and results that are pooled again."""

import base64
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from seedscope import SavedRun, Settings
from seedscope.core.outlines import Kind
from seedscope.results.wording import shown

RELEASED = Path(__file__).parents[1] / "releases" / "0.1.0" / "stored.zip"


def read_pdf(path):
    """The text of its only page, and the number of its pictures."""
    document = pypdfium2.PdfDocument(path)
    [page] = document
    pictures = len(list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])))
    text = " ".join(page.get_textpage().get_text_range().split())
    document.close()
    return text, pictures


def test_a_certificate_has_the_parties_the_table_s_figures_and_a_picture(tray, model, tmp_path):
    seeds = [(6 + n / 10, 3, "Arborio") for n in range(18)] + [(7, 2, "Basmati")] * 2
    sheet = "sample,Lot,Customer,Analyst,weight_g\nP1,L-7,Nguyễn & <b>Łucja</b>,Иван,1.2\n"
    photos = {"P1/a.jpg": seeds, "P1/b.jpg": seeds}
    options = {"exports": ["certificates"], "overlays": True}
    saved = tray.run(tmp_path / "out", photos, Settings(classes=model(3)), sheet, **options)
    [row] = tray.rows(saved)
    text, pictures = read_pdf(saved.folder / "certificates" / "P1.pdf")
    assert pictures == 1
    for name in ("tsw_g", "mean_length_mm", "purity_percent", "pure_seed_percent_mass"):
        value, low, high = (shown(row[name + end]) for end in ("", "_low", "_high"))
        assert f"{value} {low} to {high} 40" in text
    for fact in ("L-7", "Nguyễn & <b>Łucja</b>", "Иван", "40 seeds in 2 photos, 1.2 g"):
        assert fact in text
    for fact in (f"Seedscope {saved.facts['version']}", "claims no accreditation", "Signature"):
        assert fact in text


def test_any_names_give_one_page_each_inside_the_folder(tray, tmp_path):
    names = ["../a", "A", "con", "稻 벼 ข้าว", "x" * 3000]
    photos = {f"{n}.jpg": {"seeds": [7], "sample": name} for n, name in enumerate(names)}
    saved = tray.run(tmp_path / "out", photos, exports=["certificates"])
    texts = {path.stem: read_pdf(path)[0] for path in saved.folder.glob("certificates/*")}
    assert len({stem.casefold() for stem in texts}) == len(names)
    assert {"a", "A~2", "sample_con"} <= texts.keys()
    assert sum("cannot print" in text for text in texts.values()) == 1


def lot(rng, count):
    sizes = rng.normal((7, 3), (0.35, 0.15), (count, 2)).tolist()
    colours = np.int32((200, 170, 110) * rng.normal(1, 0.04, (count, 1))).tolist()
    return [(*size, "", Kind.SEED, False, tuple(c)) for size, c in zip(sizes, colours, strict=True)]


@pytest.mark.parametrize(("per_photo", "with_stray"), [(60, 60), (3, 3), (60, 3)])
@pytest.mark.parametrize(
    ("stray", "reason"),
    [
        ((4.5, 3, "", Kind.SEED), "shorter"),
        ((7, 3, "", Kind.SEED, False, (190, 110, 90)), "redder"),
    ],
)
def test_a_stray_comes_first_in_the_gallery(tray, tmp_path, per_photo, with_stray, stray, reason):
    rng = np.random.default_rng(0)
    photos = {f"{n}.jpg": lot(rng, per_photo) for n in range(6)}
    photos["4.jpg"] = photos["4.jpg"][:with_stray]
    photos["4.jpg"][1] = stray
    photos["5.jpg"].append((5, 5, "", Kind.FOREIGN))
    saved = tray.run(tmp_path / "out", photos)
    first, *_, last = tray.rows(saved, "strays")
    assert (first["image"], first["seed"], first["reason"]) == ("4.jpg", 2, reason)
    assert (last["image"], last["reason"]) == ("5.jpg", "taken for foreign matter")
    page = (saved.folder / "report.html").read_text("utf-8").partition('class="strays"')[2]
    picture = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', page)[1])))
    colour = stray[5] if reason == "redder" else (200, 170, 110)
    assert picture.getpixel((48, 48)) == pytest.approx(colour, abs=6)


@pytest.mark.parametrize("job", ["seeds", "mix", "grade", "panicles", "video"])
def test_the_first_release_s_results_pool_without_their_photos(
    cli, tray, tmp_path, monkeypatch, job
):
    shutil.unpack_archive(RELEASED, tmp_path / "stored")
    monkeypatch.chdir(tmp_path)
    old = SavedRun.open(f"stored/{job}")
    photo, *_ = tray.rows(old, "images")
    Path("sheet.csv").write_text(f"image,sample\n{photo['image']},P1\n")
    cli("pool", old.folder, "-o", "new", "--samples", "sheet.csv", "--export", "certificates")
    new = SavedRun.open("new")
    sample, *_ = tray.rows(new)
    shared = [n for n in photo.keys() & sample.keys() if not isinstance(photo[n], str)]
    assert {"count", "mean_aspect_ratio"} <= set(shared)
    assert [sample[n] for n in shared] == pytest.approx(
        [photo[n] for n in shared], 1e-4, nan_ok=True
    )
    assert new.facts["checksums"]["model"][:12] in read_pdf("new/certificates/P1.pdf")[0]
    assert new.facts["checksums"]["model"] == old.facts["checksums"]["model"]


def test_pooling_again_takes_a_new_sheet_and_leaves_the_old_folder(cli, tray, tmp_path):
    photos = {f"P1/{n}.jpg": [7] * 20 for n in range(5)}
    old = tray.run(tmp_path / "old", photos, sheet="sample,weight_g\nP1,2\n").folder
    assert "--samples" in cli("pool", old, "-o", tmp_path / "new", status=2).output
    (sheet := tmp_path / "sheet.csv").write_text("sample,weight_g\nP1,3\n")
    assert "stays as it is" in cli("pool", old, "-o", old, "--samples", sheet, status=2).output
    cli("pool", old, "-o", tmp_path / "new", "--samples", sheet)
    weights = [tray.rows(SavedRun.open(each))[0]["tsw_g"] for each in (old, tmp_path / "new")]
    assert weights == [20, 30]
