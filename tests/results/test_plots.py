from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.results import plots


def test_bars_are_as_long_as_their_values_and_names_stay_text():
    chart = ElementTree.fromstring(plots.bars({"<b>rye</b>": 10, "flax": 30}, '"%"'))
    short, long = (float(bar.get("width")) for bar in chart.iter("rect"))
    assert long == pytest.approx(3 * short, rel=0.01)
    assert "<b>rye</b>" in [text.text for text in chart.iter("text")]


def test_a_histogram_holds_every_finite_value():
    chart = ElementTree.fromstring(plots.histogram([1, 2, 2, 9, np.nan], "mm"))
    assert sum(int(tip.text.split(": ")[1]) for tip in chart.iter("title")) == 4


@given(st.lists(st.floats(-1e9, 1e9, width=32) | st.just(np.nan), max_size=5))
def test_any_values_give_a_chart_with_finite_coordinates(values):
    for chart in (
        plots.histogram(values, "x"),
        plots.bars({str(row): value for row, value in enumerate(values)}, "x"),
        plots.box_plots({"a": values, "b": []}, "x"),
        plots.scatter(values, values[::-1], "x", "y", diagonal=True),
    ):
        assert ElementTree.fromstring(chart).tag == "svg"
        assert "nan" not in chart
