import pytest

from seedscope.core.errors import UsageError
from seedscope.results.samples import load_samples


@pytest.fixture
def sheet(tmp_path):
    def load(text):
        (tmp_path / "sheet.csv").write_text(text, "utf-8")
        return load_samples(tmp_path / "sheet.csv")

    return load


@pytest.mark.parametrize(
    ("image", "row"),
    [
        ("IMG_1.JPG", 0),
        ("trial/img_1.jpg", 0),
        ("day2/a.jpg", 1),
        ("day1/a.jpg", None),
        ("e\u0301te\u0301.png", 2),
        ("scan.tif#2", 3),
        ("scan.tif#1", 4),
        ("IMG_10.jpg", None),
    ],
)
def test_a_photo_finds_its_row_by_path_or_name(sheet, image, row):
    samples = sheet("File,plot\nimg_1.jpg,1\nday2\\a.jpg,1\nété,2\nscan.tif#2,3\nscan.tif,4\n")
    assert samples.row_of(image) == row


@pytest.mark.parametrize(
    ("image", "code", "row"),
    [
        ("IMG_1.jpg", "007", 0),
        ("007.jpg", "13RPN_01", 1),
        ("007/IMG_1.jpg", "", 0),
        ("13RPN_01_seed_photo_1_2026-03-01-10-15-00.jpg", "", 1),
        ("7.jpg", "", None),
        ("007/IMG_2026-03-01-10-15-00.jpg", "", 0),
        ("2.jpg", "", None),
    ],
)
def test_a_field_book_file_joins_by_code_or_by_id(sheet, image, code, row):
    samples = sheet("plot_id,row,range,seed_name\n007,1,1,Kansas\n13RPN_01,2,1,Hill\n")
    assert samples.row_of(image, code) == row


@pytest.mark.parametrize(
    ("image", "row"),
    [
        ("2/OTHER_07_seed_photo_2026-03-01-10-15-00.jpg", None),
        ("2_07_seed_photo_2026-03-01-10-15-00.jpg", None),
        ("2/NORTH_01_seed_photo_2026-03-01-10-15-00.jpg", 0),
        ("2/IMG_1.jpg", 1),
    ],
)
def test_a_field_book_photo_of_another_field_joins_no_plot_by_its_number(sheet, image, row):
    assert sheet("plot_id,plot\nNORTH_01,1\nNORTH_02,2\n").row_of(image) == row


def test_a_photo_keeps_its_sample_name_unless_the_sheet_has_ids(sheet):
    assert sheet("image,variety\na.jpg,Arina\n").name(0, "lot 7") == "lot 7"
    assert sheet("image,sample\na.jpg,S1\n").name(0, "lot 7") == "S1"


def test_a_sheet_gives_each_photo_its_weighing(sheet):
    samples = sheet("image;Weight (g);Moisture %\na.jpg;5,25;12%\nb.jpg;;\n")
    assert samples.weighing(0) == {"weight_g": 5.25, "moisture": 12}
    assert samples.weighing(1) == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,plot\na.jpg,1\nA.JPG,2\n", "line 3: 'A.JPG' in column 'image' is also on line 2"),
        ("variety,treatment\nx,1\nx,2\n", "needs a column named 'image' or 'sample'"),
        ("image,weight\na.jpg,-2\n", "line 2: -2 g in 'weight' is not possible"),
    ],
)
def test_a_sheet_that_would_mislabel_photos_is_refused(sheet, text, message):
    with pytest.raises(UsageError, match=message):
        sheet(text)


def test_a_file_name_that_two_folders_hold_must_be_given_with_its_folder(sheet):
    with pytest.raises(UsageError, match="both 'day1' and 'day2'"):
        sheet("image,plot\na.jpg,1\n").check_names(["day1/a.jpg", "day2/a.jpg"])
