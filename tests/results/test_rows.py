import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.core.result import table_of
from seedscope.results.rows import Rows, TableFile, read_chunks, write_table


@given(st.lists(st.text("=+-@'\";,\t\r\n 1a.é米", max_size=6), min_size=1, max_size=5))
def test_any_text_comes_back_as_typed_and_never_as_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    table = {"seed": np.arange(len(texts)), "label": np.array(texts, object)}
    write_table(path, table)
    [read] = read_chunks(path, Rows.of(table).columns)
    assert list(read["label"]) == texts
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            for part in row["label"].split(";"):
                assert not part.startswith(tuple("=+-@")) or set(part[1:]) <= set("1.,")


def test_numbers_keep_six_digits_and_nan_is_an_empty_cell():
    rows = Rows.of({"seed": np.array([1, 2]), "lab_a": np.array([-1.23456789, np.nan])})
    assert rows.csv == "seed,lab_a\n1,-1.23457\n2,\n"


def test_a_table_gains_the_columns_that_later_photos_bring(tmp_path):
    file = TableFile(tmp_path / "images.csv")
    for row in (
        {"image": "a,1", "rye": 1},
        {"image": "b", "flax": 2},
        {"rye": 0.5, "image": "c"},
    ):
        file.append(Rows.of(table_of([row])))
    assert file.path.read_text() == 'image,rye,flax\n"a,1",1,\nb,,2\nc,0.5,\n'
    [read] = read_chunks(file.path, file.columns)
    assert read["rye"] == pytest.approx([1, np.nan, 0.5], nan_ok=True)
