"""summary_by_sample.csv: one weight, one set of shares and one grade for a lot."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import Phase, given
from hypothesis import settings as effort
from hypothesis import strategies as st
from scipy import stats

from seedscope import Outputs, Result, Settings
from seedscope.core.estimates import student
from seedscope.core.outlines import Kind
from seedscope.results.folder import ResultsFolder
from seedscope.results.pooling.samples import Pooler
from seedscope.results.pooling.sums import PhotoRow
from seedscope.results.samples import load_samples

RULES = """
[[seed]]
grade = "long"
length_mm = { min = 7.05 }

[[sample]]
grade = "No. 1"
broken_percent_count = { max = 2 }

[[sample]]
grade = "No. 2"
broken_percent_count = { max = 10 }
"""
BROKEN = (3, 3, "", Kind.BROKEN)

a_seed = st.tuples(
    st.integers(60, 80).map(lambda tenths: tenths / 10),
    st.integers(20, 35).map(lambda tenths: tenths / 10),
    st.sampled_from(["Arborio", "Arborio", "Basmati", "Jasmine", "unknown"]),
    st.sampled_from([Kind.SEED, Kind.SEED, Kind.SEED, Kind.BROKEN, Kind.FOREIGN]),
    st.booleans(),
)


def about(cell):
    """Outlines are single-precision, so a seed's size varies a little with its place."""
    return cell if isinstance(cell, str) else pytest.approx(cell, 1e-3, 1e-3, nan_ok=True)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "sheet.csv").write_text("sample,weight_g,moisture\nP1,2.0,11\n")
    (folder / "rules.toml").write_text(RULES)
    (folder / "sizes.toml").write_text(RULES.replace("broken_percent_count", "mean_length_mm"))
    (folder / "recipe.csv").write_text("species,tsw_g,target\nArborio,30,60\nBasmati,20,40\n")
    return folder


@pytest.mark.parametrize("job", ["seeds", "mix", "grade"])
@effort(max_examples=20, phases=[Phase.generate])
@given(placed=st.lists(st.tuples(a_seed, st.integers(0, 3)), min_size=1, max_size=30))
def test_a_sample_s_figures_do_not_depend_on_how_photos_divide_its_seeds(
    tray, model, files, job, placed
):
    own = {"mix": {"recipe": files / "recipe.csv"}, "grade": {"milled": False}}.get(job, {})
    own["rules"] = files / ("rules.toml" if job == "grade" else "sizes.toml")
    settings = Settings(job=job, classes=model(5), **own)
    pooler = Pooler(settings, load_samples(files / "sheet.csv"))

    def pooled(parts):
        weighed = settings.changed(weight_g=2.0, moisture=11)
        results = [tray.photo(seeds, weighed, mm_per_px=0.5, sample="P1")[1] for seeds in parts]
        rows = [PhotoRow({"image": str(n)} | r.row, r.totals, 0) for n, r in enumerate(results)]
        table = pooler.table(pooler.samples(pooler.reconcile(rows)))
        return {name: cell for name, [cell] in table.items()}, results[0].summary

    together, photo = pooled([[seed for seed, _ in placed]])
    apart, _ = pooled([[seed for seed, place in placed if place == n] for n in range(4)])
    # The grade job judges these against the other kernels of a photo, before any pooling.
    judged = ("kernel_length", "head_rice", "large_", "medium_", "small_", "layout", "grain")
    judged += ("straw", "husk", "stone", "dust")
    by_matter = job == "grade" and any(seed[3] == Kind.FOREIGN for seed, _ in placed)
    assert apart.keys() == together.keys()
    for name in together.keys() - {"photos", "status", "message"}:
        if any(word in name for word in judged) or (
            by_matter and ("mass" in name or "tsw" in name)
        ):
            continue
        same = about(together[name])
        assert apart[name] == same, name
        assert photo.get(name, together[name]) == same, name


