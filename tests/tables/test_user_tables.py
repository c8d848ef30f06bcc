import contextlib
import csv
import math

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.core.errors import UsageError
from seedscope.io import tables as user_tables
from seedscope.io.tables import read_table

WANTED = {"plot": ["plot_id"], "weight_g": ["weight"]}


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    def write(content, name="weights.csv"):
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("asked_as", ["required", "optional"])
@pytest.mark.parametrize(
    "text",
    [
        "plot,weight_g\n007,2.5\n010,1234.25\n",
        "\ufeffPlot;Weight (g)\r\n007;2,5\r\n010;1.234,25\r\n",
        "PLOT ID\tweight\n007\t2,5 g\n010\t1 234,25 g",
        'plot, weight_g\n007, 2.5\n010, "1,234.25"\n',
        "Trial 2026, north field\n\nplot;weight_g\n\n007;2,5\n;\n010;1234,25\n\n",
        "Weights,,\n,,\nplot,weight_g,\n007,2.5,\n010,1234.25,\n,,\n",
        "plot,weight_g\n007,\uff12\uff0e\uff15\n010,1234.25\n",
        "sep=;\nplot;weight_g\n007;2.5\nplot;weight_g\n010;1234.25\n",
        '"","plot","weight_g"\n"1","007",2.5\n"2","010",1234.25\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(typed, text, asked_as):
    table = read_table(typed(text), **{asked_as: WANTED})
    assert list(table.columns) == ["plot", "weight_g"]
    assert table.text("plot") == ["007", "010"]
    assert table.numbers("weight_g", "g") == [2.5, 1234.25]


def test_a_workbook_gives_cells_as_its_owner_sees_them(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (["Trial"], [], ["plot", "weight", "share"], [7, 1.234, 0.25], ["010", 2, None]):
        sheet.append(row)
    sheet["A4"].number_format, sheet["C4"].number_format = "000", "0%"
    book.save(tmp_path / "weights.xlsx")
    table = read_table(tmp_path / "weights.xlsx", WANTED)
    assert table.text("plot") == ["007", "010"]
    assert table.numbers("weight_g") == [1.234, 2]
    assert table.numbers("share", "%") == pytest.approx([25, math.nan], nan_ok=True)


def test_a_long_table_is_read_to_its_end(typed):
    table = read_table(typed("plot;weight\n" + "1;2,5\n" * 2000 + "last;3\n"), WANTED)
    assert (len(table), table.text("plot")[-1], table.lines[-1]) == (2001, "last", 2002)


def test_a_workbook_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for _ in range(2000):
        book.active.append(["plot", "weight"] * 5)
    book.save(path := tmp_path / "weights.xlsx")
    monkeypatch.setattr(user_tables, "MAX_BYTES", path.stat().st_size)
    with pytest.raises(UsageError, match="unpacks to over"):
        read_table(path)


def test_other_cells_settle_whether_a_mark_is_decimal(typed):
    table = read_table(typed("plot;weight\n1;1.234\n2;0.5\n"), WANTED)
    assert table.numbers("weight_g") == [1.234, 0.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('plot,weight\n1,2\n2,"1,234"\n', "line 3: '1,234' in column 'weight_g' could be 1234"),
        ("plot;weight\n1;1.234\n", "could be 1234 or a decimal"),
        ("plot,weight\n1,heavy\n", "line 2: 'heavy' in column 'weight_g' is not a number"),
        ("plot,weight\n1,2.5 kg\n", "not a number"),
        ("plot,weight\n1,1.2.3\n", "not a number"),
        ("plot,weight\n1,2,5\n", "line 2: more cells than the header"),
        ("plot,mass\n1,2\n", "no header row that names 'plot' and 'weight_g'"),
        ("plot,weight,Plot\n1,2,3\n", "two columns named"),
        ('plot,weight,note\n1,2,"wet\n2,3,dry\n', "line 2: a quote"),
        ('plot,weight,note\n1,2,ok\n2,3,"wet\n3,4,"very, dry"\n', "line 3: a quote"),
        ('plot;weight;note\n1;2;wet\n2;3;"\n3;4;"\n', "line 3: a quote"),
        ('"plot,weight\n1,2\n', "line 1: a quote"),
        pytest.param('plot,weight\n"1,2\n' + "2,3\n" * 50_000, "line 2: a quote", id="long"),
        ("plot,weight\n", "no rows"),
        ("", "no header row"),
        ("plot,weight\nété,2\n".encode("cp1252"), "Save it as 'CSV UTF-8'"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_cause(typed, content, message):
    with pytest.raises(UsageError, match=message):
        read_table(typed(content), WANTED).numbers("weight_g", "g")


def test_a_note_with_line_breaks_is_one_cell(typed):
    table = read_table(typed('plot,weight,note\n1,2,"wet,\nand 5"" deep"\n2,3,\n'), WANTED)
    assert table.text("note") == ['wet,\nand 5" deep', ""]


def test_a_workbook_with_damage_anywhere_reads_right_or_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["plot", "weight"], ["007", 2.5]):
        book.active.append(row)
    book.save(path := tmp_path / "weights.xlsx")
    sound, refusals = path.read_bytes(), []
    for start in range(0, len(sound), 61):
        path.write_bytes(sound[:start] + b"\xff" * 8 + sound[start + 8 :])
        try:
            assert read_table(path, WANTED).text("plot") == ["007"]
        except UsageError as error:
            refusals.append(str(error))
    assert len(refusals) > 10
    assert all("weights.xlsx" in text for text in refusals)


def test_a_damaged_missing_or_huge_file_is_refused(typed, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="sound XLSX"):
        read_table(typed("plot,weight", "weights.xlsx"))
    with pytest.raises(UsageError, match=r"Cannot read none\.csv"):
        read_table(tmp_path / "none.csv")
    monkeypatch.setattr(user_tables, "MAX_BYTES", 5)
    with pytest.raises(UsageError, match="limit"):
        read_table(typed("plot,weight\n1,2\n"))


@given(
    rows=st.lists(
        st.tuples(
            st.from_regex(r'[0-9][0-9a-zé米,;" ]{0,6}[0-9]', fullmatch=True), st.integers(0, 10**8)
        ),
        min_size=1,
        max_size=6,
    ),
    style=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (",", ",")]),
)
def test_any_ids_and_weights_come_back_as_typed(typed, rows, style):
    (delimiter, mark), path = style, typed("")
    with path.open("w", encoding="utf-8", newline="") as file:
        cells = [(plot, f"{cents / 100:.2f}".replace(".", mark)) for plot, cents in rows]
        csv.writer(file, delimiter=delimiter).writerows([("plot", "weight"), *cells])
    table = read_table(path, WANTED)
    assert table.text("plot") == [plot for plot, _ in rows]
    assert table.numbers("weight_g") == [cents / 100 for _, cents in rows]


@given(st.text('01.,;"\t\n\r e-\0x', max_size=40))
def test_any_text_gives_numbers_or_a_message(typed, text):
    with contextlib.suppress(UsageError):
        table = read_table(typed(f"plot,weight\n{text}"), WANTED)
        assert len(table.numbers("weight_g")) == len(table)
