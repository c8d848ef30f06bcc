import numpy as np
import pytest

from seedscope import Settings, analyse
from seedscope.core.label_formats import LabelFormat
from seedscope.io.labels.export import add_photo, finish
from seedscope.simulate.examples import save_photo
from seedscope.simulate.samples import render_sample

COUNTS = {"a/1.jpg": 10, "a/2.jpg": 10, "b/1.jpg": 16, "b/2.jpg": 18}
SCALE = ("--mm-per-px", 0.2)


def sample(counts, seed):
    return render_sample(counts, size_px=(384, 288), mm_per_px=0.2, touching=0, seed=seed)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for seed, (name, count) in enumerate(COUNTS.items()):
        save_photo(folder / name, sample({"wheat": count}, seed).pixels)
    return folder


@pytest.fixture
def with_table(cli, photos, tmp_path):
    def call(text, *options, status=0):
        (tmp_path / "t.csv").write_text(text, "utf-8")
        options = "--truth", tmp_path / "t.csv", "-o", tmp_path / "out", *options
        return cli("evaluate", photos, *options, status=status).output

    return call


def test_labels_give_scores_curves_and_agreement(cli, read_csv, tmp_path):
    for seed in range(2):
        true = sample({"wheat": 10}, seed)
        # Two seeds of each photo have no label.
        labels = ["<b>[red]=wheat"] * 8
        add_photo(
            tmp_path / "set",
            LabelFormat.COCO,
            f"{seed}.jpg",
            true.pixels,
            true.outlines[:8],
            labels,
        )
    finish(tmp_path / "set", LabelFormat.COCO)
    printed = cli("evaluate", tmp_path / "set", "-o", tmp_path / "out").output
    [scores] = read_csv(tmp_path / "out/detection.csv")
    assert float(scores["precision"]) == pytest.approx(0.8, abs=0.08)
    assert float(scores["recall"]) > 0.9
    assert float(scores["map50"]) > 0.65
    agreement = {row["trait"]: row for row in read_csv(tmp_path / "out/agreement.csv")}
    assert float(agreement["count"]["bias"]) == pytest.approx(2, abs=1)
    assert float(agreement["length_px"]["mape_percent"]) < 5
    assert all(text in printed for text in ("<b>[red]=wheat", "Parameters", "GFLOPs"))
    page = (tmp_path / "out/evaluation.html").read_text("utf-8")
    assert page.count("<svg") == 7
    assert "<b>[red]" not in page
    assert (
        "--overwrite" in cli("evaluate", tmp_path / "set", "-o", tmp_path / "out", status=2).output
    )


def test_hand_counts_give_agreement_and_a_sample_column_repeatability(
    with_table, read_csv, tmp_path
):
    rows = "".join(f"{name};{count + 5};{name[0]}\n" for name, count in COUNTS.items())
    assert "such as line 6" in with_table(f"Photo;Hand count;Sample\n{rows}lost.jpg;3;c\n")
    [count] = read_csv(tmp_path / "out/agreement.csv")
    assert (count["n"], float(count["bias"])) == ("4", pytest.approx(-5, abs=0.6))
    spread = {row["trait"]: row for row in read_csv(tmp_path / "out/repeatability.csv")}
    assert list(spread) == ["count", "length_px", "width_px"]
    assert float(spread["count"]["sd"]) == pytest.approx(1, abs=0.6)


def test_calipers_are_set_against_numbered_seeds_or_else_the_mean(
    with_table, photos, read_csv, tmp_path
):
    first, second = (analyse(photos / n, Settings(mm_per_px=0.2)) for n in ("a/1.jpg", "b/1.jpg"))
    text = "image,seed,Length (mm)\na/1,3,6.1\na/1,7,6.2 mm\na/1,99,6\nb/1.jpg,,6\nb/1.jpg,,7\n"
    assert "no 'length_mm' found: 1" in with_table(text, *SCALE)
    pairs = [(float(r["yours"]), float(r["found"])) for r in read_csv(tmp_path / "out/pairs.csv")]
    lengths = first.tables["seeds"]["length_mm"]
    expected = [(6.1, lengths[2]), (6.2, lengths[6]), (6.5, second.summary["mean_length_mm"])]
    np.testing.assert_allclose(pairs, expected, rtol=1e-4)


def test_folders_of_repeats_need_no_table(cli, photos, read_csv, tmp_path):
    cli("evaluate", photos, "--repeats", "-o", tmp_path, *SCALE)
    spread = {row["trait"]: row for row in read_csv(tmp_path / "repeatability.csv")}
    assert (spread["length_mm"]["samples"], spread["length_mm"]["photos"]) == ("2", "4")
    assert 0 < float(spread["length_mm"]["cv_percent"]) < 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,length\na/1.jpg,6\n", "need a scale"),
        ("image,count\n1.jpg,6\n", "line 2: both 'a' and 'b'"),
        ("image,count\na/1.jpg,6\na/1.jpg,7\n", "line 3: line 2 gives"),
        ("image,count\na/1.jpg,6\n,7\n", "line 3: the cell in 'image' is empty"),
        ("image,count\na/1.jpg,-6\n", "line 2: 'count' cannot be negative"),
        ("image,count\nother.jpg,6\n", "No row of t.csv names a photo"),
        ("image,tally\na/1.jpg,6\n", "none of the columns count"),
    ],
)
def test_a_table_that_cannot_be_compared_names_the_cause(with_table, text, cause):
    assert cause in with_table(text, status=2)


def test_plain_photos_alone_say_what_else_is_needed(cli, photos):
    assert "--truth" in cli("evaluate", photos, status=2).output


def test_taught_classes_are_scored_on_folders_of_pure_lots(cli, read_csv, tmp_path):
    for seed, part in enumerate(["teach", "teach", "check"]):
        for name in ("wheat", "flax"):
            save_photo(tmp_path / part / name / f"{seed}.jpg", sample({name: 20}, seed).pixels)
    cli("teach", tmp_path / "teach", "-o", tmp_path / "m")
    cli("evaluate", tmp_path / "check", "--classes", tmp_path / "m", "-o", tmp_path / "out")
    recall = {row["class"]: float(row["recall"]) for row in read_csv(tmp_path / "out/classes.csv")}
    assert recall == pytest.approx({"flax": 1, "wheat": 1}, abs=0.3)
