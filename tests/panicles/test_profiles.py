import json

import numpy as np
import pytest

from seedscope.core.errors import UsageError
from seedscope.core.outputs import Outputs
from seedscope.core.result import Result
from seedscope.core.settings import Settings
from seedscope.jobs.panicles.fitting import fit_line, refit_totals
from seedscope.jobs.panicles.profile import SHIPPED, load_profile
from seedscope.results.folder import ResultsFolder
from seedscope.results.record import make_record

VISIBLE = np.arange(60, 180, 10)


@pytest.fixture(scope="module")
def run(tmp_path_factory, shoot, from_truth):
    """A results folder of twelve dense panicles, 0.jpg to 11.jpg, of yellowness 55 to 66."""
    out, outputs = tmp_path_factory.mktemp("fit") / "run", Outputs(overlays=False)
    one = from_truth(shoot("dense"))
    with ResultsFolder(out, Settings(job="panicles"), outputs) as folder:
        for number, visible in enumerate(VISIBLE):
            cells = {"grains_visible": visible, "yellowness": 55.0 + number}
            table = one.tables["panicles"] | {name: np.array([c]) for name, c in cells.items()}
            table["density"] = np.array(["dense"], object)
            result = Result(one.summary, one.tables | {"panicles": table}, one.outlines)
            folder.add(make_record(f"ble\u0301 1/{number}.jpg", None, result, outputs))
        folder.finish()
    return out


@pytest.fixture
def fit(cli, run, tmp_path):
    def call(lines, status=0):
        counts = tmp_path / "counts.csv"
        counts.write_text("\n".join(lines), "utf-8")
        return cli("fit-panicles", run, counts, "-o", tmp_path / "lab.json", status=status).output

    return call


def hand_counts():
    return ["image,grains", *(f"{i}.jpg,{2 * visible + 10}" for i, visible in enumerate(VISIBLE))]


def test_hand_counts_replace_the_line_of_their_density_only(fit, tmp_path):
    name, count, before, after = fit(hand_counts()).splitlines()[1].replace("%", "").split()
    assert (name, count, after) == ("dense", "12", "0.0")
    assert float(before) > 5
    lines = load_profile(tmp_path / "lab.json").lines
    assert lines["dense"].estimate(100) == (210, 210, 210)
    assert lines["dense"].basis == "hand counts"
    assert lines["loose"] == load_profile().lines["loose"]


def test_later_runs_use_the_profile_and_say_so(fit, tmp_path, shoot, from_truth):
    fit(hand_counts())
    photo = shoot("dense", seed=1)
    shipped = from_truth(photo).summary
    own = from_truth(photo, Settings(job="panicles", profile=tmp_path / "lab.json")).summary
    assert (shipped["estimate_basis"], own["estimate_basis"]) == ("simulation", "hand counts")
    assert own["grains_estimated"] == 2 * own["grains_visible"] + 10


def test_a_labs_line_uses_the_overlap_only_where_that_fits_its_counts_better():
    names, factors = np.full(12, "dense"), np.tile([1.0, 1.4, 1.2], 4)

    def refitted(total):
        return refit_totals(load_profile(), names, VISIBLE, factors, total)[0].lines["dense"]

    assert refitted(1.5 * VISIBLE * factors).estimate(100, 1.2)[0] == 180
    assert refitted(1.5 * VISIBLE).estimate(100, 1.2)[0] == 150


def test_judged_stages_move_the_cut_offs_between_them(fit, tmp_path):
    stages = ["Milk"] * 4 + ["dough"] * 4 + ["full"] * 4
    folder = "Bl\u00e9\u00a01"  # The run has the accent as macOS stores it, and a plain space.
    fit(["Photo;Stage", *(f"{folder}\\{i};{stage}" for i, stage in enumerate(stages))])
    assert load_profile(tmp_path / "lab.json").maturity_cut_offs == [58.5, 62.5, 100]


def test_a_row_for_a_photo_that_the_run_lacks_is_named(fit):
    assert "Line 14: the run has no such panicle in 'lost.jpg'" in fit(
        [*hand_counts(), "lost.jpg,90"]
    )


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["image,grains", "0.jpg,100", "1.jpg,120"], "needs 5 panicles"),
        (["image,grains", "0.jpg,100", "0,120"], "also on line 2"),
        (["image,grains", "0.jpg,12"], "line 2: 12 cannot be the total"),
        (["image,grains", "0.jpg,many"], "not a number"),
        (["image,maturity", "0.jpg,ripe"], "not one of the stages"),
        (["image,weight", "0.jpg,3"], "'grains'"),
    ],
)
def test_a_faulty_table_is_refused_and_no_profile_saved(fit, tmp_path, lines, cause):
    assert cause in fit(lines, status=2)
    assert not (tmp_path / "lab.json").exists()


def test_an_existing_file_is_not_replaced(fit, tmp_path):
    (tmp_path / "lab.json").write_text("mine")
    assert "--overwrite" in fit(hand_counts(), status=2)
    assert (tmp_path / "lab.json").read_text() == "mine"


def test_the_report_says_that_the_totals_rest_on_simulation(run):
    report = (run / "report.html").read_text("utf-8")
    assert "fitted on simulated panicles" in report
    assert 'aria-label="Grains by Yellowness"' in report


@pytest.mark.parametrize("count", [6, 15, 60])
def test_intervals_cover_nine_in_ten_new_panicles(count):
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        visible = rng.integers(60, 220, count + 30)
        total = (1.3 * visible + 5) * rng.normal(1, 0.07, len(visible))
        line, _ = fit_line(visible[:count], total[:count], "hand counts")
        _, low, high = np.array([line.estimate(seen) for seen in visible[count:]]).T
        covered.append((low <= total[count:]) & (total[count:] <= high))
    assert 0.87 < np.mean(covered) < 0.96


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"panicle_profile": 3}, "newer"),
        ({"lines": {}}, "not a sound"),
        ({"overlap_weights": [0.1]}, "not a sound"),
        ({"maturity_cut_offs": [90, 50, 100]}, "not a sound"),
    ],
)
def test_a_damaged_or_newer_profile_is_refused(tmp_path, change, cause):
    path = tmp_path / "lab.json"
    path.write_text(json.dumps(json.loads(SHIPPED.read_text()) | change))
    with pytest.raises(UsageError, match=cause):
        load_profile(path)


def test_a_second_fit_keeps_what_the_first_one_fitted(cli, run, fit, tmp_path):
    fit(hand_counts())
    stages, lab = tmp_path / "stages.csv", tmp_path / "lab.json"
    stages.write_text("image,maturity\n" + "".join(f"{i}.jpg,full\n" for i in range(6)))
    cli("fit-panicles", run, stages, "--profile", lab, "-o", lab, "--overwrite")
    assert load_profile(lab).lines["dense"].basis == "hand counts"
    assert load_profile(lab).maturity_cut_offs[1] < 55


def test_the_breeding_export_names_its_basis_and_leaves_out_branches(
    shoot, from_truth, read_csv, tmp_path
):
    result = from_truth(shoot("loose", "branch"))
    outputs = Outputs(overlays=False, exports=("breedbase",))
    with ResultsFolder(tmp_path / "run", Settings(job="panicles"), outputs) as folder:
        folder.add(make_record("plot.jpg", None, result, outputs))
        run = folder.finish()
    [row] = read_csv(tmp_path / "run" / "breedbase.csv")
    exported = float(row["spikelets per panicle|CO_320:0001478"])
    assert exported == result.tables["panicles"]["grains_estimated"][0]
    assert any("fitted on simulated panicles" in note for note in run.notes)
