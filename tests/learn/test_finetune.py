"""Time is counted in steps here, so that a slow machine learns as much as a fast one."""

import itertools

import numpy as np
import pytest
import torch

from seedscope import Settings, analyse
from seedscope.core.label_formats import LabelFormat
from seedscope.detect import head, load_detector
from seedscope.detect.decoding import sigmoid
from seedscope.detect.loading import SHIPPED_MODEL
from seedscope.io.labels.export import add_photo, finish
from seedscope.simulate.samples import render_sample
from seedscope.train import finetune, rounds
from seedscope.train.blending import Trial, best_share
from seedscope.train.export import load_network
from seedscope.train.finetune import TrainingOptions, fine_tune
from seedscope.train.loop import Trainer

TINY = TrainingOptions(minutes=3 / 60, width=0.25)


def sample(seed):
    counts = {"wheat": 15, "bean": 4}
    return render_sample(counts, size_px=(384, 288), mm_per_px=0.25, ground=(0.7,) * 3, seed=seed)


def seconds_a_step(seconds):
    return itertools.count(0, seconds).__next__


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Three photos with boxes alone."""
    folder = tmp_path_factory.mktemp("dataset")
    for seed in range(3):
        true = sample(seed)
        add_photo(folder, LabelFormat.YOLO, f"{seed}.jpg", true.pixels, true.outlines, true.names)
    finish(folder, LabelFormat.YOLO)
    for file in folder.glob("labels/*.txt"):
        rows = [np.array(line.split(), float) for line in file.read_text().splitlines()]
        ends = [
            (row[0], row[1:].reshape(-1, 2).min(0), row[1:].reshape(-1, 2).max(0)) for row in rows
        ]
        np.savetxt(file, [[number, *(low + high) / 2, *high - low] for number, low, high in ends])
    return folder


@pytest.fixture(scope="module")
def tuned(dataset, tmp_path_factory):
    model = tmp_path_factory.mktemp("tuned") / "model.onnx"
    return model, fine_tune(dataset, model, TrainingOptions(minutes=0.1), clock=seconds_a_step(0.5))


def test_three_photos_with_boxes_teach_the_classes_and_keep_the_outlines(tuned):
    model, outcome = tuned
    assert (outcome.learned_from, outcome.labels) == (2, ["bean", "wheat"])
    assert outcome.after.label_accuracy > 0.85
    true = sample(9)
    old, new = (analyse(true.pixels, Settings(model=file)) for file in (None, model))
    assert new.summary["count_bean"] == pytest.approx((true.names == "bean").sum(), abs=1)
    assert new.summary["count"] == pytest.approx(len(true.names), abs=2)
    widths = [np.median(result.tables["seeds"]["width_px"]) for result in (old, new)]
    assert widths[1] == pytest.approx(widths[0], rel=0.04)
    assert [path.name for path in model.parent.iterdir()] == ["model.onnx"]


def test_a_mix_is_named_by_the_model_even_in_a_pure_lot_with_stones(tuned):
    lot = render_sample(
        {"bean": 8, "stone": 2}, size_px=(384, 288), mm_per_px=0.25, ground=(0.7,) * 3
    )
    summary = analyse(lot.pixels, Settings(job="mix", model=tuned[0])).summary
    assert summary["count_bean"] == pytest.approx((lot.names == "bean").sum(), abs=2)


def test_a_data_set_with_no_classes_gives_a_model_with_no_labels(tmp_path):
    for seed in range(3):
        true = sample(seed)
        unnamed = [""] * len(true.names)
        add_photo(tmp_path, LabelFormat.LABELME, f"{seed}.jpg", true.pixels, true.outlines, unnamed)
    model, brief = tmp_path / "m.onnx", TrainingOptions(minutes=1 / 60)
    assert fine_tune(tmp_path, model, brief, clock=seconds_a_step(1)).labels == []
    assert set(analyse(sample(9).pixels, Settings(model=model)).tables["seeds"]["label"]) == {""}


def test_the_8_bit_model_agrees_with_its_pytorch_original(tuned):
    pixels = sample(9).pixels
    exported = load_detector(tuned[0]).detector.cells(pixels)
    original = load_network(tuned[0])(torch.from_numpy(pixels[None]))[0].detach().numpy()
    on_seeds = original[head.SCORE] > 0
    exported, original = exported[:, on_seeds], original[:, on_seeds]
    assert np.abs(sigmoid(exported[head.SCORE]) - sigmoid(original[head.SCORE])).mean() < 0.05
    assert np.abs(exported[head.SHAPE] - original[head.SHAPE]).mean() < 0.03


def test_an_interrupted_run_goes_on_to_the_same_model(dataset, tmp_path):
    def interrupt(progress):
        if "held-out" in progress.message:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fine_tune(dataset, tmp_path / "resumed", TINY, interrupt, seconds_a_step(1))
    assert not (tmp_path / "resumed").exists()
    said = []
    resumed = fine_tune(dataset, tmp_path / "resumed", TINY, said.append, seconds_a_step(1))
    assert any("Going on after 2 s" in progress.message for progress in said)
    straight = fine_tune(dataset, tmp_path / "straight", TINY, clock=seconds_a_step(1))
    np.testing.assert_allclose(resumed.rounds, straight.rounds, rtol=1e-4)


def test_training_stops_early_and_keeps_the_best_weights(dataset, tmp_path, monkeypatch):
    biases = []

    def rising_loss(trainer, batch):
        biases.append(trainer.averaged.head.bias.clone())
        return float(trainer.step)

    monkeypatch.setattr(Trainer, "loss_on", rising_loss)
    monkeypatch.setattr(rounds, "PATIENCE", 2)
    monkeypatch.setattr(finetune, "best_share", lambda old, try_share: try_share(1.0) and 1.0)
    outcome = fine_tune(dataset, tmp_path / "m", clock=seconds_a_step(12))
    assert (outcome.stopped_early, len(outcome.rounds)) == (True, 3)
    assert torch.equal(load_network(tmp_path / "m").head.bias, biases[0])
    assert not torch.equal(biases[0], biases[-1])


def test_a_model_that_was_already_right_keeps_its_weights(dataset, tmp_path):
    outcome = fine_tune(
        dataset, tmp_path / "m", TrainingOptions(minutes=1 / 60), clock=seconds_a_step(1)
    )
    assert (outcome.before.f1, outcome.kept_share, outcome.after.f1) == (1, 0, 1)
    assert torch.equal(
        load_network(tmp_path / "m").head.bias, load_network(SHIPPED_MODEL).head.bias
    )


@pytest.mark.parametrize(
    ("half", "whole", "kept"),
    [
        (Trial(0, 1, 500, 0.02), None, 0.5),
        (Trial(8, 40, 500, 0.02), Trial(1, 4, 500, 0.03), 1),
        (Trial(8, 40, 500, 0.02), Trial(1, 4, 500, 0.08), 0.5),
        (Trial(21, 60, 500, 0.02), Trial(25, 30, 500, 0.02), 0),
        (Trial(20, 98, 500, 0.02), Trial(19, 96, 500, 0.02), 0),
    ],
    ids=["half cures", "only all cures", "all forgets", "learnt by heart", "label noise"],
)
def test_the_least_change_that_helps_and_does_no_harm_is_kept(half, whole, kept):
    assert best_share(Trial(20, 100, 500, 0.02), {0.5: half, 1: whole}.get) == kept


def test_the_command_trains_a_published_network_and_says_that_it_is_worse(cli, dataset, tmp_path):
    model, options = (
        tmp_path / "m.onnx",
        ("--network", "de-yolo", "--width", 0.1, "--minutes", 1e-6),
    )
    assert "WORSE" in cli("train", dataset, "-o", model, *options).output
    assert load_network(model).design.network == "de-yolo"
    assert (tmp_path / "m.onnx.html").read_text("utf-8").count("<svg") == 2
    assert "--overwrite" in cli("train", dataset, "-o", model, status=2).output


def test_a_bad_label_stops_the_command_before_it_writes(cli, dataset, tmp_path):
    (tmp_path / "a.jpg").write_bytes((dataset / "images/0.jpg").read_bytes())
    (tmp_path / "a.txt").write_text("0 .5 .5 .1 .1\n0 .5 .5\n")
    assert "a.txt, line 2" in cli("train", tmp_path, "-o", tmp_path / "m", status=2).output
    assert len(list(tmp_path.iterdir())) == 2