def test_a_weight_on_a_row_of_five_photos_is_the_weight_of_them_all(tray, tmp_path, read_csv):
    photos = {f"P1/{n}.jpg": [7] * 20 for n in range(5)} | {"P2/0.jpg": [7] * 10}
    sheet = "sample,weight_g,moisture\nP1,2.0 g,14\nP2,0.3,14\n"
    ids = tmp_path / "ids.csv"
    ids.write_text("column,id\ntsw_g,77\n")
    saved = tray.run(tmp_path / "out", photos, sheet=sheet, exports=["brapi"], trait_ids=ids)
    found = [(r["status"], r["photos"], r["weight_g"], r["tsw_g"]) for r in tray.rows(saved)]
    assert found == [("ok", 5, 2, 20), ("ok", 1, 0.3, 30)]
    assert saved.table("images")["tsw_g"].tolist() == [20] * 5 + [30]
    assert [o["value"] for o in json.loads((saved.folder / "brapi.json").read_text())] == [
        "20",
        "30",
    ]
    assert "replicates" not in saved.tables


def test_a_weighing_with_a_failed_photo_gives_no_weight(tray, tmp_path):
    photos = {"P1/a.jpg": [7] * 20, "P1/b.jpg": Result.error("It cannot be read.")}
    saved = tray.run(tmp_path / "out", photos, sheet="sample,weight_g\nP1,2\n")
    [row] = tray.rows(saved)
    assert (row["status"], row["count"]) == ("warning", 20)
    assert np.isnan([row["tsw_g"], *saved.table("images")["tsw_g"]]).all()
    assert "P1/b.jpg, with no result" in row["left_out"]
    assert "no thousand-seed weight" in saved.notes[0]


@pytest.mark.parametrize(
    ("weights", "tsw_g", "doubt"),
    [
        ((1, 2), 75, ""),
        ((2, 2), 100, "2 g is taken as the weight of each photo"),
        ((1, ""), 100, "only the photos on its row"),
    ],
)
def test_separate_weighings_add_up_and_ambiguous_ones_say_so(tray, tmp_path, weights, tsw_g, doubt):
    sheet = "image,sample,weight_g\na,P1,{}\nb,P1,{}\n".format(*weights)
    [row] = tray.rows(tray.run(tmp_path / "o", {"a.jpg": [7] * 10, "b.jpg": [7] * 30}, sheet=sheet))
    assert row["tsw_g"] == pytest.approx(tsw_g)
    assert doubt in row["message"]
    assert bool(doubt) == bool(row["message"])


def test_millimetres_pool_over_the_seeds_that_have_them_and_pixels_at_one_resolution(
    tray, tmp_path
):
    def lot(name, *photos):
        return {f"{name}{n}.jpg": photo | {"sample": name} for n, photo in enumerate(photos)}

    near, bare = {"seeds": [6, 7, 8, 7], "mm_per_px": 0.1}, {"seeds": [7] * 9, "scaled": False}
    photos = lot("scales", near, {"seeds": [8, BROKEN]}) | lot("some", near, bare)
    photos |= lot("none", bare, bare) | lot("sizes", bare, near | {"scaled": False})
    scales, some, none, sizes = tray.rows(tray.run(tmp_path / "out", photos))
    assert (scales["status"], scales["count"], scales["n_length_mm"]) == ("ok", 6, 5)
    interval = stats.t.interval(0.95, 4, 7.2, stats.sem([6, 7, 8, 7, 8]))
    assert (scales["mean_length_mm_low"], scales["mean_length_mm_high"]) == pytest.approx(
        interval, 1e-3
    )
    assert "1 of 6 seeds" in scales["left_out"]
    assert (some["status"], some["count"], some["n_length_mm"]) == ("warning", 13, 4)
    assert some["n_aspect_ratio"] == 13
    assert "some1.jpg, with no scale" in some["left_out"]
    assert (none["mean_length_px"], none["n_length_px"]) == pytest.approx((35, 18), 1e-3)
    assert np.isnan([row["mean_length_px"] for row in (scales, some, sizes)]).all()
    assert "differ in size and have no scale" in sizes["message"]


