import numpy as np
import pytest

from seedscope.classify import load_classes
from seedscope.simulate.examples import save_photo
from seedscope.simulate.samples import render_sample


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crops")
    for name in ("wheat", "flax"):
        for seed in range(4):
            sample = render_sample({name: 1}, size_px=(100, 100), mm_per_px=0.1, seed=seed)
            save_photo(folder / name / f"{seed}.png", sample.pixels)
    (folder / "flax" / "torn.jpg").write_bytes(b"not a photo")
    return folder


def test_crops_are_taught_and_labelled(cli, crops, read_csv, tmp_path):
    model = tmp_path / "two.classes"
    said = cli("teach", crops, "--crops", "--quick", "-o", model).output
    assert "Skipped flax/torn.jpg" in said
    assert "cannot be split by photo" in said
    matrix = read_csv(tmp_path / "two.classes.confusion.csv")
    assert [row["true class"] for row in matrix] == ["flax", "wheat"]
    assert sum(int(row[name]) for row in matrix for name in ("flax", "wheat", "unknown")) == 8
    assert "--overwrite" in cli("teach", crops, "--crops", "-o", model, status=2).output

    cli("seeds", crops / "wheat", "--crops", "--classes", model, "-o", tmp_path / "out")
    rows = read_csv(tmp_path / "out" / "seeds.csv")
    assert [row["label"] for row in rows] == ["wheat"] * 4
    assert all(0.5 < float(row["confidence"]) < 1 for row in rows)


def test_a_folder_without_classes_is_explained(cli, crops, tmp_path):
    said = cli("teach", crops / "wheat", "-o", tmp_path / "model", status=2).output
    assert "two or more classes" in said


def test_ricelcnn_has_its_published_size():
    pytest.importorskip("torch")
    from seedscope.train.ricelcnn import RiceLcnn

    assert sum(p.numel() for p in RiceLcnn().parameters()) == pytest.approx(530_000, rel=0.02)


def test_ricelcnn_gives_the_same_kind_of_file(cli, crops, lots, tmp_path):
    pytest.importorskip("torch")
    options = ["--crops", "--network", "ricelcnn", "--epochs", 4]
    said = cli("teach", crops, "-o", tmp_path / "model", *options).output
    losses = [float(line.split()[-1]) for line in said.splitlines() if line.startswith("Epoch")]
    assert losses[-1] < losses[0]
    model = load_classes(tmp_path / "model")
    assert (model.network.size, model.network.widths) == ((224, 224), [224])
    chances = model.probabilities(lots[0].pixels, lots[0].outlines[:3])
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-4)
