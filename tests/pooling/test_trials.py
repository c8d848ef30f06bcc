"""Groups over their samples, and the report on them."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from seedscope import Result, Settings
from seedscope.core.messages import Message
from seedscope.results.pooling.repeatability import repeatability

DYESTUFF = [
    [1545, 1440, 1440, 1520, 1580],
    [1540, 1555, 1490, 1560, 1495],
    [1595, 1550, 1605, 1510, 1560],
    [1445, 1440, 1595, 1465, 1545],
    [1595, 1630, 1515, 1635, 1625],
    [1520, 1455, 1450, 1480, 1445],
]
"""Davies' yields of six batches, the first example of lme4: variances of 1764.05 and 2451.25."""


def test_a_trial_reproduces_the_published_variances_of_the_dyestuff_data(tray, tmp_path):
    """Each yield is the mean length of a plot, in 1/200 mm. Plots differ in their seeds' number."""
    plots = [(g, r, length / 200) for g, row in enumerate(DYESTUFF) for r, length in enumerate(row)]
    photos = {f"{g}-{r}.jpg": [length - 1, length + 1] * (r + 1) for g, r, length in plots}
    sheet = "image,genotype\n" + "".join(f"{g}-{r},G{g}\n" for g, r, _ in plots)
    saved = tray.run(tmp_path / "out", photos, sheet=sheet)
    groups = saved.table("summary_by_genotype")
    assert 200 * groups["mean_length_mm"] == pytest.approx(
        [1505, 1528, 1564, 1498, 1600, 1470], 1e-4
    )
    assert 200 * groups["se_length_mm"] == pytest.approx(stats.sem(DYESTUFF, axis=1), 1e-3)
    assert (set(groups["n_length_mm"]), set(groups["count"])) == ({5}, {30})
    rows = {row["trait"]: row for row in tray.rows(saved, "repeatability_by_genotype")}
    length = rows["length_mm"]
    variances = 200**2 * length["variance_between"], 200**2 * length["variance_within"]
    assert variances == pytest.approx((1764.05, 2451.25), 1e-3)
    assert length["repeatability"] == pytest.approx(1764.05 / 4215.3, 1e-3)
    assert (length["f"], length["p"]) == pytest.approx(tuple(stats.f_oneway(*DYESTUFF)), 1e-3)
    assert length["repeatability_of_mean"] == pytest.approx(1 - 1 / length["f"], 1e-4)


def test_repeatability_is_unbiased_in_unequal_groups_and_ignores_the_sites_own_effect():
    rng = np.random.default_rng(0)
    genotype = np.tile(np.repeat(np.arange(20), [2, 5] * 10), 2)
    site = np.repeat([0, 1], len(genotype) // 2)
    found = []
    for _ in range(200):
        values = rng.normal(size=(2, 20))[site, genotype] + rng.normal(size=len(site)) + 50 * site
        found.append(repeatability(values, genotype.tolist(), site.tolist()))
    assert np.mean([each.variance_between for each in found]) == pytest.approx(1, abs=0.06)
    covered = [each.repeatability_low < 0.5 < each.repeatability_high for each in found]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)
    assert repeatability(np.array([1.0, 2.0]), ["a", "b"]) is None


@pytest.fixture(scope="module")
def trial(tray, tmp_path_factory):
    """Plots are numbered anew at each site, so a plot's number alone names two samples."""
    plots = [(s, n, f"G{2 if n < 2 else 10}") for s in ("Zürich", "2024") for n in range(4)]
    photos = {f"{s}-{n}.jpg": [6 + n / 2 + (s == "2024")] * (2 + n) for s, n, _ in plots}
    sheet = "image,plot,Genotype,site\n" + "".join(f"{s}-{n},{n},{g},{s}\n" for s, n, g in plots)
    out = tmp_path_factory.mktemp("trial") / "out"
    return tray.run(out, photos, Settings(mm_per_px=0.2), sheet, by=["genotype, site", "nothing"])


def test_columns_are_crossed_and_a_sample_that_spans_them_is_divided(tray, trial):
    rows = tray.rows(trial, "summary_by_genotype_site")
    assert [(r["Genotype"], r["site"], r["samples"]) for r in rows] == [
        (genotype, site, 2) for genotype in ("G2", "G10") for site in ("2024", "Zürich")
    ]
    assert [r["mean_length_mm"] for r in rows] == pytest.approx([7.25, 6.25, 8.25, 7.25], 1e-3)
    assert [r["se_length_mm"] for r in rows] == pytest.approx([0.25] * 4, 1e-3)
    assert trial.notes == [
        "Samples 0, 1, 2, 3: Its photos differ in site. If they show several samples, name each "
        "apart.",
        "No summary by 'nothing': images.csv has no values in such a column.",
    ]


def test_the_wide_table_has_a_row_a_genotype_and_names_that_r_takes(trial):
    wide = trial.table("wide_by_genotype_site")
    assert wide["Genotype"].tolist() == ["G2", "G10"]
    assert wide["length_mm_Zurich"] == pytest.approx([6.25, 7.25], 1e-3)
    assert all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in wide)


def test_each_plot_is_a_file_and_the_methods_hold_the_run_s_settings(trial):
    page = (trial.folder / "report.html").read_text("utf-8")
    roots = [ElementTree.parse(path).getroot() for path in trial.folder.glob("plots/*.svg")]
    assert len(roots) == page.count("<svg") > 6
    assert {root.tag for root in roots} == {"{http://www.w3.org/2000/svg}svg"}
    methods = (trial.folder / "methods.txt").read_text("utf-8")
    for fact in ("8 photos", "0.2 mm a pixel", "28 of 28 seeds", "4 samples", "Genotype x site"):
        assert fact in methods
    assert trial.facts["checksums"]["model"][:12] in methods


def test_the_report_plots_every_sample_and_gives_a_repeated_warning_once(tray, tmp_path):
    _, result = tray.photo([6, 7])
    photos = {
        f"{n}.jpg": Result(
            result.summary | {"sample": f"lot-{n}"},
            result.tables,
            messages=(Message(f"{n} seeds are blurred. Focus."),) * (n % 2),
            totals=result.totals,
        )
        for n in range(70)
    }
    page = (tray.run(tmp_path / "out", photos).folder / "report.html").read_text("utf-8")
    assert page.count(">lot-69</text>") == 2
    assert page.count("seeds are blurred") == 1
    assert re.search(r"in 35 photos: 1\.jpg, 3\.jpg, .*, 69\.jpg", page)