def test_a_photo_with_an_odd_scale_is_warned_of_and_stays_out_of_the_sizes(tray, tmp_path):
    photos = {f"{n}.jpg": {"seeds": [5] * 20, "sample": "A"} for n in range(3)}
    photos["odd.jpg"] = {"seeds": [10] * 20, "sample": "A", "mm_per_px": 0.4}
    saved = tray.run(tmp_path / "out", photos)
    [row] = tray.rows(saved)
    assert (row["count"], row["n_length_mm"], row["mean_length_mm"]) == (80, 60, about(5))
    assert "odd.jpg, with an odd scale" in row["left_out"]
    assert saved.table("images")["status"].tolist() == ["ok"] * 3 + ["warning"]
    assert "2 times as long" in saved.table("images")["message"][3]


def test_a_share_by_mass_is_as_unsure_as_the_few_objects_that_it_rests_on(tray, tmp_path):
    photos = {"a.jpg": [(5, 2)] * 98 + [(8, 6, "", Kind.FOREIGN)] * 2}
    [row] = tray.rows(tray.run(tmp_path / "out", photos, Settings(job="grade")))
    count, mass = (
        row[f"impurity_percent_{b}_low"] / row[f"impurity_percent_{b}"] for b in ("count", "mass")
    )
    assert row["impurity_percent_mass"] > 10
    assert mass == pytest.approx(count, abs=0.03)


def test_shares_by_mass_do_not_favour_the_photo_with_more_pixels(tray, tmp_path):
    clean = {"seeds": [7] * 10, "sample": "A"}
    broken = {"seeds": [7] * 10 + [BROKEN] * 10, "sample": "A"}
    unscaled = {"a.jpg": clean | {"scaled": False, "mm_per_px": 0.1}, "b.jpg": broken}
    rates = [
        tray.rows(tray.run(tmp_path / name, photos, Settings(job="grade")))[0][
            "broken_percent_mass"
        ]
        for name, photos in (("one", {"a.jpg": clean, "b.jpg": broken}), ("two", unscaled))
    ]
    assert rates == pytest.approx([100 * 30 / 170] * 2, rel=0.01)


@pytest.mark.parametrize(
    ("photos", "grade", "alert"),
    [
        ([[7]], "", "for No. 1 needs 50 seeds"),
        ([[BROKEN]], "", "needs 20 seeds"),
        ([[7] * 30], "", "for No. 1 needs 50 seeds"),
        ([[7] * 30, [7] * 20], "No. 1", ""),
        ([[7] * 30, [7, BROKEN]], "No. 2", ""),
        ([[7] * 20, [BROKEN] * 5], "off-grade", ""),
    ],
)
def test_a_sample_gets_one_grade_if_it_is_large_enough(tray, tmp_path, files, photos, grade, alert):
    photos = {f"{n}.jpg": {"seeds": seeds, "sample": "A"} for n, seeds in enumerate(photos)}
    saved = tray.run(tmp_path / "out", photos, Settings(job="grade", rules=files / "rules.toml"))
    [row] = tray.rows(saved)
    assert (row["grade"], bool(row["alerts"])) == (grade, bool(alert))
    assert alert in row["alerts"]
    assert "No. 1" not in saved.table("images")["grade"]


def test_records_without_totals_pool_as_those_with_them(tray, tmp_path, model):
    """The first release stored such records."""
    settings = Settings(job="grade", classes=model(None))
    lots = [[(7, 3, "Arborio")] * 9 + [(3, 3, "Arborio", Kind.BROKEN)], [(8, 3, "Basmati")] * 4]
    photos = {f"P1/{n}.jpg": seeds for n, seeds in enumerate(lots)}
    new = tray.run(tmp_path / "new", photos, settings, "sample,weight_g\nP1,0.4\n")
    old = shutil.copytree(new.folder, tmp_path / "old")
    for path in old.glob(".seedscope/*.json"):
        path.write_text(
            json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "totals"})
        )
    with ResultsFolder(old, settings, Outputs(samples=tmp_path / "new.csv")) as folder:
        for name in photos:
            folder.keep(name)
        [row] = tray.rows(folder.finish())
    assert row == {name: about(cell) for name, cell in tray.rows(new)[0].items()}
    assert 25 < row["tsw_g"] < 30


@pytest.mark.parametrize("freedom", [3, 4, 7, 30, 5000])
def test_student_s_t_is_scipy_s(freedom):
    assert student(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=1e-3)
