"""The files of a results folder, written from results whose every number is known."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import openpyxl
import pyarrow.parquet
import pytest
from PIL import Image

from seedscope import Outputs, Result, SavedRun, Settings, UsageError
from seedscope.calibrate.scale import Scale
from seedscope.core.outlines import Outlines, unit_circle
from seedscope.core.result import Found
from seedscope.io.photos import Photo
from seedscope.jobs.panicles.columns import PANICLES
from seedscope.jobs.pipeline import describe
from seedscope.results import exports
from seedscope.results.folder import ResultsFolder
from seedscope.results.overlay import draw_overlay
from seedscope.results.record import make_record, overlay_path

PIXELS = np.full((200, 300, 3), (120, 90, 60), np.uint8)
LENGTH = "grain length in mm|CO_320:0000736"
FORMULA, MARKUP = "=HYPERLINK(1)", "<script>alert(1)</script>"


def result(*lengths_mm, **options):
    points = [
        unit_circle() * (length * 5, 15) + (50 + 100 * place, 100)
        for place, length in enumerate(lengths_mm)
    ]
    return describe(
        Photo(PIXELS), Found(Outlines.certain(points), Scale.uniform(0.1)), Settings(**options)
    )


def write(out, results, settings=None, **options):
    outputs = Outputs(**options)
    with ResultsFolder(out, settings or Settings(), outputs) as folder:
        for name, each in results.items():
            folder.add(make_record(name, PIXELS, each, outputs))
        return folder.finish()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    (folder / "sheet.csv").write_text(
        f"image,plot,Treatment,count,observationUnitDbId\nb,007,{FORMULA},2,71\n"
        f"c.png,007,{FORMULA},1,71\nd.jpg,010,{MARKUP},0,72\nlost.jpg,011,dry,5,73\n"
    )
    results = {
        "a.jpg": Result.error(f"Cannot read {MARKUP}."),
        "b.jpg": result(6, 7),
        "c.png": result(8),
        "d.jpg": result(),
    }
    every = ("xlsx", "parquet", "breedbase", "brapi", "crops")
    write(folder / "out", results, samples=folder / "sheet.csv", exports=every, trait_ids="rice")
    return folder / "out"


def test_the_sheet_is_joined_to_photos_and_seeds(out, read_csv):
    images, seeds = read_csv(out / "images.csv"), read_csv(out / "seeds.csv")
    assert list(images[0])[:5] == ["image", "status", "message", "count", "mm_per_px"]
    assert [(r["status"], r["count"], r["sheet_count"], r["plot"]) for r in images] == [
        ("error", "", "", ""),
        ("ok", "2", "2", "007"),
        ("ok", "1", "1", "007"),
        ("ok", "0", "0", "010"),
    ]
    assert {(row["sample"], row["Treatment"]) for row in seeds} == {("007", f"'{FORMULA}")}


def test_rows_and_photos_that_match_nothing_are_listed(out):
    assert SavedRun.open(out).notes == [
        "Rows of sheet.csv that match no photo: 011 (line 5).",
        "Photos that match no row of sheet.csv: a.jpg.",
    ]


def test_samples_and_treatments_get_summaries(out, read_csv):
    first, second = read_csv(out / "summary_by_sample.csv")
    assert (first["photos"], first["count"], second["count"]) == ("2", "3", "0")
    assert float(first["mean_length_mm"]) == pytest.approx(7, abs=0.01)
    assert float(first["sd_length_mm"]) == pytest.approx(1, abs=0.01)
    assert len(read_csv(out / "summary_by_treatment.csv")) == 2


def test_the_report_fetches_nothing_and_shows_users_text_as_text(out):
    page = (out / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "Cannot read &lt;script&gt;" in page
    assert page.index("Look at these first") < page.index("<svg")
    assert set(re.findall(r'src="(\w+):', page)) == {"data"}
    assert page.count("<img") == 3
    assert all((out / link).exists() for link in re.findall(r'href="([^"]+)', page))


def test_the_workbook_has_numbers_as_numbers_and_no_formula(out):
    header, *rows = openpyxl.load_workbook(out / "results.xlsx")["seeds"].rows
    cells = {name.value: cell for name, cell in zip(header, rows[0], strict=True)}
    assert len(rows) == 3
    assert cells["length_mm"].value == pytest.approx(6, abs=0.01)
    assert (cells["plot"].value, cells["confidence"].value) == ("007", None)
    assert (cells["Treatment"].value, cells["Treatment"].data_type) == (FORMULA, "s")


def test_a_table_too_long_for_one_sheet_goes_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_SHEET_ROWS", 2)
    write(tmp_path, {"a.jpg": result(6, 7, 8)}, exports=["xlsx"])
    book = openpyxl.load_workbook(tmp_path / "results.xlsx")
    assert [sheet.max_row for sheet in book if sheet.title.startswith("seeds")] == [3, 2]


def test_parquet_keeps_types_and_empty_cells(out):
    images = pyarrow.parquet.read_table(out / "images.parquet").to_pydict()
    assert images["count"] == [None, 2, 1, 0]
    assert (images["plot"][1], images["Treatment"][1]) == ("007", FORMULA)


def test_breeding_databases_get_one_value_for_each_plot_and_trait(out, read_csv):
    first, second = read_csv(out / "breedbase.csv")
    assert first["observationunit_name"] == "007"
    assert float(first[LENGTH]) == pytest.approx(7, abs=0.01)
    assert second[LENGTH] == ""
    length, *others = json.loads((out / "brapi.json").read_bytes())
    assert len(others) == 2
    assert (length["observationUnitDbId"], length["observationUnitName"]) == ("71", "007")
    assert length["value"] == first[LENGTH]


def test_panicle_length_is_exported_in_centimetres(tmp_path, read_csv):
    photo = result(6)
    photo.tables["seeds"]["yellowness"] = np.array([80.0])
    photo.tables["panicles"] = {
        **{column.name: np.array([200.0, 240.0, 60.0]) for column in PANICLES},
        "part": np.array(["panicle", "panicle", "branch"], object),
    }
    photo.totals.clear()
    write(tmp_path, {"p1.jpg": photo}, Settings(job="panicles"), exports=["breedbase"])
    [row] = read_csv(tmp_path / "breedbase.csv")
    assert (row["observationunit_name"], row["panicle length in cm|CO_320:0000826"]) == ("p1", "22")


def test_a_lab_maps_columns_to_its_own_variables(tmp_path):
    (tmp_path / "ids.csv").write_text("Column;ID;Factor\ncount;88;0,5\n")
    write(tmp_path / "o", {"a.jpg": result(6)}, exports=["brapi"], trait_ids=tmp_path / "ids.csv")
    [observation] = json.loads((tmp_path / "o" / "brapi.json").read_bytes())
    assert (observation["observationVariableDbId"], observation["value"]) == ("88", "0.5")


def test_without_variables_no_file_is_written_that_a_database_would_refuse(tmp_path):
    saved = write(tmp_path, {"a.jpg": result(6)}, exports=["breedbase", "brapi"])
    assert not [*tmp_path.glob("breedbase.*"), *tmp_path.glob("brapi.*")]
    assert "--trait-ids" in saved.notes[0]


@pytest.mark.parametrize("id", ["TO:0000146", "77012"])
def test_an_id_that_breedbase_would_refuse_is_refused_first(tmp_path, id):
    (ids := tmp_path / "ids.csv").write_text(f"column,id\nmean_length_mm,{id}\n")
    with pytest.raises(UsageError, match=f"line 2: Breedbase would refuse '{id}'"):
        write(tmp_path / "o", {}, exports=["breedbase"], trait_ids=ids)


def test_breedbase_gets_its_own_plot_names_and_no_stranger(tmp_path, read_csv):
    (sheet := tmp_path / "layout.csv").write_text("plot_name,plot_id,plot_number\nT26_1,38857,1\n")
    results = {"38857.jpg": result(6), "stray.jpg": result(7)}
    write(tmp_path / "o", results, samples=sheet, exports=["breedbase", "brapi"], trait_ids="rice")
    [row] = read_csv(tmp_path / "o" / "breedbase.csv")
    first = json.loads((tmp_path / "o" / "brapi.json").read_bytes())[0]
    assert row["observationunit_name"] == first["observationUnitName"] == "T26_1"
    assert first["observationUnitDbId"] == "38857"


@pytest.mark.parametrize(
    ("table", "grams"),
    [("", 24), ("tsw_g,TO:0000382,", 24 / 0.87), ("tsw_g,77015,12%", 24 / 0.88)],
)
def test_a_weight_is_exported_at_the_moisture_of_its_variable(tmp_path, table, grams):
    (ids := tmp_path / "ids.csv").write_text(f"column,id,moisture\n{table}\n")
    results = {
        "a.jpg": result(6, 6, weight_g=0.06, moisture=20),
        "unknown.jpg": result(6, 6, weight_g=0.06),
    }
    saved = write(tmp_path / "o", results, exports=["brapi"], trait_ids=ids if table else "rice")
    observations = json.loads((tmp_path / "o" / "brapi.json").read_bytes())
    [weight] = [o for o in observations if re.search("weight|tsw", o["observationVariableName"])]
    assert weight["observationUnitName"] == "a"
    assert float(weight["value"]) == pytest.approx(grams, rel=1e-4)
    assert "only with their seeds' moisture" in saved.notes[0]


def test_graded_milled_rice_is_exported_with_its_chalk_and_head_rice(tmp_path, read_csv):
    pixels, settings = np.full((200, 400, 3), 20, np.uint8), Settings(job="grade")
    points = np.mgrid[60:400:130, 30:200:45].T.reshape(-1, 1, 2) + unit_circle() * (42, 14)
    cv2.fillPoly(pixels, points.astype(np.int32), (165, 165, 160))
    cv2.fillPoly(pixels, points[:1].astype(np.int32), (225, 225, 220))
    graded = describe(Photo(pixels), Found(Outlines.certain(points)), settings)
    write(tmp_path, {"lot.jpg": graded}, settings, exports=["breedbase"], overlays=False)
    [row] = read_csv(tmp_path / "breedbase.csv")
    assert float(row["chalky grains in percent|CO_320:0001511"]) == pytest.approx(100 / 12, 1e-4)
    assert row["head rice in percent|CO_320:0000988"] == "100"


def test_each_seed_is_cropped_with_a_margin(out):
    with Image.open(out / "crops" / "b.jpg" / "0002.png") as crop:
        assert 70 < crop.width < 90
        assert crop.getpixel((0, 0)) == (120, 90, 60)


def test_the_overlay_draws_on_the_outline_and_leaves_the_photo_alone():
    picture = draw_overlay(PIXELS, result(6))
    assert picture[84:86, 50, 1].max() > 150
    assert (picture[:80] == PIXELS[:80]).all()
    assert (PIXELS[0, 0] == PIXELS).all()


def test_no_two_photos_share_an_overlay():
    names = ["a.jpg", "a.png", "a.png.jpg", "a.jpg.jpg", "a.tif#2", "a.tif#2.jpg", "b/a.jpg"]
    assert len(set(map(overlay_path, names))) == len(names)


def test_a_photo_at_another_scale_than_the_rest_is_pointed_out(tmp_path):
    results = {f"{n}.jpg": result(6) for n in range(6)}
    results["3.jpg"].summary["mm_per_px"] = 0.2
    write(tmp_path, results, overlays=False)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r"<b>(.*?)</b>", page) == ["3.jpg"]


def test_a_run_of_a_later_format_is_not_misread(tmp_path):
    (tmp_path / "run.json").write_text('{"seedscope_format": 99}')
    with pytest.raises(UsageError, match="newer Seedscope"):
        write(tmp_path, {})


def test_a_run_of_the_first_format_still_opens():
    saved = SavedRun.open(Path(__file__).parent / "format-1")
    assert saved.settings.disc_mm == 23
    assert list(saved.table("images")["count"]) == [2]
