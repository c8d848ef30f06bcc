import numpy as np
import pytest

from seedscope.classify.purity import Classes
from seedscope.core.errors import UsageError
from seedscope.jobs.mix.recipes import Recipe, load_recipe
from seedscope.jobs.mix.separation import find_separation
from seedscope.jobs.mix.shares import share_table


def recipe(tmp_path, text):
    (tmp_path / "recipe.csv").write_text(text, "utf-8")
    return load_recipe(tmp_path / "recipe.csv", ["red clover", "rye"], closed=True)


def test_shares_by_mass_are_compared_with_the_target():
    wanted = Recipe({"clover": 2, "rye": 24}, {"clover": 10, "rye": 90})
    table = share_table(Classes.certain({"clover": 300, "rye": 100, "unknown": 100}), wanted)
    np.testing.assert_allclose(table["percent_count"], [60, 20, 20])
    np.testing.assert_allclose(table["percent_mass"], [20, 80, np.nan])
    np.testing.assert_allclose(table["deviation_points"], [10, -10, np.nan])
    assert list(table["verdict"]) == ["high", "low", ""]


def test_intervals_hold_the_true_share_19_times_in_20():
    rng, shares, tsw_g = np.random.default_rng(0), np.array([0.6, 0.3, 0.1]), np.array([2, 25, 13])
    truth = {"count": 100 * shares, "mass": 100 * shares * tsw_g / (shares @ tsw_g)}
    weights = Recipe(dict(zip("abc", tsw_g, strict=True)))
    draws = rng.multinomial(200, shares, 400)
    tables = [
        share_table(Classes.certain(dict(zip("abc", draw, strict=True))), weights) for draw in draws
    ]
    for basis, true in truth.items():
        low, high = (
            np.array([t[f"percent_{basis}_{end}"] for t in tables]) for end in ("low", "high")
        )
        assert ((low <= true) & (true <= high)).mean(axis=0) == pytest.approx(0.95, abs=0.035)


def test_a_steady_mix_is_seldom_called_separating_and_a_drift_is_found():
    rng = np.random.default_rng(0)
    steady = [find_separation(rng.multinomial(300, [0.5, 0.3, 0.2], 6)) for _ in range(300)]
    assert np.mean([found.verdict == "separating" for found in steady]) < 0.07
    drift = [rng.multinomial(300, [s, 0.8 - s, 0.2]) for s in np.linspace(0.6, 0.4, 6)]
    found = find_separation(np.array(drift))
    assert list(found.drifting) == [True, True, False]
    assert found.change_points[0] == pytest.approx(-20, abs=7)


def test_samples_that_jump_about_are_uneven():
    counts = np.array([[200, 100], [100, 200], [210, 90], [90, 210], [200, 100]])
    assert find_separation(counts).verdict == "uneven"


def test_a_recipe_is_read_as_people_type_it(tmp_path):
    text = "Spring mix\nCrop;TKW (g);Target %\nRed Clover ;1,8;10%\n\nRYE;25;90%\nTotal;;100%\n"
    assert recipe(tmp_path, text) == Recipe(
        {"red clover": 1.8, "rye": 25}, {"red clover": 10, "rye": 90}
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("rye,25,90\nclover,2,10", "'clover' is not a taught class"),
        ("rye,25,50\nRye,25,50", "listed twice"),
        ("rye,25,70\nred clover,2,10", "add up to 80"),
        ("rye,,90\nred clover,2,10", "'rye' needs a number"),
    ],
)
def test_a_faulty_recipe_names_its_fault(tmp_path, rows, message):
    with pytest.raises(UsageError, match=message):
        recipe(tmp_path, "species,tsw_g,target_percent\n" + rows)


def test_the_example_mix_is_counted_and_found_to_separate(cli, read_csv, tmp_path):
    files, out, scale = tmp_path / "examples", tmp_path / "out", ["--mm-per-px", 0.1]
    cli("examples", files, "--only", "mix")
    assert "--classes" in cli("mix", files / "mix", "-o", out, status=2).output
    cli("teach", files / "lots", "-o", tmp_path / "model", *scale)
    options = ["--classes", tmp_path / "model", "--recipe", files / "recipe.csv", "--no-overlays"]
    cli("mix", files / "mix", "-o", out, *options, *scale)
    truth = read_csv(files / "mix-truth.csv")
    for row in read_csv(out / "mix_total.csv")[:5]:
        true = sum(int(one["true_count"]) for one in truth if one["species"] == row["species"])
        assert int(row["count"]) == pytest.approx(true, rel=0.1)
    verdicts = {row["species"]: row["verdict"] for row in read_csv(out / "separation.csv")}
    assert verdicts["red clover"] == "separating"
    assert "red clover falls" in (out / "report.html").read_text("utf-8")

    weighings = tmp_path / "weighings.csv"
    weighings.write_text("image,sample,weight_g\nsample-1,A,2\nsample-2,A,3\n", "utf-8")
    photos = sorted((files / "mix").glob("sample-[12].jpg"))
    cli("mix", *photos, "-o", tmp_path / "weighed", *options, *scale, "--samples", weighings)
    [check] = read_csv(tmp_path / "weighed" / "replicates.csv")
    assert (check["sample"], check["photos"], check["verdict"]) == ("A", "2", "differ")
