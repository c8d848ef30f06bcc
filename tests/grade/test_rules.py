import numpy as np
import pytest

from seedscope.core.errors import UsageError
from seedscope.jobs import JOBS
from seedscope.results.rules import load_rules
from seedscope.results.verdicts import grade_seeds

RULES = """
[[seed]]
grade = "A"
length_mm = { min = 6 }
matter = { not = ["stone"] }
label = "Whole"

[[seed]]
grade = "B"
label = ["whole", "broken"]

[[sample]]
grade = 1
broken_percent_mass = { max = 4 }

[[sample]]
grade = 2
broken_percent_mass = { max = 7 }

[alerts]
broken_percent_mass = { max = 6 }
"""


def rules(tmp_path, text=RULES):
    (tmp_path / "rules.toml").write_text(text, "utf-8-sig", newline="\r\n")
    return load_rules(tmp_path / "rules.toml")


def test_a_seed_gets_the_first_grade_that_it_meets_and_none_on_a_guess(tmp_path):
    seeds = {
        "length_mm": np.array([6, 5.9, 7, 7, 3]),
        "label": np.array(["whole", "whole", "impurity", "whole", "broken"], object),
        "matter": np.array(["", "", "stone", "", ""], object),
        "flags": np.array(["", "", "", "hidden", "cut;broken"], object),
    }
    assert list(grade_seeds(rules(tmp_path), seeds, JOBS["grade"])) == [
        "A",
        "B",
        "off-grade",
        "",
        "B",
    ]


@pytest.mark.parametrize(
    ("broken", "grade", "alert"),
    [
        (4, "1", ""),
        (6.5, "2", "6.5, over the limit of 6"),
        (9, "off-grade", "over"),
        (np.nan, "", "not checked"),
    ],
)
def test_a_sample_gets_a_grade_and_alerts(tmp_path, broken, grade, alert):
    verdict = rules(tmp_path).judge_sample({"broken_percent_mass": broken})
    assert verdict["grade"] == grade
    assert alert in verdict["alerts"]
    assert bool(alert) == bool(verdict["alerts"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no"),
        ("[alert]\ncount = { max = 1 }", "'alert' is not"),
        ("[alerts]\ncount = 5", "must look like"),
        ("[alerts]\ncount = { min = 5, max = 1 }", "min is above max"),
        ("[alerts]\ncount = { max = 1,5 }", "line 2"),
        ("[[seed]]\ncount = { max = 1 }", "such as grade"),
        ("[alerts]\ncuont = { max = 1 }", "Did you mean count"),
        ('[alerts]\ncount = "many"', "needs min or max"),
    ],
)
def test_a_faulty_file_names_its_fault(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        rules(tmp_path, text).judge_sample({"count": 3})
