"""Every photo job on the labelled real photos, with default options.

The limits lie just beyond the figures in the manual, so a change that makes one worse fails here.
Tighten them when a figure improves. The real video is in tests/video.
"""

import json
import runpy

import pytest

LOWER_IS_BETTER = ("_error_%", "_p90_%", "silent_%", "warned_%")
LIMITS = {
    "seeds/arabidopsis": {"count_error_%": 1.1, "f1": 0.991},
    "seeds/beans-coin": {"f1": 0.99, "length_error_%": 1.1, "scale_error_%": 1.1},
    "seeds/dense-flat": {"f1": 0.995, "length_error_%": 1.9, "length_p90_%": 6},
    "seeds/dense-round": {"count_error_%": 0.8, "f1": 0.993, "length_error_%": 3.3},
    "seeds/milled-rice": {"count_error_%": 3.0, "silent_%": 0},
    "seeds/paddy": {"count_error_%": 2.0, "f1": 0.988},
    "seeds/sorghum": {"count_error_%": 0.4, "f1": 0.997, "length_error_%": 1.8},
    "seeds/soybean-plate": {"count_error_%": 0.25},
    "wild/bottle-cap": {"right_%": 100, "warned_%": 10, "scale_error_%": 2.5},
    "wild/drawn": {"right_%": 80, "silent_%": 0},
    "wild/maize-red": {"right_%": 100, "warned_%": 0},
    "wild/one-bean": {"right_%": 96, "silent_%": 0, "warned_%": 10},
    "wild/one-seed": {"right_%": 100, "warned_%": 5},
    "wild/weeds": {"right_%": 93, "silent_%": 0, "warned_%": 21},
    "mix/six-species": {"f1": 0.995, "label_accuracy": 0.98},
    "grade/maize-red": {"f1": 0.96, "whole_kept": 0.55, "impurity_found": 0.7},
    "grade/milled-boxes": {"f1": 0.96, "whole_kept": 0.92, "broken_found": 0.59},
    "panicles/black-cloth": {"count_error_%": 5.6, "f1": 0.955, "panicle_length_error_%": 1},
    "panicles/spread-backlit": {"count_error_%": 3.2, "f1": 0.955, "panicle_length_error_%": 1},
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_set_of_real_photos_scores_as_the_manual_says(name, real_data, cli, tmp_path):
    folder = real_data / "score" / name
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    options = truth["options"]
    if (folder / "examples").is_dir():
        cli("teach", folder / "examples", "-o", tmp_path / "taught.classes")
        options += ["--classes", tmp_path / "taught.classes"]
    cli(truth["command"], folder / "images", "-o", tmp_path / "out", *options)

    score = runpy.run_path(str(real_data.parent / "tools" / "score.py"))["score"]
    figures = score(folder, tmp_path / "out")
    worse = {
        figure: figures[figure]
        for figure, limit in (LIMITS[name] | {"bad_rows": 0}).items()
        if (
            figures[figure] > limit
            if figure.endswith((*LOWER_IS_BETTER, "rows"))
            else figures[figure] < limit
        )
    }
    assert worse == {}
